"""A store in a PostgreSQL database, which many servers can share."""

import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from fishpond_protocol.wording import plain

from . import schema
from .database import LOCK_SECONDS, Database, Row, StoreError

# A dead server is noticed in seconds, not in the hours that TCP takes. The address may override these.
_DEFAULTS: dict[str, Any] = {
    "application_name": "fishpond",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# Seconds for the answer to one statement. A write's are all small, but a read may fetch a whole ladder.
ANSWER_SECONDS = 5
_READ_SECONDS = 20
_MIGRATION_SECONDS = 600
# Both take any text. SQL_ASCII stores the bytes that it is given.
_ENCODINGS = ("UTF8", "SQL_ASCII")
# Behind a pooler each transaction may get another session, so every setting is local to one.
# Writers take turns under the advisory lock, as they do in SQLite: so no two can deadlock, and serials
# appear in order. One that is suspended in its turn is cut off, to let the others go on.
_BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '30s';
    SET LOCAL fishpond.format = {schema.FORMAT};
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"""
_TAKE_TURN = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'fishpond')})"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_GUARD = f"""
    CREATE OR REPLACE FUNCTION fishpond_guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF current_setting('fishpond.format', true) IS DISTINCT FROM '{schema.FORMAT}' THEN
            RAISE 'it now has format {schema.FORMAT}. Upgrade fishpond';
        END IF;
        RETURN NULL;
    END $$"""


class Postgres(Database):
    failure = psycopg.Error

    def __init__(self, url: str, *, create: bool, write: bool) -> None:
        self.label, self._settings = _read_address(url)
        self.dialect = {
            "int": "BIGINT NOT NULL",
            "real": "DOUBLE PRECISION NOT NULL",
            "text": 'TEXT COLLATE "C" NOT NULL',
            "blob": "BYTEA NOT NULL",
            "keyed": "",
            "insert": "INSERT",
        }
        self._write = write
        self._connection: psycopg.Connection[Row] | None = None
        self._deadline: Deadline | None = None
        self._seconds: float = ANSWER_SECONDS
        self._open(create)

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        assert self._connection and self._deadline
        with self._deadline.within(self._seconds):
            cursor = self._connection.execute(sql.replace("?", "%s"), values or None)
        return cursor.fetchall() if cursor.description else []

    def scan(self, table: str) -> Iterator[list[Row]]:
        self.run(f"DECLARE all_{table} NO SCROLL CURSOR FOR SELECT * FROM {table}")
        while rows := self.run(f"FETCH 256 FROM all_{table}"):
            yield rows

    def tables(self) -> set[str]:
        rows = self.run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        return {name for (name,) in rows}

    def guard(self, table: str, event: str) -> None:
        self.run(_GUARD)
        self.run(f"DROP TRIGGER IF EXISTS guard ON {table}")
        self.run(f"CREATE TRIGGER guard BEFORE {event} ON {table} EXECUTE FUNCTION fishpond_guard()")

    def now(self) -> int:
        return int(self.run("SELECT EXTRACT(EPOCH FROM clock_timestamp()) * 1000")[0][0])

    def interrupt(self) -> None:
        if deadline := self._deadline:
            deadline.expire()

    def close(self) -> None:
        for part in (self._deadline, self._connection):
            if part:
                part.close()
        self._deadline = self._connection = None

    def _begin(self, write: bool) -> None:
        if write and not self._write:
            raise StoreError(f"{self.label} was opened only for reading.")
        seconds = ANSWER_SECONDS if write else _READ_SECONDS
        if self._connection and not (self._connection.closed or self._is_late()):
            try:
                self._start(write, seconds)
                return
            except psycopg.Error:
                # A restart since the last call is no failure: nothing was under way.
                if not self._connection.closed or self._is_late():
                    raise
        self._open(create=False)
        self._start(write, seconds)

    def _start(self, write: bool, seconds: float) -> None:
        # The server's own limit ends a statement that this side has given up on.
        limits = f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; SET LOCAL statement_timeout = '{seconds + 1}s'"
        self._seconds = ANSWER_SECONDS
        self.run(f"{_BEGIN_WRITE}; {limits}; {_TAKE_TURN}" if write else f"{_BEGIN_READ}; {limits}")
        self._seconds = seconds

    def _commit(self) -> None:
        self.run("COMMIT")

    def _rollback(self) -> None:
        self._seconds = ANSWER_SECONDS
        if self._connection:
            self.run("ROLLBACK")

    def _is_late(self) -> bool:
        return bool(self._deadline and self._deadline.missed)

    def _explain(self, error: Exception) -> StoreError:
        text = plain(" ".join(str(error).partition("\n")[0].split())).rstrip(".")
        if self._is_late() or isinstance(error, psycopg.errors.ConnectionTimeout):
            return StoreError(f"{self.label} did not answer in time.")
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return self.locked()
        if isinstance(error, psycopg.errors.DiskFull):
            return StoreError(f"cannot write to {self.label}: the disk is full.")
        if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.DataCorrupted):
            return self.damaged(text)
        return StoreError(f"cannot use {self.label}: {text}.")

    def _open(self, create: bool) -> None:
        self.close()
        try:
            # No statement is prepared, because a pooler's next session would not have it.
            self._connection = psycopg.connect(self._settings, autocommit=True, prepare_threshold=None)
            self._deadline = Deadline(self._connection.fileno())
            self._start(False, ANSWER_SECONDS)
            found = self._inspect(create)
            self._commit()
            if self._write and found != schema.FORMAT:
                self._start(True, _MIGRATION_SECONDS if found else ANSWER_SECONDS)
                schema.bring_up_to_date(self)
                self._commit()
        except BaseException as error:
            explained = self._explain(error) if isinstance(error, psycopg.Error) else None
            self.close()
            if explained:
                raise explained from None
            raise

    def _inspect(self, create: bool) -> int | None:
        """The store's format, or None if the database is empty."""
        tables = self.tables()
        [(encoding,)] = self.run("SHOW server_encoding")
        # A store that an older version made there can still be read, and so be moved.
        if encoding not in _ENCODINGS and (self._write or not tables):
            move = " Move the store there with fishpond backup and restore." if tables else ""
            raise StoreError(
                f"{self.label} has the encoding {encoding}, which can't hold every version's name. Make a "
                f"database in UTF-8: createdb --encoding UTF8 --locale C --template template0 NAME.{move}"
            )
        if not (tables or create):
            raise StoreError(
                f"there is no store at {self.label}: the database is empty. Make one with fishpond "
                "ladder, serve, import or restore."
            )
        return schema.check(self, tables) if tables else None


def _read_address(url: str) -> tuple[str, str]:
    """A form of the address that is fit to show, and the settings to connect with."""
    scheme, _, rest = url.partition("://")
    # libpq's own complaints quote the address, so none of them is passed on.
    unreadable = StoreError(
        "cannot read the PostgreSQL address. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and "
        "percent-encode any of @ / ? & % or a space in the password, such as %40 for @."
    )
    try:
        given: dict[str, Any] = conninfo_to_dict(f"{scheme.lower()}://{rest}")
    except (psycopg.Error, UnicodeError):
        raise unreadable from None
    # libpq ends the password at the first @ or /. The rest of one has then spilt into the host or the
    # database, which messages show. Any other @ after the ? is harmless.
    before_settings = re.sub(r"^[^@/]*@", "", rest).partition("?")[0]
    has_password = re.match(r"[^/]*:", rest)
    if (has_password and "@" in before_settings) or re.match(r"[^@/]*[?&]password=[^@/]*@", rest):
        raise unreadable
    user = f"{given['user']}@" if "user" in given else ""
    port = f":{given['port']}" if "port" in given else ""
    label = f"postgresql://{user}{given.get('host', '')}{port}/{given.get('dbname', '')}"
    return plain(label), make_conninfo(**(_DEFAULTS | given | {"client_encoding": "UTF8"}))


_TICK = 0.25


class Deadline:
    """Cuts a connection whose answer is late, which ends the driver's wait with an error.

    The server's own timeouts need a server that runs, and TCP's are satisfied by its kernel.
    """

    def __init__(self, descriptor: int) -> None:
        self.missed = False
        self._socket = socket.socket(fileno=socket.dup(descriptor))
        # Counted in ticks, so that time for which this process was suspended is left out.
        self._ticks = 0
        self._due: float | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="store deadline", daemon=True).start()

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        self._due = self._ticks + 1 + seconds / _TICK
        try:
            yield
        finally:
            self._due = None

    def expire(self) -> None:
        """From any thread, end the wait that is under way, if there is one."""
        if self._due is not None:
            self.missed = True
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closed.set()
        self._socket.close()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            self._ticks += 1
            if (due := self._due) is not None and self._ticks >= due:
                self.expire()
