"""What an organiser grades by, and what they should look at first, from the matches of one run."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from fishpond_bots.arrays import Floats, np
from fishpond_protocol.wording import percent

from ..store import Store
from .fit import ELO, Sample
from .rows import Standing
from .sequential import luck_counted
from .standings import Ladder, sample_of

# The chance that a run in which the ratings tell all has any pair named.
_FALSE_ALARM = 0.05

Played = Sequence[tuple[Ladder, Sample]]


class Share(NamedTuple):
    """Of the points against a gauntlet's opponents, less luck, with its 95% interval."""

    name: str
    version: str | None
    share: float
    low: float
    high: float

    @property
    def interval(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"


class Surprise(NamedTuple):
    """The share of the points that `name` took from `other`, or from the rest at tables with `other`."""

    name: str
    other: str
    beside: bool
    game: str
    players: int
    matches: int
    share: float
    expected: float

    @property
    def text(self) -> str:
        whose = f"from the others at tables with {self.other}" if self.beside else f"from {self.other}"
        return (
            f"{self.name} took {self.share:.0%} of the points {whose} in {self.matches:,} matches "
            f"of {self.game} for {self.players}, where the ratings predict {self.expected:.0%}."
        )


def played_since(store: Store, ladders: Sequence[Ladder], stored_before: int, raw: bool) -> Played:
    found = ((each, store.counts(each.game, each.players, stored_before)[0]) for each in ladders)
    return [(ladder, sample) for ladder, counts in found if (sample := sample_of(counts, raw))]


def shares(played: Played, entrants: Collection[str], due: int) -> Iterator[Share]:
    """Each comes from the entrant's own matches alone. One that was benched loses the rest of its `due`."""
    from scipy.special import stdtrit

    matches: dict[tuple[str, str | None], list[tuple[float, float]]] = defaultdict(list)
    benched = {(row.name, row.version) for ladder, _ in played for row in ladder.standings if row.benched}
    for ladder, sample in played:
        names = {at: (row.name, row.version) for at, row in _rows_of(ladder, entrants).items()}
        points, luck = _by_seats(sample.shares, ladder, 1), _by_seats(sample.luck, ladder, 0)
        columns = (sample.seats, points.sum(axis=2), luck.sum(axis=2))
        for bot, *both in zip(*(each.ravel().tolist() for each in columns), strict=True):
            if bot in names:
                matches[names[bot]].append((both[0] / (ladder.players - 1), both[1] / (ladder.players - 1)))
    for who, its in matches.items():
        points, luck = np.array(its + [(0, 0)] * (due - len(its)) * (who in benched)).T
        count, counted = len(points), luck_counted(points.mean())
        points = points - counted * luck
        # A bot that has lost every match shows no scatter, so lopsided results get some more.
        error = np.sqrt((count * points.var() + 2 * (1 - counted)) / max(count - 1, 1) / count)
        margin = stdtrit(count - 1, 0.975) * error if count > 1 else np.inf
        yield Share(*who, *(points.mean() + np.array([0, -margin, margin])).clip(0, 1).round(4).tolist())


def surprises(played: Played, entries: Collection[str]) -> list[Surprise]:
    """Results as they were played, each judged as so many tosses of a coin with the predicted chance.

    Ties, shares of a score and shares against several scatter less than that, so it errs toward silence.
    """
    from scipy.special import betainc

    found = [each for ladder, sample in played for each in _pairs(ladder, sample, entries)]
    matches, share, expected = np.array([each[-3:] for each in found]).reshape(-1, 3).T
    # Both orders of two that play against each other are among them, so there only a gain is looked for.
    beside = np.array([each.beside for each in found], dtype=bool)
    above, below = (
        np.where(got > 0, betainc(got.clip(1e-9), matches - got + 1, chance), 1)
        for got, chance in ((matches * share, expected), (matches * (1 - share), 1 - expected))
    )
    chances = np.where(beside, np.minimum(above, below), above) * (len(found) + beside.sum())
    return [found[at] for at in np.argsort(chances) if chances[at] < _FALSE_ALARM]


def _pairs(ladder: Ladder, sample: Sample, entries: Collection[str]) -> Iterator[Surprise]:
    names = {at: row.name for at, row in _rows_of(ladder, entries).items()}
    ratings, players = ladder.standings[0].rated.fit.ratings[sample.seats], ladder.players
    expected = (1 - np.eye(players)) / (1 + np.exp((ratings[:, None] - ratings[:, :, None]) / ELO))
    both = np.stack([_by_seats(sample.shares, ladder, 1), expected])
    a, b = np.array(list(permutations(range(players), 2))).T
    keys = np.stack([sample.seats[:, a].ravel(), sample.seats[:, b].ravel()], axis=1)
    pairs, slots, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    against = both[:, :, a, b]
    kinds = [against, (both.sum(axis=3)[:, :, a] - against) / max(players - 2, 1)][: players - 1]
    for beside, kind in enumerate(kinds):
        means = [(np.bincount(slots.ravel(), each.ravel()) / counts).tolist() for each in kind]
        for (ours, theirs), *figures in zip(pairs.tolist(), counts.tolist(), *means, strict=True):
            if ours in names and theirs in names:
                yield Surprise(names[ours], names[theirs], bool(beside), ladder.game, players, *figures)


def _rows_of(ladder: Ladder, names: Collection[str]) -> dict[int, Standing]:
    wanted = set(map(str.lower, names))
    return {row.rated.index: row for row in ladder.standings if row.name.lower() in wanted}


def _by_seats(values: Floats, ladder: Ladder, whole: float) -> Floats:
    """By match, seat and other seat. `values` are the first's of each two, and the second has the rest."""
    a, b = np.triu_indices(ladder.players, 1)
    table = np.zeros((len(values), ladder.players, ladder.players))
    table[:, a, b], table[:, b, a] = values, whole - values
    return table
