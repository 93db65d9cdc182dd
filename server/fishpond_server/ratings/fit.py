"""Ratings from pair counts: a Bradley-Terry fit of all results at once, on the Elo scale."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass

# numpy's threads spin while they wait for each other, which made a fit twenty times slower beside running
# bots. It reads this setting as it loads; the bots that we start must not inherit it.
_THREADS = "OPENBLAS_NUM_THREADS"
_was_set = _THREADS in os.environ
os.environ.setdefault(_THREADS, "1")
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

if not _was_set:
    del os.environ[_THREADS]

Floats = NDArray[np.float64]

ELO = 400 / math.log(10)
# Standard errors to each side of a 95% interval.
Z95 = 1.959964
# Made-up matches for each bot, half won and half lost, spread over the opponents it has met.
PRIOR = 1.0


@dataclass(frozen=True)
class Fit:
    """Each array goes by the bots' numbers."""

    ratings: Floats
    covariance: Floats
    # Bots that no chain of matches links are in different groups, and their ratings cannot be compared.
    # Group 0 is the anchor's, or with no anchor the largest.
    groups: NDArray[np.int64]

    @property
    def errors(self) -> Floats:
        """The standard error of each rating: 0 for the anchor, infinite for a bot with no results."""
        alone = np.bincount(self.groups)[self.groups] == 1
        return np.where(alone, np.inf, np.sqrt(np.maximum(self.covariance.diagonal(), 0)))

    @property
    def gap_errors(self) -> Floats:
        """The standard error of the difference of each two ratings; infinite between groups."""
        own = self.covariance.diagonal()
        variances = np.maximum(own[:, None] + own - 2 * self.covariance, 0)
        return np.where(self.groups[:, None] == self.groups, np.sqrt(variances), np.inf)

    @property
    def apart(self) -> NDArray[np.bool_]:
        """For each two bots, whether the 95% interval of their difference leaves out 0."""
        return np.abs(self.ratings[:, None] - self.ratings) > Z95 * self.gap_errors


def fit(
    bots: int,
    pairs: Iterable[tuple[int, int, int, int, int]],
    players: int = 2,
    anchor: int | None = None,
    prior: float = PRIOR,
) -> Fit:
    """Rate bots 0 to `bots` - 1 from rows of (a, b, a's wins, ties, a's losses); a pair may have several.

    At a table of `players`, each two seats are one result. `anchor` is rated 0; a group without it has a
    mean of 0.
    """
    rows = np.array(list(pairs), dtype=np.int64).reshape(-1, 5)
    a, b = rows[:, 0], rows[:, 1]
    wins, ties = np.zeros((2, bots, bots))
    np.add.at(wins, (a, b), rows[:, 2])
    np.add.at(wins, (b, a), rows[:, 4])
    np.add.at(ties, (a, b), rows[:, 3])
    ties += ties.T
    met = wins + wins.T + ties > 0
    np.fill_diagonal(met, False)
    share = 1 / np.maximum(met.sum(axis=1), 1)
    wins = (wins + prior / 4 * (share[:, None] + share)) * met

    ratings, covariance = np.zeros(bots), np.zeros((bots, bots))
    groups = np.zeros(bots, dtype=np.int64)
    linked = sorted(_linked(met), key=lambda members: (anchor not in members, -len(members)))
    for group, members in enumerate(linked):
        groups[members] = group
        block = np.ix_(members, members)
        strengths, spread = _fit_group(wins[block], ties[block] * met[block])
        if anchor in members:
            zero = members.index(anchor)
            strengths -= strengths[zero]
            spread = spread - spread[zero] - spread[:, [zero]] + spread[zero, zero]
            spread[zero] = spread[:, zero] = 0
        ratings[members] = ELO * strengths
        # The results of one match share each seat's luck. For even players that widens the variance by
        # exactly this, which is 1 at a table of two.
        covariance[block] = ELO**2 * spread * (players + 1) / 3
    return Fit(ratings, covariance, groups)


def _linked(met: NDArray[np.bool_]) -> list[list[int]]:
    groups, unseen = [], np.ones(len(met), dtype=bool)
    while unseen.any():
        members = [int(unseen.argmax())]
        unseen[members] = False
        for member in members:
            found = np.flatnonzero(met[member] & unseen)
            unseen[found] = False
            members += found.tolist()
        groups.append(sorted(members))
    return groups


def _fit_group(wins: Floats, ties: Floats) -> tuple[Floats, Floats]:
    """Log strengths with a mean of 0, by Newton's method, and their sandwich covariance."""
    size = len(wins)
    points, games = wins + ties / 2, wins + wins.T + ties
    strengths = np.zeros(size)
    log_chances = _log_chances(strengths)
    for _ in range(200):
        chances = np.exp(log_chances)
        # Moving all strengths alike changes nothing; the added constant rules that move out.
        information = _laplacian(games * chances * chances.T) + 1 / size
        step = np.linalg.solve(information, (points * chances.T - points.T * chances).sum(axis=1))
        if np.abs(step).max() < 1e-9:
            break
        # A full step can overshoot where results are lopsided.
        floor = (points * log_chances).sum() * (1 + 1e-12)
        while (points * (log_chances := _log_chances(strengths + step))).sum() < floor:
            step /= 2
        strengths += step
    # The scatter that was seen, not the model's: ties, above all, make it smaller.
    scatter = wins * chances.T**2 + wins.T * chances**2 + ties * (chances - 0.5) ** 2
    inverse = np.linalg.inv(information)
    return strengths, inverse @ _laplacian(scatter) @ inverse


def _log_chances(strengths: Floats) -> Floats:
    """The log of the chance that the bot of each row finishes above that of each column."""
    chances: Floats = -np.logaddexp(0, strengths - strengths[:, None])
    return chances


def _laplacian(weights: Floats) -> Floats:
    laplacian: Floats = np.diag(weights.sum(axis=1)) - weights
    return laplacian
