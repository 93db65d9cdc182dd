"""Which address gives what."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable
from http import HTTPStatus
from typing import cast

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.variants import GAMES
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.names import NAME_RULE, VERSION_RULE, is_name
from fishpond_protocol.wording import quote

from ..ratings import standings
from ..store import StoreError
from ..store.export import line_of
from ..store.matches import Only
from . import ladder_pages, metrics, query
from .links import read_segment
from .live import Live, ServerSilent
from .match_page import running_page, stored_page
from .page_cache import Body, Overloaded, PageCache
from .render import ASSETS, asset, render
from .viewer_data import running_data, stored_data

_HTML, _JSON, _TEXT = "text/html", "application/json", "text/plain"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}

log = logging.getLogger("fishpond")


class Site:
    """`live` is None where there is only a store."""

    def __init__(self, cache: PageCache, live: Live | None) -> None:
        self._cache = cache
        self._live = live
        self._assets = {name: Body.of(asset(name)) for name in ASSETS}
        self._responses: Counter[int] = Counter()
        routes = {
            "/": self._home,
            "/bots/{name}": self._bot,
            "/matches/{id}": self._match,
            "/matches/{id}/story": self._story,
            "/api/standings": self._standings_json,
            "/api/matches/{id}": self._match_json,
            "/healthz": self._health,
            "/metrics": self._metrics,
            "/robots.txt": self._robots,
            "/assets/{name}": self._asset,
        }
        self.app = Starlette(
            routes=[Route(path, endpoint) for path, endpoint in routes.items()],
            exception_handlers=dict.fromkeys(
                (HTTPException, StoreError, Overloaded, ServerSilent, Exception), self._error
            ),
        )

    async def _home(self, request: Request) -> Response:
        game, players = query.ladder(request)
        now = None
        if self._live:
            server = await self._live.ask()
            now = ladder_pages.Now(
                server.running, server.status.running, self._live.address(query.host(request))
            )
        body = await self._cache.page(
            ("home", game, players, now and now.address),
            lambda: ladder_pages.home_page(self._cache, game, players, now),
            live=now is not None,
        )
        return self._send(request, body, _HTML)

    async def _bot(self, request: Request) -> Response:
        name = read_segment(request.path_params["name"])
        if not is_name(name):
            raise HTTPException(404, f"No bot is called {quote(name)}: a name is {NAME_RULE}.")
        wanted = ladder_pages.BotQuery(
            name.lower(),
            *query.ladder(request),
            query.text(request, "version", ".{0,64}", VERSION_RULE),
            cast(Only, query.choice(request, "only", ("losses", "forfeits"))),
            query.text(request, "before", r"[0-9]{1,18}\.[0-9]{1,18}", 'as the link "Older" gives it'),
        )
        body = await self._cache.page(wanted, lambda: ladder_pages.bot_page(self._cache, wanted))
        return self._send(request, body, _HTML)

    async def _match(self, request: Request) -> Response:
        move = int(query.text(request, "move", "[0-9]{1,9}", "a whole number") or 0)
        seat = query.text(request, "seat", "[0-5]|spectator", "a seat's number from 0, or spectator")

        def check(players: int, moves: int) -> None:
            if move > moves:
                raise query.bad("move", f"from 0 to {moves} in this match", move)
            if seat and seat.isdigit() and int(seat) >= players:
                raise query.bad("seat", f"from 0 to {players - 1} in this match", int(seat))

        if move or seat:
            # The page is the same for all of them, and so is made once.
            sizes = await self._about(
                request, "sizes", _sizes, lambda match: _json([len(match["names"]), match["turn"]])
            )
            check(*json.loads(sizes.data))
        return self._send(request, await self._about(request, "page", stored_page, running_page), _HTML)

    async def _story(self, request: Request) -> Response:
        body = await self._about(
            request,
            "story",
            lambda record: _json(stored_data(record)),
            lambda match: _json(running_data(match)),
        )
        return self._send(request, body, _JSON)

    async def _match_json(self, request: Request) -> Response:
        body = await self._about(request, "json", line_of, _running_json)
        return self._send(request, body, _JSON)

    async def _about(
        self,
        request: Request,
        form: str,
        stored: Callable[[Record], str],
        running: Callable[[Message], str],
    ) -> Body:
        """One form of a match, made from its record, or until it has one from a spectator's view."""
        wanted = read_segment(request.path_params["id"])
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", wanted):
            raise _no_match(wanted)
        match = (await self._live.ask(wanted)).matches[wanted] if self._live else None
        if match is None:
            return await self._cache.page((form, wanted), lambda: stored(self._record(wanted)))
        key = ("running", form, wanted, len(match["events"]), match["over"])
        return await self._cache.page(key, lambda: running(match), live=True)

    def _record(self, wanted: str) -> Record:
        try:
            record = self._cache.store.record(wanted)
        except StoreError:
            raise
        except UserError:
            raise _no_match(wanted) from None
        if record.game not in GAMES:
            raise HTTPException(
                404, f"This match is of {quote(record.game)}, which needs a later version of fishpond."
            )
        return record

    async def _standings_json(self, request: Request) -> Response:
        ladder = query.ladder(request)
        body = await self._cache.page(
            ("standings", ladder),
            lambda: _json(standings.as_json(ladder_pages.ladders(self._cache, *ladder))),
        )
        return self._send(request, body, _JSON)

    async def _health(self, request: Request) -> Response:
        if self._live and (await self._live.ask()).status.store_trouble:
            return self._respond("the store can't be written\n", _TEXT, 503)
        if await self._cache.stored() is None:
            return self._respond("the store can't be read\n", _TEXT, 503)
        return self._respond("ok\n", _TEXT)

    async def _metrics(self, request: Request) -> Response:
        stored = await self._cache.stored()
        text = metrics.exposition(await self._live.ask() if self._live else None, stored, self._responses)
        return self._respond(text, metrics.MEDIA_TYPE)

    async def _robots(self, request: Request) -> Response:
        return self._respond(
            "User-agent: *\nDisallow: /matches/\nDisallow: /api/\nDisallow: /*before=\n", _TEXT
        )

    async def _asset(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in ASSETS:
            raise HTTPException(404)
        response = self._send(request, self._assets[name], ASSETS[name])
        if "v" in request.query_params:
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response

    async def _error(self, request: Request, error: Exception) -> Response:
        """An unforeseen error goes on to Hypercorn, which logs it."""
        status, text, headers = 500, "This page failed because of a bug. The server's log has more.", {}
        if isinstance(error, HTTPException):
            status, text, headers = error.status_code, error.detail, dict(error.headers or {})
            if text == HTTPStatus(status).phrase:
                text = (
                    "These pages can only be read." if status == 405 else "There is no page at this address."
                )
        elif isinstance(error, StoreError):
            # The store's own words name its files, so they stay in the log.
            log.warning("a page could not be made: %s", error)
            status, text = 503, "The store can't be read just now. The server's log says why."
        elif isinstance(error, Overloaded):
            status, text = 503, "Too many pages are being asked for, and matches come first. Try again soon."
        elif isinstance(error, ServerSilent):
            status, text = 503, "The game's server is not answering just now. Try again soon."
        if status == 503:
            headers["Retry-After"] = "10"
        if request.scope["path"].startswith("/api/"):
            return self._respond(_json({"error": text}), _JSON, status, headers)
        page = render("error.html", status=status, title=HTTPStatus(status).phrase.capitalize(), text=text)
        return self._respond(page, _HTML, status, headers)

    def _send(self, request: Request, body: Body, media_type: str) -> Response:
        headers = {"ETag": body.etag, "Vary": "Accept-Encoding"}
        if body.etag in request.headers.get("if-none-match", ""):
            return self._respond(b"", None, 304, headers)
        if re.search(r"\bgzip\b(?! *; *q=0(\.0*)? *(,|$))", request.headers.get("accept-encoding", "")):
            return self._respond(body.gzipped, media_type, 200, headers | {"Content-Encoding": "gzip"})
        return self._respond(body.data, media_type, 200, headers)

    def _respond(
        self,
        data: str | bytes,
        media_type: str | None,
        status: int = 200,
        headers: dict[str, str] | None = None,
    ) -> Response:
        self._responses[status] += 1
        return Response(data, status, _HEADERS | (headers or {}), media_type)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _sizes(record: Record) -> str:
    return _json([len(record.names), len(record.moves)])


def _running_json(match: Message) -> str:
    return _json(
        {"running": True} | {key: match[key] for key in match if key not in ("type", "versions", "over")}
    )


def _no_match(wanted: str) -> HTTPException:
    hint = "Give the whole id, or enough of its start to fit one stored match."
    return HTTPException(404, f"There is no match {quote(wanted)}. {hint}")
