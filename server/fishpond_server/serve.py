"""`fishpond serve`: a server, its house bots and its web pages, until a signal stops it."""

import gc
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from random import Random

import trio

from fishpond_bots.kit.games import game_named
from fishpond_bots.kit.house import HOUSE_NAMES, HOUSE_VERSIONS
from fishpond_protocol.errors import UserError

from .net import Origin, listen, load_context, shared_url, url_of
from .projects import open_house
from .server import OpenQueue, Server, Settings, open_server
from .store import open_store
from .system.child import BackOff, Call, call_in_child
from .system.signals import HANG_UP, STOP
from .web import PlayOffer, WebProcess

# Seconds between starts of a worker that keeps failing, as it does with no sandbox.
_LONGEST_WAIT = 300

log = logging.getLogger("fishpond")


@dataclass(frozen=True)
class ServeOptions:
    db: str
    host: str
    port: int
    house: bool = True
    http: int | None = None
    cert: str | None = None
    key: str | None = None
    origins: Sequence[Origin] = ()
    #: What the seasons' worker runs. None leaves that work to others.
    worker: Call[None] | None = None


async def serve(options: ServeOptions, settings: Settings) -> None:
    tls = load_context(options.cert, options.key) if options.cert else None
    shown = f"[{options.host}]" if ":" in options.host else options.host
    async with AsyncExitStack() as stack:
        # Without a certificate SIGHUP is left alone, so that nohup works.
        signals = stack.enter_context(trio.open_signal_receiver(*STOP, *(HANG_UP if tls else ())))
        store = stack.enter_context(open_store(options.db, create=True))
        store.require_same(game := game_named(settings.game))
        server = await stack.enter_async_context(
            open_server(store, settings, OpenQueue(Random(), HOUSE_NAMES), options.host, options.port, tls)
        )
        server.allow_origins(options.origins)
        web = None
        if options.http is not None:
            listening = stack.enter_context(listen(options.host, options.http))
            shared_at = shared_url(options.host, listening, bool(tls))
            offer = PlayOffer(options.house, game.source, settings.players, shared_at=shared_at)
            web = WebProcess(server, options.host, listening, options.db, offer, options.cert, options.key)
            await stack.enter_async_context(web.running())
            print(f"web on {url_of(options.host, listening, bool(tls))}", flush=True)
        if options.house:
            house = await stack.enter_async_context(open_house(server))
            await house.wait_for(HOUSE_VERSIONS)
        if options.worker:
            beside = await stack.enter_async_context(trio.open_nursery())
            stack.callback(beside.cancel_scope.cancel)
            beside.start_soon(_keep_worker, server, options.worker)
        # What exists now lives for ever. Leaving it out keeps the collector's pauses short.
        gc.freeze()
        log.info("serving %s at %d seats on %s:%d", settings.game, settings.players, shown, server.port)
        print(f"listening on {shown}:{server.port}", flush=True)

        await _stop_signal(signals, server, web, options)
        grace = settings.limits.shutdown_s
        log.info("stopping: %d running matches have %g s to finish", server.status().running, grace)
        async with trio.open_nursery() as nursery:

            async def stop_at_once() -> None:
                await _stop_signal(signals, server, web, options)
                nursery.cancel_scope.cancel()

            nursery.start_soon(stop_at_once)
            await server.finish(grace)
            nursery.cancel_scope.cancel()
    log.info("stopped")


async def _stop_signal(
    signals: AsyncIterator[int], server: Server, web: WebProcess | None, options: ServeOptions
) -> None:
    """Wait for one. With TLS, SIGHUP is not one: it loads a renewed certificate."""
    async for number in signals:
        if number not in HANG_UP or not options.cert:
            return
        try:
            server.use_certificate(load_context(options.cert, options.key))
            if web:
                web.renew_certificate()
            log.info("loaded the certificate again")
        except UserError as error:
            log.error("keeping the old certificate: %s", error)


async def _keep_worker(server: Server, work: Call[None]) -> None:
    """The seasons' worker, in a process of its own, once the store has a season. Until it is cancelled."""
    back_off, said = BackOff(_LONGEST_WAIT), ""
    while True:
        why = said
        try:
            if not server.status().store_trouble and await server.ask_store(
                lambda store: bool(store.seasons())
            ):
                await call_in_child(work)
                why = "it was stopped"
        except UserError as error:
            why = str(error)
        if why != said:
            log.error("the seasons' worker is not running, so uploads wait for their check: %s", why)
        said = why
        await trio.sleep(max(back_off.next() if why else 0, 1))
