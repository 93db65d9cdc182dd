"""Serve a store's standings, bots and replays to a browser, and as JSON.

It only reads, so it can be run while a ladder or a server writes to that store.
To see running matches too, use fishpond serve --http.
"""

import argparse

from .options import Parser, add_db, add_games_to_load, whole

EXAMPLES = ["fishpond web", "fishpond web --db season.db --host 0.0.0.0 --port 8000"]


def add_arguments(parser: Parser) -> None:
    add_db(parser)
    add_games_to_load(parser)
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on; 0.0.0.0 for all (default: %(default)s)"
    )
    parser.add_argument("--port", type=whole(0, 65535), default=8080, help="0 for any (default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    import trio

    from fishpond_server.system.logs import log_to_stderr
    from fishpond_server.web import serve_store

    with log_to_stderr():
        trio.run(serve_store, args.db, args.host, args.port)
