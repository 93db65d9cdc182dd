"""Show the ranking of each game and table size, from every rated match in a store.

It can be run while a server or a ladder writes to that store.
"""

import sys
from argparse import Namespace

from fishpond_protocol.game.variants import GAMES
from fishpond_protocol.wording import quote

from .options import Parser, add_db, add_game, add_players, whole

EXAMPLES = [
    "fishpond standings",
    "fishpond standings --game jambo --players 4 --csv > jambo.csv",
]


def add_arguments(parser: Parser) -> None:
    add_db(parser)
    add_game(parser, None, "all")
    add_players(parser, None, "all")
    parser.add_argument(
        "--head-to-head",
        type=whole(0),
        default=12,
        metavar="N",
        help="how many of the best bots the head-to-head table has (default: 12)",
    )
    parser.add_argument(
        "--versions", action="store_true", help="rank every version, instead of one for each name"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")


def run(args: Namespace) -> None:
    from fishpond_server.ratings.standings import ladders
    from fishpond_server.store import open_store

    from .. import standings_csv, standings_report

    with open_store(args.db) as store:
        ranked = ladders(store, args.game, args.players)
        for game in sorted(set(store.games()).difference(GAMES)):
            note = (
                f"{store.label} also has matches of {quote(game)}, which needs a later version of fishpond."
            )
            print(note, file=sys.stderr)
        if args.json:
            print(standings_report.as_json(ranked))
        elif args.csv:
            sys.stdout.write(standings_csv.as_csv(ranked))
        elif ranked:
            standings_report.print_tables(ranked, grid=args.head_to_head, versions=args.versions)
        elif others := [f"{ladder.game} for {ladder.players}" for ladder in store.counts()]:
            print(f"No rated matches of that kind in {store.label}. It has {', '.join(others)}.")
        else:
            print(f"No rated matches in {store.label} yet. Play some with: fishpond ladder")
