"""A season's work, which any number of workers share: checking uploads, and playing batches.

A worker claims a task for a short time, and keeps renewing that. If it stops doing so it is taken for dead,
and the task goes to another. Only the attempt that holds the claim can store a result.
"""

import json
import re
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from fishpond_protocol.game.record import Record

from .database import Database, Row
from .seasons import ACCEPTED, REJECTED, WAITING, Final, Season, note_change, season_in
from .writing import Writer

CLAIM_SECONDS = 20
#: An upload that was present at this many deaths of workers in a row is run alone, and at that many benched.
SUSPECT_DEATHS, BENCHED_DEATHS = 2, 5
# A bot that fails in one batch may have met a bad moment of the machine's.
_BENCHED_FAILURES = 2
_LONGEST_WAIT = 120
_LOG_CHARACTERS = 20_000
_KILLS_WORKERS = "the worker died every time that it ran this entry, even alone."

#: A match's number in its stage, and its bots by seat, as positions in the task's `bots`.
Planned = tuple[int, Sequence[int]]


class Task(NamedTuple):
    id: str
    season: str
    #: "check"; "trial", which is a suspect's batch alone; or a stage: "hosted", "final" or "knockout".
    kind: str
    #: The ids of uploads, and the names of house bots.
    bots: Sequence[str]
    matches: Sequence[Planned]
    attempt: str = ""


class Finished(NamedTuple):
    """What came of a batch. The keys are the ids of uploads."""

    records: Sequence[Record]
    unplayed: Sequence[Planned]
    failed: Mapping[str, str]
    logs: Mapping[str, str]
    #: The last fault of each that had any, even if it played on.
    strikes: Mapping[str, str] = {}


def new_task(season: str, kind: str, bots: Sequence[str], matches: Sequence[Planned]) -> Task:
    return Task(secrets.token_hex(8), season, kind, bots, matches)


