"""A store in an SQLite file: opened without harm to what is not one, and watched in case it is lost."""

import logging
import os
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from fishpond_protocol.wording import plain

from ..system.files import identity
from . import schema
from .database import LOCK_SECONDS, Database, Row, StoreError
from .files import locked_folder, remove_log, whole_file

# A store up to this size is read through for damage when it is opened. In a bigger one that would take
# too long, so damage is reported when it is met.
_CHECKED_BYTES = 32 << 20
# The triggers name this function, and SQLite compiles no statement that needs one which the connection lacks.
# The name is all that an older version shows of the cause.
_GUARD = f"upgrade_fishpond_to_write_format_{schema.FORMAT}"
# Each match dirties a page of the index of ids: small pages and rare checkpoints make that cheap.
_PAGE_BYTES = 2048
_CHECKPOINT_ROWS = 12_000
_NO_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"

log = logging.getLogger("fishpond")


class Sqlite(Database):
    # Nothing here may open the file but through SQLite: closing any descriptor of a file drops all the
    # locks that the process holds on it.
    failure = sqlite3.Error

    def __init__(
        self, path: str, *, create: bool, write: bool, watched: bool = True, blank: bool = False
    ) -> None:
        """A writer that is not `watched` is for a draft: it needs no log, and never puts its file back.

        With `blank`, it makes no tables.
        """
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
        self._write, self._watched, self._blank = write, watched, blank
        self._connection: sqlite3.Connection | None = None
        # The files that it has open, by path.
        self._files: dict[str, object] = {}
        # For a connection that takes no locks: how the file looked when it was opened.
        self._opened_as: object = None
        # A writer's second connection, which holds the write lock during its checkpoints.
        self._locker: sqlite3.Connection | None = None
        # The connection's count of changed rows at its last checkpoint.
        self._copied_at = 0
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
        self.run(f"DROP TRIGGER IF EXISTS guard_{table}")
        self.run(
            f"CREATE TRIGGER guard_{table} BEFORE {event} ON {table} WHEN 0 BEGIN SELECT {_GUARD}(); END"
        )

    def flush(self) -> None:
        """Move all that is in the log into the file. Closing does too, but keeps quiet if it fails."""
        with self.explained():
            self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def idle(self) -> None:
        self._checkpoint(1)

    def close(self) -> None:
        try:
            self._notice_loss(last_chance=True)
            self._checkpoint(1)
        except StoreError as error:
            log.error("%s", error)
        finally:
            self._disconnect()

    def _begin(self, write: bool) -> None:
        if self._opened_as and self._opened_as != self._file_state():
            self._disconnect()
        self._notice_loss()
        if not self._connection:
            self._open(create=False)
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")

    def _commit(self) -> None:
        self.run("COMMIT")
        if self._locker:
            # SQLite writes happily to a file that has no name.
            self._notice_loss()
            self._checkpoint(_CHECKPOINT_ROWS)

    def _checkpoint(self, rows: int) -> None:
        """Copy the log into the main file, if so many rows have changed and no other writer is at work.

        Before SQLite 3.51.3, a checkpoint that starts while another connection commits can lose that commit
        (the WAL-reset bug). So ours hold the write lock, which SQLite's automatic ones do not.
        """
        if self._locker and self._connection and self._connection.total_changes >= self._copied_at + rows:
            with suppress(sqlite3.Error):
                self._locker.execute("BEGIN IMMEDIATE")
                try:
                    self.run("PRAGMA wal_checkpoint(PASSIVE)")
                    self._copied_at = self._connection.total_changes
                finally:
                    self._locker.rollback()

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
            self._files = {
                path: identity(path) for path in (self._path, self._wal, self._shm) if self._watched
            }
            if self._write and self._watched:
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
            if found != schema.FORMAT and not self._blank:
                self.run("BEGIN IMMEDIATE")
                schema.bring_up_to_date(self)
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
        for part in (self._locker, self._connection):
            if part:
                part.close()
        self._locker = self._connection = None
        self._opened_as, self._files, self._copied_at = None, {}, 0

    def _file_state(self) -> object:
        with suppress(OSError):
            return identity(self._path), os.stat(self._path).st_mtime_ns, identity(self._shm)
        return "gone"

    def _notice_loss(self, last_chance: bool = False) -> None:
        """If a file has left its path, a reader lets go. A writer saves the store and raises StoreError."""
        if self._opened_as or all(identity(path) == was for path, was in self._files.items()):
            return
        if not self._locker:
            self._disconnect()
            return
        try:
            news = self._save(last_chance)
        except (OSError, sqlite3.Error) as error:
            # The connection stays: it may be the last hold on the data.
            cause = error.strerror if isinstance(error, OSError) else error
            raise StoreError(f"{self.label} is gone, and cannot be put back yet: {cause}.") from None
        self._disconnect()
        raise StoreError(f"{self.label} {news}.")

    def _save(self, last_chance: bool) -> str:
        """Back up from the open connection. Returns what happened, in words that follow the store's name."""
        assert self._connection and self._locker
        folder, name = os.path.split(self._path)
        if elsewhere := last_chance and not os.access(folder, os.W_OK):
            folder = tempfile.gettempdir()
        # Other writers are noticing too. The first finds the path free, and none commits meanwhile.
        with locked_folder(folder):
            is_free = not elsewhere and identity(self._path) in (None, self._files[self._path])
            if not (is_free or elsewhere) and self._is_at_path():
                return "was lost while in use, and another program has written it again"
            saved = self._path if is_free else os.path.join(folder, f"{name}.rescued-{os.urandom(4).hex()}")
            with suppress(sqlite3.Error):
                self._locker.execute("BEGIN IMMEDIATE")
            try:
                with whole_file(saved) as draft:
                    with closing(sqlite3.connect(draft)) as copy:
                        self._connection.backup(copy)
                    for path in (self._wal, self._shm):
                        # Left there, our log would spoil the next file at the path.
                        if is_free or identity(path) == self._files[path]:
                            Path(path).unlink(missing_ok=True)
            finally:
                self._locker.rollback()
        if is_free:
            return "was deleted or moved while in use, and has been written again with all that it held"
        return (
            f"was replaced while in use. All that it held is in the store {plain(saved)}. "
            "To add those matches, export that store and import the result"
        )

    def _is_at_path(self) -> bool:
        """Whether the file that is now at the path is a copy of this store, as late as it or later."""
        if any(identity(path) == self._files[path] for path in (self._wal, self._shm)):
            return False
        sql = "SELECT epoch, changes FROM fishpond"
        with suppress(sqlite3.Error), closing(self._new_connection("mode=ro")) as other:
            (epoch, changes), [ours] = other.execute(sql).fetchone(), self.run(sql)
            return bool(epoch == ours[0] and changes >= ours[1])
        return False
