"""Add the matches of an export to a store: to merge two stores, or to move to PostgreSQL.

Each match is checked by replaying it, and those that the store has are skipped, so an import can be
repeated. Bad lines are named and left out, and the exit status is then 2.
"""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from .options import Parser, add_db, add_games_to_load

if TYPE_CHECKING:
    from fishpond_protocol.game.record import Record

EXAMPLES = [
    "fishpond import matches.jsonl",
    "fishpond export --db fishpond.db | fishpond import - --db postgresql:///pond",
]

# Few enough that a server which shares the store never waits long for its turn.
_BATCH, _BATCH_BYTES = 500, 2**23
# With this many bad lines the file is something else, and reading on would only fill the screen.
_MOST_BAD = 20


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="*", default=["-"], metavar="FILE", help="an export, gzipped or not (default: stdin)"
    )
    add_db(parser)
    add_games_to_load(parser)


def run(args: Namespace) -> None:
    from fishpond_protocol.wording import counted
    from fishpond_server.store import open_export, open_store

    if "-" in args.files and sys.stdin.isatty():
        raise UserError("name the export to read, or pipe one in. See fishpond import --help.")
    bad: list[str] = []
    read = new = 0
    with ExitStack() as stack:
        files = [
            ("stdin" if path == "-" else path, stack.enter_context(open_export(path))) for path in args.files
        ]
        batches = _batches(files, bad)
        # A file with nothing good in it is no reason to make a store.
        first = next(batches)
        if first or not bad:
            store = stack.enter_context(open_store(args.db, create=True))
            live = sys.stderr.isatty()
            try:
                for batch in chain([first], batches):
                    new += store.add(batch)
                    read += len(batch)
                    if live:
                        print(f"{read:,} checked", end="\r", file=sys.stderr, flush=True)
            finally:
                known = f"; it already had {read - new:,}" if read > new else ""
                print(f"Added {counted(new, 'match')} to {store.label}{known}.")
    if bad:
        stopped = ", and nothing after the last was read" if len(bad) == _MOST_BAD else ""
        raise UserError("\n  ".join([f"left out {counted(len(bad), 'bad line')}{stopped}:", *bad]))


def _batches(files: list[tuple[str, Iterator[str]]], bad: list[str]) -> Iterator[list["Record"]]:
    """The good matches, in at least one batch. What is wrong with the other lines is added to `bad`."""
    from fishpond_server.store import record_of

    batch: list[Record] = []
    size = 0
    for path, lines in files:
        number = 0
        while len(bad) < _MOST_BAD:
            number += 1
            try:
                line = next(lines, None)
                if line is None:
                    break
                if line:
                    batch.append(record_of(line))
                    size += len(line)
            except ValueError as error:
                bad.append(plain(f"{path}, line {number}: {error}"))
            if len(batch) == _BATCH or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    yield batch
