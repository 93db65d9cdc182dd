"""The test behind a duel: after each pair of matches, is A better, worse, equal, or is it too soon to say?

Two of Wald's sequential probability ratio tests run side by side, "equal" against "better by the gap"
and "equal" against "worse by the gap". A pair scores 1/2 when the two bots did alike.
"""

from math import exp, log, log10, sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple, TypeVar

from fishpond_bots.arrays import Floats, np
from fishpond_protocol.game.record import Record, share_beaten

Chance = TypeVar("Chance", float, Floats)

# A ratio reaches 1/p by chance with probability p at most. Each way of being wrong has 2.5% or less, so that
# a verdict never contradicts the 95% interval.
_DIFFERENT = log(1 / 0.02)
_EQUAL = log(0.025)
# Imaginary lopsided pairs added to the variance, so that a few like results don't pass for certainty.
_DOUBT = 4
# The same for the interval of a test that has stopped, and the simulated tests that it is worked out from.
_SLIGHT_DOUBT, _SIMULATED = 0.25, 1600
#: Where the scale stops, since a bot that always wins is infinitely better.
MAX_ELO = 1200.0
_NORMALISED = sqrt(2) * log(10) / 800


class Estimate(NamedTuple):
    """A difference in Elo, with its 95% interval."""

    elo: float
    low: float
    high: float


def less_luck(share: float, luck: float, expected: float) -> float:
    """A share of the points with its luck taken out, as the fit takes it out."""
    return share - luck_counted(expected) * luck


def luck_counted(chance: Chance) -> Chance:
    """How much of a match's luck is taken out, where one side is expected to take this share of the points.

    Luck is reckoned for a close match. Cards matter less in a lopsided one, so all of it would add noise.
    """
    edge = (2 * chance - 1) * (2 * chance - 1)
    return 1 - edge * edge


