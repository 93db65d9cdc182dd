"""The rows of a table of standings. Intervals cost more than ratings, so they wait until they are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fishpond_bots.arrays import Floats, np
from fishpond_protocol.game.record import USAGE
from fishpond_protocol.wording import percent

from ..store import Bot
from .fairness import Shortfall
from .fit import Z95, Errors, Fit

# JSON has no infinity, and nothing is known of a bot that has met only itself.
_WIDEST = 9999

JSON_KEYS = (
    *("rank", "name", "version", "latest", "rating", "low", "high", "matches", "wins", "shared_wins"),
    *("win_rate", "forfeits", "forfeits_by_cause", "ms_per_move", "group", "close_to"),
    *("first_played", "provisional", "unfinished", "luck", "mean_score", "moves", *USAGE),
)


@dataclass(frozen=True)
class Rated:
    """One version, and what the fit of its ladder says of it."""

    bot: Bot
    fit: Fit
    index: int
    # From 1. No chain of matches links two groups, so their ratings say nothing of each other.
    group: int
    shortfall: Shortfall | None
    # Elo that it would lose if it lost its unfinished matches, and gain if it won them.
    fall: float
    rise: float
    # It sets the scale, and so has no interval: the anchor, or a gauntlet's opponent.
    fixed: bool = False
    # Elo that the leaderboard takes off for the name's other versions.
    lowered: float = 0.0
    by_scores: bool = False

    @property
    def rating(self) -> float:
        return rounded(self.fit.ratings[self.index] - self.lowered)


class Standing:
    """A row of a table. JSON_KEYS are its attributes that `standings --json` gives."""

    def __init__(self, rank: int, rated: Rated, table: "_Table", row: int) -> None:
        bot, total = rated.bot, rated.bot.total
        #: From 1, and never shared, so that it can stand for the row.
        self.rank = rank
        self.rated, self.bot = rated, bot
        self.name, self.version = bot.name, bot.version
        self.latest, self.first_played = bot.latest, bot.first_played
        self.rating, self.group = rated.rating, rated.group
        self.provisional, self.unfinished = rated.shortfall is not None, bot.unfinished
        self.benched = rated.shortfall == "benched"
        self.matches, self.wins, self.shared_wins = total.matches, total.wins, total.shared
        self.forfeits, self.forfeits_by_cause = sum(total.forfeits.values()), total.forfeits
        self.luck = rounded(rated.fit.luck[rated.index])
        self.mean_score = round(total.score / total.matches, 4) if rated.by_scores else None
        self.moves = total.moves
        self.calls, self.tokens, self.random_moves = (bot.usage[key] for key in USAGE)
        # For people, round `bot.total` instead: rounding twice makes 51.8% of 14 in 27.
        self.win_rate = round(total.win_rate or 0.0, 4)
        self.ms_per_move = None if total.ms_per_move is None else round(total.ms_per_move, 3)
        self._table, self._row = table, row

    @property
    def low(self) -> float:
        return self._table.interval(self._row)[0]

    @property
    def high(self) -> float:
        return self._table.interval(self._row)[1]

    @property
    def close_to(self) -> list[int]:
        """The ranks in its table and group that it cannot yet be told apart from.

        For a bot that has a place, they are only those that have one too.
        """
        return self._table.close_to(self._row)

    @property
    def at_random(self) -> str:
        """For people: how often the bot says that it had no move of its own. Empty for most bots."""
        share = percent(min(1, self.random_moves / max(self.moves, 1)))
        return f"{share} of moves at random" if self.random_moves or self.calls else ""

    def as_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in JSON_KEYS}


def table(versions: Sequence[Rated], ranks: Sequence[int] | None = None) -> list[Standing]:
    """Rows of one ladder. Reading the interval of any works out those of all."""
    ranks = ranks or range(1, len(versions) + 1)
    shared = _Table(versions, ranks)
    return [Standing(ranks[row], rated, shared, row) for row, rated in enumerate(versions)]


def only(rows: Sequence[Standing]) -> list[Standing]:
    """Some rows as a table of their own, so that the intervals of no others are worked out."""
    return table([row.rated for row in rows], [row.rank for row in rows])


def rounded(elo: float) -> float:
    """Rounding makes equal results give equal numbers."""
    return round(float(elo), 2) + 0.0


class _Table:
    def __init__(self, versions: Sequence[Rated], ranks: Sequence[int]) -> None:
        self._versions = versions
        # As objects, so that thousands of lists share them.
        self._ranks = np.array(ranks, dtype=object)
        self._fixed = np.array([rated.fixed for rated in versions])
        self._placed = np.array([rated.shortfall is None for rated in versions])

    def interval(self, row: int) -> tuple[float, float]:
        errors, slots = self._errors
        margin = min(Z95 * errors.own[slots[row]], _WIDEST)
        if self._versions[row].fixed or not margin:
            return self._versions[row].rating, self._versions[row].rating
        worst, best = self._range
        return rounded(worst[row] - margin), rounded(best[row] + margin)

    def close_to(self, row: int) -> list[int]:
        (errors, slots), (worst, best) = self._errors, self._range
        gaps = errors.gaps(slots[row])[slots]
        close = (np.maximum(worst[row] - best, worst - best[row]) <= Z95 * gaps) & np.isfinite(gaps)
        # A gauntlet's opponents have different decks, which every entrant repeats, so it can't compare them.
        close |= self._fixed & self._fixed[row]
        close &= self._placed | ~self._placed[row]
        close[row] = False
        ranks: list[int] = self._ranks[close].tolist()
        return ranks

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        """What each rating may be, the scatter of its finished matches aside."""
        fitted = np.array([rated.fit.ratings[rated.index] for rated in self._versions])
        down, up = np.array([(rated.fall + rated.lowered, rated.rise) for rated in self._versions]).T
        return fitted - down, fitted + up

    @cached_property
    def _errors(self) -> tuple[Errors, Any]:
        """With each row's position in them: a version may be in a table twice."""
        bots, slots = np.unique([rated.index for rated in self._versions], return_inverse=True)
        return self._versions[0].fit.errors(bots.tolist()), slots
