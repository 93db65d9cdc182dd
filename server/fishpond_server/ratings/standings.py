"""Each ladder's ranking, as the command, a ladder and the web pages show it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import comb
from typing import NamedTuple

from fishpond_bots.arrays import Floats, Ints, np
from fishpond_protocol.games.built_in import GAMES, is_built_in
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.messages import LISTED
from fishpond_protocol.wording import counted

from ..store import LUCK_UNIT, OPPONENT, SHARE_UNIT, Bot, LadderCounts, Pair, Pairs, Store
from . import fairness
from .fit import ANCHORED, PRIOR, Fit, Sample, fit
from .rows import Rated, Standing, only, table

# The bot that is rated 0 wherever it has played.
ANCHOR = "random"

_DUE_SHARE = 0.02
# So many of the best are compared with the leader.
_CONTENDERS = 32
_WIRE_KEYS = ("name", "version", "latest", "first_played", "provisional", "matches", "unfinished")


class Ladder:
    def __init__(self, counts: LadderCounts, raw: bool = False, entries: Collection[str] = ()) -> None:
        """`raw` leaves the luck in. A class's `entries`, in lower case, take the first ranks."""
        bots, claims = counts.bots, _claims(counts.bots)
        self.game, self.players = counts.game, counts.players
        #: Rated matches, and how many of them a version needs for a place.
        self.matches, self.matches_needed = counts.matches, fairness.matches_needed(bots)
        anchors = [bot.name.lower() for bot, claim in zip(bots, claims, strict=True) if claim == ANCHORED]
        #: The name that is rated 0, or None if a mean is; and either in words.
        self.anchor = anchors[0] if len(anchors) == 1 else None
        self.zero = self.anchor or ("the mean of the gauntlet's opponents" if anchors else "the mean")
        self.pairs_met = len(counts.pairs)
        self._pairs = _renumbered(counts.pairs, bots)
        self._size = len(bots)
        #: Whether any luck was taken out.
        self.adjusted = not (raw or counts.by_scores) and bool(self._pairs[:, 5:].any())
        self.by_scores = counts.by_scores
        pairs, prior = _results(self._pairs, counts.by_scores, raw)
        fitted = fit(len(bots), pairs, counts.players, claims, prior, sample_of(counts, raw))
        # A removed bot's results still tell about its opponents, so it is fitted and only then left out.
        versions = [
            rated for rated in _rated(bots, fitted, claims, counts.by_scores) if not rated.bot.removed
        ]
        #: The names that are there only for comparison.
        self.guests = {bot.name for bot in bots if entries and bot.name.lower() not in entries}
        #: Every version, best first.
        self.standings = table(sorted(versions, key=lambda rated: self._order(rated, False)))
        #: By name in lower case, its rows of `standings`, newest first.
        self.versions: dict[str, list[Standing]] = {}
        for row in sorted(self.standings, key=lambda row: row.bot.arrival, reverse=True):
            self.versions.setdefault(row.name.lower(), []).append(row)
        leaders = [_leader([row.rated for row in rows]) for rows in self.versions.values()]
        leaders.sort(key=lambda rated: self._order(rated, rated.shortfall is not None))
        #: One row for each name, best first, and the provisional ones last.
        self.leaderboard = table(leaders)

    def lead(self) -> tuple[Standing, Standing, list[Standing]] | None:
        """The leader, the next bot that has a place, and all that may be as good as the leader."""
        linked = [row for row in self.leaderboard if row.group == self.leaderboard[0].group]
        placed = only([row for row in linked if not row.provisional][:_CONTENDERS])
        if len(placed) < 2:
            return None
        leader, close = placed[0], set(placed[0].close_to)
        coming = [row for row in linked if row.provisional and not row.benched and row.rating >= leader.low]
        return leader, placed[1], [*(row for row in placed if row.rank in close), *coming]

    def head_to_head(self, rows: Sequence[Standing]) -> list[Pair]:
        """Each two of these rows that have met, once: `a` and `b` are ranks, and `a` is the better."""
        return list(map(Pair._make, self.between(rows, rows, once=True).tolist()))

    def opponents(self, row: Standing) -> list[Pair]:
        """The results of a row of `standings` against each that it has met, best first, as `a`."""
        return list(map(Pair._make, self.between([row], self.standings).tolist()))

    def _order(self, rated: Rated, provisional: bool) -> tuple[bool, bool, bool, float, str, str]:
        """A bot could stop playing while it is ahead, so one that did not finish follows those that did."""
        bot, benched = rated.bot, rated.shortfall == "benched"
        return (
            bot.name in self.guests,
            benched,
            provisional,
            -rated.rating,
            bot.name.lower(),
            bot.version or "",
        )

    def between(self, ours: Sequence[Standing], theirs: Sequence[Standing], once: bool = False) -> Ints:
        """Rows like Pair, in order, of a rank among `ours` and one among `theirs`."""
        ranks = np.zeros((2, self._size), dtype=np.int32)
        for side, rows in enumerate((ours, theirs)):
            ranks[side, [row.rated.index for row in rows]] = [row.rank for row in rows]
        found = []
        for a, b, *results in ((0, 1, 2, 3, 4), (1, 0, 4, 3, 2)):
            us, them = ranks[0][self._pairs[:, a]], ranks[1][self._pairs[:, b]]
            kept = (us > 0) & (them > us * once)
            found.append(np.column_stack([us[kept], them[kept], self._pairs[kept][:, results]]))
        pairs: Ints = np.concatenate(found)
        return pairs[np.argsort(pairs[:, 0] * np.int64(self._size + 1) + pairs[:, 1])]


