"""Fill a new or empty store with all that a backup holds.

It never overwrites: move a damaged store out of the way first, with its -wal and -shm files.
"""

from argparse import Namespace

from .options import Parser, add_db

EXAMPLES = ["fishpond restore monday.db", "fishpond restore monday.db --db postgresql:///pond"]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="a backup, or any other store")
    add_db(parser)


def run(args: Namespace) -> None:
    from fishpond_protocol.wording import counted
    from fishpond_server.store import open_store

    with open_store(args.file) as backup, open_store(args.db, create=True) as store:
        count = store.restore(backup)
        names = counted(len(store.registrations()), "name")
        print(f"Restored {backup.label} to {store.label}: {counted(count, 'match')} and {names}.")
