"""Keeping house bots running beside a server."""

import logging
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ..system.child import BackOff
from .program import house_program
from .supervisor import Exit, Supervision, Supervisor

if TYPE_CHECKING:
    from ..server import Server

# The house is part of the server, so its failure costs nobody a rated result.
_SUPERVISION = Supervision(start_seconds=60, blameless=True)

log = logging.getLogger("fishpond")


class House:
    def __init__(self, server: "Server", nursery: trio.Nursery) -> None:
        self._server = server
        self._nursery = nursery
        self._bots: dict[str, Supervisor] = {}

    def start(self, name: str) -> None:
        """Unless it is running already."""
        back_off = BackOff()

        def restart_after(stopped: Exit) -> float:
            why = plain(str(stopped.error or stopped.stderr.strip()[-300:]))
            log.warning("restarting the house bot %s: it %s: %s", name, stopped.what, why)
            return back_off.next()

        if name not in self._bots and not self._server.closing:
            self._bots[name] = Supervisor(self._server, house_program(name), _SUPERVISION)
            self._nursery.start_soon(self._bots[name].run, restart_after)

    async def wait_for(self, names: Collection[str]) -> None:
        """Start these, and wait until they have queued. Raises UserError."""
        for name in names:
            self.start(name)
        with trio.move_on_after(_SUPERVISION.start_seconds):
            await self._server.wait_until(lambda: all(self._bots[name].queued for name in names))
            return
        raise UserError(f"the house bots did not start within {_SUPERVISION.start_seconds:g} seconds.")


@asynccontextmanager
async def open_house(server: "Server") -> AsyncIterator[House]:
    """A house bot is started when the server needs it. On the way out, matches are aborted first."""
    async with trio.open_nursery() as nursery:
        house = House(server, nursery)
        server.offer_house_bots(house.start)
        try:
            yield house
        finally:
            server.abort()
            nursery.cancel_scope.cancel()
