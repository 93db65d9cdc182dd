"""Check the uploads and play the matches of a store's seasons, until it is stopped.

fishpond serve runs one by itself. Any number can share a store, also from other machines if it is in
PostgreSQL. Entries run only in the sandbox, which needs Linux and bubblewrap.
"""

from argparse import Namespace

from .options import Parser, add_cluster, add_db, add_games_to_load, add_jobs

EXAMPLES = ["fishpond worker", "fishpond worker --db postgresql:///pond --cluster tcp://10.0.0.1:8786"]
JOBS_HELP = "checks and batches at once, each on a core of its own (default: the cores, or the cluster's)"


def add_arguments(parser: Parser) -> None:
    add_db(parser)
    add_games_to_load(parser)
    add_cluster(parser)
    add_jobs(parser, JOBS_HELP)


def run(args: Namespace) -> None:
    import trio

    from fishpond_server.contests import WorkerOptions, work

    from ..check.verdict import check_entry

    trio.run(work, WorkerOptions(args.db, check_entry, args.cluster, args.jobs))
