"""Test that a bot speaks the protocol: in every game, and under what real networks and later servers do.

The exit status is 0 if it conforms, and 1 if not.
"""

import argparse
import textwrap
from typing import TYPE_CHECKING

from fishpond_protocol.games import GAMES

from .one_bot import BOT_HELP, add_trace, make_ready
from .options import Parser, add_game, add_move_ms, whole

if TYPE_CHECKING:
    from fishpond_server.check.faults import Fault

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

    from fishpond_server.check.conformance import check
    from fishpond_server.check.trace import Trace
    from fishpond_server.launch import resolve

    from ..columns import counted

    program = resolve(args.bot)
    make_ready(program)
    games = [args.game] if args.game else list(GAMES)
    trace = Trace() if args.trace else None
    verdict = trio.run(
        partial(check, program, games, wait=args.wait, move_ms=args.move_ms, trace=trace, tell=_tell)
    )
    print()
    if times := verdict.times:
        print(
            f"Time per move: median {median(times) * 1000:,.2f} ms, slowest {max(times) * 1000:,.2f} ms, "
            f"over {counted(len(times), 'move')}."
        )
    for warning in verdict.warnings:
        print(textwrap.fill(f"Warning: {warning}", 100))
    if not verdict.failed:
        print(f"{program.name} conforms.")
        return 0
    untried = f", and {len(verdict.untried)} could not be tried" * bool(verdict.untried)
    print(f"{program.name} does not conform: {verdict.failed} of the trials failed{untried}.")
    if not args.trace:
        print("--trace shows the whole dialogue.")
    return 1


def _tell(title: str, fault: "Fault | None") -> None:
    print(f"FAIL  {title}\n{fault.report(' ' * 6)}" if fault else f"ok    {title}", flush=True)
