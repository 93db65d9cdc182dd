"""What the store needs of a database. All other SQL is written once, for SQLite and PostgreSQL alike."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from fishpond_protocol.errors import UserError

Row = tuple[Any, ...]
Item = TypeVar("Item")

# How long to wait for another writer before giving up.
LOCK_SECONDS = 3


class StoreError(UserError):
    """The database failed. The call changed nothing, or did all its work; either way it can be repeated."""


class Database(ABC):
    """One connection, made again when it is lost. Parameters are written `?`."""

    # For messages: never holds a password.
    label: str
    # What the driver raises.
    failure: type[Exception]
    # The dialect's words for the blanks in the schema, and for an insertion.
    dialect: dict[str, str]
    # Whether a transaction is under way.
    busy = False

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """A read sees one moment throughout. Writes take turns, and are on disk when the block ends."""
        with self.explained():
            self.busy = True
            try:
                self._begin(write)
                yield
                self._commit()
            except BaseException:
                with suppress(self.failure):
                    self._rollback()
                raise
            finally:
                self.busy = False

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into StoreError."""
        try:
            yield
        except self.failure as error:
            raise self._explain(error) from None

    def insert(self, table: str, rows: Sequence[Row], on_conflict: str = "") -> None:
        # Many rows a statement: each statement is a round trip, or a handover of the interpreter's lock.
        for some in in_chunks(rows):
            values = _blanks(len(some[0]), len(some))
            sql = f"{self.dialect['insert']} INTO {table} VALUES {values} {on_conflict}"
            self.run(sql, list(chain.from_iterable(some)))

    def among(self, sql: str, values: Sequence[object]) -> list[Row]:
        """The rows of a query that ends in `IN`, for any number of values."""
        return [row for some in in_chunks(values) for row in self.run(f"{sql} {_blanks(len(some))}", some)]

    def idle(self) -> None:  # noqa: B027
        """Between writes: do what was put off, and raise StoreError for any trouble not yet reported."""

    def interrupt(self) -> None:  # noqa: B027
        """From any thread: fail a call that is waiting for a database server."""

    def now(self) -> int:
        """Inside a transaction: milliseconds since 1970, by a clock that all who use the store share."""
        return now_ms()

    def damaged(self, cause: object) -> StoreError:
        return StoreError(
            f"{self.label} is damaged ({cause}). Restore a backup: see fishpond restore --help."
        )

    def foreign(self, what: str) -> StoreError:
        return StoreError(f"{self.label} is not a fishpond store: {what}. Choose another with --db.")

    def locked(self) -> StoreError:
        return StoreError(f"{self.label} is locked: another program has held it for {LOCK_SECONDS} s.")

    @abstractmethod
    def run(self, sql: str, values: Sequence[object] = ()) -> list[Row]: ...

    @abstractmethod
    def scan(self, table: str) -> Iterator[list[Row]]:
        """A whole table, some rows at a time."""

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def guard(self, table: str, event: str) -> None:
        """Set a trigger that fails this kind of write for any program that does not know today's format."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self, write: bool) -> None: ...

    @abstractmethod
    def _commit(self) -> None: ...

    @abstractmethod
    def _rollback(self) -> None: ...

    @abstractmethod
    def _explain(self, error: Exception) -> StoreError: ...


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def in_chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Slices whose lengths are powers of two, so that a few prepared statements fit every batch."""
    start = 0
    while left := len(items) - start:
        size = min(64, 1 << left.bit_length() - 1)
        yield items[start : start + size]
        start += size


@cache
def _blanks(columns: int, rows: int = 1) -> str:
    return ",".join([f"({','.join('?' * columns)})"] * rows)
