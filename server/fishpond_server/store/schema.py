"""The tables of each of the store's formats, and the one way from any of them to today's."""

import secrets
import sys

from fishpond_protocol.wording import counted

from .database import Database, StoreError

# Every `ended` is in milliseconds since 1970, and a `serial` counts matches in the order they were stored.
_FORMAT_1 = {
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
_FORMAT_2 = {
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
    # Compressed JSON. Of several rows, the latest counts.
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
_FORMAT_3 = {
    # The plan of the latest ladder and of the latest duel, as compressed JSON.
    "plans": """(
        kind {text}, plan {blob},
        PRIMARY KEY (kind))""",
    # What a bot was in the latest run that it took part in, if it was BENCHED or a gauntlet's OPPONENT.
    "roles": """(
        bot {int}, role {text},
        PRIMARY KEY (bot))""",
    # A match's notes and their times, compressed: see notes.py.
    "notes": """(
        id {text}, notes {blob},
        PRIMARY KEY (id))""",
    # The sums of what a bot said that it used in its rated matches.
    "usages": """(
        bot {int}, calls {int}, tokens {int}, random_moves {int},
        PRIMARY KEY (bot))""",
    # See games.RatedGame.
    "games": """(
        name {text}, digest {text}, by_scores {int},
        PRIMARY KEY (name))""",
}
#: Columns of `pairs`. They sum the luck of `a`, that times its result less a half, and its square. A game
#: that is rated by scores has no luck: there the first sums its share less a half, and the last that squared.
LUCK_COLUMNS = ("luck", "luck_by_result", "luck_squared")
# For each format from the first: the tables that it adds, and its other statements.
_FORMATS = [
    (
        _FORMAT_1,
        [
            "CREATE INDEX matches_by_end ON matches (ended, serial)",
            "CREATE INDEX bots_by_name ON bots (name)",
        ],
    ),
    (_FORMAT_2, [f"ALTER TABLE pairs ADD COLUMN {column} {{int}} DEFAULT 0" for column in LUCK_COLUMNS]),
    (
        _FORMAT_3,
        [
            "ALTER TABLE uploads ADD COLUMN version {text} DEFAULT ''",
            # As it was worked out then, so that a season under way keeps its ratings.
            "UPDATE uploads SET version = SUBSTR(digest, 1, 10)",
            "ALTER TABLE uploads ADD COLUMN chosen {int} DEFAULT 0",
            "ALTER TABLE upload_texts ADD COLUMN failure {text} DEFAULT ''",
            # The sum of its scores. It is right for any game that is rated by them.
            "ALTER TABLE tallies ADD COLUMN score {int} DEFAULT 0",
        ],
    ),
]
FORMAT = len(_FORMATS)
# Every write of every version does one of these, before anything that a new column would make fail.
_WRITES = {"fishpond": "UPDATE OF matches, changes, closed"} | dict.fromkeys(
    ("matches", "names", "decks"), "INSERT"
)


def tables_of(format: int) -> list[str]:
    return [table for tables, _ in _FORMATS[:format] for table in tables]


def grow(db: Database, old: int, new: int) -> None:
    """From one format, or from 0 for nothing, to a later one, inside the caller's write."""
    for tables, statements in _FORMATS[old:new]:
        for statement in (
            *(f"CREATE TABLE {table} {columns}" for table, columns in tables.items()),
            *statements,
        ):
            db.run(statement.format_map(db.dialect))
    if not old:
        db.insert("fishpond", [(new, secrets.randbits(62), 0, 0, 0)])
    # A program looks at the format only when it opens the store, so triggers stop one that has it open.
    for table, event in _WRITES.items():
        db.guard(table, event)
    db.run("UPDATE fishpond SET format = ?, changes = changes + 1", [new])


def bring_up_to_date(db: Database) -> None:
    """Make or migrate the tables, inside the caller's write. Another writer may just have done it."""
    old = check(db, tables) if (tables := db.tables()) else 0
    if 0 < old < FORMAT:
        matches = counted(db.run("SELECT matches FROM fishpond")[0][0], "match")
        print(f"Upgrading {db.label} ({matches}) from format {old} to {FORMAT}.", file=sys.stderr, flush=True)
    if old < FORMAT:
        grow(db, old, FORMAT)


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
