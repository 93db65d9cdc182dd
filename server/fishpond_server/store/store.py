"""The store as the rest of the program sees it."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from tempfile import TemporaryDirectory
from typing import Self

from fishpond_protocol.game.record import Record
from fishpond_protocol.wording import plain

from ..system.files import identity
from . import schema
from .database import Database, StoreError
from .files import whole_file
from .games import GameQueries
from .luck import LuckQueries
from .matches import MatchQueries
from .moments import MomentQueries
from .names import Names
from .notes import NoteQueries
from .open_counts import BotKey
from .packing import unseal
from .runs import Runs
from .seasons import SeasonQueries
from .sqlite import Sqlite
from .tallies import TallyQueries
from .tasks import TaskQueries
from .writing import Writer


class Store(
    GameQueries,
    NoteQueries,
    MatchQueries,
    TallyQueries,
    MomentQueries,
    LuckQueries,
    Names,
    Runs,
    SeasonQueries,
    TaskQueries,
):
    """Every call blocks and is one transaction. Use a store from one thread at a time.

    Any call may raise StoreError. The next one connects or opens the file again if it has to.
    """

    def __init__(self, db: Database, address: str) -> None:
        #: What opens this store again. It may hold a password, so it is never shown.
        self.address = address
        self._db = self._source = db
        self._copies: TemporaryDirectory[str] | None = None
        self._follow_source()
        self._writer = Writer(db)
        self._second: Store | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A connection that another thread is still using is left to that thread."""
        if self._second:
            self._second.close()
        for db in {self._db, self._source}:
            if not db.busy:
                db.close()
        if self._copies:
            self._copies.cleanup()

    def changes(self) -> int:
        """A number that differs whenever the matches or the standings do. One cheap read."""
        if self._db is not self._source and _changes(self._db) != _changes(self._source):
            self._follow_source()
        return _changes(self._db)

    def _follow_source(self) -> None:
        with self._source.transaction():
            [(format,)] = self._source.run("SELECT format FROM fishpond")
        earlier, self._db = (self._db, self._copies), self._source
        if format < schema.FORMAT:
            self._copies = TemporaryDirectory(prefix="fishpond-", ignore_cleanup_errors=True)
            self._db = _upgraded_copy(self._source, self._copies.name)
        if earlier[1] and earlier[0] is not self._source:
            earlier[0].close()
            earlier[1].cleanup()

    def interrupt(self) -> None:
        """From any thread: fail the call that is waiting for a database server, if there is one."""
        self._db.interrupt()

    def second_reader(self) -> "Store":
        """The same store on a connection of its own, for another thread. It is closed with this one."""
        if not self._second:
            self._second = open_store(self.address)
        return self._second

    def check(self) -> None:
        """What a writer with nothing to write calls, to notice trouble and to put back a deleted file."""
        self._writer.note_count(self.count())
        self._db.idle()

    @property
    def label(self) -> str:
        """Where the store is, for a message: never with a password."""
        return self._db.label

    def add(
        self,
        records: Sequence[Record],
        made: Sequence[Sequence[int]] | None = None,
        still_open: Mapping[BotKey, int] | None = None,
    ) -> int:
        """Store matches for good, skipping those whose ids are there. Returns how many were new.

        `made` is, for each record, how many moves each seat chose itself. Without it, a match of more than
        two players has to be replayed to find out. `still_open` is, for bots of these records, how many rated
        matches the caller still has running.
        """
        return self._writer.add(records, made, still_open or {})

    def reserve_decks(self, seed: int, game: str, players: int, count: int) -> int:
        """The first index of `count` deals of a seed that no other caller has had, or will."""
        db, key = self._db, (str(seed), game, players)
        with db.transaction(write=True):
            used = db.run("SELECT used FROM decks WHERE seed = ? AND game = ? AND players = ?", key)
            first: int = used[0][0] if used else 0
            update = "ON CONFLICT (seed, game, players) DO UPDATE SET used = excluded.used"
            db.insert("decks", [(*key, first + count)], update)
        return first

    def back_up(self, path: str, *, replace: bool = False) -> int:
        """Copy everything, as it is at one moment, to a new SQLite store. Returns the number of matches."""
        if "://" in path:
            raise StoreError("a backup is a file. Name the database to copy with --db.")
        if os.path.lexists(path):
            if not os.path.isfile(path):
                raise StoreError(f"{plain(path)} is not a file. Name the file to write, such as monday.db.")
            if not replace:
                raise StoreError(f"{plain(path)} exists. Choose another name, or replace it with --force.")
            if identity(path) == identity(self.label) or os.path.exists(f"{os.path.realpath(path)}-wal"):
                raise StoreError(f"{plain(path)} is a store in use. Choose another name for the backup.")
        try:
            with (
                whole_file(path) as draft,
                closing(Sqlite(draft, create=True, write=True, watched=False)) as target,
            ):
                target.label = plain(path)
                count = _fill(self._db, target)
                target.flush()
        except OSError as error:
            raise StoreError(f"cannot write {plain(path)}: {error.strerror}.") from None
        return count

    def restore(self, backup: "Store") -> int:
        """Fill this store, which must be empty, with all of another. Returns the number of matches."""
        return _fill(backup._db, self._db)


