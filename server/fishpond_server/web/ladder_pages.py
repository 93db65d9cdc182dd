"""The standings and the bots' pages. Each function is a job for the page cache's thread."""

from typing import NamedTuple

from markupsafe import Markup
from starlette.exceptions import HTTPException

from fishpond_protocol.game.record import STAGES
from fishpond_protocol.wording import nearest, quote

from ..pages import Curve, Meeting, Scale, grid, render, rules_in
from ..ratings import DENSE_BOTS, Ladder, Standing, history, only
from ..ratings import ladders as all_ladders
from ..server import RunningMatch
from ..store import Bot, Only
from .page_cache import PageCache
from .wheel import wheel_name

# Rows and head-to-head columns: of each ladder among the others, and of one on its own.
_ROWS, _GRID = 20, 12
_GRID_ALONE = 24
# The most intervals that a page works out. Further rows show their ratings alone.
_INTERVALS = 200
_MATCHES = 20
_LATEST = 8
# Each point of a rating over time is a fit of the whole ladder, so a big ladder gets fewer.
_HISTORY_PAIRS = 50_000
# Beyond this many pairs it gets none.
_HISTORY_LIMIT = 250_000


class Now(NamedTuple):
    """What the home page shows of its server."""

    running: list[RunningMatch]
    total: int
    # What to give `--server`.
    address: str


class HomeQuery(NamedTuple):
    game: str | None
    players: int | None
    #: A part of the names to show, in lower case.
    find: str
    #: The address of the pages.
    site: str


class BotQuery(NamedTuple):
    name: str
    game: str | None
    players: int | None
    version: str | None
    only: Only
    before: str | None


def ladders(cache: PageCache, game: str | None = None, players: int | None = None) -> list[Ladder]:
    every = cache.figure("ladders", lambda: all_ladders(cache.store))
    return [ladder for ladder in every if game in (None, ladder.game) and players in (None, ladder.players)]


def home_page(cache: PageCache, query: HomeQuery, now: Now | None) -> str:
    game, players, find, _ = query

    def sections() -> list[Markup]:
        return [_section(ladder, bool(game and players), find) for ladder in ladders(cache, game, players)]

    seasons = cache.store.seasons()
    in_seasons = sum(cache.store.season_matches(each, *STAGES) for each in seasons)
    return render(
        "home.html",
        ladders=ladders(cache),
        games=cache.figure(
            "rules", lambda: {each.game: rules_in(cache.store, each.game) for each in ladders(cache)}
        ),
        sections=cache.figure(("sections", game, players, find), sections),
        query=query,
        wheel=wheel_name(),
        latest=cache.figure("latest", lambda: cache.store.matches(limit=_LATEST).matches),
        stored=cache.store.count() - in_seasons,
        in_seasons=in_seasons,
        seasons=seasons,
        now=now,
    )


def bot_page(cache: PageCache, query: BotQuery) -> str:
    store = cache.store
    versions = store.versions(query.name)
    bot = _choose(cache, versions, query)
    versions.sort(key=lambda version: version.arrival, reverse=True)
    rows: dict[int, Standing] = {}
    measured: set[int] = set()
    # Of the other versions that can be compared with this one, whether the gap is more than chance.
    real: dict[int, bool] = {}
    ladder = leader = None
    for each in ladders(cache):
        mine = each.versions.get(query.name, [])
        few = only([row for at, row in enumerate(mine) if at < _ROWS or row.bot.id == bot.id])
        rows |= {row.bot.id: row for row in (*mine, *few)}
        measured |= {row.bot.id for row in few}
        if any(row.bot.id == bot.id for row in mine):
            ladder, own = each, rows[bot.id]
            real = {
                row.bot.id: row.rank not in own.close_to and own.rank not in row.close_to
                for row in few
                if row is not own and row.group == own.group
            }
            [leader] = only([row for row in each.leaderboard if row.name.lower() == query.name])
    standing = rows.get(bot.id)
    points, opponents = None, []
    if ladder and standing:
        if ladder.pairs_met <= _HISTORY_LIMIT:
            most = min(16, max(3, _HISTORY_PAIRS // _cost_of_fit(ladder)))
            points = cache.figure(("history", bot.id), lambda: history(store, bot, most))
        opponents = [
            (ladder.standings[b - 1], Meeting(*results)) for _, b, *results in ladder.opponents(standing)
        ]
    return render(
        "bot.html",
        bot=bot,
        versions=[(version, rows.get(version.id)) for version in versions],
        measured=measured,
        real=real,
        ladder=ladder,
        standing=standing,
        leader=leader,
        too_large=points is None,
        curve=Curve(points) if points and len(points) > 1 else None,
        opponents=opponents,
        page=store.matches(bot=bot.id, only=query.only, before=query.before, limit=_MATCHES),
        query=query,
    )


def _cost_of_fit(ladder: Ladder) -> int:
    """In pairs. A small ladder's fit is dense, so it pays for pairs that have not met too."""
    return max(ladder.pairs_met, min(len(ladder.standings), DENSE_BOTS) ** 2 // 8, 1)


def _section(ladder: Ladder, whole: bool, find: str) -> Markup:
    found = [row for row in ladder.leaderboard if find in row.name.lower()]
    rows = only(found[: _INTERVALS if whole else _ROWS])
    top = rows[: _GRID_ALONE if whole else _GRID]
    placed = [row for row in rows if not row.provisional]
    page = render(
        "ladder.html",
        ladder=ladder,
        rows=rows,
        rest=found[_INTERVALS:] if whole else [],
        found=len(found),
        find=find,
        lead=None if find else ladder.lead(),
        scale=Scale(placed if len(placed) > 1 else rows) if rows else None,
        top=top,
        cells=grid(ladder.head_to_head(top)),
    )
    return Markup(page)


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
