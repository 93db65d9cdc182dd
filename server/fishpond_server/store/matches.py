"""Reading matches: one by its id, all in order, or a bot's a page at a time."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record
from fishpond_protocol.wire.names import is_name, is_version
from fishpond_protocol.wording import quote

from .database import Database, Row
from .outcomes import FORFEITS, IS_OPEN, LOST, OUTCOMES
from .packing import unpack_record

Only = Literal["losses", "forfeits"] | None

_WANTED = {None: range(len(OUTCOMES)), "losses": (LOST, *FORFEITS), "forfeits": FORFEITS}
_END = 2**62


class Listed(NamedTuple):
    record: Record
    # The seat and outcome (one of OUTCOMES) of the bot that was asked about; None if none was.
    seat: int | None
    outcome: str | None


class Page(NamedTuple):
    matches: list[Listed]
    # What to pass as `before` for the next page; None on the last.
    older: str | None


class MatchQueries:
    _db: Database

    def record(self, id_or_prefix: str) -> Record:
        """The match with this id, or the only one whose id starts so. Raises UserError if none or several."""
        db, wanted = self._db, id_or_prefix.strip()
        rows: list[Row] = []
        if wanted and wanted.isprintable():
            with db.transaction():
                sql = "SELECT id, record FROM matches WHERE id >= ? AND id < ? ORDER BY id LIMIT 4"
                for start in dict.fromkeys([wanted, wanted.lower()]):
                    rows = rows or db.run(sql, [start, start + "\U0010ffff"])
        if not rows:
            raise UserError(f"no match in {db.label} has an id that starts with {quote(wanted)}.")
        if len(rows) > 1 and rows[0][0] != wanted:
            some = ", ".join(match for match, _ in rows[:3]) + ", ..." * (len(rows) > 3)
            raise UserError(f"several matches have an id that starts with {quote(wanted)}: {some}")
        return unpack_record(db, rows[0][1])

    def records_among(self, ids: Sequence[str]) -> dict[str, Record]:
        """By id, those of these matches that are stored."""
        with self._db.transaction():
            rows = self._db.among("SELECT id, record FROM matches WHERE id IN", ids)
        return {id: unpack_record(self._db, record) for id, record in rows}

    def records(self) -> Iterator[Record]:
        """Every match that is stored now, oldest first. A slow reader holds up no writer."""
        db, last = self._db, self.count()
        after: Row = (-_END, 0)
        while True:
            with db.transaction():
                rows = db.run(
                    """SELECT ended, serial, record FROM matches WHERE (ended, serial) > (?, ?)
                    ORDER BY ended, serial LIMIT 1000""",
                    after,
                )
            if not rows:
                return
            yield from (unpack_record(db, record) for _, serial, record in rows if serial <= last)
            after = rows[-1][:2]

    def count(self) -> int:
        """How many matches are stored, rated or not."""
        with self._db.transaction():
            return int(self._db.run("SELECT matches FROM fishpond")[0][0])

    def matches(
        self,
        name: str | None = None,
        *,
        bot: int | None = None,
        game: str | None = None,
        players: int | None = None,
        version: str | None = None,
        only: Only = None,
        before: str | None = None,
        limit: int = 20,
    ) -> Page:
        """Matches, newest first, rated or not: of a `name`, of one `Bot.id`, or with neither of everybody.

        A loss is any finish below first place, forfeits included. The cost of a page does not depend on
        how many matches are stored or how far back it is. A season's matches are listed only for a `bot`
        or for its key as the `game`. Raises UserError for a bad `before`.
        """
        db, edge = self._db, _read_cursor(before)
        if not ((name is None or is_name(name)) and (version is None or is_version(version))):
            return Page([], None)
        given: dict[str, object] = {
            "bots.name": name and name.lower(),
            "bots.id": bot,
            "bots.version": version,
            "ladders.game": game,
            "ladders.players": players,
        }
        filters = {column: value for column, value in given.items() if value is not None}
        with db.transaction():
            if filters or only or db.run(f"SELECT 1 FROM ladders WHERE NOT {IS_OPEN} LIMIT 1"):
                found = self._newest_seats(filters, only, edge, limit + 1)
            else:
                found = db.run(
                    """SELECT ended, serial FROM matches WHERE (ended, serial) < (?, ?)
                    ORDER BY ended DESC, serial DESC LIMIT ?""",
                    [*edge, limit + 1],
                )
            shown = found[:limit]
            records: dict[int, bytes] = dict(
                db.among("SELECT serial, record FROM matches WHERE serial IN", [row[1] for row in shown])
            )
        listed = []
        for row in shown:
            seat, outcome = (row[2], OUTCOMES[row[3]]) if name or bot else (None, None)
            listed.append(Listed(unpack_record(db, records.get(row[1])), seat, outcome))
        return Page(listed, f"{shown[-1][0]}.{shown[-1][1]}" if len(found) > limit > 0 else None)

    def _newest_seats(self, filters: dict[str, object], only: Only, edge: Row, limit: int) -> list[Row]:
        """The index has a run of seats for each bot and outcome: merge the newest of those wanted."""
        apart = "" if filters.keys() & {"bots.id", "ladders.game"} else f"AND {IS_OPEN}"
        runs = self._db.run(
            f"""SELECT MAX(tallies.ended), bot, outcome FROM tallies
            JOIN bots ON bots.id = bot JOIN ladders ON ladders.id = bots.ladder
            WHERE outcome IN ({",".join(map(str, _WANTED[only]))}) {apart}
            {"".join(f" AND {column} = ?" for column in filters)} GROUP BY bot, outcome""",
            list(filters.values()),
        )
        found: list[Row] = []
        for newest, bot, outcome in sorted(runs, reverse=True):
            oldest = found[-1][0] if len(found) == limit else -_END
            if newest < oldest:
                break
            found += self._db.run(
                """SELECT ended, serial, seat, outcome FROM seats
                WHERE bot = ? AND outcome = ? AND (ended, serial) < (?, ?) AND ended >= ?
                ORDER BY ended DESC, serial DESC LIMIT ?""",
                [bot, outcome, *edge, oldest, limit * 6],
            )
            # A match is listed once, however many of its seats are wanted.
            found = list({row[1]: row for row in sorted(found, reverse=True)}.values())[:limit]
        return found


def _read_cursor(before: str | None) -> Row:
    if before is None:
        return _END, 0
    if found := re.fullmatch(r"(-?[0-9]{1,18})\.([0-9]{1,18})", before):
        return int(found[1]), int(found[2])
    raise UserError(f"{quote(before)} is not a place in a list of matches.")
