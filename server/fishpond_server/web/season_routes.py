"""The addresses of seasons. An upload is only stored here: a worker opens it, in another process."""

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fishpond_protocol.wording import nearest, quote

from ..pages import Entering, chosen_replays, match_link, render, rules_in, season_json, season_page
from ..ratings import SeasonResults, describe
from ..store import Season, Store
from . import query
from .live import Live
from .page_cache import PageCache
from .responses import HTML, JSON, Responder, json_text
from .uploads import Uploads
from .wheel import wheel_name


class SeasonRoutes:
    def __init__(self, cache: PageCache, live: Live | None, responder: Responder) -> None:
        self._cache = cache
        self._responder = responder
        self._live = live
        self._uploads = live and Uploads(live.setup)
        self.routes = [
            Route("/seasons", self._list),
            Route("/seasons/{name}", self._page),
            Route("/api/seasons/{name}", self._about),
            Route("/api/seasons/{name}/standings", self._standings),
            Route("/api/seasons/{name}/uploads", self._own_uploads, methods=["GET", "POST"]),
        ]

    async def _list(self, request: Request) -> Response:
        return await self._send(
            request, HTML, lambda: render("seasons.html", seasons=self._cache.store.seasons())
        )

    async def _page(self, request: Request) -> Response:
        def page() -> str:
            results, site = self._results(request), query.site(request)
            name, wheel = results.season.name, wheel_name()
            replays = cache.figure(("replays", name), lambda: chosen_replays(cache.store, results))
            entering = Entering(f"{site}/seasons/{name}", wheel and f"{site}/install/{wheel}")
            return season_page(
                results,
                rules_in(cache.store, results.season.game),
                replays,
                match_link,
                entering if self._live else None,
                cache.store.final_progress(results.season),
            )

        cache = self._cache
        return await self._send(request, HTML, page)

    async def _about(self, request: Request) -> Response:
        """With the game's port, under which a client keeps its tokens for this server."""
        port = {"port": self._live and self._live.port}
        return await self._send(
            request, JSON, lambda: json_text(describe(_season(self._cache.store, request)) | port)
        )

    async def _standings(self, request: Request) -> Response:
        return await self._send(request, JSON, lambda: season_json(self._results(request)))

    async def _own_uploads(self, request: Request) -> Response:
        if not self._uploads:
            raise HTTPException(404, "These pages only show a store. Uploads need fishpond serve --http.")
        season = await self._uploads.in_store(lambda store: _season(store, request))
        if request.method == "POST" and "choose" in request.query_params:
            status, answer = 200, await self._uploads.choose(request, season)
        elif request.method == "POST":
            status, answer = await self._uploads.take(request, season)
        else:
            status, answer = 200, await self._uploads.show(request, season)
        return self._responder.respond(json_text(answer), JSON, status, {"Cache-Control": "no-store"})

    def _results(self, request: Request) -> SeasonResults:
        season = _season(store := self._cache.store, request)
        return self._cache.figure(season, lambda: SeasonResults(store, season))

    async def _send(self, request: Request, media_type: str, make: Callable[[], str]) -> Response:
        # A season closes by the clock, with no change to the store.
        body = await self._cache.page((request.scope["path"], query.site(request)), make, live=True)
        return self._responder.send(request, body, media_type)


def _season(store: Store, request: Request) -> Season:
    name, seasons = request.path_params["name"], {each.name: each for each in store.seasons()}
    if not (season := seasons.get(name.lower())):
        raise HTTPException(404, f"There is no season {quote(name)} here.{nearest(name, list(seasons))}")
    if not store.knows(season.game):
        raise HTTPException(404, f"This season is of {quote(season.game)}, which needs a later fishpond.")
    return season
