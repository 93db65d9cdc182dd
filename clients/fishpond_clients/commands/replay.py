"""Tell a stored match move by move, with every card showing or as one seat saw it.

With --bot, give that seat's messages to a bot, and show where it now chooses differently or crashes.
The exit status is then 1 if the bot fails.
"""

import argparse
import sys
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from .options import (
    BOT_HELP,
    Parser,
    add_db,
    add_games_to_load,
    add_move_ms,
    add_sandbox,
    add_trace,
    built_bot,
)
from .stored import MATCH_HELP, find_match, find_seat, seats_of

if TYPE_CHECKING:
    from fishpond_protocol.game.record import Record

EXAMPLES = [
    "fishpond replay 3fa9",
    "fishpond replay 3fa9 --seat 1",
    "fishpond replay 3fa9 --seat 1 --bot mybot",
    "fishpond replay 3fa9 --html match.html",
]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("match", metavar="MATCH", help=MATCH_HELP)
    parser.add_argument(
        "--seat", metavar="N", help="show only what this seat saw: its number from 0, or its name"
    )
    parser.add_argument("--bot", metavar="BOT", help=f"put a bot in that seat: {BOT_HELP}")
    parser.add_argument(
        "--html", metavar="FILE", help="write a page that replays it on a card table, and needs no server"
    )
    add_move_ms(parser, None, "twice the match's clock, at least 5000")
    add_trace(parser)
    add_sandbox(parser)
    add_db(parser)
    add_games_to_load(parser)


def run(args: argparse.Namespace) -> int:
    from ..reports.replay import replay_lines

    if args.bot is None and (args.trace or args.move_ms is not None):
        raise UserError("--trace and --move-ms are for use with --bot.")
    if args.bot is not None and args.html is not None:
        raise UserError("--html and --bot can't be used together.")
    record = find_match(args.db, args.match)
    seat = None if args.seat is None else find_seat(args.seat, record)
    if args.bot is not None:
        return _rerun(args, record, seat)
    if args.html is not None:
        _write_page(args.html, record, seat)
    else:
        print("\n".join(replay_lines(record, seat)))
    return 0


def _write_page(path: str, record: "Record", seat: int | None) -> None:
    from pathlib import Path

    from fishpond_server.pages import page_for_file

    page, file = page_for_file(record, seat).encode(), Path(path)
    if path == "-":
        sys.stdout.buffer.write(page)
        return
    try:
        # A slip such as `--html fishpond.db` must not cost the store.
        if file.suffix.lower() not in (".html", ".htm") and file.is_file() and file.stat().st_size:
            raise UserError(f"{plain(path)} exists and is not an .html file. Choose another name.")
        file.write_bytes(page)
    except OSError as error:
        raise UserError(f"cannot write {plain(path)}: {error.strerror}.") from None
    print(f"Wrote {plain(path)}. Open it in a browser.", file=sys.stderr)


def _rerun(args: argparse.Namespace, record: "Record", seat: int | None) -> int:
    from functools import partial

    import trio

    from ..check.faults import Fault
    from ..check.rerun import rerun
    from ..check.trace import Trace
    from ..reports.replay import Comparison

    program = built_bot(args.bot, args.sandbox)
    if seat is None:
        if record.names.count(program.name) != 1:
            raise UserError(f"--bot needs --seat N, the seat to put it in. {seats_of(record)}")
        seat = record.names.index(program.name)
    # Longer than the clock, so that a move that came too late is still seen.
    move_ms = max(5000, 2 * (record.move_ms or 30_000)) if args.move_ms is None else args.move_ms
    trace = Trace() if args.trace else None
    comparison = Comparison(record, seat, program.name, program.version)
    try:
        trio.run(partial(rerun, program, record, seat, move_ms=move_ms, trace=trace, listener=comparison))
    except Fault as fault:
        comparison.failed()
        # On a terminal, its stderr has just been shown.
        print(fault.report(stderr=not sys.stdout.isatty()))
        return 1
    comparison.conclude()
    return 1 if comparison.illegal else 0
