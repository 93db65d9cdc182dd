"""`fishpond serve`: a server, its house bots and its web pages, until a signal stops it."""

import gc
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass

import trio

from fishpond_bots.house import HOUSE_VERSIONS
from fishpond_protocol.errors import UserError

from .house import open_house
from .lobby import Settings
from .queue import Queue
from .server import Server, open_server
from .store import open_store
from .tls import load_context

log = logging.getLogger("fishpond")


@dataclass(frozen=True)
class Hosting:
    db: str
    host: str
    port: int
    house: bool = True
    http: int | None = None
    cert: str | None = None
    key: str | None = None


async def serve(hosting: Hosting, settings: Settings) -> None:
    tls = load_context(hosting.cert, hosting.key) if hosting.cert else None
    shown = f"[{hosting.host}]" if ":" in hosting.host else hosting.host
    async with AsyncExitStack() as stack:
        # Without a certificate SIGHUP is left alone, so that nohup works.
        numbers = [signal.SIGTERM, signal.SIGINT, *([signal.SIGHUP] if tls else [])]
        signals = stack.enter_context(trio.open_signal_receiver(*numbers))
        store = stack.enter_context(open_store(hosting.db, create=True))
        server = await stack.enter_async_context(
            open_server(store, settings, Queue(), hosting.host, hosting.port, tls)
        )
        if hosting.http is not None:
            # Only here, so that a server without pages does not load their libraries.
            from .web.host import open_web

            web = await stack.enter_async_context(open_web(hosting.db, hosting.host, hosting.http, server))
            print(f"web on {web}", flush=True)
        if hosting.house:
            await stack.enter_async_context(open_house(server, HOUSE_VERSIONS))
        # What exists now lives for ever. Leaving it out keeps the collector's pauses short.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        log.info("serving %s at %d seats on %s:%d", settings.game, settings.players, shown, server.port)
        print(f"listening on {shown}:{server.port}", flush=True)

        await _stop_signal(signals, server, hosting)
        grace = settings.limits.shutdown_s
        log.info("stopping: %d running matches have %g s to finish", len(server.lobby.running), grace)
        async with trio.open_nursery() as nursery:

            async def stop_at_once() -> None:
                await _stop_signal(signals, server, hosting)
                nursery.cancel_scope.cancel()

            nursery.start_soon(stop_at_once)
            await server.finish(grace)
            nursery.cancel_scope.cancel()
    log.info("stopped")


async def _stop_signal(signals: AsyncIterator[int], server: Server, hosting: Hosting) -> None:
    """Wait for one. With TLS, SIGHUP is not one: it loads a renewed certificate."""
    async for number in signals:
        if number != signal.SIGHUP or not hosting.cert:
            return
        try:
            server.public.tls = load_context(hosting.cert, hosting.key)
            log.info("loaded the certificate again")
        except UserError as error:
            log.error("keeping the old certificate: %s", error)
