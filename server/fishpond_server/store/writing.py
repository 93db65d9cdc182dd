"""Adding matches, and with them the counts that spare every reader from going through them all."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import combinations
from typing import Any, cast

import msgpack

from fishpond_protocol.game.record import USAGE, Record, share_against
from fishpond_protocol.wording import counted

from .database import Database, Row
from .games import RatedGame, rate_game, rated_games
from .moments import keep_moment
from .notes import pack_notes
from .open_counts import BotKey, OpenCountWriter
from .outcomes import key_of, moves_made, outcomes_of
from .packing import pack_record
from .schema import LUCK_COLUMNS

_ADD_TALLIES = """ON CONFLICT (bot, rated, outcome, seat) DO UPDATE SET
    matches = tallies.matches + excluded.matches,
    moves = tallies.moves + excluded.moves,
    think_ms = tallies.think_ms + excluded.think_ms,
    ended = CASE WHEN tallies.ended > excluded.ended THEN tallies.ended ELSE excluded.ended END,
    serial = excluded.serial,
    score = tallies.score + excluded.score"""
_ADD_PAIRS = "ON CONFLICT (ladder, a, b) DO UPDATE SET " + ", ".join(
    f"{column} = pairs.{column} + excluded.{column}" for column in ("wins", "ties", "losses", *LUCK_COLUMNS)
)
_ADD_USAGES = "ON CONFLICT (bot) DO UPDATE SET " + ", ".join(
    f"{column} = usages.{column} + excluded.{column}" for column in USAGE
)

#: Shares are stored in whole numbers of these, so that sums don't depend on their order.
SHARE_UNIT = 1e-9
# Rated matches from one of a ladder's moments to the next: a tenth of those so far, within these bounds.
_MOMENT_GAP = (20, 5000)
_REMEMBERED_IDS = 10_000

log = logging.getLogger("fishpond")


class Writer:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._packer = msgpack.Packer()
        # The ids of ladders and bots, good only for the store of that epoch.
        self._ids: dict[tuple[object, ...], int] = {}
        self._epoch = None
        # How many matches the store had when this writer last looked.
        self._stored = 0
        self._open_counts = OpenCountWriter(db)

    def add(
        self,
        records: Sequence[Record],
        made: Sequence[Sequence[int]] | None,
        still_open: Mapping[BotKey, int],
        only_if: Callable[[], bool] | None = None,
    ) -> int:
        """`only_if` runs in the same transaction, and may write too."""
        db = self._db
        try:
            with db.transaction(write=True):
                if only_if and not only_if():
                    return 0
                [(epoch, serial)] = db.run("SELECT epoch, matches FROM fishpond")
                self.note_count(serial)
                if epoch != self._epoch:
                    self._open_counts.start_again()
                if epoch != self._epoch or len(self._ids) > _REMEMBERED_IDS:
                    self._ids = {}
                ids = [record.match for record in records]
                seen = {match for (match,) in db.among("SELECT id FROM matches WHERE id IN", ids)}
                new = []
                for index, record in enumerate(records):
                    if record.match not in seen:
                        seen.add(record.match)
                        new.append((record, made[index] if made else moves_made(record)))
                if new:
                    self._write(new, serial)
                if self._open_counts.write(still_open, self._ids) or new:
                    db.run("UPDATE fishpond SET matches = ?, changes = changes + 1", [serial + len(new)])
            self._epoch, self._stored = epoch, serial + len(new)
            return len(new)
        except BaseException:
            # Ids given out in a transaction that failed may go to other bots.
            self._ids = {}
            self._open_counts.doubt(still_open)
            raise

    def note_count(self, stored: int) -> None:
        """No match is ever deleted, so a store that has fewer has been put back to an earlier state."""
        if stored < self._stored:
            lost = counted(self._stored - stored, "match")
            log.error("%s has %s fewer than it had: it was replaced, or lost data", self._db.label, lost)
            self._ids = {}
        self._stored = stored

    def _write(self, new: Sequence[tuple[Record, Sequence[int]]], serial: int) -> None:
        ids, packer = self._ids, self._packer
        matches: list[Row] = []
        seats: list[Row] = []
        tallies: dict[Row, list[Any]] = {}
        tables: list[tuple[int, tuple[int, ...], tuple[int, ...]]] = []
        rated_ends: dict[int, list[int]] = {}
        by_scores: list[Row] = []
        usages: dict[int, Counter[str]] = defaultdict(Counter)
        digests = self._rate_games([record for record, _ in new if record.digest])
        for record, made in new:
            serial += 1
            ended = int(datetime.fromisoformat(record.ended).timestamp() * 1000 + 0.5)
            rated = 1 if record.rated and record.reason != "aborted" else 0
            names, versions, think_ms = record.names, record.versions, record.think_ms
            kind = key_of(record), len(names)
            ladder = ids.get(kind) or self._ladder_id(*kind)
            matches.append((serial, record.match, ended, pack_record(record, packer)))
            bots = []
            for seat, outcome in enumerate(outcomes_of(record, digests.get(record.game))):
                who = (ladder, names[seat], versions[seat])
                bot = ids.get(who) or self._bot_id(*who)
                bots.append(bot)
                seats.append((bot, outcome, ended, serial, seat))
                if tally := tallies.get(key := (bot, rated, outcome, seat)):
                    tally[0] += 1
                    tally[1] += made[seat]
                    tally[2] += think_ms[seat]
                    tally[3] = ended if ended > tally[3] else tally[3]
                    tally[4] = serial
                    tally[5] += record.scores[seat]
                else:
                    tallies[key] = [1, made[seat], float(think_ms[seat]), ended, serial, record.scores[seat]]
            if rated:
                tables.append((ladder, tuple(bots), record.places))
                by_scores += _share_rows(ladder, bots, record) if record.score_range else ()
                for bot, usage in zip(bots, record.usage or (), strict=False):
                    usages[bot].update(cast("Mapping[str, int]", usage))
                rated_ends.setdefault(ladder, []).append(ended)
        self._db.insert("matches", matches)
        self._db.insert("seats", seats)
        for record in (record for record, _ in new if record.notes):
            self._db.insert("notes", [(record.match, pack_notes(record))])
        if used := [(bot, *(usage[key] for key in USAGE)) for bot, usage in usages.items() if usage.total()]:
            self._db.insert("usages", used, _ADD_USAGES)
        self._db.insert("tallies", [(*key, *tally) for key, tally in tallies.items()], _ADD_TALLIES)
        add_to_pairs(self._db, _pair_rows(tables, by_scores))
        for ladder, ends in rated_ends.items():
            self._advance(ladder, len(ends), max(ends))

    def _rate_games(self, records: Sequence[Record]) -> dict[str, str]:
        """Returns the digest that each game is rated under."""
        rated = {(r.game, RatedGame(r.digest or "", bool(r.score_range))) for r in records if r.rated}
        for name, game in rated:
            rate_game(self._db, name, game)
        return {name: game.digest for name, game in rated_games(self._db).items()} if records else {}

    def _advance(self, ladder: int, added: int, newest: int) -> None:
        """Count a ladder's new matches, and keep a copy of its pairs if one is due."""
        db = self._db
        [(matches, ended, due)] = db.run(
            "SELECT matches, ended, next_moment FROM ladders WHERE id = ?", [ladder]
        )
        matches, ended = matches + added, max(ended, newest)
        if matches >= due:
            pairs = keep_moment(db, ladder, matches, ended)
            # Never oftener than once for each pair, so that the copies cost each match a fixed amount.
            due = matches + max(min(matches // 10, _MOMENT_GAP[1]), _MOMENT_GAP[0], pairs)
        db.run(
            "UPDATE ladders SET matches = ?, ended = ?, next_moment = ? WHERE id = ?",
            [matches, ended, due, ladder],
        )

    def _ladder_id(self, game: str, players: int) -> int:
        found = self._db.run("SELECT id FROM ladders WHERE game = ? AND players = ?", [game, players])
        ladder: int = found[0][0] if found else self._new_row("ladders", game, players, 0, 0, _MOMENT_GAP[0])
        self._ids[game, players] = ladder
        return ladder

    def _bot_id(self, ladder: int, name: str, version: str | None) -> int:
        sql = "SELECT id FROM bots WHERE ladder = ? AND name = ? AND version"
        if version is None:
            found = self._db.run(f"{sql} IS NULL", [ladder, name.lower()])
        else:
            found = self._db.run(f"{sql} = ?", [ladder, name.lower(), version])
        bot: int = found[0][0] if found else self._new_row("bots", ladder, name.lower(), version, name)
        self._ids[ladder, name, version] = bot
        return bot

    def _new_row(self, table: str, *values: object) -> int:
        number: int = self._db.run(f"SELECT COALESCE(MAX(id), 0) + 1 FROM {table}")[0][0]
        self._db.insert(table, [(number, *values)])
        return number


def add_to_pairs(db: Database, rows: Sequence[Row]) -> None:
    db.insert("pairs", rows, _ADD_PAIRS)


def _share_rows(ladder: int, bots: Sequence[int], record: Record) -> Iterable[Row]:
    for (a, seat), (b, other) in combinations(sorted(zip(bots, range(len(bots)), strict=True)), 2):
        yield ladder, a, b, share_against(record, seat, other) - 0.5


def _pair_rows(tables: list[tuple[int, tuple[int, ...], tuple[int, ...]]], leads: Iterable[Row]) -> list[Row]:
    """Rows for `pairs`, from the ladder, bots and places of each match, and any `_share_rows`."""
    pairs: dict[Row, list[int]] = {}
    for (ladder, bots, places), count in Counter(tables).items():
        for (a, a_place), (b, b_place) in combinations(sorted(zip(bots, places, strict=True)), 2):
            if a != b:
                column = (a_place >= b_place) + (a_place > b_place)
                pairs.setdefault((ladder, a, b), [0] * 6)[column] += count
    for ladder, a, b, lead in leads:
        pairs[ladder, a, b][3] += round(lead / SHARE_UNIT)
        pairs[ladder, a, b][5] += round(lead * lead / SHARE_UNIT)
    return [(*pair, *counts) for pair, counts in pairs.items()]
