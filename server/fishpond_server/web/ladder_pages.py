"""The standings and the bots' pages. Each function is a job for the page cache's thread."""

from typing import NamedTuple

from markupsafe import Markup
from starlette.exceptions import HTTPException

from fishpond_protocol.wording import nearest, quote

from ..ratings import standings
from ..ratings.standings import Ladder
from ..server import RunningMatch
from ..store import Bot
from ..store.matches import Only
from .charts import Curve, Meeting, Scale, grid
from .page_cache import PageCache
from .render import render

# Rows and head-to-head columns: of each ladder among the others, and of one on its own.
_ROWS, _GRID = 20, 12
_GRID_ALONE = 24
_MATCHES = 20
_LATEST = 8
# Each point of a rating over time is a fit of the whole ladder, so a big ladder gets fewer.
_HISTORY_PAIRS = 50_000


class Now(NamedTuple):
    """What the home page shows of its server."""

    running: list[RunningMatch]
    total: int
    # What to give `--server`.
    address: str


class BotQuery(NamedTuple):
    name: str
    game: str | None
    players: int | None
    version: str | None
    only: Only
    before: str | None


def ladders(cache: PageCache, game: str | None = None, players: int | None = None) -> list[Ladder]:
    every = cache.figure("ladders", lambda: standings.ladders(cache.store))
    return [ladder for ladder in every if game in (None, ladder.game) and players in (None, ladder.players)]


def home_page(cache: PageCache, game: str | None, players: int | None, now: Now | None) -> str:
    def sections() -> list[Markup]:
        return [_section(ladder, bool(game and players)) for ladder in ladders(cache, game, players)]

    return render(
        "home.html",
        ladders=ladders(cache),
        sections=cache.figure(("sections", game, players), sections),
        chosen=(game, players),
        latest=cache.figure("latest", lambda: cache.store.matches(limit=_LATEST).matches),
        stored=cache.store.count(),
        now=now,
    )


def bot_page(cache: PageCache, query: BotQuery) -> str:
    store = cache.store
    versions = store.versions(query.name)
    bot = _choose(cache, versions, query)
    mine = {
        row.bot.id: (ladder, row)
        for ladder in ladders(cache)
        for row in ladder.standings
        if row.name.lower() == query.name
    }
    ladder, standing = mine.get(bot.id, (None, None))
    points, opponents = [], []
    if ladder and standing:
        work = max(len(ladder.head_to_head), len(ladder.standings) ** 2 // 8, 1)
        most = min(16, max(3, _HISTORY_PAIRS // work))
        points = cache.figure(("history", bot.id), lambda: standings.history(store, bot, most))
        opponents = [
            (ladder.standings[b - 1], Meeting(*results)) for _, b, *results in ladder.opponents(standing.rank)
        ]
    return render(
        "bot.html",
        bot=bot,
        versions=[(version, mine.get(version.id, (None, None))[1]) for version in versions],
        ladder=ladder,
        standing=standing,
        curve=Curve(points) if len(points) > 1 else None,
        opponents=opponents,
        page=store.matches(bot=bot.id, only=query.only, before=query.before, limit=_MATCHES),
        query=query,
    )


def _section(ladder: Ladder, whole: bool) -> Markup:
    rows = ladder.standings if whole else ladder.standings[:_ROWS]
    size = _GRID_ALONE if whole else _GRID
    scale = Scale(rows) if rows else None
    cells = grid(ladder.head_to_head, size)
    return Markup(render("ladder.html", ladder=ladder, rows=rows, scale=scale, top=rows[:size], cells=cells))


def _choose(cache: PageCache, versions: list[Bot], query: BotQuery) -> Bot:
    if not versions:
        hint = nearest(query.name, cache.store.bot_names())
        raise HTTPException(404, f"No bot called {quote(query.name)} has finished a match here.{hint}")
    fitting = [
        bot
        for bot in versions
        if query.game in (None, bot.game)
        and query.players in (None, bot.players)
        and query.version in (None, bot.version)
    ]
    if not fitting:
        what = "on that ladder" if query.version is None else f"there as version {quote(query.version, 72)}"
        raise HTTPException(404, f"{versions[0].name} has not played {what}.")
    # The link to a bot that has no version names its ladder and nothing more.
    unversioned = query.game and query.players
    return min(fitting, key=lambda bot: (not (unversioned and bot.version is None), not bot.total.matches))
