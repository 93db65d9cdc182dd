"""Write every stored match as one line of JSON, oldest first.

It can be run while a server writes. Names' tokens and bans are not included: see fishpond backup.
"""

import os
import sys
from argparse import Namespace

from fishpond_protocol.errors import UserError

from .options import Parser, add_db

EXAMPLES = ["fishpond export > matches.jsonl", "fishpond export | fishpond import - --db postgresql:///pond"]


def add_arguments(parser: Parser) -> None:
    add_db(parser)


def run(args: Namespace) -> None:
    from fishpond_server.store import open_store
    from fishpond_server.store.export import line_of

    with open_store(args.db) as store:
        try:
            for record in store.records():
                print(line_of(record))
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            # Or Python would try the rest again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise UserError(f"the export is not whole: {error.strerror}.") from None
