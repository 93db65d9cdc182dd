"""A store in a PostgreSQL database, which many servers can share."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from fishpond_protocol.wording import plain

from . import schema
from .database import LOCK_SECONDS, Database, Row, StoreError
from .migration import bring_up_to_date

# A dead server is noticed in seconds, not in the hours that TCP takes. The address may override these.
_DEFAULTS: dict[str, Any] = {
    "application_name": "fishpond",
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# Writers take turns under this advisory lock, as they do in SQLite: so no two can deadlock, and serials
# appear in order. One that is suspended in its turn is cut off, to let the others go on.
_BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '30s';
    SET LOCAL fishpond.format = {schema.FORMAT};
    SELECT pg_advisory_xact_lock({int.from_bytes(b"fishpond")})"""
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
        self._open(create)

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        assert self._connection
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
        self.run(f"CREATE TRIGGER guard BEFORE {event} ON {table} EXECUTE FUNCTION fishpond_guard()")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _begin(self, write: bool) -> None:
        if write and not self._write:
            raise StoreError(f"{self.label} was opened only for reading.")
        begin = _BEGIN_WRITE if write else _BEGIN_READ
        if self._connection:
            try:
                self.run(begin)
                return
            except psycopg.Error:
                # A restart since the last call is no failure: nothing was under way.
                if not self._connection.closed:
                    raise
        self._open(create=False)
        self.run(begin)

    def _commit(self) -> None:
        self.run("COMMIT")

    def _rollback(self) -> None:
        if self._connection:
            self._connection.rollback()

    def _explain(self, error: Exception) -> StoreError:
        text = plain(" ".join(str(error).partition("\n")[0].split())).rstrip(".")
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
            self._connection = psycopg.connect(self._settings, autocommit=True)
            self.run(f"SET lock_timeout = '{LOCK_SECONDS}s'")
            if self.run("SHOW synchronous_commit") == [("off",)]:
                self.run("SET synchronous_commit = on")
            tables = self.tables()
            if not (tables or create):
                raise StoreError(
                    f"there is no store at {self.label}: the database is empty. Make one with fishpond "
                    "ladder, serve, import or restore."
                )
            found = schema.check(self, tables) if tables else None
            if self._write and found != schema.FORMAT:
                self.run(_BEGIN_WRITE)
                bring_up_to_date(self)
                self.run("COMMIT")
        except BaseException as error:
            self.close()
            if isinstance(error, psycopg.Error):
                raise self._explain(error) from None
            raise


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
    # A password that libpq cut short has spilt into the host or the database, which messages show.
    typed = re.match(r"[^:/]*:(?!\d+/[^@]*\?)(.+)@", rest)
    if typed and unquote(typed[1]) != given.get("password"):
        raise unreadable
    user = f"{given['user']}@" if "user" in given else ""
    port = f":{given['port']}" if "port" in given else ""
    label = f"postgresql://{user}{given.get('host', '')}{port}/{given.get('dbname', '')}"
    return plain(label), make_conninfo(**(_DEFAULTS | given))
