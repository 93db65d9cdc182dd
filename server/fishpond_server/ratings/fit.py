"""Ratings from pair counts: a Bradley-Terry fit of all results at once, on the Elo scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from fishpond_bots.arrays import Floats, Ints, np

from ..store import LUCK_UNIT
from .graph import Graph
from .sequential import luck_counted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

ELO = 400 / math.log(10)
# Standard errors to each side of a 95% interval.
Z95 = 1.959964
# Made-up matches for each bot, half won and half lost, spread over the opponents it has met.
PRIOR = 1.0
# Up to this many bots, dense matrices take less time than loading scipy does.
DENSE_BOTS = 800
# Bots whose errors are solved for together: about as many as stay in the processor's cache.
_BLOCK = 32
# For under one bot in this many, that is quicker than to work out the errors of all.
_FEW = 5
#: The greatest claim to be the zero.
ANCHORED = 3
# Made-up matches for each bot, in which its results go together as much as is usual.
_USUAL_MATCHES = 20


class Sample(NamedTuple):
    """Some matches. By seat, their bots; and for each two seats, the share of the first, and its luck."""

    seats: Ints
    shares: Floats
    luck: Floats


class _Results(NamedTuple):
    """Of `a` against `b`, for each pair of a graph, with the prior's."""

    wins: Floats
    ties: Floats
    losses: Floats
    # Sums over its matches: of the luck of `a`, of that times its result less a half, and of its square.
    luck: Floats
    luck_by_result: Floats
    luck_squared: Floats


@dataclass(frozen=True)
class Errors:
    """How sure the ratings of some bots are. Each array goes by their order."""

    # The standard error of each rating: 0 for the anchor, infinite for a bot with no results.
    own: Floats
    # Only differences within a group can be read from it, since its zero may be another.
    covariance: Floats
    groups: Ints

    def gaps(self, row: int) -> Floats:
        """The standard error of one rating's difference from each; infinite between groups."""
        variances = np.maximum(self._diagonal[row] + self._diagonal - 2 * self.covariance[row], 0)
        return np.where(self.groups == self.groups[row], np.sqrt(variances), np.inf)

    @cached_property
    def _diagonal(self) -> Floats:
        return self.covariance.diagonal().astype(np.float64)


