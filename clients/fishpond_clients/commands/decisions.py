"""Write a CSV to learn from: a row for each decision in the stored matches, the newest match first.

A row has what the seat saw, its legal actions, its move and its result. The observation and the actions
are those of the training environments, so one file holds one game at one table size.
"""

from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError

from .options import Parser, add_db, add_game, add_players, player_name, whole
from .stored import check_bot, require_go_fish, sound

if TYPE_CHECKING:
    from fishpond_protocol.game.record import Record
    from fishpond_server.store import Store

EXAMPLES = [
    "fishpond decisions --name shark > shark.csv",
    "fishpond decisions --game jambo --players 4 --matches 10000 | gzip > jambo.csv.gz",
]
_PAGE = 500


def add_arguments(parser: Parser) -> None:
    parser.add_argument("--name", type=player_name, help="only this bot's decisions")
    parser.add_argument("--version", help="only this version of it (default: all)")
    add_game(parser)
    add_players(parser)
    parser.add_argument("--matches", type=whole(1), metavar="N", help="only the newest N (default: all)")
    add_db(parser)


def run(args: Namespace) -> None:
    from fishpond_server.store import open_store

    from ..output import writing_whole
    from ..reports.decisions import DecisionsCsv

    if args.version is not None and args.name is None:
        raise UserError("--version is for use with --name.")
    require_go_fish(args.game, "observations to learn from")
    args.players = args.players or 2
    table = DecisionsCsv(args.game, args.players)
    with open_store(args.db) as store, writing_whole("the CSV"):
        if args.name:
            check_bot(store, args.name, args.version)
        count = 0
        for count, record in enumerate(islice(_records(store, args), args.matches), 1):
            if count == 1:
                print(table.header)
            print(*table.rows(sound(record), _seats(record, args)), sep="", end="")
        if not count:
            whose = f" of {args.name}" if args.name else ""
            raise UserError(
                f"{store.label} has no finished {args.game} match{whose} with {args.players} players. "
                "See --game and --players."
            )


def _records(store: "Store", args: Namespace) -> Iterator["Record"]:
    """Those with a result."""
    wanted, before = {"game": args.game, "players": args.players, "version": args.version}, None
    while True:
        listed, before = store.matches(args.name, **wanted, before=before, limit=_PAGE)
        yield from (each.record for each in listed if each.record.reason != "aborted")
        if before is None:
            return


def _seats(record: "Record", args: Namespace) -> list[int]:
    return [
        seat
        for seat, (name, version) in enumerate(zip(record.names, record.versions, strict=True))
        if (args.name or name).lower() == name.lower() and args.version in (None, version)
    ]