def open_store(db: str, *, create: bool = False, write: bool = False) -> Store:
    """The store in an SQLite file or at postgresql://..., for reading unless `create` or `write` is set.

    Raises StoreError, having changed nothing, if it is missing, not a store, damaged or of a newer format.
    """
    db, write = os.fspath(db), write or create
    scheme = re.match(r"([A-Za-z][\w+]*)://", db)
    if not scheme:
        if db in ("", ":memory:"):
            raise StoreError("a store needs the name of a file, such as fishpond.db.")
        if re.match(r"postgres(ql)?:|(host|dbname|user|password|service) *=", db):
            raise StoreError("write a PostgreSQL address as postgresql://USER:PASSWORD@HOST:PORT/DATABASE")
        return Store(Sqlite(db, create=create, write=write), db)
    if scheme[1].lower() not in ("postgresql", "postgres"):
        raise StoreError(f"a store is the path of an SQLite file, or postgresql://..., not {scheme[0]}...")
    try:
        from .postgres import Postgres
    except ImportError:
        raise StoreError("PostgreSQL needs a driver: pip install 'psycopg[binary]'") from None
    return Store(Postgres(db, create=create, write=write), db)


def _changes(db: Database) -> int:
    with db.transaction():
        return int(db.run("SELECT epoch + changes FROM fishpond")[0][0])


def _upgraded_copy(source: Database, folder: str) -> Database:
    """Readers never change a store, so they read one of an older format through a copy in `folder`."""
    copy = Sqlite(os.path.join(folder, "copy.db"), create=True, write=True, watched=False, blank=True)
    copy.label = source.label
    copy.run("PRAGMA synchronous = OFF")
    with source.transaction(), copy.transaction(write=True):
        [(format, epoch, changes)] = source.run("SELECT format, epoch, changes FROM fishpond")
        schema.grow(copy, 0, format)
        _copy(source, copy, format)
        schema.grow(copy, format, schema.FORMAT)
        copy.run("UPDATE fishpond SET epoch = ?, changes = ?", [epoch, changes])
    return copy


def _fill(source: Database, target: Database) -> int:
    with target.transaction(write=True):
        if any(target.run(f"SELECT 1 FROM {table} LIMIT 1") for table in schema.tables_of(schema.FORMAT)[1:]):
            raise StoreError(
                f"{target.label} is not empty. Restore to a new --db, or add only the backup's matches "
                "with: fishpond export --db BACKUP | fishpond import -"
            )
        with source.transaction():
            return _copy(source, target, schema.FORMAT, checked=True)


def _copy(source: Database, target: Database, format: int, checked: bool = False) -> int:
    """Inside a transaction of each. Returns the number of matches."""
    [(matches, closed)] = source.run("SELECT matches, closed FROM fishpond")
    for table in schema.tables_of(format)[1:]:
        for rows in source.scan(table):
            for row in rows if checked and table == "matches" else ():
                unseal(source, row[-1])
            with target.explained():
                target.insert(table, rows)
    target.run("UPDATE fishpond SET matches = ?, closed = ?, changes = changes + 1", [matches, closed])
    return int(matches)
