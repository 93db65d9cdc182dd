"""Work out the luck of the stored matches that have none, such as imported ones or those of an older store.

Until then they count as played. A running server or ladder does this too, and it is safe beside one.
If it is stopped, it goes on later from where it was.
"""

from argparse import Namespace

from .options import Parser, add_db

EXAMPLES = ["fishpond luck", "fishpond import old.jsonl && fishpond luck"]


def add_arguments(parser: Parser) -> None:
    add_db(parser)


def run(args: Namespace) -> None:
    from fishpond_protocol.wording import counted
    from fishpond_server.ratings import catch_up
    from fishpond_server.store import open_store

    from ..progress import ProgressBar

    with open_store(args.db, write=True) as store, ProgressBar() as progress:
        due = store.count_luck_due()
        done = catch_up(store, due, lambda done: progress.show(f"{done:,} of {due:,} matches", done, due))
    print(
        f"Worked out the luck of {counted(done, 'match')}." if done else "Every match has its luck already."
    )
