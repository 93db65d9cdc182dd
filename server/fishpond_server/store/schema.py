"""The tables of the store's formats."""

import secrets
from collections.abc import Iterable

from .database import Database, StoreError

FORMAT = 2

# Every `ended` is in milliseconds since 1970, and a `serial` counts matches in the order they were stored.
FIRST_TABLES = {
    # One row. `epoch` tells this store from one that takes its place; `changes` grows with the standings.
    "fishpond": """(
        format {int}, epoch {int}, matches {int}, changes {int}, closed {int})""",
    # `record` is the whole match: see packing.py.
    "matches": """(
        serial {int}, id {text} UNIQUE, ended {int}, record {blob},
        PRIMARY KEY (serial))""",
    # For `game`, see ladder_keys.py. `matches` counts the rated ones; at `next_moment` a moment is kept.
    "ladders": """(
        id {int}, game {text}, players {int}, matches {int}, ended {int}, next_moment {int},
        PRIMARY KEY (id), UNIQUE (game, players))""",
    # One version of one name on one ladder. `name` is in lower case.
    "bots": """(
        id {int}, ladder {int}, name {text}, version TEXT, spelling {text},
        PRIMARY KEY (id), UNIQUE (ladder, name, version))""",
    # The index of matches by bot. `outcome` is a position in outcomes.OUTCOMES.
    "seats": """(
        bot {int}, outcome {int}, ended {int}, serial {int}, seat {int},
        PRIMARY KEY (bot, outcome, ended, serial, seat)) {keyed}""",
    # The sums of `seats`, with the greatest `ended` and `serial`.
    "tallies": """(
        bot {int}, rated {int}, outcome {int}, seat {int},
        matches {int}, moves {int}, think_ms {real}, ended {int}, serial {int},
        PRIMARY KEY (bot, rated, outcome, seat)) {keyed}""",
    # How often bot `a` finished above, level with and below bot `b` in a rated match; a < b.
    "pairs": """(
        ladder {int}, a {int}, b {int}, wins {int}, ties {int}, losses {int},
        PRIMARY KEY (ladder, a, b)) {keyed}""",
    # A ladder's `pairs` as they once were, for ratings over time. A large copy goes on in `moment_parts`.
    "moments": """(
        ladder {int}, matches {int}, ended {int}, pairs {blob},
        PRIMARY KEY (ladder, matches))""",
    # An empty `digest` means no token. `claimed` and `removed` are times, or 0.
    "names": """(
        name {text}, spelling {text}, salt {blob}, digest {blob}, claimed {int}, banned {int}, removed {int},
        PRIMARY KEY (name)) {keyed}""",
    "revocations": """(
        serial {int}, name {text}, why {text},
        PRIMARY KEY (serial))""",
    # How many of a seed's deals are used up. A seed is text because it may be any integer.
    "decks": """(
        seed {text}, game {text}, players {int}, used {int},
        PRIMARY KEY (seed, game, players)) {keyed}""",
}
# Format 2's. Readers never migrate, so they ask `format_of` before they use one of these.
ADDED_TABLES = {
    # A bot's rated matches that were running on one server when that server last stored one of them.
    "open_counts": """(
        writer {int}, bot {int}, matches {int},
        PRIMARY KEY (writer, bot)) {keyed}""",
    "moment_parts": """(
        ladder {int}, matches {int}, part {int}, pairs {blob},
        PRIMARY KEY (ladder, matches, part))""",
    # The names that a ladder gave to entrants: see runs.HeldName. `serial` gives their order.
    "entrant_names": """(
        name {text}, spelling {text}, entrant {text}, asked {text}, serial {int},
        PRIMARY KEY (name)) {keyed}""",
    # Compressed JSON. After a merge there may be several rows, of which the latest counts.
    "last_run": """(
        ended {int}, account {blob},
        PRIMARY KEY (ended))""",
    # A match's luck for each two seats, and the version of the estimate that gave it: see luck.py.
    "luck": """(
        serial {int}, version {int}, figures {blob},
        PRIMARY KEY (serial))""",
    # Runs of matches that have no row in `luck`, though a later one has.
    "luck_gaps": """(
        first_serial {int}, last_serial {int},
        PRIMARY KEY (first_serial))""",
    # The columns of these two are the fields of seasons.Season and seasons.Upload.
    "seasons": """(
        name {text}, game {text}, players {int}, move_ms {int}, memory_mb {int}, upload_mb {int},
        storage_mb {int}, closes {int}, closes_text {text}, final_json {text},
        PRIMARY KEY (name))""",
    "uploads": """(
        id {text}, season {text}, name {text}, arrived {int}, file_name {text}, digest {text}, size {int},
        state {text}, benched {text}, failures {int}, deaths {int},
        PRIMARY KEY (id))""",
    # The answer of an upload's check, and the end of what it has printed.
    "upload_texts": """(
        id {text}, report {text}, log {text},
        PRIMARY KEY (id))""",
    # The uploaded files, in pieces, by their SHA-256.
    "upload_parts": """(
        digest {text}, part {int}, data {blob},
        PRIMARY KEY (digest, part))""",
    # See tasks.py. `due` is when the claim of `attempt` runs out; with none, when the task may be claimed.
    "tasks": """(
        id {text}, season {text}, kind {text}, bots {text}, matches {text}, added {int},
        attempt {text}, due {int}, tries {int},
        PRIMARY KEY (id))""",
}
TABLES = FIRST_TABLES | ADDED_TABLES
# Format 2's columns of `pairs`. They sum the luck of `a`, that times its result less a half, and its square.
LUCK_COLUMNS = ("luck", "luck_by_result", "luck_squared")
# Every write of every version does one of these, before anything that a new column would make fail.
_WRITES = {"fishpond": "UPDATE OF matches, changes, closed"} | dict.fromkeys(
    ("matches", "names", "decks"), "INSERT"
)
INDEXES = {"matches_by_end": "matches (ended, serial)", "bots_by_name": "bots (name)"}