class Point(NamedTuple):
    """A bot's rating as it stood when its ladder had this many matches."""

    ended: str
    matches: int
    rating: float
    low: float
    high: float


def ladders(
    store: Store, game: str | None = None, players: int | None = None, raw: bool = False
) -> list[Ladder]:
    """Each ladder that has a rated match, in the order of the games and then by table size.

    A later version may have stored games that this one does not know. Those are left out.
    """
    counts = [ladder for ladder in store.counts(game, players) if store.knows(ladder.game)]
    order = {name: at for at, name in enumerate(GAMES)}
    counts.sort(
        key=lambda each: (order.get(each.game.partition(":")[0], len(order)), each.game, each.players)
    )
    return [Ladder(each, raw) for each in counts]


def luck_reminder(store: Store) -> str | None:
    """For people, if more matches wait for their luck than a running server would leave."""
    due = store.count_luck_due()
    if due <= store.count() * _DUE_SHARE or not any(map(is_built_in, store.games(rated=True))):
        return None
    return f"The luck is still in {counted(due, 'match')}. To take it out, run: fishpond luck"


def ladder_message(store: Store, game: str, players: int) -> Message:
    """The answer to `standings`."""
    message: Message = {"type": "ladder", "game": game, "players": players}
    for ladder in ladders(store, game, players):
        leaders = ladder.leaderboard[:LISTED]
        rows = [
            {key: getattr(row, key) for key in _WIRE_KEYS}
            | {key: round(getattr(row, key)) for key in ("rating", "low", "high", "luck")}
            # On the wire a key has one type, and `forfeits` is an array.
            | {"forfeited": row.forfeits}
            for row in only([*leaders, *ladder.standings[:LISTED]])
        ]
        split = len(leaders)
        return message | {"matches": ladder.matches, "rows": rows[split:], "leaderboard": rows[:split]}
    return message | {"matches": 0, "rows": [], "leaderboard": []}


def history(store: Store, bot: Bot, most: int = 16) -> list[Point]:
    """A bot's rating over time, from finished matches alone, oldest first. It costs `most` fits."""
    moments = store.moments(bot, most)
    everyone = store.rated_bots(bot.game, bot.players)
    points, by_scores = [], store.rated_games().get(bot.game, ("", False))[1]
    for moment in moments:
        present = {pair.a for pair in moment.pairs} | {pair.b for pair in moment.pairs}
        if bot.id in present:
            bots = [other for other in everyone if other.id in present]
            pairs, prior = _results(_renumbered(moment.pairs, bots), by_scores)
            fitted = fit(len(bots), pairs, bot.players, claims := _claims(bots), prior)
            index = [other.id for other in bots].index(bot.id)
            [row] = table(
                [
                    Rated(
                        bot,
                        fitted,
                        index,
                        group=1,
                        shortfall=None,
                        fall=0,
                        rise=0,
                        fixed=claims[index] == ANCHORED,
                    )
                ]
            )
            points.append(Point(moment.ended, moment.matches, row.rating, row.low, row.high))
    return points


