"""Putting an SQLite store back at its path, from the files that a writer still has open."""

import os
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from typing import Protocol

from fishpond_protocol.wording import plain

from . import schema
from .database import Database, StoreError
from .file_watch import Damage, FileWatch
from .files import copy_open_file, identity, locked_folder, move_into_place, remove_database, remove_log
from .merge import add_packed, merge
from .writing import Writer


class OpenFile(Protocol):
    def __call__(self, path: str, *, watched: bool) -> Database:
        """Open a store for writing, or make it."""


class Rescue:
    """The steps are `copy`, `put_back` and `discard`."""

    def __init__(self, path: str, watch: FileWatch, open_file: OpenFile, folder: str) -> None:
        self._path = path
        self._watch = watch
        self._open_file = open_file
        # Not hidden: if the process is killed before the end, this is all that is left.
        descriptor, self.draft = tempfile.mkstemp(
            prefix=f"{os.path.basename(path)[:64]}.rescued-", dir=folder
        )
        os.close(descriptor)
        self._readable = False

    def copy(self, recent: Sequence[bytes]) -> None:
        """Make the draft a store with all that can be saved. `recent` are records that only the log held."""
        self._readable = any(map(self._copy_files, self._ways_to_copy()))
        if not self._readable:
            os.truncate(self.draft, 0)
            remove_log(self.draft)
        with self._open(self.draft) as draft:
            add_packed(Writer(draft), draft, recent)
            with draft.transaction(write=True):
                # What writers remember of the old store, such as the ids of bots, may not hold in this one.
                draft.run("UPDATE fishpond SET epoch = ?", [schema.new_epoch()])
            draft.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def put_back(self) -> str:
        """Returns what happened, in words that follow the store's name."""
        path, watch = self._path, self._watch
        with locked_folder(os.path.dirname(path)):
            # Other writers are noticing too, and only the first finds the path free.
            if watch.is_in_place(path) or not identity(path):
                return self._replace()
            for beside in filter(watch.is_in_place, (path + "-wal", path + "-shm")):
                os.unlink(beside)
        if not self._take_in_new_store():
            with self._open(self.draft) as draft, self._open(path, watched=True) as new, draft.transaction():
                merge(draft, new)
        return f"was replaced while in use. The new store now also has {self._saved()}"

    def discard(self) -> None:
        remove_database(self.draft)

    def _open(self, path: str, watched: bool = False) -> closing[Database]:
        return closing(self._open_file(path, watched=watched))

    def _take_in_new_store(self) -> bool:
        """A merge takes time for each match added, so a much smaller new store is added to the draft."""
        found = identity(self._path)
        with self._open(self._path) as new, new.transaction(write=True):
            with self._open(self.draft) as draft:
                count = "SELECT matches FROM fishpond"
                if 2 * new.run(count)[0][0] >= draft.run(count)[0][0]:
                    return False
                merge(new, draft)
                draft.run("PRAGMA wal_checkpoint(TRUNCATE)")
            with locked_folder(os.path.dirname(self._path)):
                if identity(self._path) != found:
                    return False
                self._move_draft()
        return True

    def _move_draft(self) -> None:
        os.chmod(self.draft, os.fstat(self._watch.file).st_mode & 0o777)
        remove_log(self._path)
        move_into_place(self.draft, self._path)

    def _replace(self) -> str:
        path, watch = self._path, self._watch
        cause = "lost its -wal or -shm file" if identity(path) else "was deleted"
        if watch.damage and identity(path):
            cause = watch.damage.value
        if not self._readable:
            raise StoreError(
                f"{plain(path)} {cause} while in use, and is damaged. Move it away, and restore a backup "
                "there: see fishpond restore --help."
            )
        # A new file even if only the log went: other connections to the old one then let go of it too.
        self._move_draft()
        return f"{cause} while in use, and has been written again with {self._saved()}"

    def _saved(self) -> str:
        if self._watch.damage in (None, Damage.INDEX) and self._readable:
            return "all that it held"
        return "all that could be read, and this program's latest matches. Check any recent change to names"

    def _ways_to_copy(self) -> list[bool]:
        """Whether to take the log along, for each try."""
        if self._watch.damage is Damage.FILE:
            return [True, False]
        # What is left of a log may be older than what the main file already has of it.
        return [not (self._watch.damage is Damage.LOG and self._watch.index.copied)]

    def _copy_files(self, with_log: bool) -> bool:
        """Returns whether the copy is a sound store. It needs no index, which SQLite makes from the log."""
        watch = self._watch
        remove_log(self.draft)
        copy_open_file(watch.file, self.draft)
        if with_log:
            copy_open_file(watch.log, self.draft + "-wal")
        doubtful = watch.damage is Damage.FILE or (
            watch.damage and 0 < watch.index.copied < watch.index.frames
        )
        with closing(sqlite3.connect(self.draft)) as copy:
            try:
                copy.execute("SELECT format FROM fishpond").fetchall()
                return not doubtful or copy.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise
                return False
