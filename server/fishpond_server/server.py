"""Starting a server inside a Trio program. This is the whole interface: nothing else reaches behind it."""

import logging
import secrets
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from random import SystemRandom
from time import monotonic
from typing import TypeVar

import trio

from fishpond_bots.kit.games import game_named
from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.record import ended_text
from fishpond_protocol.games.built_in import GAMES, built_in
from fishpond_protocol.wire.codecs import Message

from .background import Standings, keep_luck
from .core.engine import Engine
from .core.games import Games
from .core.limits import Limits, WindowCounter
from .core.matchmaking import Matchmaker, MatchStarter
from .core.open_queue import OpenQueue
from .core.queue_entry import QueueEntry
from .core.settings import Environment, Settings
from .core.status import RunningMatch, Status, spectator_view, status_of, summary_of
from .net import Clock, Listener, Loop, Origin, Origins, certified_names, listen
from .store import Store, StoreThread

__all__ = [
    "Limits",
    "MatchStarter",
    "Matchmaker",
    "OpenQueue",
    "QueueEntry",
    "RunningMatch",
    "Server",
    "Settings",
    "Status",
    "WindowCounter",
    "open_server",
]

T = TypeVar("T")

# Seconds that a stopping server waits for a store that is in trouble, and for clients to read their ends.
_LAST_WRITE = 8.0
_LAST_READ = 1.0
# Connections that one sandbox may have open, so that it can't use up the descriptors of all.
_SANDBOX_CONNECTIONS = 16

log = logging.getLogger("fishpond")