class TaskQueries:
    _db: Database
    _writer: Writer

    def tasks(self, season: str) -> list[Task]:
        """Those that are waiting or under way, without their matches."""
        with self._db.transaction():
            rows = self._db.run("SELECT id, kind, bots, attempt FROM tasks WHERE season = ?", [season])
        return [Task(id, season, kind, bots.split(), (), attempt) for id, kind, bots, attempt in rows]

    def claim_task(self, seasons: Collection[str]) -> Task | None:
        """The next of these seasons' that is due."""
        db = self._db
        with db.transaction():
            if not db.run("SELECT 1 FROM tasks WHERE due <= ? LIMIT 1", [db.now()]):
                return None
        with db.transaction(write=True):
            now = db.now()
            for row in db.run("SELECT id, kind, bots FROM tasks WHERE attempt != '' AND due <= ?", [now]):
                _note_death(db, *row)
            if not (found := _next_task(db, seasons, now)):
                return None
            attempt, due = secrets.token_hex(8), now + CLAIM_SECONDS * 1000
            db.run("UPDATE tasks SET attempt = ?, due = ? WHERE id = ?", [attempt, due, found])
            [(its_season, kind, bots, matches)] = db.run(
                "SELECT season, kind, bots, matches FROM tasks WHERE id = ?", [found]
            )
        return Task(found, its_season, kind, bots.split(), json.loads(matches), attempt)

    def add_claimed_task(self, task: Task) -> Task:
        db, task = self._db, task._replace(attempt=secrets.token_hex(8))
        with db.transaction(write=True):
            db.insert("tasks", [_row(task, db.now(), db.now() + CLAIM_SECONDS * 1000)])
        return task

    def renew_claim(self, task: Task) -> bool:
        """Returns False if the task has gone to another worker."""
        db = self._db
        with db.transaction(write=True):
            if held := _holds(db, task):
                db.run("UPDATE tasks SET due = ? WHERE id = ?", [db.now() + CLAIM_SECONDS * 1000, task.id])
        return held

    def give_back_task(self, task: Task, *, host_fault: str = "", died: bool = False) -> None:
        """With nothing stored. After a fault of the host it waits, longer each time."""
        db = self._db
        with db.transaction(write=True):
            if not _holds(db, task):
                return
            if died:
                _note_death(db, task.id, task.kind, " ".join(task.bots))
                return
            if (host_failed := bool(host_fault)) and task.kind == "check":
                # The cause may tell of the machine, so only a missing toolchain is named.
                lacks = re.search(r"needs ('[\w+]+'), which is not installed", host_fault)
                able = f"has {lacks[1]}" if lacks else "can check it"
                why = f"It waits for a machine that {able}. Tell the organiser."
                db.run("UPDATE upload_texts SET report = ? WHERE id = ?", [why, task.id])
            [(tries,)] = db.run("SELECT tries FROM tasks WHERE id = ?", [task.id])
            wait = min(2 ** min(tries, 16), _LONGEST_WAIT) * 1000 * host_failed
            db.run("UPDATE tasks SET tries = ? WHERE id = ?", [tries + host_failed, task.id])
            _release(db, task.id, task.kind, db.now() + wait)

    def finish_check(self, task: Task, version: str | None, report: str) -> None:
        """With no version, the upload is rejected."""
        db = self._db
        with db.transaction(write=True):
            if _holds(db, task):
                _settle_check(db, task.bots[0], ACCEPTED if version else REJECTED, report)
                db.run(
                    "UPDATE uploads SET version = COALESCE(?, version) WHERE id = ?", [version, task.bots[0]]
                )

    def finish_batch(self, task: Task, finished: Finished) -> None:
        """Store its matches and close the task, in one transaction, unless it has gone to another worker."""
        db = self._db

        def close_task() -> bool:
            if not _holds(db, task):
                return False
            for bot in task.bots:
                _note_result(db, bot, finished.failed.get(bot), finished.logs.get(bot, ""))
            for bot, fault in finished.strikes.items():
                db.run("UPDATE upload_texts SET failure = ? WHERE id = ?", [fault, bot])
            db.run("DELETE FROM tasks WHERE id = ?", [task.id])
            if finished.unplayed and task.kind in ("final", "knockout"):
                db.insert("tasks", [_row(task._replace(matches=finished.unplayed, attempt=""), db.now(), 0)])
            note_change(db)
            return True

        self._writer.add(finished.records, None, {}, only_if=close_task)

    def advance_final(self, season: Season, final: Final, tasks: Sequence[Task] = ()) -> bool:
        """Returns False, having changed nothing, if the season is no longer as the caller saw it."""
        db, before = self._db, season.final
        with db.transaction(write=True):
            if season_in(db, season.name) != season:
                return False
            if final.field is not None and before and before.field is None:
                if db.run(f"SELECT 1 FROM {_STILL_WAITING} LIMIT 1", [season.name]):
                    return False
                # Whatever happened in hosted play, every entry starts afresh.
                db.run("DELETE FROM tasks WHERE season = ?", [season.name])
                db.among("UPDATE uploads SET benched = '', failures = 0, deaths = 0 WHERE id IN", final.field)
            db.run("UPDATE seasons SET final_json = ? WHERE name = ?", [final.as_json(), season.name])
            now = db.now()
            db.insert("tasks", [_row(task, now + order, 0) for order, task in enumerate(tasks)])
            note_change(db)
        return True


_STILL_WAITING = f"""uploads LEFT JOIN names ON names.name = LOWER(uploads.name)
    WHERE season = ? AND state = '{WAITING}' AND COALESCE(banned, 0) = 0 AND arrived > COALESCE(removed, 0)"""


def _row(task: Task, added: int, due: int) -> Row:
    bots, matches = " ".join(task.bots), json.dumps(task.matches, separators=(",", ":"))
    return task.id, task.season, task.kind, bots, matches, added, task.attempt, due, 0


def _holds(db: Database, task: Task) -> bool:
    return bool(db.run("SELECT 1 FROM tasks WHERE id = ? AND attempt = ?", [task.id, task.attempt]))


