"""What a ladder keeps between runs: which entrant has which name, and the account of its last run."""

import json
import time
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .database import Database
from .schema import format_of


class HeldName(NamedTuple):
    name: str
    #: What tells its holder from every other entrant, such as a student's id on a course site.
    entrant: str
    #: The `name` that the holder's bot.toml had when this was given, if it had one.
    asked: str


class Runs:
    _db: Database

    def give_names(self, decide: Callable[[list[HeldName]], Sequence[HeldName]]) -> None:
        """`decide` gets the names that are held, oldest first, and returns those that are new or changed.

        No other run gives names meanwhile.
        """
        db = self._db
        with db.transaction(write=True):
            rows = db.run("SELECT spelling, entrant, asked, serial FROM entrant_names ORDER BY serial, name")
            given = {held.name.lower(): held for held in decide([HeldName(*row[:3]) for row in rows])}
            first = rows[-1][3] + 1 if rows else 1
            db.among("DELETE FROM entrant_names WHERE name IN", list(given))
            db.insert(
                "entrant_names", [(key, *given[key], serial) for serial, key in enumerate(given, first)]
            )

    def save_run(self, account: dict[str, Any]) -> None:
        """In place of the run before."""
        packed = zlib.compress(json.dumps(account).encode())
        with self._db.transaction(write=True):
            self._db.run("DELETE FROM last_run")
            self._db.insert("last_run", [(time.time_ns() // 1_000_000, packed)])

    def last_run(self) -> dict[str, Any] | None:
        db = self._db
        with db.transaction():
            rows = (
                db.run("SELECT account FROM last_run ORDER BY ended DESC LIMIT 1")
                if format_of(db) > 1
                else []
            )
        try:
            return json.loads(zlib.decompress(rows[0][0])) if rows else None
        except (zlib.error, ValueError, TypeError):
            raise db.damaged("the account of its last run can't be read") from None


def merge_runs(source: Database, target: Database) -> None:
    """Inside a transaction of each. A name that both stores have given stays with the target's holder."""
    for table in ("entrant_names", "last_run"):
        for rows in source.scan(table):
            target.insert(table, rows, "ON CONFLICT DO NOTHING")
