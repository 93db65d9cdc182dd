"""Write every stored match as one line of JSON, oldest first.

It can be run while a server writes. Names' tokens and bans are not included: see fishpond backup.
"""

from argparse import Namespace

from .options import Parser, add_db

EXAMPLES = ["fishpond export > matches.jsonl", "fishpond export | fishpond import - --db postgresql:///pond"]


def add_arguments(parser: Parser) -> None:
    add_db(parser)


def run(args: Namespace) -> None:
    from fishpond_server.store import line_of, open_store

    from ..output import writing_whole

    with open_store(args.db) as store, writing_whole("the export"):
        for record in store.all_with_notes(store.records()):
            print(line_of(record))
