"""List a server's running matches, tables and bots, or follow one of them.

A spectator sees what every seat may know, and no hand.
"""

import argparse

from . import options

EXAMPLES = [
    "fishpond watch",
    "fishpond watch mybot",
    "fishpond watch 3fa9 --server example.org:7452",
]


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument(
        "what",
        nargs="?",
        metavar="MATCH|NAME|TABLE",
        help="a running match's id or its beginning; or a player or a table, followed from match to match",
    )
    options.add_server(parser)
    parser.add_argument(
        "--matches", type=options.whole(1), metavar="N", help="stop after following this many"
    )
    parser.add_argument(
        "--name", type=options.player_name, help="your own name, on a server that admits only those it knows"
    )
    options.add_display(parser)


def run(args: argparse.Namespace) -> None:
    from fishpond_bots.kit.address import parse_address

    from ..text.login import exit_on_signals
    from ..text.watch import watch

    exit_on_signals()
    watch(
        parse_address(args.server, args.ca),
        args.what,
        name=args.name,
        matches=args.matches,
        pace=args.pace,
        plain_lines=args.plain,
        patience=args.patience,
    )
