"""How many rated matches each bot has begun and not finished, as each writer last said.

A server's counts go back to zero as it stores those matches. Those of a server that was killed stay.
"""

import secrets
from collections.abc import Mapping

from .database import Database

# Game, player count, lower-case name and version.
BotKey = tuple[str, int, str, str | None]

_REPLACE = "ON CONFLICT (writer, bot) DO UPDATE SET matches = excluded.matches"
_UNKNOWN = -1


def open_counts(db: Database, ladder: int | None = None) -> dict[int, int]:
    """By bot id, summed over servers, without zeros. Call it inside a transaction."""
    where, values = ("", []) if ladder is None else ("JOIN bots ON id = bot WHERE ladder = ?", [ladder])
    rows = db.run(f"SELECT bot, SUM(matches) FROM open_counts {where} GROUP BY bot", values)
    return {bot: int(matches) for bot, matches in rows}


def find_bot(db: Database, bot: BotKey) -> int | None:
    *values, version = bot
    rows = db.run(
        f"""SELECT bots.id FROM bots JOIN ladders ON ladders.id = ladder
        WHERE game = ? AND players = ? AND name = ? AND version {"IS NULL" if version is None else "= ?"}""",
        values if version is None else bot,
    )
    return rows[0][0] if rows else None


class OpenCountWriter:
    """One writer's counts. It runs no statement for a count that has not changed."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._writer = secrets.randbits(62)
        # What the store holds, without zeros.
        self._stored: dict[BotKey, int] = {}

    def write(self, counts: Mapping[BotKey, int], ids: dict[tuple[object, ...], int]) -> bool:
        """Inside a write. `ids` is a cache of bot ids. Returns whether anything changed."""
        db, stored = self._db, self._stored
        changed = [(key, count) for key, count in counts.items() if count != stored.get(key, 0)]
        rows, finished = [], []
        for key, count in changed:
            if bot := ids.get(key) or find_bot(db, key):
                ids[key] = bot
                if count:
                    rows.append((self._writer, bot, count))
                else:
                    finished.append(bot)
            if count:
                stored[key] = count
            else:
                del stored[key]
        db.insert("open_counts", rows, _REPLACE)
        db.among(f"DELETE FROM open_counts WHERE writer = {self._writer} AND bot IN", finished)
        return bool(changed)

    def doubt(self, counts: Mapping[BotKey, int]) -> None:
        """A write of these failed, perhaps after its commit, so the next must not be skipped."""
        self._stored.update(dict.fromkeys(counts, _UNKNOWN))

    def start_again(self) -> None:
        """Inside a write to another store, which may hold this writer's counts as they once were."""
        self._db.run("DELETE FROM open_counts WHERE writer = ?", [self._writer])
        known = [(find_bot(self._db, key), count) for key, count in self._stored.items() if count > 0]
        self._db.insert("open_counts", [(self._writer, bot, count) for bot, count in known if bot])