class Fit:
    """Each array goes by the bots' numbers. They cost a few passes over the pairs; `errors` costs more."""

    def __init__(
        self, graph: Graph, results: _Results, players: int, claims: Ints, sample: Sample | None
    ) -> None:
        wins, ties, losses, luck, luck_by_result, luck_squared = results
        points, missed = wins + ties / 2, losses + ties / 2
        self._points = graph.totals(points, missed).clip(min=1e-100)
        self._missed = graph.totals(missed, points).clip(min=1e-100)
        strengths = _strengths(graph, points, missed, luck)
        # On a large ladder these take megabytes each.
        del points, missed
        chances, against = _chances(graph, strengths)
        information = (wins + ties + losses) * chances * against
        # The scatter that was seen, not the model's: ties, above all, make it smaller.
        scatter = wins * against**2 + losses * chances**2 + ties * (chances - 0.5) ** 2
        counted = luck_counted(chances)
        scatter += counted * (counted * luck_squared - 2 * (luck_by_result + (0.5 - chances) * luck))
        #: The wins that each bot's cards were worth, which its rating leaves out.
        self.luck: Floats = graph.totals(counted * luck, -counted * luck) / (players - 1)
        scatter *= ELO**2 * _widening(graph, scatter, strengths, players, sample)
        self._graph, self._weights = graph, (information, scatter)
        self._information, self._scatter = graph.laplacian(information), graph.laplacian(scatter)
        self._sizes = graph.group_sums(np.ones(graph.bots))
        # Each bot's share in its group's zero.
        best = np.zeros(graph.bots, dtype=claims.dtype)
        np.maximum.at(best, graph.roots, claims)
        chosen = (claims == best[graph.roots]).astype(float)
        self._zero, anchored = chosen / graph.group_sums(chosen), best[graph.roots] == ANCHORED
        self.ratings: Floats = ELO * (strengths - graph.group_sums(strengths * self._zero))
        #: Bots that no chain of matches links are in different groups, and their ratings cannot be compared.
        #: Group 0 is the anchor's, or with no anchor the largest.
        self.groups: Ints = _numbered(graph.roots, np.where(anchored, np.inf, self._sizes))

        weight = graph.totals(information, information).clip(min=1e-100)
        #: The standard error that each rating would have if all the others were known exactly.
        self.own_errors: Floats = np.sqrt(graph.totals(scatter, scatter)) / weight
        # Elo for each unit of the log odds of a bot's score. Uneven opponents make it more than ELO.
        self._slope = ELO * self._points * self._missed / (self._points + self._missed) / weight

    def swings(self, more: Floats) -> tuple[Floats, Floats]:
        """How far each bot alone would fall if it lost `more` times its matches again, and rise if it won."""
        extra = more * (self._points + self._missed)
        return self._slope * np.log1p(extra / self._missed), self._slope * np.log1p(extra / self._points)

    def errors(self, bots: Sequence[int]) -> Errors:
        """The sandwich estimate for these bots."""
        chosen = np.array(bots, dtype=np.int32)
        most = DENSE_BOTS < self._graph.bots < _FEW * len(chosen)
        variances, covariance = self._all_at_once(chosen) if most else self._one_by_one(chosen)
        own = np.where(self._sizes[chosen] == 1, np.inf, np.sqrt(np.maximum(variances, 0)))
        return Errors(own, covariance, self.groups[chosen])

    def _all_at_once(self, chosen: Ints) -> tuple[Floats, Floats]:
        from .every_error import covariance_of_all

        covariance = covariance_of_all(self._graph, *self._weights)
        # Groups have no covariance with each other, so one product serves them all.
        with_zero = np.array([row @ self._zero for row in covariance])
        variances = covariance.diagonal() - 2 * with_zero + self._graph.group_sums(with_zero * self._zero)
        return np.where(self._zero == 1, 0, variances)[chosen], covariance[np.ix_(chosen, chosen)]

    def _one_by_one(self, chosen: Ints) -> tuple[Floats, Floats]:
        """Each bot costs a few passes over the pairs."""
        roots = self._graph.roots
        size = _BLOCK if len(roots) > DENSE_BOTS else DENSE_BOTS
        # How far each bot's rating moves when each other scores a point more.
        influence = np.empty((len(chosen), len(roots)))
        covariance = np.empty((len(chosen), len(chosen)))
        for start in range(0, len(chosen), size):
            block, end = chosen[start : start + size], start + size
            contrasts = -self._zero[:, None] * (roots[:, None] == roots[block])
            contrasts[block, np.arange(len(block))] += 1
            solved = self._information.solve(contrasts)
            influence[start:end] = solved.T
            covariance[:end, start:end] = influence[:end] @ self._scatter.times(solved)
            covariance[start:end, :start] = covariance[:start, start:end].T
        return covariance.diagonal(), covariance


def fit(
    bots: int,
    pairs: "ArrayLike",
    players: int = 2,
    anchor: int | Sequence[int] | None = None,
    prior: float = PRIOR,
    sample: Sample | None = None,
) -> Fit:
    """Rate bots 0 to `bots` - 1 from rows of (a, b, a's wins, ties, a's losses); a pair may have several.

    At a table of `players`, each two seats are one result. `anchor` is the bot that is rated 0, or each bot's
    claim to that, up to ANCHORED: in each group, those with the greatest have a mean of 0.

    Counts need not be whole, or positive: a score of x enters with its own scatter as
    4x(1 - x) ties, and wins and losses that make up the rest. Rows may go on with the store's three sums
    of luck, which is then taken out.
    """
    rows = np.asarray(pairs)
    a, b, results = _each_pair_once(bots, rows if rows.size else np.zeros((0, 5)))
    if bots > DENSE_BOTS:
        from .sparse import SparseGraph

        graph: Graph = SparseGraph(bots, a, b)
    else:
        graph = Graph(bots, a, b)
    share = prior / 4 / np.maximum(np.bincount(a, minlength=bots) + np.bincount(b, minlength=bots), 1)
    for counts in (results.wins, results.losses):
        counts += share[a] + share[b]
    claims = np.array(anchor) if isinstance(anchor, Sequence) else ANCHORED * (np.arange(bots) == anchor)
    return Fit(graph, results, players, claims.astype(np.int32), sample)


