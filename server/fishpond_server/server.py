"""A whole server, to embed in any Trio program."""

import logging
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from time import monotonic

import trio

from fishpond_protocol.errors import PeerError

from .clerk import Clerk
from .clock import Clock
from .connection import Reception
from .desk import Desk
from .door import Door
from .listener import Listener, listen
from .lobby import Lobby, Matchmaker, Settings
from .network import Network
from .store import Store

# While sockets keep coming ready within _LULL seconds, they are served for up to `Server.slice` before
# Trio's other tasks get a turn. A pass through Trio's scheduler costs several times what a move does.
_LULL = 0.001
_POLL_NAMES = 1.0
# Seconds that a stopping server waits for a store that is in trouble, and for clients to read their ends.
_LAST_WRITE = 8.0
_LAST_WORDS = 1.0

log = logging.getLogger("fishpond")


class Server:
    """`port` is the public one. Bots started with a pass connect to 127.0.0.1 on `local_port`.

    After changing `lobby` or `door` from a task of your own, call `settle`.
    """

    def __init__(self, lobby: Lobby, clerk: Clerk | None, public: Listener, local: Listener) -> None:
        self.lobby = lobby
        self.door = Door(lobby, clerk)
        self.public = public
        self.port = public.port
        self.local_port = local.port
        #: Seconds. Whoever runs tasks that people wait for, such as web pages, shortens it.
        self.slice = 0.012
        self._clock = Clock()
        self._network = Network(Reception(lobby, self.door, Desk(lobby, clerk)), self._clock)
        self._sleep = trio.CancelScope()
        self._network.listen(public)
        self._network.listen(local)
        if clerk:
            self._network.attend(clerk.bell, clerk.collect)

    @property
    def connections(self) -> int:
        return len(self._network)

    @trio.lowlevel.enable_ki_protection
    def settle(self) -> None:
        """Deal what can now be dealt, and send what is waiting. Not for use inside a Matchmaker."""
        self.lobby.stir()
        self._network.settle()
        self._sleep.cancel()

    async def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await trio.sleep(0.01)

    async def finish(self, grace: float) -> None:
        """Deal no more, give running matches `grace` seconds, and abort the rest. End bots only after."""
        self.lobby.close()
        try:
            with trio.move_on_after(grace):
                await self.wait_until(lambda: not self.lobby.running)
        finally:
            self.lobby.abort_all()
            self.settle()

    # Ctrl-C goes to the main task, never into the middle of a move.
    @trio.lowlevel.enable_ki_protection
    async def _run(self) -> None:
        network, clock, lobby = self._network, self._clock, self.lobby
        poll_at = 0.0
        while True:
            wait = max(0.0, network.wake_at - clock.now())
            clock.plan_to_wait(wait)
            with trio.move_on_after(wait) as self._sleep:
                await trio.lowlevel.wait_readable(network.fileno())
            now = clock.now()
            clock.plan_to_wait(0)
            if now >= poll_at and lobby.sessions:
                poll_at = now + _POLL_NAMES
                self.door.poll()
            until = monotonic() + self.slice
            busy = network.turn(0)
            while busy and monotonic() < until:
                busy = network.turn(_LULL if lobby.step_at > now else 0)

    @trio.lowlevel.enable_ki_protection
    def _close(self) -> None:
        """Blocking, so that neither cancellation nor Ctrl-C can cut the last write short."""
        lobby, network = self.lobby, self._network
        try:
            lobby.close()
            lobby.abort_all()
            until = monotonic() + _LAST_WRITE
            while len(lobby.recorder) and monotonic() < until:
                network.turn(0.002)
            if len(lobby.recorder):
                log.error(
                    "%d finished matches could not be stored; nobody was told their result",
                    len(lobby.recorder),
                )
            network.dismiss_all(PeerError("refused", "The server is shutting down."))
            until = monotonic() + _LAST_WORDS
            while (network.turn(0.01) or not network.flushed) and monotonic() < until:
                pass
        finally:
            network.close()


@asynccontextmanager
async def open_server(
    store: Store | None,
    settings: Settings,
    matchmaker: Matchmaker,
    host: str = "127.0.0.1",
    port: int = 0,
    tls: ssl.SSLContext | None = None,
) -> AsyncIterator[Server]:
    """Serve until the block is left, however that happens; then abort and store what is still running.

    The server's thread has `store` to itself meanwhile: read through another one. With no store, nothing is
    kept and only passes are admitted. Raises UserError if it can't listen.
    """
    with ExitStack() as stack:
        public = Listener(stack.enter_context(listen(host, port)), tls)
        local = Listener(stack.enter_context(listen("127.0.0.1", 0)), private=True)
        clerk = None if store is None else Clerk(store)
        if clerk:
            stack.callback(clerk.close)
        server = Server(Lobby(settings, matchmaker, clerk), clerk, public, local)
        stack.callback(server._close)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(server._run)
            yield server
            nursery.cancel_scope.cancel()
