"""A store in an SQLite file: opened without harm to what is not one, and watched in case it is lost."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fishpond_protocol.wording import plain

from . import schema
from .database import LOCK_SECONDS, Database, Row, StoreError
from .files import identity, is_deleted, locked_folder, whole_file
from .migration import bring_up_to_date

# A store up to this size is read through for damage when it is opened. In a bigger one that would take
# too long, so damage is reported when it is met.
_CHECKED_BYTES = 32 << 20
# The triggers name this function, and SQLite compiles no statement that needs one which the connection lacks.
# The name is all that an older version shows of the cause.
_GUARD = f"upgrade_fishpond_to_write_format_{schema.FORMAT}"


class Sqlite(Database):
    # Nothing here may open the file but through SQLite: closing any descriptor of a file drops all the
    # locks that the process holds on it.
    failure = sqlite3.Error

    def __init__(self, path: str, *, create: bool, write: bool) -> None:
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
        self._write = write
        self._connection: sqlite3.Connection | None = None
        # The files that the connection has open, by path.
        self._files: dict[str, object] = {}
        # For a connection that takes no locks: how the file looked when it was opened.
        self._opened_as: object = None
        self._mode = 0o600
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

    def close(self) -> None:
        if self._connection and self._write and self._files and self._is_lost():
            with suppress(StoreError):
                self._abandon_file()
        self._disconnect()

    def _begin(self, write: bool) -> None:
        if self._connection and (
            self._opened_as != self._file_state() if self._opened_as else self._is_lost()
        ):
            if self._write:
                self._abandon_file()
            self._disconnect()
        if not self._connection:
            self._open(create=False)
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")

    def _commit(self) -> None:
        self.run("COMMIT")
        # SQLite writes happily to a file that no longer has a name.
        if self._write and self._is_lost():
            self._abandon_file()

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
            found = self._inspect(writable) if os.path.exists(self._path) else None
            if not (found or create):
                raise StoreError(f"there is no store at {self.label} yet: the file is empty.")
            if writable:
                self._connect("mode=rwc" if create else "mode=rw")
                self._prepare(found)
            self._files = {path: identity(path) for path in (self._path, self._wal, self._shm)}
            self._mode = os.stat(self._path).st_mode & 0o777
        except BaseException as error:
            self._disconnect()
            if isinstance(error, sqlite3.Error):
                raise self._explain(error) from None
            if isinstance(error, OSError):
                raise StoreError(f"cannot open {self.label}: {error.strerror}.") from None
            raise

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
            self._connect("mode=ro&vfs=unix-none" if logged else "immutable=1")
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
            # Each match dirties a page of the index of ids: small pages and rare checkpoints make that cheap.
            self.run("PRAGMA page_size = 2048")
            self.run("PRAGMA wal_autocheckpoint = 4000")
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
                self.run("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                # SQLite does not wait for this lock itself, and two processes may make a store at once.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)

    def _connect(self, options: str) -> None:
        self._disconnect()
        self._connection = sqlite3.connect(
            f"{Path(self._path).as_uri()}?{options}",
            uri=True,
            timeout=LOCK_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        self._connection.create_function(_GUARD, 0, int)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._opened_as, self._files = None, None, {}

    def _file_state(self) -> object:
        with suppress(OSError):
            return identity(self._path), os.stat(self._path).st_mtime_ns, identity(self._shm)
        return "gone"

    def _is_lost(self) -> bool:
        return any(identity(path) != was for path, was in self._files.items())

    def _abandon_file(self) -> None:
        """Raise the error for a file that left its place, having saved what the connection still holds."""
        try:
            # Other writers are noticing too, and only one may put the file back.
            with locked_folder(os.path.dirname(self._path)):
                news = self._rescue()
        except (OSError, sqlite3.Error) as error:
            # The connection stays: it may be the last hold on the data.
            cause = error.strerror if isinstance(error, OSError) else error
            raise StoreError(f"{self.label} is gone, and cannot be put back yet: {cause}.") from None
        self._disconnect()
        raise StoreError(f"{self.label} {news}.")

    def _rescue(self) -> str:
        was, now = self._files[self._path], identity(self._path)
        if now == was or (not now and is_deleted(was)):
            # A new file even if only the log went: other connections to the old one then let go of it too.
            with whole_file(self._path) as draft:
                self.run("VACUUM INTO ?", [draft])
                os.chmod(draft, self._mode)
                for path in filter(identity, (self._wal, self._shm)):
                    os.unlink(path)
            what = "lost its -wal or -shm file" if now else "was deleted"
            return f"{what} while in use, and has been written again with all that it held"
        # The log goes into the old file, wherever that is now: left here, it would spoil a new one.
        [(busy, *_)] = self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise self.locked()
        for path in (self._wal, self._shm):
            if self._files[path] and identity(path) == self._files[path]:
                os.unlink(path)
        if now:
            return "was replaced by another file, which will be used from now on"
        return "was moved away. Put it back, or restore a backup there"