class Server:
    """`port` is the public one. Bots that have a launch token connect to 127.0.0.1 on `local_port`."""

    def __init__(
        self, engine: Engine, loop: Loop, public: Listener, local: Listener, jobs: StoreThread | None
    ) -> None:
        self.port = public.port
        self.local_port = local.port
        self.limits = engine.lobby.limits
        self._jobs = jobs
        self._login = engine.login
        self._lobby = engine.lobby
        self._matches = engine.lobby.matches
        self._loop = loop
        self._public = public

    def issue_token(
        self,
        name: str,
        version: str | None,
        house: bool,
        on_change: Callable[[bool], None] = lambda queued: None,
        restarts: bool = False,
        **kind: bool,
    ) -> str:
        """A launch token. After each `hello`, `queue` and loss, `on_change` hears if its bot is queued."""
        return self._login.issue(name, version, house, on_change, restarts, **kind)

    @contextmanager
    def accepting_on(self, listening: socket.socket) -> Iterator[None]:
        """Serve a sandbox's listener as `local_port` is served. Its connections outlast the block."""
        listener = Listener(listening, private=True, room=_SANDBOX_CONNECTIONS)
        self._loop.listen(listener)
        try:
            yield
        finally:
            self._loop.stop_listening(listener)

    def await_restart(self, token: str) -> None:
        """Its bot has exited, and loses one match. The next process with this token takes the others over."""
        for session in self._login.sessions_of(token):
            # Its last moves may not have been read yet.
            self._loop.read_pending(session.peer)
        for session in self._login.sessions_of(token):
            self._lobby.await_restart(session)
        self.wake()

    def revoke_token(self, token: str, abort: bool = False) -> None:
        """Its bot has exited, and forfeits its matches, unless they are to be aborted."""
        self._login.revoke(token, abort)
        self.wake()

    def dismiss(self, token: str) -> None:
        """Its bot has played all its matches: close its connections, so that it exits."""
        for session in self._login.sessions_of(token):
            self._lobby.expel(session, error=PeerError("refused", "There are no more matches for you."))
        self.wake()

    def offer_house_bots(self, start: Callable[[str], None]) -> None:
        """`start` is called with a house bot's name whenever that bot is needed and not connected."""
        self._lobby.sessions.start_house_bot = start

    def use_certificate(self, tls: ssl.SSLContext) -> None:
        self._public.tls = tls

    async def ask_store(self, job: Callable[[Store], T]) -> T:
        """Run a quick job in the store's thread. The server must have a store."""
        assert self._jobs
        return await self._jobs.run(job)

    @property
    def origins(self) -> Origins:
        return self._public.origins

    def allow_origins(self, origins: Iterable[Origin]) -> None:
        """Let the pages of these sites open a WebSocket."""
        self._public.origins.allowed.update(origins)

    def allow_own_pages(self, host: str, port: int) -> None:
        """The same for pages that are served beside the game's port, with the certificate that it has now."""
        tls = self._public.tls
        names = [host, *(certified_names(tls) if tls else ())]
        self._public.origins.add_pages("https" if tls else "http", port, names)

    def wake(self) -> None:
        """Have the matchmaker start what it can, and send what is waiting. A Matchmaker must not call it."""
        self._loop.settle()

    def status(self) -> Status:
        return status_of(self._lobby, len(self._loop))

    def running(self, most: int | None = None) -> list[RunningMatch]:
        """The longest running first."""
        return list(map(summary_of, islice(self._matches.running.values(), most)))

    def spectate(self, match: str) -> Message | None:
        """What a spectator may see of a match that is running, or over and not yet stored."""
        found = self._matches.running.get(match) or self._matches.unstored.get(match)
        return spectator_view(found) if found else None

    def visitors_playing(self) -> bool:
        """Whether anyone with no launch token is connected and still in a match."""
        return any(
            session.peer and not session.identity.launch_token and not match.position.forfeited(seat)
            for match in self._matches.running.values()
            for seat, session in enumerate(match.sessions)
        )

    @property
    def closing(self) -> bool:
        return self._matches.closing

    async def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await trio.sleep(0.01)

    async def finish(self, grace: float) -> None:
        """Start no more matches, give running ones `grace` seconds, and abort the rest."""
        self._matches.closing = True
        try:
            with trio.move_on_after(grace):
                await self.wait_until(lambda: not self._matches.running)
        finally:
            self.abort()

    def abort(self) -> None:
        """Start no more matches, and abort those running. Stop bots only after this, or they forfeit."""
        self._matches.closing = True
        self._matches.abort_all()
        self.wake()

    @trio.lowlevel.enable_ki_protection
    def _close(self) -> None:
        """Blocking, so that neither cancellation nor Ctrl-C can cut the last write short."""
        loop, unstored = self._loop, self._matches.unstored
        try:
            self.abort()
            until = monotonic() + _LAST_WRITE
            while unstored and monotonic() < until:
                loop.poll(0.002)
            if unstored:
                log.error(
                    "%d finished matches could not be stored; nobody was told their result", len(unstored)
                )
            loop.dismiss_all(PeerError("refused", "The server is shutting down."))
            until = monotonic() + _LAST_READ
            while (loop.poll(0.01) or not loop.flushed) and monotonic() < until:
                pass
        finally:
            loop.close()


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
    kept and only launch tokens are admitted. Raises UserError if it can't listen.
    """
    with ExitStack() as stack:
        public = Listener(stack.enter_context(listen(host, port)), tls)
        local = Listener(stack.enter_context(listen("127.0.0.1", 0)), private=True)
        jobs = standings = None
        if store is not None:
            luck_is_due = store.count_luck_due() > 0
            jobs = stack.enter_context(closing(StoreThread(store)))
            standings = Standings(store.address, jobs)
        clock = Clock()
        environment = Environment(
            clock.now,
            lambda: ended_text(datetime.now(UTC)),
            secrets.token_hex,
            SystemRandom(),
            Games(GAMES, built_in, game_named(settings.game)),
            jobs,
            standings.ask if standings else None,
            HOUSE_NAMES,
        )
        engine = Engine(settings, environment, matchmaker)
        loop = Loop(engine, clock)
        loop.listen(public)
        loop.listen(local)
        if jobs:
            loop.register(jobs.ready, jobs.collect)
        server = Server(engine, loop, public, local, jobs)
        stack.callback(server._close)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(loop.run)
            if store and jobs and standings:
                nursery.start_soon(standings.answer)
                told = engine.lobby.endings.total
                nursery.start_soon(keep_luck, store.address, jobs, luck_is_due, told, settings.private)
            yield server
            nursery.cancel_scope.cancel()
