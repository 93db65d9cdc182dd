"""Test that a bot speaks the protocol: in every game, and under what real networks and later servers do.

The exit status is 0 if it conforms, and 1 if not.
"""

import argparse

from fishpond_bots.kit.games import game_named
from fishpond_protocol.games.built_in import GAMES

from .options import BOT_HELP, Parser, add_game, add_move_ms, add_sandbox, add_trace, built_bot, whole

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
    add_sandbox(parser)


def run(args: argparse.Namespace) -> int:
    from functools import partial

    import trio

    from ..check.conformance import check
    from ..check.faults import Fault
    from ..check.trace import Trace
    from ..check.verdict import summary, trial_text

    program = built_bot(args.bot, args.sandbox)
    games = [game_named(args.game)] if args.game else list(GAMES.values())
    trace = Trace() if args.trace else None

    def tell(title: str, fault: Fault | None) -> None:
        print(trial_text(title, fault), flush=True)

    report = trio.run(
        partial(check, program, games, wait=args.wait, move_ms=args.move_ms, trace=trace, tell=tell)
    )
    print(summary(program.name, report))
    if report.failed and not args.trace:
        print("--trace shows the whole dialogue.")
    return 1 if report.failed else 0