def _results(pairs: Ints, by_scores: bool, raw: bool = False) -> tuple[Ints | Floats, float]:
    """The rows and the prior to fit. Shares enter as the wins, ties and losses that have their scatter."""
    if not by_scores:
        return pairs[:, : 5 if raw else None], PRIOR
    matches, lead, squares = pairs[:, 2:5].sum(axis=1), pairs[:, 5] * SHARE_UNIT, pairs[:, 7] * SHARE_UNIT
    rows = np.column_stack([pairs[:, :2], 2 * squares + lead, matches - 4 * squares, 2 * squares - lead])
    # A whole made-up win would have more scatter than thousands of close matches.
    return rows, PRIOR * (4 * squares.sum() + 1) / (matches.sum() + 1)


def _renumbered(stored: Pairs, bots: Sequence[Bot]) -> Ints:
    """A copy of the store's pairs, with each id replaced by that bot's position in `bots`."""
    pairs: Ints = np.asarray(stored.flat).reshape(-1, stored.WIDTH)
    pairs = pairs.astype(np.int32 if max(pairs.max(initial=0), -pairs.min(initial=0)) < 2**31 else np.int64)
    ids = [bot.id for bot in bots]
    position = np.zeros(max(ids, default=0) + 1, dtype=np.int32)
    position[ids] = range(len(ids))
    pairs[:, :2] = position[pairs[:, :2]]
    return pairs


def _rated(bots: Sequence[Bot], fitted: Fit, claims: Sequence[int], by_scores: bool) -> Iterator[Rated]:
    groups = fitted.groups.tolist()
    shown = sorted({group for group, bot in zip(groups, bots, strict=True) if not bot.removed})
    numbers = {group: number for number, group in enumerate(shown, 1)}
    falls, rises = fitted.swings(np.array([fairness.unfinished_share(bot) for bot in bots]))
    for index, (bot, shortfall) in enumerate(zip(bots, fairness.shortfalls(bots), strict=True)):
        group, fixed = numbers.get(groups[index], 0), claims[index] == ANCHORED
        yield Rated(
            bot, fitted, index, group, shortfall, falls[index], rises[index], fixed, by_scores=by_scores
        )


def _leader(versions: Sequence[Rated]) -> Rated:
    """The version that stands for its name."""
    chosen = max(versions, key=lambda rated: (rated.shortfall is None, rated.bot.last_rated))
    tries = [rated for rated in versions if rated.group == chosen.group]
    if len(tries) == 1 or chosen.fixed:
        return chosen
    indices = [rated.index for rated in tries]
    luck = fairness.selection_luck(
        indices.index(chosen.index),
        chosen.fit.ratings[indices],
        np.array([rated.bot.total.matches for rated in tries], dtype=float),
        chosen.fit.own_errors[chosen.index],
    )
    return replace(chosen, lowered=luck)


def _claims(bots: Sequence[Bot]) -> list[int]:
    """To be the zero: a gauntlet's opponents, or else ANCHOR, or else the bots that have a place."""
    anchors = [bot for bot in bots if bot.role == OPPONENT]
    # Of several versions, the first to have played, so that the scale stays where it was.
    ids = {bot.id for bot in anchors or [bot for bot in bots if bot.name.lower() == ANCHOR][:1]}
    return [
        ANCHORED if bot.id in ids else 0 if bot.removed else 1 if shortfall else 2
        for bot, shortfall in zip(bots, fairness.shortfalls(bots), strict=True)
    ]


def sample_of(counts: LadderCounts, raw: bool) -> Sample | None:
    if not counts.sample:
        return None
    position, none = {bot.id: at for at, bot in enumerate(counts.bots)}, [0] * comb(counts.players, 2)
    ids, shares, lucks = zip(*counts.sample, strict=True)
    luck = np.array([each or none for each in lucks]) * (0 if raw else LUCK_UNIT)
    return Sample(np.array([[position[id] for id in each] for each in ids]), np.array(shares), luck)
