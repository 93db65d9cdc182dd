"""Serving the pages, beside a game server or alone. They get a bounded share of its descriptors and time."""

import logging
import resource
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from starlette.types import Message, Receive, Scope, Send

from ..listener import listen
from ..server import Server
from ..store import open_store
from . import render
from .live import Live
from .reader import Reader
from .routes import Site

# Within the descriptors that the game server keeps back from its own connections.
MOST_CONNECTIONS = 64
# Seconds after which a connection gives up its place to a new one: if silent, and if being answered.
_IDLE = 0.5
_SLOW = 30.0
# While matches run, seconds from the start of one request to that of the next.
_SPACING = 0.01
# Seconds that the game's sockets may keep the loop at a time: a request needs it a dozen times.
_SLICE = 0.003

log = logging.getLogger("fishpond")


@dataclass(eq=False)
class _Visitor:
    socket: trio.socket.SocketType
    # When it connected, or last began or finished a request.
    since: float
    requests: int = 0

    @property
    def expendable_at(self) -> float:
        return self.since + (_SLOW if self.requests else _IDLE)


class _Host:
    """Hypercorn's own `serve` accepts without limit and ends at a connection's first bug, so we accept."""

    def __init__(self, site: Site, live: Live | None) -> None:
        self._site = site
        self._live = live
        self._visitors: set[_Visitor] = set()
        soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._most = MOST_CONNECTIONS if soft < 0 else max(1, min(MOST_CONNECTIONS, soft // 16))
        self._next_at = 0.0
        self._context = WorkerContext(None)
        self._config = config = Config()
        config.errorlog = log
        config.include_server_header = False
        config.ssl_handshake_timeout = 10
        config.h2_max_concurrent_streams = 8

    async def run(self, listening: socket.socket) -> None:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
        async with trio.open_nursery() as nursery:
            try:
                while True:
                    try:
                        stream = await listener.accept()
                    except OSError as error:
                        log.warning("can't accept a web connection: %s", error.strerror)
                        await trio.sleep(1)
                        continue
                    visitor = _Visitor(stream.socket, trio.current_time())
                    self._visitors.add(visitor)
                    nursery.start_soon(self._attend, visitor, stream)
                    await self._make_room()
                    await self._wait_for_turn(share=0.1)
            finally:
                # Hypercorn shields its writes, so only this ends one to a client that is not reading.
                for visitor in self._visitors:
                    visitor.socket.close()

    async def _make_room(self) -> None:
        while len(self._visitors) >= self._most:
            visitor = min(self._visitors, key=lambda visitor: visitor.expendable_at)
            if visitor.expendable_at <= trio.current_time():
                visitor.socket.close()
                self._visitors.remove(visitor)
            else:
                await trio.sleep(0.01)

    async def _wait_for_turn(self, share: float = 1) -> None:
        if self._live and self._live.busy:
            start = max(self._next_at, trio.current_time())
            self._next_at = start + _SPACING * share
            await trio.sleep_until(start)

    async def _attend(self, visitor: _Visitor, plain: trio.SocketStream) -> None:
        # Looked up each time, since the server may load a renewed certificate.
        tls = self._live and self._live.server.public.tls
        stream: Any = trio.SSLStream(plain, tls, server_side=True, https_compatible=True) if tls else plain
        app: Any = partial(self._answer, visitor)
        try:
            await TCPServer(ASGIWrapper(app), self._config, self._context, ConnectionState({}), stream).run()
        except Exception as error:
            log.info("a web connection failed: %.200r", error)
        finally:
            visitor.socket.close()
            self._visitors.discard(visitor)

    async def _answer(self, visitor: _Visitor, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_or_part(message: Message) -> None:
            if message["type"] == "http.response.start" and len(self._visitors) > self._most * 3 // 4:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        visitor.since = trio.current_time()
        visitor.requests += 1
        try:
            await self._wait_for_turn()
            await self._site.app(scope, receive, send_or_part)
        finally:
            visitor.since = trio.current_time()
            visitor.requests -= 1


@asynccontextmanager
async def open_web(db: str, host: str, port: int, server: Server | None = None) -> AsyncIterator[str]:
    """Serve the pages of a store until the block is left, and give their address. Raises UserError."""
    with open_store(db) as store, listen(host, port) as listening:
        render.prepare()
        live = Live(server) if server else None
        if server:
            server.slice = _SLICE
        site = Site(Reader(store, lambda: bool(live and live.busy)), live)
        scheme = "https" if server and server.public.tls else "http"
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_Host(site, live).run, listening)
            yield f"{scheme}://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}"
            nursery.cancel_scope.cancel()


async def serve_store(db: str, host: str, port: int) -> None:
    """`fishpond web`."""
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with open_web(db, host, port) as address:
            print(f"web on {address}", flush=True)
            await anext(signals)
