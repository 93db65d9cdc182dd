"""The addresses of playing in a browser. The match itself is played over the game's port."""

import json
import logging

import trio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from fishpond_bots.kit.games import load_source
from fishpond_bots.kit.house import HOUSE_NAMES, easiest_first
from fishpond_protocol.game.record import MAX_PLAYERS, MIN_PLAYERS
from fishpond_protocol.games.built_in import GAMES
from fishpond_protocol.wire.names import TABLE_RULE, is_table

from ..pages import render
from . import query
from .live import Live
from .page_cache import Body
from .play_requests import ANSWERS
from .responses import HTML, JSON, POLICY, Responder, json_text

# The history of a usual match is 10 KB, and that of one that stalls 50 KB.
_LARGEST_REQUEST = 256 * 1024

log = logging.getLogger("fishpond")


class PlayRoutes:
    def __init__(self, live: Live | None, responder: Responder) -> None:
        self._live = live
        self._responder = responder
        self._page: Body | None = None
        # Apart from the page cache's thread, so that no move waits for a large ladder's fit.
        self._thread = trio.CapacityLimiter(1)
        self.routes = [Route("/play", self.page), Route("/play/{what}", self._answer, methods=["POST"])]

    async def page(self, request: Request) -> Response:
        live = self._need_server()
        table = query.text(request, "table", ".*", TABLE_RULE)
        if table is not None and not is_table(table):
            raise query.bad("table", TABLE_RULE, table)
        self._page = self._page or Body.of(_page_of(live))
        response = self._responder.send(request, self._page, HTML)
        # A policy can't name an IPv6 address, and so leaves the host open.
        response.headers["Content-Security-Policy"] = f"{POLICY} ws://*:{live.port} wss://*:{live.port}"
        return response

    async def _answer(self, request: Request) -> Response:
        self._need_server()
        if (answer := ANSWERS.get(request.path_params["what"])) is None:
            raise HTTPException(404)
        # No page of another site can send this type without asking first, and nothing here says yes.
        if request.headers.get("content-type", "").partition(";")[0] != JSON:
            raise HTTPException(415, f"Send {JSON}.")
        data = await _read(request)
        try:
            body = await trio.to_thread.run_sync(
                lambda: Body.of(json_text(answer(json.loads(data)))), limiter=self._thread
            )
        except Exception as error:
            # A history that no match could have can fail anywhere in the tracker. The error may name a card.
            log.info("a player's request for a %s failed: %s", answer.__name__, type(error).__name__)
            raise HTTPException(400, "That is not what a player's page sends.") from None
        response = self._responder.send(request, body, JSON)
        response.headers["Cache-Control"] = "no-store"
        return response

    def _need_server(self) -> Live:
        if self._live is None:
            raise HTTPException(404, "These pages only show a store. There is no server here to play on.")
        return self._live


def _page_of(live: Live) -> str:
    house = {name: bot for name, bot in HOUSE_NAMES.items() if live.offer.house}
    game = load_source(live.offer.game)
    games = [*[game] * bool(game.source.digest), *GAMES.values()]
    setup = live.offer._asdict() | {
        "game": game.name,
        "house": house,
        "port": live.port,
        "pages_port": live.pages_port,
        "tls": live.tls is not None,
    }
    seats = range(MIN_PLAYERS, MAX_PLAYERS + 1)
    return render("play.html", setup=setup, games=games, seats=seats, easiest_first=easiest_first)


async def _read(request: Request) -> bytes:
    data = bytearray()
    try:
        async for part in request.stream():
            data += part
            if len(data) > _LARGEST_REQUEST:
                raise HTTPException(413, f"A request has at most {_LARGEST_REQUEST} bytes.")
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    return bytes(data)
