"""Serving the pages over HTTP, to a bounded number of visitors.

Hypercorn's own server accepts connections without limit, can't change its certificate, and drops all its
connections when one of them fails. So visitors are accepted here, and Hypercorn only speaks HTTP to each.
"""

import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from starlette.types import Message

from ..pages import prepare_templates
from ..store import open_store
from ..system.files import most_descriptors
from .live import Live
from .page_cache import PageCache
from .routes import Site

MOST_CONNECTIONS = 64
# Seconds after which a connection gives up its place to a new one: if silent, and if being answered.
_IDLE = 0.5
_SLOW = 30.0
# One that is sending a request keeps its place while it keeps up so many bytes a second, and no longer.
_SENDING = 20_000
# While matches run, seconds from the start of one request to that of the next.
_SPACING = 0.01

log = logging.getLogger("fishpond")


@dataclass(eq=False)
class _Visitor:
    # When it connected, or last began or finished being answered.
    since: float
    answers: int = 0
    # While the rest of its request is awaited: until when what it has sent so far keeps its place.
    paid_until: float | None = None
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)

    @property
    def expendable_at(self) -> float:
        return self.paid_until or self.since + (_SLOW if self.answers else _IDLE)

    @contextmanager
    def being_answered(self) -> Iterator[None]:
        self.since, self.answers = trio.current_time(), self.answers + 1
        try:
            yield
        finally:
            self.since, self.answers = trio.current_time(), self.answers - 1


class _HttpServer:
    def __init__(self, site: Site, live: Live | None, nursery: trio.Nursery) -> None:
        self._site = site
        self._live = live
        self._nursery = nursery
        self._config = Config()
        self._config.errorlog = log.getChild("hypercorn")
        self._config.errorlog.setLevel(logging.WARNING)
        self._config.include_server_header = False
        self._config.h2_max_concurrent_streams = 8
        self._visitors: set[_Visitor] = set()
        self._most = max(1, min(MOST_CONNECTIONS, most_descriptors() // 16))
        self._next_at = 0.0

    async def accept(self, listening: socket.socket) -> None:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
        while True:
            try:
                stream = await listener.accept()
            except OSError as error:
                log.warning("can't accept a web connection: %s", error.strerror)
                await trio.sleep(1)
                continue
            self._visitors.add(visitor := _Visitor(trio.current_time()))
            self._nursery.start_soon(self._serve, visitor, stream)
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

    async def _serve(self, visitor: _Visitor, plain: trio.SocketStream) -> None:
        async def app(scope: Any, receive: Any, send: Any) -> None:
            paid = 0.0

            async def send_or_close(message: Message) -> None:
                if message["type"] == "http.response.start" and len(self._visitors) > self._most * 3 // 4:
                    message["headers"] = [*message["headers"], (b"connection", b"close")]
                await send(message)

            async def receive_or_stall() -> Any:
                nonlocal paid
                visitor.paid_until = paid
                try:
                    message = await receive()
                finally:
                    visitor.paid_until = None
                paid = min(paid + len(message.get("body", b"")) / _SENDING, trio.current_time() + 4 * _IDLE)
                return message

            with visitor.being_answered():
                await self._pace()
                paid = trio.current_time() + 2 * _IDLE
                await self._site.app(scope, receive_or_stall, send_or_close)

        tls = self._live and self._live.tls
        stream: Any = trio.SSLStream(plain, tls, server_side=True, https_compatible=True) if tls else plain
        try:
            with visitor.scope, plain.socket:
                await TCPServer(
                    ASGIWrapper(app), self._config, WorkerContext(None), ConnectionState({}), stream
                )
        except Exception as error:
            log.info("a web connection failed: %.200r", error)
        finally:
            self._visitors.discard(visitor)


@asynccontextmanager
async def open_web(db: str, listening: socket.socket, live: Live | None = None) -> AsyncIterator[None]:
    """Serve the pages of a store until the block is left. Raises UserError."""
    with open_store(db) as store:
        prepare_templates(can_play=live is not None)
        site = Site(PageCache(store, lambda: bool(live and live.busy)), live)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_HttpServer(site, live, nursery).accept, listening)
            yield
            nursery.cancel_scope.cancel()