def _widening(
    graph: Graph, scatter: Floats, strengths: Floats, players: int, sample: Sample | None
) -> Floats | float:
    """For each pair, how much its results vary more because those of one match go together.

    For even, steady players that is the same for all. But a bot may come first or last and never between.
    """
    usual = (players + 1) / 3
    if sample is None:
        return usual
    seats, shares, luck = sample
    a, b = np.triu_indices(players, 1)
    chances = 1 / (1 + np.exp((strengths[seats[:, b]] - strengths[seats[:, a]]).clip(-500, 500)))
    surprises = shares - chances - luck_counted(chances) * luck
    sides = np.eye(players)[a] - np.eye(players)[b]
    together, apart = (surprises @ sides) ** 2, surprises**2 @ sides**2
    doubt = _USUAL_MATCHES * apart.mean() + 1e-9
    seen = [np.bincount(seats.ravel(), each.ravel(), graph.bots) for each in (together, apart)]
    wanted = (seen[0] + usual * doubt) / (seen[1] + doubt)
    # Each bot has a part in the factors of its pairs, such that those average what it was seen to need.
    parts, weights = wanted / 2, graph.totals(scatter, scatter).clip(min=1e-100)
    for _ in range(12):
        theirs = graph.totals(scatter * parts[graph.b], scatter * parts[graph.a]) / weights
        parts += (wanted - parts - theirs) / 2
    factors: Floats = (parts[graph.a] + parts[graph.b]).clip(min=0.1)
    return factors


def _each_pair_once(bots: int, rows: Floats) -> tuple[Ints, Ints, _Results]:
    """The pairs that have met, in order, with the lower number as `a`."""
    a, b = rows[:, 0].astype(np.int32), rows[:, 1].astype(np.int32)
    columns = np.zeros((6, len(rows)))
    columns[: rows.shape[1] - 2] = rows[:, 2:].T
    columns[3:] *= LUCK_UNIT
    # The store's rows are already so, and sorting a million of them is not free.
    if not ((a < b).all() and (np.diff(a * np.int64(bots) + b) > 0).all()):
        keys, slots = np.unique(np.minimum(a, b) * np.int64(bots) + np.maximum(a, b), return_inverse=True)
        turned = columns[[2, 1, 0, 3, 4, 5]] * np.array([1, 1, 1, -1, 1, 1])[:, None]
        columns = np.array([np.bincount(slots, column) for column in np.where(a < b, columns, turned)])
        a, b = (keys // bots).astype(np.int32), (keys % bots).astype(np.int32)
    if not (met := (a != b) & (columns[:3].sum(axis=0) > 0)).all():
        a, b, columns = a[met], b[met], columns[:, met]
    return a, b, _Results(*columns)


def _strengths(graph: Graph, points: Floats, missed: Floats, luck: Floats) -> Floats:
    """The log strengths under which `a` is likeliest to take `points` and `b` `missed`: Newton's method.

    At them, each bot's points less the luck that counts are as many as expected. The term that luck adds
    to the likelihood is bounded, so they are finite even if a bot's luck is more than all its points.
    """

    def likelihood(strengths: Floats) -> float:
        lead = strengths[graph.a] - strengths[graph.b]
        shared = np.log1p(np.exp(-np.abs(lead)))
        as_played = points @ (shared - lead.clip(max=0)) + missed @ (shared + lead.clip(min=0))
        # The integral of `luck_counted` over the lead.
        edge = np.tanh(lead / 2)
        return -float(as_played + luck @ (edge * (2 + edge * edge * (2 / 3))))

    strengths = np.zeros(graph.bots)
    best = likelihood(strengths)
    for _ in range(200):
        chances, against = _chances(graph, strengths)
        weights, surplus = (points + missed) * chances * against, points * against - missed * chances
        surplus -= luck_counted(chances) * luck
        gradient = graph.totals(surplus, -surplus)
        # Only rounding keeps this from summing to 0 in each group, which an iterative solver needs.
        sums = graph.totals(weights, weights)
        gradient -= graph.group_sums(gradient) * sums / graph.group_sums(sums).clip(min=1e-100)
        step = graph.laplacian(weights).solve(gradient[:, None])[:, 0]
        if np.abs(step).max(initial=0) < 1e-6:
            return strengths + step
        # A full step can overshoot where results are lopsided.
        floor = best - abs(best) * 1e-12
        while (best := likelihood(strengths + step)) < floor:
            step /= 2
        strengths += step
    return strengths


def _chances(graph: Graph, strengths: Floats) -> tuple[Floats, Floats]:
    """That `a` finishes above `b`, and below. Taking one from 1 would lose the digits of a small other."""
    odds = np.exp((strengths[graph.a] - strengths[graph.b]).clip(-500, 500))
    against = 1 / (1 + odds)
    return odds * against, against


def _numbered(roots: Ints, sizes: Floats) -> Ints:
    """Each bot's group, counting from the largest."""
    _, firsts, groups = np.unique(roots, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(-sizes[firsts], kind="stable"))[groups]
