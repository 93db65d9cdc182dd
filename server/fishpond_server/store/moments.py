"""Ladders as they once were, for ratings over time."""

from collections.abc import Iterable
from typing import NamedTuple

from .database import Database
from .outcomes import OUTCOMES
from .packing import unseal
from .tallies import Bot, Pair, pairs_of, time_text


class Moment(NamedTuple):
    """A ladder as it was after this many rated matches."""

    matches: int
    ended: str
    pairs: list[Pair]


class MomentQueries:
    _db: Database

    def moments(self, bot: Bot, most: int = 16) -> list[Moment]:
        """Up to `most` moments spread over the time that a bot played, oldest first, the last being now."""
        db = self._db
        with db.transaction():
            [(ladder, matches, ended)] = db.run(
                "SELECT id, matches, ended FROM ladders WHERE game = ? AND players = ?",
                [bot.game, bot.players],
            )
            sql = "SELECT MIN(ended) FROM seats WHERE bot = ? AND outcome = ?"
            firsts = [db.run(sql, [bot.id, outcome])[0][0] for outcome in range(len(OUTCOMES))]
            kept = db.run(
                """SELECT matches, ended FROM moments WHERE ladder = ? AND ended >= ? AND matches < ?
                ORDER BY matches""",
                [ladder, min((first for first in firsts if first is not None), default=0), matches],
            )
            # Once it has stopped playing, one more moment tells all there is.
            kept = kept[: 1 + sum(time_text(when) < bot.last_played for _, when in kept)]
            moments = []
            for at, when in _spread(kept, most - 1):
                [(sealed,)] = db.run(
                    "SELECT pairs FROM moments WHERE ladder = ? AND matches = ?", [ladder, at]
                )
                moments.append(Moment(at, time_text(when), list(map(Pair._make, unseal(db, sealed)))))
            return [*moments, Moment(matches, time_text(ended), pairs_of(db, ladder))]


def _spread(rows: list[tuple[int, ...]], most: int) -> Iterable[tuple[int, ...]]:
    return rows if len(rows) <= most else (rows[step * len(rows) // most] for step in range(most))
