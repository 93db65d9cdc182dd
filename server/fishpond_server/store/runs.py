"""What a ladder keeps between runs: which entrant has which name, and the plan and account of the last."""

import json
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .database import Database, now_ms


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
        with self._db.transaction(write=True):
            self._db.run("DELETE FROM last_run")
            self._db.insert("last_run", [(now_ms(), _packed(account))])

    def last_run(self) -> dict[str, Any] | None:
        return self._unpacked("SELECT account FROM last_run ORDER BY ended DESC LIMIT 1")

    def save_plan(self, kind: str, plan: dict[str, Any]) -> None:
        with self._db.transaction(write=True):
            self._db.insert(
                "plans", [(kind, _packed(plan))], "ON CONFLICT (kind) DO UPDATE SET plan = excluded.plan"
            )

    def plan(self, kind: str) -> dict[str, Any] | None:
        return self._unpacked("SELECT plan FROM plans WHERE kind = ?", kind)

    def _unpacked(self, sql: str, *values: object) -> dict[str, Any] | None:
        with self._db.transaction():
            rows = self._db.run(sql, values)
        try:
            return json.loads(zlib.decompress(rows[0][0])) if rows else None
        except (zlib.error, ValueError, TypeError):
            raise self._db.damaged("the account of its last run can't be read") from None


def _packed(value: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(value).encode(), 1)
