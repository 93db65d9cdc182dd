"""A store in an SQLite file: opened without harm to what is not one, and watched in case it is lost."""

import logging
import os
import re
import sqlite3
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from fishpond_protocol.wording import plain

from . import schema
from .database import LOCK_SECONDS, Database, Row, StoreError
from .file_watch import FileWatch
from .files import identity, locked_folder, remove_log
from .migration import bring_up_to_date
from .rescue import Rescue

# A store up to this size is read through for damage when it is opened. In a bigger one that would take
# too long, so damage is reported when it is met.
_CHECKED_BYTES = 32 << 20
# The triggers name this function, and SQLite compiles no statement that needs one which the connection lacks.
# The name is all that an older version shows of the cause.
_GUARD = f"upgrade_fishpond_to_write_format_{schema.FORMAT}"
# Each match dirties a page of the index of ids: small pages and rare checkpoints make that cheap.
_PAGE_BYTES = 2048
_CHECKPOINT_PAGES = 4000
# More than a log of that size holds. Only a reader that holds checkpoints up for long makes it matter.
_MOST_RECENT = 50_000
_NO_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"

log = logging.getLogger("fishpond")


class Sqlite(Database):
    # Nothing here may open the file but through SQLite: closing any descriptor of a file drops all the
    # locks that the process holds on it.
    failure = sqlite3.Error

    def __init__(self, path: str, *, create: bool, write: bool, watched: bool = True) -> None:
        """A writer that is not `watched` is for a draft: it needs no log, and never puts its file back."""
        self.label = plain(path)
        self.dialect = {
            "int": "INTEGER NOT NULL",
            "real": "REAL NOT NULL",
            "text": "TEXT NOT NULL",
            "blob": "BLOB NOT NULL",
            "keyed": "WITHOUT ROWID",
            # A failure undoes the whole transaction, so SQLite need not copy pages to undo one statement.
            "insert": "INSERT OR FAIL",
        }
        self._path = os.path.realpath(os.path.expanduser(path))
        self._wal, self._shm = self._path + "-wal", self._path + "-shm"
        self._write, self._watched = write, watched
        self._connection: sqlite3.Connection | None = None
        # The files that a reader has open, by path.
        self._files: dict[str, object] = {}
        # For a connection that takes no locks: how the file looked when it was opened.
        self._opened_as: object = None
        # A writer's watch on its files, and the connection that holds the write lock during its checkpoints.
        self._watch: FileWatch | None = None
        self._locker: sqlite3.Connection | None = None
        self._writing = False
        # The packed records of the write under way, and those that as yet only the log holds.
        self._adding: Iterable[bytes] = ()
        self._recent: deque[bytes] = deque(maxlen=_MOST_RECENT)
        # What happened to the files, until a write or `idle` has raised it.
        self._news: str | None = None
        self._open(create)

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        assert self._connection
        return self._connection.execute(sql, values).fetchall()

    def scan(self, table: str) -> Iterator[list[Row]]:
        assert self._connection
        cursor = self._connection.execute(f"SELECT * FROM {table}")
        while rows := cursor.fetchmany(256):
            yield rows

    def tables(self) -> set[str]:
        return {name for (name,) in self.run("SELECT name FROM sqlite_master WHERE type != 'index'")}

    def guard(self, table: str, event: str) -> None:
        self.run(
            f"CREATE TRIGGER guard_{table} BEFORE {event} ON {table} WHEN 0 BEGIN SELECT {_GUARD}(); END"
        )

    def flush(self) -> None:
        """Move all that is in the log into the file. Closing does too, but keeps quiet if it fails."""
        with self.explained():
            self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def remember(self, records: Iterable[bytes]) -> None:
        self._adding = records

    def idle(self) -> None:
        self._raise_news()
        if self._watch and self._watch.index.copied < self._watch.index.frames:
            self._checkpoint(self._watch)

    def close(self) -> None:
        try:
            if self._watch and self._watch.is_sound():
                self._checkpoint(self._watch)
            elif self._watch:
                self._abandon_files(self._watch, last_chance=True)
            self._raise_news()
        except StoreError as error:
            log.error("%s", error)
        finally:
            self._disconnect()

    def _begin(self, write: bool) -> None:
        if self._watch and not self._watch.is_sound():
            self._abandon_files(self._watch)
        elif self._opened_as != self._file_state() if self._opened_as else self._is_lost():
            self._disconnect()
        if write:
            self._raise_news()
        if not self._connection:
            try:
                self._open(create=False)
            except StoreError:
                self._raise_news()
                raise
        self._adding = ()
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")
        self._writing = write

    def _commit(self) -> None:
        self.run("COMMIT")
        if self._writing and (watch := self._watch):
            self._recent.extend(self._adding)
            # SQLite writes happily to a file that has no name, or to a log that has lost its start.
            if not watch.is_sound():
                self._abandon_files(watch)
                self._raise_news()
            if watch.index.frames >= _CHECKPOINT_PAGES:
                self._checkpoint(watch)

    def _checkpoint(self, watch: FileWatch) -> bool:
        """Copy the log into the main file, unless another writer is at work. Returns whether all is there.

        Before SQLite 3.51.3, a checkpoint that starts while another connection commits can lose that commit
        (the WAL-reset bug). So ours hold the write lock, which SQLite's automatic ones do not.
        """
        assert self._locker
        with suppress(sqlite3.Error):
            self._locker.execute("BEGIN IMMEDIATE")
            try:
                watch.is_sound()
                if not watch.damage:
                    [(busy, frames, copied)] = self.run("PRAGMA wal_checkpoint(PASSIVE)")
                    watch.is_sound()
                    if not (busy or watch.damage) and copied == frames:
                        self._recent.clear()
                        return True
            finally:
                self._locker.rollback()
        return False

    def _rollback(self) -> None:
        if self._connection:
            self._connection.rollback()

    def _explain(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return self.locked()
        if code == sqlite3.SQLITE_NOTADB:
            return self.foreign("it is not an SQLite database, or its start is damaged")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT):
            return self.damaged(plain(str(error)))
        if code == sqlite3.SQLITE_FULL:
            return StoreError(f"cannot write to {self.label}: the disk is full.")
        hint = " The disk may be full or failing." if code == sqlite3.SQLITE_IOERR else ""
        return StoreError(f"cannot use {self.label}: {plain(str(error))}.{hint}")

    def _open(self, create: bool) -> None:
        try:
            writable = self._check_path(create)
            if create and not os.path.exists(self._path):
                self._make_file()
            found = self._inspect(writable)
            if not (found or create):
                raise StoreError(f"there is no store at {self.label} yet: the file is empty.")
            if writable:
                self._connect("mode=rw")
                self._prepare(found)
            if not self._write:
                self._files = {path: identity(path) for path in (self._path, self._wal, self._shm)}
            elif self._watched:
                self._watch = FileWatch(self._path)
                self._locker = self._new_connection("mode=rw")
                # It opens the log now, while that is at its path, and from then on never waits.
                self._locker.executescript("SELECT format FROM fishpond; PRAGMA busy_timeout = 0")
        except BaseException as error:
            self._disconnect()
            if isinstance(error, sqlite3.Error):
                raise self._explain(error) from None
            if isinstance(error, OSError):
                raise StoreError(f"cannot open {self.label}: {error.strerror}.") from None
            raise

    def _make_file(self) -> None:
        with locked_folder(os.path.dirname(self._path)):
            if not os.path.exists(self._path):
                # A deleted store may have left these, and still be using them.
                remove_log(self._path)
                self._connect("mode=rwc")

    def _check_path(self, create: bool) -> bool:
        """Returns whether SQLite may write there."""
        folder = os.path.dirname(self._path)
        try:
            os.stat(self._path)
        except FileNotFoundError:
            if not create:
                raise StoreError(
                    f"there is no store at {self.label}: the file does not exist. Name one with --db, "
                    "or make one with fishpond ladder, serve or restore."
                ) from None
            if not os.path.isdir(folder):
                raise StoreError(f"cannot make {self.label}: its folder does not exist.") from None
            writable = os.access(folder, os.W_OK)
        else:
            if not os.path.isfile(self._path):
                raise self.foreign("it is a folder" if os.path.isdir(self._path) else "it is not a file")
            if not os.access(self._path, os.R_OK):
                raise StoreError(f"cannot read {self.label}: permission denied.")
            writable = os.access(folder, os.W_OK) and os.access(self._path, os.W_OK)
        if self._write and not writable:
            raise StoreError(f"cannot write to {self.label}: the file or its folder is read-only.")
        return writable

    def _inspect(self, writable: bool) -> int | None:
        """The file's format, or None if it is blank. Changes no byte of it, and leaves no file beside it."""
        logged = os.path.exists(self._wal)
        can_lock = os.path.exists(self._shm) or os.access(os.path.dirname(self._path), os.W_OK)
        if (logged and can_lock) or os.path.exists(self._path + "-journal"):
            # In use, or left by a crash. A connection that could write would fold the log into the file.
            self._connect("mode=ro")
        elif writable:
            # Only a connection that can write removes the -wal and -shm that reading makes.
            self._connect("mode=rw")
        else:
            # A read-only place, with no writer at work. If one comes, `_begin` sees it and opens afresh.
            state = self._file_state()
            self._connect(f"mode=ro&vfs={_NO_LOCKS}" if logged else "immutable=1")
            # This keeps the log's index in memory instead of in a -shm file.
            self.run("PRAGMA locking_mode = EXCLUSIVE")
            self._opened_as = state
        self.run("BEGIN")
        tables = self.tables()
        found = schema.check(self, tables) if tables else None
        size = os.path.getsize(self._path)
        if size == 1:
            # SQLite takes a file of one byte for an empty one.
            raise self.foreign("it is not an SQLite database")
        if size % self.run("PRAGMA page_size")[0][0] and not logged:
            raise self.damaged("it is cut short")
        if size <= _CHECKED_BYTES and (verdict := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self.damaged(plain(verdict.splitlines()[-1]))
        self.run("COMMIT")
        return found

    def _prepare(self, found: int | None) -> None:
        self.run("PRAGMA synchronous = FULL")
        if self._write:
            self.run(f"PRAGMA page_size = {_PAGE_BYTES}")
            self.run("PRAGMA wal_autocheckpoint = 0")
            self._use_wal(blank=not found)
            # On macOS a plain fsync leaves the data in the drive's cache.
            self.run("PRAGMA fullfsync = ON")
            self.run(f"PRAGMA journal_size_limit = {64 << 20}")
            if found != schema.FORMAT:
                self.run("BEGIN IMMEDIATE")
                bring_up_to_date(self)
                self.run("COMMIT")
        else:
            self.run("PRAGMA query_only = ON")
        # The first read opens the log.
        self.tables()

    def _use_wal(self, blank: bool) -> None:
        give_up = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                if blank and self.run("PRAGMA journal_mode") != [("wal",)]:
                    # There is nothing to roll back to, and a crash must not leave a journal behind.
                    self.run("PRAGMA journal_mode = MEMORY")
                # A refusal is no error: SQLite answers with the mode that it keeps.
                if self.run("PRAGMA journal_mode = WAL") == [("wal",)] or not self._watched:
                    return
                raise StoreError(
                    f"cannot write to {self.label}: its file system does not support SQLite's write-ahead "
                    "log. Keep the store on a local disk, or in PostgreSQL."
                )
            except sqlite3.OperationalError as error:
                # SQLite does not wait for this lock itself, and two processes may make a store at once.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)

    def _connect(self, options: str) -> None:
        self._disconnect()
        self._connection = self._new_connection(options)
        self._connection.create_function(_GUARD, 0, int)

    def _new_connection(self, options: str) -> sqlite3.Connection:
        # SQLite takes no host in a URI, so that of a Windows share goes in the path.
        uri = re.sub("^file://(?!/)", "file:////", Path(self._path).as_uri())
        return sqlite3.connect(
            f"{uri}?{options}",
            uri=True,
            timeout=LOCK_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )

    def _disconnect(self) -> None:
        for part in (self._watch, self._locker, self._connection):
            if part:
                part.close()
        self._watch = self._locker = self._connection = None
        self._opened_as, self._files = None, {}

    def _file_state(self) -> object:
        with suppress(OSError):
            return identity(self._path), os.stat(self._path).st_mtime_ns, identity(self._shm)
        return "gone"

    def _is_lost(self) -> bool:
        return any(identity(path) != was for path, was in self._files.items())

    def _raise_news(self) -> None:
        news, self._news = self._news, None
        if news:
            raise StoreError(f"{self.label} {news}.")

    def _abandon_files(self, watch: FileWatch, last_chance: bool = False) -> None:
        """Save what files that are out of place or damaged still hold, and only then disconnect from them."""
        try:
            moved = not watch.is_in_place(self._path) and os.fstat(watch.file).st_nlink and not watch.damage
            self._news = self._complete_moved(watch) if moved else self._rescue(watch, last_chance)
        except (OSError, sqlite3.Error) as error:
            # The connection stays: it may be the last hold on the data.
            cause = error.strerror if isinstance(error, OSError) else error
            raise StoreError(
                f"{self.label} is gone or damaged, and cannot be put back yet: {cause}."
            ) from None
        self._recent.clear()
        self._disconnect()

    def _complete_moved(self, watch: FileWatch) -> str:
        # The log goes into the old file, wherever that is now: left here, it would spoil a new one.
        if not self._checkpoint(watch):
            raise StoreError(
                f"{self.label} was moved away, and its newest matches are still in its -wal file."
            )
        with locked_folder(os.path.dirname(self._path)):
            for path in filter(watch.is_in_place, (self._wal, self._shm)):
                os.unlink(path)
        if identity(self._path):
            return "was moved away with all its matches, and the file now in its place will be used"
        return "was moved away. Put it back, or restore a backup there"

    def _rescue(self, watch: FileWatch, last_chance: bool) -> str:
        folder = os.path.dirname(self._path)
        if last_chance and not os.access(folder, os.W_OK):
            folder = tempfile.gettempdir()
        rescue = Rescue(self._path, watch, partial(Sqlite, create=True, write=True), folder)
        keep_draft = False
        try:
            # No other writer changes the files while this holds, if they are sound enough to be locked.
            with suppress(sqlite3.Error):
                self.run("BEGIN IMMEDIATE")
            try:
                rescue.copy(self._recent)
            finally:
                self._rollback()
            try:
                return rescue.put_back()
            except (OSError, StoreError):
                keep_draft = last_chance
                if not last_chance:
                    raise
                return f"could not be put back. All that could be saved of it is in {plain(rescue.draft)}"
        finally:
            if not keep_draft:
                rescue.discard()
