"""Which address gives what. Those of a match and of playing are in files of their own."""

import json
from secrets import token_hex
from typing import cast

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fishpond_protocol.games.built_in import DEFAULT_GAME, claims
from fishpond_protocol.wire.names import NAME_RULE, VERSION_RULE, is_name
from fishpond_protocol.wording import quote

from ..pages import ASSETS, asset, read_segment
from ..ratings import json_parts
from ..store import Only, StoreError
from . import ladder_pages, metrics, query
from .live import Live, ServerSilent
from .match_routes import MatchRoutes
from .page_cache import Body, Overloaded, PageCache
from .play_routes import PlayRoutes
from .responses import HTML, JSON, TEXT, Endpoint, Responder, json_text
from .season_routes import SeasonRoutes
from .wheel import wheel, wheel_name

# In the home page's commands. A name can be claimed once, so each visitor is given another.
_SUGGESTED_NAME = b'<span class="suggested">mybot%s</span>'


class Site:
    """`live` is None where there is only a store."""

    def __init__(self, cache: PageCache, live: Live | None) -> None:
        self._cache = cache
        self._live = live
        self._assets = {name: Body.of(asset(name)) for name in ASSETS}
        self._responder = responder = Responder()
        play = PlayRoutes(live, responder)
        endpoints: dict[str, Endpoint] = {
            "/": play.page if live and live.offer.only_play else self._home,
            "/standings": self._home,
            "/bots/{name}": self._bot,
            "/api/standings": self._standings_json,
            "/healthz": self._health,
            "/metrics": self._metrics,
            "/robots.txt": self._robots,
            "/assets/{name}": self._asset,
            "/install/{name}": self._wheel,
        }
        routes = [Route(path, endpoint) for path, endpoint in endpoints.items()]
        routes += SeasonRoutes(cache, live, responder).routes
        self.app = Starlette(
            routes=[*routes, *MatchRoutes(cache, live, responder).routes, *play.routes],
            exception_handlers=dict.fromkeys(
                (HTTPException, StoreError, Overloaded, ServerSilent, Exception), responder.error
            ),
        )

    async def _ladder(self, request: Request) -> tuple[str | None, int | None]:
        others: list[str] = []
        if not claims(request.query_params.get("game", DEFAULT_GAME)):
            page = await self._cache.page("games", lambda: json_text(list(self._cache.store.rated_games())))
            others = json.loads(page.data)
        return query.ladder(request, others)

    async def _home(self, request: Request) -> Response:
        find = query.text(request, "find", ".{0,64}", "up to 64 characters") or ""
        wanted = ladder_pages.HomeQuery(
            *(await self._ladder(request)), find.strip().lower(), query.site(request)
        )
        now = None
        if self._live:
            server = await self._live.ask()
            now = ladder_pages.Now(
                server.running, server.status.running, self._live.address(query.host(request))
            )
        body = await self._cache.page(
            wanted, lambda: ladder_pages.home_page(self._cache, wanted, now), live=now is not None
        )
        # A page that is bringing itself up to date keeps the name that it has.
        if now and "update" not in request.query_params:
            named = _SUGGESTED_NAME % f"-{token_hex(3)}".encode()
            body = Body.of(body.data.replace(_SUGGESTED_NAME % b"", named).decode())
        return self._responder.send(request, body, HTML)

    async def _bot(self, request: Request) -> Response:
        name = read_segment(request.path_params["name"])
        if not is_name(name):
            raise HTTPException(404, f"No bot is called {quote(name)}: a name is {NAME_RULE}.")
        wanted = ladder_pages.BotQuery(
            name.lower(),
            *(await self._ladder(request)),
            query.text(request, "version", ".{0,64}", VERSION_RULE),
            cast(Only, query.choice(request, "only", ("losses", "forfeits"))),
            query.text(request, "before", r"[0-9]{1,18}\.[0-9]{1,18}", 'as the link "Older" gives it'),
        )
        body = await self._cache.page(wanted, lambda: ladder_pages.bot_page(self._cache, wanted))
        return self._responder.send(request, body, HTML)

    async def _standings_json(self, request: Request) -> Response:
        ladder = await self._ladder(request)
        body = await self._cache.page(
            ("standings", ladder),
            lambda: "".join(json_parts(ladder_pages.ladders(self._cache, *ladder))),
        )
        return self._responder.send(request, body, JSON)

    async def _health(self, request: Request) -> Response:
        if self._live and (await self._live.ask()).status.store_trouble:
            return self._responder.respond("the store can't be written\n", TEXT, 503)
        if await self._cache.stored() is None:
            return self._responder.respond("the store can't be read\n", TEXT, 503)
        return self._responder.respond("ok\n", TEXT)

    async def _metrics(self, request: Request) -> Response:
        stored = await self._cache.stored()
        text = metrics.exposition(
            await self._live.ask() if self._live else None, stored, self._responder.counts
        )
        return self._responder.respond(text, metrics.MEDIA_TYPE)

    async def _robots(self, request: Request) -> Response:
        kept_out = ("/matches/", "/api/", "/play", "/install/", "/*find=", "/*before=")
        return self._responder.respond(
            "User-agent: *\n" + "".join(f"Disallow: {path}\n" for path in kept_out), TEXT
        )

    async def _asset(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in ASSETS:
            raise HTTPException(404)
        response = self._responder.send(request, self._assets[name], ASSETS[name])
        if "v" in request.query_params:
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response

    async def _wheel(self, request: Request) -> Response:
        if request.path_params["name"] != wheel_name():
            raise HTTPException(404)
        return self._responder.respond(await trio.to_thread.run_sync(wheel), "application/zip")
