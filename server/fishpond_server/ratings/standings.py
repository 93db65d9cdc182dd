"""Each ladder's ranking, as the command, a ladder and the web pages show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fishpond_protocol.game.variants import GAMES
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.messages import LISTED

from ..store import Bot, LadderCounts, Pair, Store
from .fit import Z95, Fit, fit

# The bot that is rated 0 wherever it has played.
ANCHOR = "random"


@dataclass(frozen=True)
class Standing:
    """The fields but for `bot` are the keys of a row of `standings --json`."""

    # From 1, and never shared, so that it can stand for the row.
    rank: int
    name: str
    version: str | None
    latest: bool
    rating: float
    low: float
    high: float
    matches: int
    wins: int
    shared_wins: int
    win_rate: float
    forfeits: int
    forfeits_by_cause: dict[str, int]
    ms_per_move: float | None
    # From 1. No chain of matches links two groups, so their ratings say nothing of each other.
    group: int
    # The ranks, within its group, that it cannot yet be told apart from.
    close_to: tuple[int, ...]
    bot: Bot

    def as_json(self) -> dict[str, Any]:
        row = {key: value for key, value in vars(self).items() if key != "bot"}
        return row | {"close_to": list(self.close_to)}


@dataclass(frozen=True)
class Ladder:
    game: str
    players: int
    # Rated matches.
    matches: int
    # Best first.
    standings: list[Standing]
    # Each two bots that have met, once: `a` and `b` are ranks, and `a` is the better.
    head_to_head: list[Pair]
    # The name that is rated 0; None if the mean is.
    anchor: str | None

    def opponents(self, rank: int) -> list[Pair]:
        """One bot's results against each that it has met, best first, with itself as `a`."""
        above = [Pair(b, a, lost, tied, won) for a, b, won, tied, lost in self.head_to_head if b == rank]
        return above + [pair for pair in self.head_to_head if pair.a == rank]

    def as_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "players": self.players,
            "matches": self.matches,
            "anchor": self.anchor,
            "standings": [standing.as_json() for standing in self.standings],
            "head_to_head": [pair._asdict() for pair in self.head_to_head],
        }


class Point(NamedTuple):
    """A bot's rating as it stood when its ladder had this many matches."""

    ended: str
    matches: int
    rating: float
    low: float
    high: float


def ladders(store: Store, game: str | None = None, players: int | None = None) -> list[Ladder]:
    """Each ladder that has a rated match, in the order of the games and then by table size.

    A later version may have stored games that this one does not know. Those are left out.
    """
    counts = [ladder for ladder in store.counts(game, players) if ladder.game in GAMES]
    counts.sort(key=lambda ladder: (list(GAMES).index(ladder.game), ladder.players))
    return [rank(ladder) for ladder in counts]


def as_json(ranked: Sequence[Ladder]) -> dict[str, Any]:
    return {"ladders": [ladder.as_json() for ladder in ranked]}


def ladder_message(store: Store, game: str, players: int) -> Message:
    """The answer to `standings`."""
    message: Message = {"type": "ladder", "game": game, "players": players, "matches": 0, "rows": []}
    for ladder in ladders(store, game, players):
        message["matches"] = ladder.matches
        message["rows"] = [
            {key: getattr(row, key) for key in ("name", "version", "latest", "matches")}
            | {key: round(getattr(row, key)) for key in ("rating", "low", "high")}
            for row in ladder.standings[:LISTED]
        ]
    return message


def rank(counts: LadderCounts) -> Ladder:
    bots = counts.bots
    fitted = _fit(bots, counts.pairs, counts.players)
    bounds = _bounds(fitted)
    # A removed bot's results still tell about its opponents, so it is fitted and only then left out.
    order = [index for index, bot in enumerate(bots) if not bot.removed]
    order.sort(key=lambda index: (-bounds[index][0], bots[index].name.lower(), bots[index].version or ""))
    close = (~fitted.apart & (fitted.groups[:, None] == fitted.groups))[order][:, order].tolist()
    groups = {group: number for number, group in enumerate(sorted(set(fitted.groups[order].tolist())), 1)}
    standings = [
        _standing(place + 1, bots[index], bounds[index], groups[fitted.groups[index]], close[place])
        for place, index in enumerate(order)
    ]
    ranks = {standing.bot.id: standing.rank for standing in standings}
    head_to_head = sorted(
        Pair(ranks[a], ranks[b], won, tied, lost)
        if ranks[a] < ranks[b]
        else Pair(ranks[b], ranks[a], lost, tied, won)
        for a, b, won, tied, lost in counts.pairs
        if a in ranks and b in ranks
    )
    anchor = None if _anchor(bots) is None else ANCHOR
    return Ladder(counts.game, counts.players, counts.matches, standings, head_to_head, anchor)


def history(store: Store, bot: Bot, most: int = 16) -> list[Point]:
    """A bot's rating over time, oldest first and ending now. It costs `most` fits."""
    moments = store.moments(bot, most)
    everyone = [other for counts in store.counts(bot.game, bot.players) for other in counts.bots]
    points = []
    for moment in moments:
        present = {pair.a for pair in moment.pairs} | {pair.b for pair in moment.pairs}
        if bot.id in present:
            bots = [other for other in everyone if other.id in present]
            index = [other.id for other in bots].index(bot.id)
            bounds = _bounds(_fit(bots, moment.pairs, bot.players))
            points.append(Point(moment.ended, moment.matches, *bounds[index]))
    return points


def _fit(bots: Sequence[Bot], pairs: Sequence[Pair], players: int) -> Fit:
    index = {bot.id: index for index, bot in enumerate(bots)}
    rows = [(index[a], index[b], won, tied, lost) for a, b, won, tied, lost in pairs]
    return fit(len(bots), rows, players, _anchor(bots))


def _anchor(bots: Sequence[Bot]) -> int | None:
    """Of several versions, the first to have played, so that the scale stays where it was."""
    return next((index for index, bot in enumerate(bots) if bot.name.lower() == ANCHOR), None)


def _bounds(fitted: Fit) -> list[list[float]]:
    """Each bot's rating, low and high. Rounding makes equal results give equal numbers."""
    # JSON has no infinity, and nothing is known of a bot that has met only itself.
    margins = (Z95 * fitted.errors).clip(max=9999)
    bounds = fitted.ratings[:, None] + margins[:, None] * (0, -1, 1)
    rounded: list[list[float]] = (bounds.round(2) + 0.0).tolist()
    return rounded


def _standing(rank: int, bot: Bot, bounds: list[float], group: int, close: list[bool]) -> Standing:
    total = bot.total
    return Standing(
        rank=rank,
        name=bot.name,
        version=bot.version,
        latest=bot.latest,
        rating=bounds[0],
        low=bounds[1],
        high=bounds[2],
        matches=total.matches,
        wins=total.wins,
        shared_wins=total.shared,
        win_rate=round(total.win_rate or 0.0, 4),
        forfeits=sum(total.forfeits.values()),
        forfeits_by_cause=total.forfeits,
        ms_per_move=None if total.ms_per_move is None else round(total.ms_per_move, 3),
        group=group,
        close_to=tuple(other for other, near in enumerate(close, 1) if near and other != rank),
        bot=bot,
    )
