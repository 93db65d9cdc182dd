"""Play in the terminal or a browser. With no options, it seats you against a house bot at once.

The house bots: greedy and random are easy, memory (the terminal's usual) is hard, and shark is the hardest.
With friends, one of you uses --host, which prints the line for the others to type.
--web prints an address to play at instead, and with --host a QR code for phones.
"""

import argparse
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.frames import PORT

from . import options

if TYPE_CHECKING:
    from fishpond_bots.kit.address import Address

EXAMPLES = [
    "fishpond play",
    "fishpond play --game jambo --players 4",
    "fishpond play --against shark --against ./mybot",
    "fishpond play --host 0.0.0.0 --players 3 --against memory",
    "fishpond play --web --host 0.0.0.0",
    "fishpond play --server example.org:7452 --table friday",
]


def add_arguments(parser: options.Parser) -> None:
    options.add_game(parser, None, elsewhere=True)
    options.add_players(parser, "2, or as many as --against needs")
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="BOT",
        help=f"an opponent: {options.BOT_HELP}; with --server, a bot that is there; repeatable",
    )
    options.add_server(parser, None)
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        help=f"serve a table for friends on HOST[:PORT]; 0.0.0.0 for all (port: {PORT})",
    )
    parser.add_argument(
        "--web",
        nargs="?",
        const=0,
        type=options.whole(0, 65535),
        metavar="PORT",
        help="play in a browser, at the address that this prints (default: any free port)",
    )
    parser.add_argument(
        "--table", type=options.table_name, metavar="NAME", help="the table to sit at, with friends"
    )
    parser.add_argument("--name", type=options.player_name, help="your name (default: your login name)")
    options.add_move_ms(parser, None, "0")
    options.add_seed(parser)
    options.add_sandbox(parser)
    options.add_db(parser, None)
    options.add_display(parser)


def run(args: argparse.Namespace) -> None:
    from fishpond_bots.kit.address import parse_address
    from fishpond_bots.kit.house import HOUSE_NAMES

    from ..text.login import exit_on_signals
    from ..text.play import PlayOptions, play_at, play_here, play_on_web

    if args.name and args.name.lower() in HOUSE_NAMES:
        raise UserError(f"the name {args.name!r} belongs to a house bot. Choose another.")
    chosen = PlayOptions(
        args.game, args.players, args.move_ms, args.against, args.table, args.name, args.pace, args.plain
    )
    exit_on_signals()
    if args.server is not None:
        for flag in ("host", "seed", "db", "web"):
            if getattr(args, flag) is not None:
                raise UserError(
                    f"--{flag} does not go with --server, which deals and stores its own matches."
                )
        play_at(parse_address(args.server, args.ca), chosen, args.patience)
    elif args.ca is not None:
        raise UserError("--ca is for use with --server.")
    elif args.table and args.host is None and args.web is None:
        raise UserError("--table needs --server HOST:PORT to join friends, or --host ADDRESS to serve them.")
    elif args.host is not None and args.seed is not None:
        raise UserError("--seed does not go with --host: anyone who knew it would know every hand.")
    else:
        db, public = args.db or options.DB, None if args.host is None else _listening(args.host)
        if args.web is None:
            play_here(chosen, db, db != options.DB, args.seed, public, args.sandbox)
        else:
            play_on_web(chosen, db, args.seed, public, args.web, args.sandbox)


def _listening(text: str) -> "Address":
    from fishpond_bots.kit.address import parse_address

    any_port = text.endswith(":0") and (text.count(":") == 1 or text.endswith("]:0"))
    address = parse_address(text.removesuffix("0") if any_port else text)
    if address.tls:
        raise UserError("--host does not speak TLS. For that, run fishpond serve with --cert.")
    return address._replace(port=0) if any_port else address
