"""Copy a whole store to a file: matches, names, token hashes, bans and seed positions.

It is safe while servers write. The copy is an SQLite store, whichever kind the original is, so every
command can read it with --db.
"""

from argparse import Namespace

from fishpond_protocol.wording import plain

from .options import Parser, add_db

EXAMPLES = ["fishpond backup monday.db", "fishpond backup nightly.db --force --db postgresql:///pond"]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="the backup to write")
    parser.add_argument("--force", action="store_true", help="replace FILE, once the new backup is whole")
    add_db(parser)


def run(args: Namespace) -> None:
    from fishpond_protocol.wording import counted
    from fishpond_server.store import open_store

    with open_store(args.db) as store:
        count = store.back_up(args.file, replace=args.force)
        print(f"Backed up {store.label} to {plain(args.file)}: {counted(count, 'match')}.")