def logistic_score(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def normalised_score(elo: float, variance: float) -> float:
    return 0.5 + elo * _NORMALISED * sqrt(variance)


def log_likelihood_ratio(pairs: int, mean: float, variance: float, null: float, other: float) -> float:
    """The evidence that the true mean score is `other` and not `null`."""
    return pairs * (other - null) * (2 * mean - null - other) / (2 * variance)


def logistic_estimate(count: int, mean: float, variance: float) -> Estimate:
    reach = 1.96 * sqrt(variance / count)
    return Estimate(_elo(mean), _elo(mean - reach), _elo(mean + reach))


def _elo(score: float) -> float:
    return _on_scale(400 * log10(max(score, 1e-9) / max(1 - score, 1e-9)))


def _on_scale(elo: float) -> float:
    return max(-MAX_ELO, min(MAX_ELO, elo))


class SequentialTest:
    def __init__(self, gap: float, *, normalised: bool = False, reach: float = 0.5) -> None:
        """`gap` is the smallest difference that matters. A score lies within `reach` of 1/2.

        Normalised Elo measures in the scores' own spread, so there they may be on any scale around 1/2.
        """
        self.gap = gap
        self.normalised = normalised
        self.pairs = 0
        self.verdict = "undecided"
        self._reach = reach
        self._sum = self._squares = 0.0

    def add(self, score: float) -> None:
        """Count a pair. Once there is a verdict, later pairs change nothing."""
        if self.verdict != "undecided":
            return
        self.pairs += 1
        self._sum += score - 0.5
        self._squares += (score - 0.5) ** 2
        evidence = self._evidence()
        if evidence >= _DIFFERENT:
            self.verdict = "better" if self._sum > 0 else "worse"
        elif evidence <= _EQUAL:
            self.verdict = "equal"

    def estimate(self) -> Estimate:
        """The true gaps at which this test would stop, as it has, with as great or as small a lead.

        A test stops when chance favours the leader, so the plain estimate would overstate the gap.
        """
        if self.pairs < 2:
            return self.running_estimate()
        lead, variance = abs(self._sum) / self.pairs, self._variance(_SLIGHT_DOUBT)
        error = sqrt(variance / self.pairs)
        truths = lead + error * np.arange(-6, 5)
        ahead = (self._leads_at_stop(truths, variance) >= lead).mean(axis=1).clip(1e-4, 1 - 1e-4)
        deviations = np.maximum.accumulate([NormalDist().inv_cdf(share) for share in ahead])
        # More than 1.96, since the simulated tests look less often than a real one, and know their variance.
        reach = 2.08 + 2.5 / self.pairs
        found = np.interp([0, -reach, reach], deviations, truths).tolist()
        middle, low, high = (self._as_elo(each) for each in found)
        if self.verdict == "undecided":
            low, high = min(low, 0), max(high, self.gap)
        elif self.verdict == "equal":
            low, high = max(low, -self.gap), min(high, self.gap)
        else:
            low = max(low, min(1, middle))
        return Estimate(middle, low, high) if self._sum >= 0 else Estimate(-middle, -high, -low)

    def running_estimate(self) -> Estimate:
        """As if the number of pairs had been fixed beforehand."""
        if not self.pairs:
            return Estimate(0.0, -MAX_ELO, MAX_ELO)
        lead = self._sum / self.pairs
        if self.normalised:
            elo = lead / sqrt(self._variance()) / _NORMALISED
            reach = 1.96 / sqrt(self.pairs) / _NORMALISED
            return Estimate(*map(_on_scale, (elo, elo - reach, elo + reach)))
        # Half a match short of all, or a clean sweep would have no size.
        most = 0.5 - 0.25 / self.pairs
        return logistic_estimate(self.pairs, 0.5 + max(-most, min(most, lead)), self._variance())

    def pairs_to_go(self) -> int:
        """About how many more pairs a verdict needs, averaged over the true gaps that fit so far."""
        if self.verdict != "undecided":
            return 0
        variance = self._variance() if self.pairs else 0.125
        step = self._step(variance)
        # What one pair tells, and the true gap, both in units of the gap that matters.
        information = step**2 / variance
        precision = self.pairs * information + 1 / 9
        truth = NormalDist(abs(self._sum) / step * information / precision, precision**-0.5)
        now = self._evidence() if self.pairs else 0.0
        waits = [_wait(now, abs(gaps) - 0.5) for gaps in truth.quantiles(20)]
        return max(1, round(fmean(waits) / information))

    def _variance(self, doubt: float = _DOUBT) -> float:
        lopsided = self._squares / self.pairs if self.normalised else self._reach**2
        spread = self._squares - self._sum**2 / self.pairs
        return max(1e-12, (spread + doubt * lopsided) / (self.pairs + doubt))

    def _step(self, variance: Any) -> Any:
        return self.gap * _NORMALISED * variance**0.5 if self.normalised else logistic_score(self.gap) - 0.5

    def _as_elo(self, lead: float) -> float:
        return _on_scale(lead / sqrt(self._variance()) / _NORMALISED) if self.normalised else _elo(0.5 + lead)

    def _evidence(self) -> float:
        return float(self._evidence_at(self.pairs, abs(self._sum) / self.pairs, self._variance()))

    def _evidence_at(self, pairs: Any, lead: Any, variance: Any) -> Any:
        """The larger of the two ratios, which is that of the side in the lead."""
        step = self._step(variance)
        if not self.normalised:
            # A lucky streak also shrinks the spread, which would mislead the short test of a wide gap.
            variance = variance + np.minimum(lead, 2 * step) ** 2
        return log_likelihood_ratio(pairs, 0.5 + lead, variance, 0.5, 0.5 + step)

    def _leads_at_stop(self, truths: Floats, variance: float) -> Floats:
        """For each true lead, those at which some simulated tests stop, or run out where this one has."""
        last = self.pairs * (1 if self.verdict == "undecided" else 20)
        pairs = np.unique(np.geomspace(max(1, self.pairs / 20), last, 80, dtype=np.float32).round())
        steps = np.random.default_rng(0).normal(size=(_SIMULATED // 2, len(pairs)))
        noise = (steps * np.sqrt(variance * np.diff(pairs, prepend=0))).cumsum(axis=1) / pairs
        leads = np.add(truths[:, None, None], np.concatenate([noise, -noise]), dtype=np.float32)
        lopsided = variance + leads**2 if self.normalised else self._reach**2
        evidence = self._evidence_at(
            pairs, abs(leads), (pairs * variance + _DOUBT * lopsided) / (pairs + _DOUBT)
        )
        stops = (evidence >= _DIFFERENT) | (evidence <= _EQUAL) | (pairs == last)
        found: Floats = np.take_along_axis(leads, stops.argmax(axis=2)[..., None], axis=2)[..., 0]
        return found


def _wait(start: float, drift: float) -> float:
    """The mean time that Brownian motion of unit variance takes to get from `start` to either bound."""
    ahead, behind = _DIFFERENT - start, start - _EQUAL
    if abs(drift) < 1e-3:
        return ahead * behind
    arrives = (1 - exp(-2 * drift * behind)) / (1 - exp(-2 * drift * (ahead + behind)))
    return (arrives * ahead - (1 - arrives) * behind) / drift


#: Of one seat in one match: in shares of a win, and in points of margin.
Luck = tuple[float, float]

# Made-up even matches that start each side's running share.
_PRIOR = 4


class PairScorer:
    def __init__(self, players: int, by: str, widest_margin: int = 0) -> None:
        """`by` is "wins", or "margin" with the most by which one seat can outscore another."""
        self._widest = widest_margin
        self._by_margin = by == "margin"
        # Face to face, what A gains B loses, so a difference between them shows twice over.
        self._weight = 0.5 if players == 2 else 1.0
        self._matches = _PRIOR
        self._shares = [_PRIOR / 2, _PRIOR / 2]

    def new_test(self, elo: float) -> SequentialTest:
        return SequentialTest(elo, normalised=self._by_margin, reach=self._weight)

    def score(self, seat: int, *with_a_and_b: tuple[Record, Luck]) -> float:
        """1/2 if the two did alike. Earlier pairs decide how much luck counts, so its mean stays zero."""
        results = []
        for side, (record, (in_shares, in_points)) in enumerate(with_a_and_b):
            if self._by_margin:
                results.append(margin_of(record, seat, self._widest) - in_points)
            else:
                results.append(
                    less_luck(share_beaten(record, seat), in_shares, self._shares[side] / self._matches)
                )
                self._shares[side] += share_beaten(record, seat)
        self._matches += 1
        return 0.5 + self._weight * (results[0] - results[1])


def margin_of(record: Record, seat: int, most: int) -> float:
    """A seat's points over the average of the others. A forfeit is as bad as a match can go."""
    if any(forfeit["seat"] == seat for forfeit in record.forfeits):
        return -most
    if record.reason == "forfeit":
        return most
    mine = record.scores[seat]
    return mine - (sum(record.scores) - mine) / (len(record.scores) - 1)
