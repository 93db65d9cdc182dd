"""Run a server with named tables and rated ladders, for bots and people to connect to."""

import argparse
from functools import partial

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.frames import PORT

from . import options
from .options import seats_for

EXAMPLES = [
    "fishpond serve",
    "fishpond serve --host 0.0.0.0 --http 8080 --cert fullchain.pem --key privkey.pem",
    "fishpond serve --game jambo --players 4 --limit address_connections=2000",
]


def add_arguments(parser: options.Parser) -> None:
    from fishpond_server.server import Limits

    port = options.whole(0, 65535)
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on; 0.0.0.0 for all (default: %(default)s)"
    )
    parser.add_argument("--port", type=port, default=PORT, help="0 for any (default: %(default)s)")
    options.add_game(parser)
    options.add_players(parser)
    options.add_move_ms(parser)
    parser.add_argument("--no-house", action="store_true", help="run no house bots")
    parser.add_argument(
        "--no-worker", action="store_true", help="leave seasons' uploads and matches to fishpond worker"
    )
    parser.add_argument("--http", type=port, metavar="PORT", help="also serve the web pages; 0 for any port")
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="URL",
        help="let the pages at this address play and upload, such as your own behind a proxy; repeatable",
    )
    options.add_db(parser)
    parser.add_argument("--cert", metavar="FILE", help="speak TLS, with this PEM certificate chain")
    parser.add_argument("--key", metavar="FILE", help="the certificate's private key")
    defaults = ", ".join(f"{name}={value}" for name, value in vars(Limits()).items())
    parser.add_argument(
        "--limit",
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help=f"change a limit of SPEC.md; repeatable (defaults: {defaults})",
    )


def run(args: argparse.Namespace) -> None:
    import trio

    from fishpond_server.net import parse_origin
    from fishpond_server.serve import ServeOptions, serve
    from fishpond_server.server import Limits, Settings
    from fishpond_server.system.logs import log_to_stderr

    if args.key and not args.cert:
        raise UserError("--key needs --cert.")
    limits, players = Limits(), seats_for(args.game, args.players)
    for setting in args.limit:
        limits = limits.adjusted(setting)
    origins = [parse_origin(url) for url in args.allow_origin]
    worker = None if args.no_worker else partial(_work, args.db)
    options = ServeOptions(
        args.db, args.host, args.port, not args.no_house, args.http, args.cert, args.key, origins, worker
    )
    with log_to_stderr():
        trio.run(serve, options, Settings(args.game, players, args.move_ms, limits=limits))


async def _work(db: str) -> None:
    """In the worker's process, so that the server's never loads what only that needs."""
    from fishpond_server.contests import WorkerOptions, work

    from ..check.verdict import check_entry

    await work(WorkerOptions(db, check_entry))
