"""Notes are stored beside their match, and no query gives them unless it is asked to."""

import zlib
from collections.abc import Iterator
from itertools import islice

import msgpack

from fishpond_protocol.game.record import Record

from .database import Database


class NoteQueries:
    _db: Database

    def with_notes(self, record: Record, *, for_public: bool = False) -> Record:
        """`for_public` leaves out those of a class or a season."""
        if for_public and (record.private or record.season):
            return record
        with self._db.transaction():
            rows = self._db.run("SELECT notes FROM notes WHERE id = ?", [record.match])
        try:
            notes, times = (
                msgpack.unpackb(zlib.decompress(rows[0][0]), use_list=False) if rows else (None, None)
            )
        except (zlib.error, ValueError, TypeError):
            raise self._db.damaged(f"the notes of match {record.match} can't be read") from None
        return record._replace(notes=notes, note_ms=times)

    def all_with_notes(self, records: Iterator[Record]) -> Iterator[Record]:
        """It asks for one match's at a time, since they may be large."""
        while some := list(islice(records, 1000)):
            with self._db.transaction():
                noted = self._db.among("SELECT id FROM notes WHERE id IN", [each.match for each in some])
            ids = {id for (id,) in noted}
            yield from (self.with_notes(each) if each.match in ids else each for each in some)


def pack_notes(record: Record) -> bytes:
    return zlib.compress(msgpack.packb([record.notes, record.note_ms]), 1)
