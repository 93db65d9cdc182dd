"""Keeping house bots running beside a server."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import trio

from fishpond_bots.house import HOUSE_NAMES
from fishpond_protocol.errors import UserError, plain

from .launch import launch, resolve
from .server import Server

_START_WITHIN = 60.0
_LONGEST_BACK_OFF = 30.0

log = logging.getLogger("fishpond")


@asynccontextmanager
async def open_house(server: Server, ready: Iterable[str]) -> AsyncIterator[None]:
    """Start the house bots named in `ready` and wait for them; start any other when the lobby needs it.

    On the way out, running matches are aborted first, so that no house bot forfeits by being stopped.
    """
    lobby = server.lobby
    started: set[str] = set()
    async with trio.open_nursery() as nursery:

        def summon(name: str) -> None:
            if name not in started and not lobby.closing:
                started.add(name)
                nursery.start_soon(_keep_running, server, name)

        lobby.summon = summon
        try:
            for name in ready:
                summon(name)
            with trio.move_on_after(_START_WITHIN) as waiting:
                await server.wait_until(
                    lambda: all(any(s.wish for s in lobby.by_name.get(name, ())) for name in started)
                )
            if waiting.cancelled_caught:
                raise UserError(
                    f"the house bots did not start within {_START_WITHIN:g} seconds. See the log."
                )
            yield
        finally:
            lobby.close()
            lobby.abort_all()
            nursery.cancel_scope.cancel()


async def _keep_running(server: Server, name: str) -> None:
    program = resolve(HOUSE_NAMES[name])
    delay = 0.1
    while True:
        ticket = server.door.issue(name, program.version, house=True)
        began = trio.current_time()
        try:
            async with launch(
                program, host="127.0.0.1", port=server.local_port, name=name, token=ticket.token
            ) as bot:
                status = await bot.wait()
            cause = f"it exited with status {status}: {plain(bot.stderr_tail().strip()[-300:])}"
        except (UserError, OSError) as error:
            cause = str(error)
        # The house is part of the server, so its failure costs nobody a rated result.
        for session in list(server.lobby.by_name.get(name, ())):
            for match in list(session.matches.values()):
                match.abort()
        server.door.revoke(ticket)
        server.settle()
        log.warning("restarting the house bot %s: %s", name, cause)
        delay = 0.1 if trio.current_time() > began + _LONGEST_BACK_OFF else min(delay * 2, _LONGEST_BACK_OFF)
        await trio.sleep(delay)
