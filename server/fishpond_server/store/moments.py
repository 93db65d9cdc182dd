"""Ladders as they once were, for ratings over time."""

from collections.abc import Iterable
from typing import NamedTuple

import msgpack

from .database import Database
from .outcomes import OUTCOMES
from .packing import seal, unseal
from .tallies import Bot, Pairs, pair_parts, pairs_of, time_text

# A moment is copied this many pairs at a time, so that a writer's memory does not grow with the ladder.
_PART = 2000


class Moment(NamedTuple):
    """A ladder as it was after this many rated matches."""

    matches: int
    ended: str
    pairs: Pairs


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
            moments = [
                Moment(at, time_text(when), _pairs_at(db, ladder, at)) for at, when in _spread(kept, most - 1)
            ]
            return [*moments, Moment(matches, time_text(ended), pairs_of(db, ladder))]


def keep_moment(db: Database, ladder: int, matches: int, ended: int) -> int:
    """Copy a ladder's pairs as they are now, inside a write. Returns how many there are."""
    copied = 0
    for part, pairs in enumerate(pair_parts(db, ladder, _PART)):
        table, key = ("moment_parts", part) if part else ("moments", ended)
        db.insert(table, [(ladder, matches, key, seal(msgpack.packb(pairs)))])
        copied += len(pairs)
    return copied


def _pairs_at(db: Database, ladder: int, matches: int) -> Pairs:
    where, moment = "WHERE ladder = ? AND matches = ?", [ladder, matches]
    parts = db.run(f"SELECT pairs FROM moments {where}", moment)
    parts += db.run(f"SELECT pairs FROM moment_parts {where} ORDER BY part", moment)
    pairs = Pairs()
    for (sealed,) in parts:
        pairs.add(unseal(db, sealed))
    return pairs


def _spread(rows: list[tuple[int, ...]], most: int) -> Iterable[tuple[int, ...]]:
    return rows if len(rows) <= most else (rows[step * len(rows) // most] for step in range(most))
