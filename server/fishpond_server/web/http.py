"""Serving the pages over HTTP, to a bounded number of visitors.

Hypercorn accepts connections without limit, can't change its certificate, and drops all its connections
when one of them fails. So visitors are accepted here, and each is passed through to a Hypercorn of its own.
"""

import logging
import socket
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from starlette.types import Message, Receive, Scope, Send

from ..net.listener import listen, url_of
from ..store import open_store
from ..system.descriptors import most_descriptors
from ..system.signals import STOP
from . import render
from .live import Live
from .page_cache import PageCache
from .routes import Site

MOST_CONNECTIONS = 64
# Seconds after which a connection gives up its place to a new one: if silent, and if being answered.
_IDLE = 0.5
_SLOW = 30.0
# While matches run, seconds from the start of one request to that of the next.
_SPACING = 0.01

log = logging.getLogger("fishpond")


@dataclass(eq=False)
class _Visitor:
    # When it connected, or last began or finished being answered.
    since: float
    # Both ends of its own connection, which Hypercorn does not see.
    ends: dict[str, Any] = field(default_factory=dict)
    answers: int = 0
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)

    @property
    def expendable_at(self) -> float:
        return self.since + (_SLOW if self.answers else _IDLE)

    @contextmanager
    def being_answered(self) -> Iterator[None]:
        self.since, self.answers = trio.current_time(), self.answers + 1
        try:
            yield
        finally:
            self.since, self.answers = trio.current_time(), self.answers - 1


class _Backend:
    """A Hypercorn on loopback, for one visitor at a time."""

    def __init__(self) -> None:
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.visitor = _Visitor(0)

    async def run(self, answer: Callable[[_Visitor, Scope, Receive, Send], Awaitable[None]]) -> None:
        async def app(scope: Any, receive: Any, send: Any) -> None:
            await answer(self.visitor, scope, receive, send)

        config = Config()
        config.errorlog = log.getChild("hypercorn")
        config.errorlog.setLevel(logging.WARNING)
        config.include_server_header = False
        config.h2_max_concurrent_streams = 8
        with self.socket:
            while True:
                config.bind = [f"fd://{socket.dup(self.socket.fileno())}"]
                try:
                    await serve(app, config, mode="asgi")
                except* Exception as errors:
                    log.info("a web connection failed: %.200r", errors)
                await trio.sleep(0.01)


class _HttpServer:
    def __init__(self, site: Site, live: Live | None, nursery: trio.Nursery) -> None:
        self._site = site
        self._live = live
        self._nursery = nursery
        self._idle: deque[_Backend] = deque()
        self._visitors: set[_Visitor] = set()
        self._most = max(1, min(MOST_CONNECTIONS, most_descriptors() // 16))
        self._next_at = 0.0

    async def accept(self, listening: socket.socket) -> None:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
        while True:
            try:
                if not self._idle:
                    self._idle.append(_Backend())
                    self._nursery.start_soon(self._idle[0].run, self._answer)
                stream = await listener.accept()
            except OSError as error:
                log.warning("can't accept a web connection: %s", error.strerror)
                await trio.sleep(1)
                continue
            backend = self._idle.popleft()
            backend.visitor = _Visitor(trio.current_time())
            self._visitors.add(backend.visitor)
            self._nursery.start_soon(self._pass_through, backend, stream)
            await self._make_room()
            await self._pace(share=0.1)

    async def _make_room(self) -> None:
        while len(self._visitors) >= self._most:
            visitor = min(self._visitors, key=lambda visitor: visitor.expendable_at)
            if visitor.expendable_at <= trio.current_time():
                visitor.scope.cancel()
                self._visitors.remove(visitor)
            else:
                await trio.sleep(0.01)

    async def _pace(self, share: float = 1) -> None:
        if self._live and self._live.busy:
            start = max(self._next_at, trio.current_time())
            self._next_at = start + _SPACING * share
            await trio.sleep_until(start)

    async def _pass_through(self, backend: _Backend, plain: trio.SocketStream) -> None:
        visitor, tls = backend.visitor, self._live and self._live.tls
        outer = trio.SSLStream(plain, tls, server_side=True, https_compatible=True) if tls else plain

        async def pass_requests(inner: trio.SocketStream) -> None:
            async for data in outer:
                await inner.send_all(data)
            await inner.send_eof()

        try:
            with visitor.scope, plain.socket, trio.socket.socket() as sock:
                visitor.ends = {
                    "client": plain.socket.getpeername()[:2],
                    "server": plain.socket.getsockname()[:2],
                }
                await sock.connect(backend.socket.getsockname())
                inner = trio.SocketStream(sock)
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(pass_requests, inner)
                    async for data in inner:
                        with visitor.being_answered():
                            await outer.send_all(data)
                    nursery.cancel_scope.cancel()
        except* (trio.BrokenResourceError, OSError):
            pass
        finally:
            self._visitors.discard(visitor)
            self._idle.append(backend)

    async def _answer(self, visitor: _Visitor, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_or_close(message: Message) -> None:
            if message["type"] == "http.response.start" and len(self._visitors) > self._most * 3 // 4:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        if scope["type"] == "lifespan":
            await self._site.app(scope, receive, send)
        else:
            scope.update(visitor.ends)
            if self._live and self._live.tls:
                scope["scheme"] = "https"
            with visitor.being_answered():
                await self._pace()
                await self._site.app(scope, receive, send_or_close)


@asynccontextmanager
async def open_web(db: str, listening: socket.socket, live: Live | None = None) -> AsyncIterator[None]:
    """Serve the pages of a store until the block is left. Raises UserError."""
    with open_store(db) as store:
        render.prepare(can_play=live is not None)
        site = Site(PageCache(store, lambda: bool(live and live.busy)), live)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_HttpServer(site, live, nursery).accept, listening)
            yield
            nursery.cancel_scope.cancel()


async def serve_store(db: str, host: str, port: int) -> None:
    """`fishpond web`."""
    with trio.open_signal_receiver(*STOP) as signals, listen(host, port) as listening:
        address = url_of(host, listening, tls=False)
        async with open_web(db, listening):
            print(f"web on {address}", flush=True)
            await anext(signals)
