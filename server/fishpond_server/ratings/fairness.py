"""What a version must have played to hold a place, and what trying many versions may not earn it."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Literal

from fishpond_bots.arrays import Floats, np

from ..store import BENCHED, OPPONENT, Bot

Shortfall = Literal["few matches", "many unfinished", "benched"]

# A place takes a fifth as many matches as the ladder's busiest version has, within these bounds. On a
# short local ladder, a new version plays several times as many as each of its opponents.
_MATCHES = (20, 100)
# Unfinished matches for each finished one that make a version provisional.
_UNFINISHED = 0.1
# A ladder that is stopped early leaves every bot with more than that: up to this share, and this many.
_STOPPED = (1 / 3, 128)
# Elo of luck that is not taken back, so that a few well-played versions keep exactly their own ratings.
_TOLERATED = 10.0


def matches_needed(bots: Sequence[Bot]) -> int:
    least, most = _MATCHES
    busiest = max((bot.total.matches for bot in bots if bot.role != OPPONENT), default=0)
    return min(most, max(least, busiest // 5))


def shortfalls(bots: Sequence[Bot]) -> list[Shortfall | None]:
    """Why each version of a ladder is provisional, if it is."""
    needed = matches_needed(bots)
    all_finished = sum(bot.total.matches for bot in bots)
    all_unfinished = sum(bot.unfinished for bot in bots)

    def shortfall(finished: int, unfinished: int) -> Shortfall | None:
        if finished < needed:
            return "few matches"
        usual = (all_unfinished - unfinished) / max(all_finished - finished, 1)
        stopped = unfinished <= min(_STOPPED[0] * finished, _STOPPED[1], 2 * usual * finished)
        return "many unfinished" if unfinished > _UNFINISHED * finished and not stopped else None

    return [
        "benched" if bot.role == BENCHED else shortfall(bot.total.matches, bot.unfinished) for bot in bots
    ]


def unfinished_share(bot: Bot) -> float:
    """Unfinished matches for each finished one; 0 if losing them would cost under half a standard error."""
    matches = bot.total.matches
    return bot.unfinished / matches if bot.unfinished > max(2, sqrt(matches) / 2) else 0.0


def selection_luck(chosen: int, ratings: Floats, matches: Floats, error: float) -> float:
    """The Elo that one of a name's versions may owe to being the luckiest of them.

    Every other version counts as a try, however badly it did, or an author would spoil the unlucky ones.
    """
    tries = float(np.minimum(matches / matches[chosen], 1).sum())
    # Blom's formula for the expected greatest of that many normal draws.
    luckiest = NormalDist().inv_cdf((tries - 0.375) / (tries + 0.25)) * error
    # Choosing among versions can't move the mean of them all.
    above_mean = float(ratings[chosen] - np.average(ratings, weights=matches))
    return max(0.0, min(luckiest - _TOLERATED, above_mean))
