"""Test that a bot speaks the protocol: in every game, and under what real networks and later servers do.

The exit status is 0 if it conforms, and 1 if not.
"""

import argparse
import textwrap
from typing import TYPE_CHECKING

from fishpond_protocol.game.variants import GAMES

from .options import BOT_HELP, Parser, add_game, add_move_ms, add_trace, whole

if TYPE_CHECKING:
    from ..check.faults import Fault

EXAMPLES = ["fishpond check mybot", "fishpond check 'node bot.js' --game jambo --trace"]
WAIT = 5


def add_arguments(parser: Parser) -> None:
    parser.add_argument("bot", metavar="BOT", help=BOT_HELP)
    add_game(parser, None, "all four")
    add_move_ms(parser)
    parser.add_argument(
        "--wait",
        type=whole(1, 86400),
        default=WAIT,
        metavar="SECONDS",
        help=f"how long the bot may take to start (default: {WAIT}; a ladder allows 30)",
    )
    add_trace(parser)


def run(args: argparse.Namespace) -> int:
    from functools import partial
    from statistics import median

    import trio

    from fishpond_protocol.wording import counted
    from fishpond_server.launch import build, resolve

    from ..check.conformance import check
    from ..check.trace import Trace
    from ..output import say

    program = resolve(args.bot)
    trio.run(build, program, (), say)
    games = [args.game] if args.game else list(GAMES)
    trace = Trace() if args.trace else None
    report = trio.run(
        partial(check, program, games, wait=args.wait, move_ms=args.move_ms, trace=trace, tell=_tell)
    )
    print()
    if times := report.times:
        print(
            f"Time per move: median {median(times) * 1000:,.2f} ms, slowest {max(times) * 1000:,.2f} ms, "
            f"over {counted(len(times), 'move')}."
        )
    for warning in report.warnings:
        print(textwrap.fill(f"Warning: {warning}", 100))
    if not report.failed:
        print(f"{program.name} conforms.")
        return 0
    untried = f", and {len(report.untried)} could not be tried" * bool(report.untried)
    print(f"{program.name} does not conform: {report.failed} of the trials failed{untried}.")
    if not args.trace:
        print("--trace shows the whole dialogue.")
    return 1


def _tell(title: str, fault: "Fault | None") -> None:
    print(f"FAIL  {title}\n{fault.report(' ' * 6)}" if fault else f"ok    {title}", flush=True)
