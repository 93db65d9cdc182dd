"""Each match's luck, and its sums for each pair of bots. It is worked out after the match is stored.

The newest matches go first, so that a long backlog, as from an older store, holds no new result up.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import msgpack

from fishpond_protocol.game.record import Record

from .database import Database, Row, StoreError
from .open_counts import find_bot
from .outcomes import key_of
from .packing import unpack_record
from .writing import add_to_pairs

#: Luck is stored in whole numbers of these shares of a win, so that sums don't depend on their order.
LUCK_UNIT = 1e-4


class Due(NamedTuple):
    """Matches in a row whose luck is not stored."""

    epoch: int
    first: int
    #: None for a match that is not rated or can't be read.
    records: list[Record | None]
    #: By ladder, name and version, as `_bot_keys` gives them: the ids of the ladder and the bot.
    ids: dict[Row, tuple[int, int]]


class LuckBatch(NamedTuple):
    """What `add_luck` writes."""

    epoch: int
    first: int
    version: int
    #: For each match, its luck for each two seats, packed.
    figures: Sequence[bytes]
    pairs: Sequence[Row]


def luck_batch(due: Due, version: int, lucks: Sequence[Sequence[float] | None]) -> LuckBatch:
    """A match's luck is that of the first of each two seats, in the order of `combinations`."""
    figures, sums = [], dict[Row, list[float]]()
    for record, luck in zip(due.records, lucks, strict=True):
        figures.append(msgpack.packb([round(each / LUCK_UNIT) for each in luck or ()]))
        if record is None or luck is None:
            continue
        seats = [(*due.ids[key], place) for key, place in zip(_bot_keys(record), record.places, strict=True)]
        for each, ((ladder, a, a_place), (_, b, b_place)) in zip(luck, combinations(seats, 2), strict=True):
            lead = ((a_place < b_place) - (a_place > b_place)) / 2
            total = sums.setdefault((ladder, min(a, b), max(a, b)), [0, 0, 0])
            for column, value in enumerate((each if a < b else -each, each * lead, each * each)):
                total[column] += round(value / LUCK_UNIT)
    pairs = [(ladder, a, b, 0, 0, 0, *total) for (ladder, a, b), total in sums.items() if a != b]
    return LuckBatch(due.epoch, due.first, version, figures, pairs)


class LuckQueries:
    _db: Database

    def count_luck_due(self) -> int:
        """How many matches count as played, because their luck has not been worked out."""
        with self._db.transaction():
            return sum(last - first + 1 for first, last in self._runs_due())

    def luck_due(self, most: int) -> Due | None:
        """The newest of those matches."""
        db = self._db
        with db.transaction():
            if not (runs := self._runs_due()):
                return None
            first, last = runs[0]
            first = max(first, last - most + 1)
            records: list[Record | None] = [None] * (last - first + 1)
            sql = "SELECT serial, record FROM matches WHERE serial BETWEEN ? AND ?"
            for serial, packed in db.run(sql, [first, last]):
                with suppress(StoreError):
                    record = unpack_record(db, packed)
                    records[serial - first] = record if record.rated and record.reason != "aborted" else None
            ladders = {
                (game, players): id for id, game, players in db.run("SELECT id, game, players FROM ladders")
            }
            keys = {key for record in records if record for key in _bot_keys(record)}
            ids = {key: (ladders[key[:2]], find_bot(db, key) or 0) for key in keys}
            return Due(db.run("SELECT epoch FROM fishpond")[0][0], first, records, ids)

    def add_luck(self, batch: LuckBatch) -> bool:
        """Returns False, having changed nothing, if another writer was quicker or the store is another."""
        db, after = self._db, batch.first + len(batch.figures)
        with db.transaction(write=True):
            [(epoch, stored)] = db.run("SELECT epoch, matches FROM fishpond")
            runs = [
                (first, last)
                for first, last in self._runs_due()
                if first <= batch.first and after <= last + 1
            ]
            if epoch != batch.epoch or not runs:
                return False
            [(first, last)] = runs
            db.run("DELETE FROM luck_gaps WHERE first_serial = ?", [first])
            # Matches after the newest with luck need no row to be found.
            gaps = [(first, batch.first - 1), *([(after, last)] if last < stored else [])]
            db.insert("luck_gaps", [gap for gap in gaps if gap[0] <= gap[1]])
            db.insert(
                "luck", [(at, batch.version, each) for at, each in enumerate(batch.figures, batch.first)]
            )
            add_to_pairs(db, batch.pairs)
            db.run("UPDATE fishpond SET changes = changes + 1")
        return True

    def _runs_due(self) -> list[Row]:
        """The first and last serial number of each, newest first."""
        db = self._db
        [(done,)] = db.run("SELECT COALESCE(MAX(serial), 0) FROM luck")
        runs = db.run("SELECT * FROM luck_gaps ORDER BY first_serial DESC")
        [(stored,)] = db.run("SELECT matches FROM fishpond")
        return [(done + 1, stored), *runs] if stored > done else runs


def _bot_keys(record: Record) -> Iterator[Row]:
    for name, version in zip(record.names, record.versions, strict=True):
        yield key_of(record), len(record.names), name.lower(), version