def _next_task(db: Database, seasons: Collection[str], now: int) -> str | None:
    """Checks and trials go first. A name has one check at a time, so its builds can't take every core."""
    unsettled = db.run(
        "SELECT id, LOWER(name), deaths FROM uploads WHERE state = ? OR (deaths >= ? AND benched = '')",
        [WAITING, SUSPECT_DEATHS],
    )
    names = {upload: name for upload, name, _ in unsettled}
    suspects = {upload for upload, _, deaths in unsettled if deaths >= SUSPECT_DEATHS}
    rows = db.run("SELECT id, season, kind, bots, attempt, due FROM tasks ORDER BY added, id")
    checking = {names.get(bots) for _, _, kind, bots, attempt, _ in rows if attempt and kind == "check"}
    waiting = [row[:4] for row in rows if not row[4] and row[5] <= now and row[1] in seasons]
    may_start: dict[str, Callable[[Collection[str]], bool]] = {
        "check": lambda bots: checking.isdisjoint(map(names.get, bots)),
        "trial": lambda bots: True,
    }
    for task, _, kind, bots in sorted(waiting, key=lambda row: row[2] not in may_start):
        if may_start.get(kind, suspects.isdisjoint)(bots.split()):
            return str(task)
    return None


def _release(db: Database, task: str, kind: str, due: int) -> None:
    if kind == "hosted":
        # The next is planned from the entries as they are then.
        db.run("DELETE FROM tasks WHERE id = ?", [task])
    else:
        db.run("UPDATE tasks SET attempt = '', due = ? WHERE id = ?", [due, task])


def _note_death(db: Database, task: str, kind: str, bots: str) -> None:
    _release(db, task, kind, 0)
    db.among("UPDATE uploads SET deaths = deaths + 1 WHERE id IN", bots.split())
    sql = "SELECT id, season, deaths FROM uploads WHERE benched = '' AND id IN"
    for upload, season, deaths in db.among(sql, bots.split()):
        trial = Task(f"trial-{upload}", season, "trial", [upload], ())
        if kind == "check":
            if deaths >= BENCHED_DEATHS:
                _settle_check(db, upload, REJECTED, f"It is benched: {_KILLS_WORKERS}")
        elif kind == "trial" and deaths >= BENCHED_DEATHS:
            db.run("UPDATE uploads SET benched = ? WHERE id = ?", [_KILLS_WORKERS, upload])
            db.run("DELETE FROM tasks WHERE id = ?", [trial.id])
        elif deaths >= SUSPECT_DEATHS:
            if kind != "trial":
                # Deaths in company prove nothing, however many they are.
                db.run("UPDATE uploads SET deaths = ? WHERE id = ?", [SUSPECT_DEATHS, upload])
            db.insert("tasks", [_row(trial, db.now(), 0)], "ON CONFLICT DO NOTHING")
    note_change(db)


def _settle_check(db: Database, upload: str, state: str, report: str) -> None:
    db.run("UPDATE uploads SET state = ?, deaths = 0 WHERE id = ?", [state, upload])
    db.run("UPDATE upload_texts SET report = ? WHERE id = ?", [report, upload])
    db.run("DELETE FROM tasks WHERE id = ?", [upload])
    note_change(db)


def _note_result(db: Database, upload: str, failure: str | None, log: str) -> None:
    if failure is None:
        db.run("UPDATE uploads SET deaths = 0, failures = 0 WHERE id = ?", [upload])
    else:
        db.run("UPDATE uploads SET deaths = 0, failures = failures + 1 WHERE id = ?", [upload])
        sql = "UPDATE uploads SET benched = ? WHERE id = ? AND failures >= ?"
        db.run(sql, [failure, upload, _BENCHED_FAILURES])
    for (before,) in db.run("SELECT log FROM upload_texts WHERE id = ?", [upload]) if log else ():
        kept = f"{before}\n{log}"[-_LOG_CHARACTERS:].lstrip("\n")
        db.run("UPDATE upload_texts SET log = ? WHERE id = ?", [kept, upload])