def tables_of(format: int) -> list[str]:
    return list(FIRST_TABLES if format == 1 else TABLES)


def format_of(db: Database) -> int:
    """Inside a transaction, since the store may be migrated between any two."""
    return int(db.run("SELECT format FROM fishpond")[0][0])


def new_epoch() -> int:
    return secrets.randbits(62)


def create_tables(db: Database, tables: Iterable[str]) -> None:
    for table in sorted(tables):
        db.run(f"CREATE TABLE {table} {TABLES[table].format_map(db.dialect)}")


def add_luck_columns(db: Database) -> None:
    for column in LUCK_COLUMNS:
        db.run(f"ALTER TABLE pairs ADD COLUMN {column} {db.dialect['int']} DEFAULT 0")


def pair_columns(db: Database) -> str:
    """What to select of a row of `pairs`, in either format. Call it inside a transaction."""
    return f"a, b, wins, ties, losses, {', '.join(LUCK_COLUMNS if format_of(db) > 1 else '000')}"


def refuse_older_writers(db: Database) -> None:
    """A program looks at the format only when it opens the store, so triggers stop one that has it open."""
    for table, event in _WRITES.items():
        db.guard(table, event)


def create(db: Database) -> None:
    create_tables(db, TABLES)
    add_luck_columns(db)
    refuse_older_writers(db)
    for index, columns in INDEXES.items():
        db.run(f"CREATE INDEX {index} ON {columns}")
    db.insert("fishpond", [(FORMAT, new_epoch(), 0, 0, 0)])


def check(db: Database, tables: set[str]) -> int:
    """The format of a database that has these tables. Raises StoreError unless this version can use it."""
    if "fishpond" not in tables:
        raise db.foreign("it holds another program's tables")
    rows = db.run("SELECT format FROM fishpond")
    found = rows[0][0] if len(rows) == 1 else None
    if not isinstance(found, int) or found < 1:
        raise db.damaged("it does not say what format it has")
    if found > FORMAT:
        raise StoreError(
            f"{db.label} has format {found}, which is newer than the format {FORMAT} that this fishpond "
            "knows. Upgrade fishpond."
        )
    if missing := set(tables_of(found)) - tables:
        raise db.damaged(f"its table {min(missing)} is missing")
    return found
