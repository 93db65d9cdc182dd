"""The one way from format 1 to today's. Only a writer takes it, and in one transaction."""

import sys
import time
from collections.abc import Callable

from fishpond_protocol.wording import counted

from . import schema
from .database import Database

# In a store with fewer matches, the steps are over before anyone could read them.
_MANY_MATCHES = 100_000


def _add_tables(db: Database) -> None:
    schema.create_tables(db, schema.TABLES.keys() - schema.tables_of(1))
    schema.add_luck_columns(db)


def _set_format(db: Database) -> None:
    schema.refuse_older_writers(db)
    db.run("UPDATE fishpond SET format = ?, changes = changes + 1", [schema.FORMAT])


# A table in schema.ADDED_TABLES needs no step of its own, unless it must be filled from what is there.
STEPS: dict[str, Callable[[Database], None]] = {
    "adding tables": _add_tables,
    "closing the store to older versions": _set_format,
}


def bring_up_to_date(db: Database) -> None:
    """Make or migrate the tables, inside the caller's write. Another writer may just have done it."""
    tables = db.tables()
    if not tables:
        schema.create(db)
    elif (old := schema.check(db, tables)) < schema.FORMAT:
        [(matches,)] = db.run("SELECT matches FROM fishpond")
        _say(f"Upgrading {db.label} ({counted(matches, 'match')}) from format {old} to {schema.FORMAT}.")
        for number, (title, step) in enumerate(STEPS.items(), 1):
            began = time.monotonic()
            step(db)
            if matches >= _MANY_MATCHES:
                _say(f"  step {number} of {len(STEPS)}, {title}: {time.monotonic() - began:.2f} s")


def _say(line: str) -> None:
    sys.stderr.write(line + "\n")
    sys.stderr.flush()
