"""Running a server's pages in a process of their own, and answering what they ask of the server.

That process is told only what a spectator may see of a running match.
"""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from time import process_time, thread_time

import trio

from fishpond_protocol.errors import UserError

from ..net import listen, url_of
from ..server import Server
from ..system.child import BackOff, Channel, Child, lower_priority
from ..system.logs import log_to_stderr
from ..system.signals import STOP
from .live import Live, PlayOffer, Setup, Snapshot

# Whenever the cores are busy, the server and its bots come first, unless there are only people to serve.
_NICENESS = 10
# The longest running matches, which are the likeliest to last until someone has clicked.
_LISTED = 8
# The server rests this long after each answer, and many times as long as the answer took.
_LEAST_REST = 0.005
_REST = 20
# The process asks every second. Silent for this long, it is started again.
_SILENCE = 30.0

log = logging.getLogger("fishpond")


class WebProcess:
    """The server keeps the listening socket, so visitors wait in its queue while the process restarts."""

    def __init__(
        self,
        server: Server,
        host: str,
        listening: socket.socket,
        db: str,
        offer: PlayOffer,
        cert: str | None = None,
        key: str | None = None,
    ) -> None:
        self._certificates = 0
        self._server, self._host, self._listening = server, host, listening
        port = listening.getsockname()[1]
        self._setup = Setup(db, offer, cert, key, server.port, port, server.origins, server.limits)
        self._started = trio.Event()
        server.allow_own_pages(host, port)

    def renew_certificate(self) -> None:
        """The server has loaded it again, and it may have other names."""
        self._certificates += 1
        self._server.allow_own_pages(self._host, self._setup.pages_port)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enters once the pages answer. Raises UserError if they can't be started."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_running)
            await self._started.wait()
            yield
            nursery.cancel_scope.cancel()

    async def _keep_running(self) -> None:
        back_off = BackOff()
        while True:
            why = "its process stopped answering"
            try:
                async with aclosing(Child(_serve_pages, self._listening)) as pages:
                    with trio.move_on_after(_SILENCE) as silence:
                        await pages.send(self._setup)
                        while True:
                            await self._answer(pages)
                            silence.deadline = trio.current_time() + _SILENCE
            except UserError as error:
                why = str(error)
            if not self._started.is_set():
                raise UserError(f"the web site could not be started: {why}.")
            log.warning("restarting the web pages: %s", why)
            await trio.sleep(back_off.next())

    async def _answer(self, pages: Child) -> None:
        server, asked = self._server, await pages.receive()
        self._started.set()
        began = thread_time()
        matches = {match: server.spectate(match) for match in asked}
        answer = Snapshot(
            server.status(), server.running(_LISTED), matches, process_time(), self._certificates
        )
        spent = thread_time() - began
        await pages.send(answer)
        await trio.sleep(_LEAST_REST + _REST * spent)


async def serve_store(db: str, host: str, port: int) -> None:
    """`fishpond web`, which has no server behind it."""
    from .http import open_web

    with trio.open_signal_receiver(*STOP) as signals, listen(host, port) as listening:
        address = url_of(host, listening, tls=False)
        async with open_web(db, listening):
            print(f"web on {address}", flush=True)
            await anext(signals)


async def _serve_pages(server: Channel, listening: socket.socket) -> None:
    """In the child, so that the server's process never loads what only the pages need."""
    from .http import open_web

    live = Live(server, await server.receive())
    with log_to_stderr():
        async with open_web(live.setup.db, listening, live):
            if not live.offer.only_play:
                lower_priority(_NICENESS)
            await live.follow()
