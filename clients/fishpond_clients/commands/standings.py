"""Show the ranking of each game and table size, from every rated match in a store.

It can be run while a server or a ladder writes to that store.
"""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, quote

from ..terminal import write_csv
from .options import Parser, add_db, add_game, add_players, add_raw, whole
from .stored import check_game

if TYPE_CHECKING:
    from fishpond_server.store import Store

EXAMPLES = [
    "fishpond standings",
    "fishpond standings --game jambo --players 4 --csv > jambo.csv",
    "fishpond standings --last-run --csv > results.csv",
]


def add_arguments(parser: Parser) -> None:
    add_db(parser)
    add_game(parser, None, "all", elsewhere=True)
    add_players(parser, "all")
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
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--season", metavar="NAME", help="a season's hosted play, or its final once that is over"
    )
    which.add_argument(
        "--last-run",
        action="store_true",
        help="print the latest ladder run's results again, with the benched",
    )
    add_raw(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")


def run(args: Namespace) -> None:
    from fishpond_server.ratings import ladders, luck_reminder
    from fishpond_server.store import open_store

    from ..reports import standings as standings_report
    from ..reports import standings_csv

    with open_store(args.db) as store:
        check_game(store, args.game)
        if args.last_run:
            _print_last_run(store, args)
            return
        if args.season is not None:
            _print_season(store, args)
            return
        ranked = ladders(store, args.game, args.players, args.raw)
        if not args.raw and (note := luck_reminder(store)):
            print(note, file=sys.stderr)
        for game in sorted(game for game in store.games(rated=True) if not store.knows(game)):
            note = (
                f"{store.label} also has matches of {quote(game)}, which needs a later version of fishpond."
            )
            print(note, file=sys.stderr)
        if args.json:
            standings_report.print_json(ranked)
        elif args.csv:
            write_csv(standings_csv.as_csv(ranked))
        elif ranked:
            standings_report.print_tables(ranked, grid=args.head_to_head, versions=args.versions)
        elif others := [f"{ladder.game} for {ladder.players}" for ladder in store.counts()]:
            print(f"No rated matches of that kind in {store.label}. It has {', '.join(others)}.")
        else:
            print(f"No rated matches in {store.label} yet. Play some with: fishpond ladder")


def _print_season(store: "Store", args: Namespace) -> None:
    from fishpond_server.pages import season_json
    from fishpond_server.ratings import SeasonResults

    from ..reports import season as season_report
    from ..reports import standings_csv

    results = SeasonResults.of(store, args.season, args.raw)
    season = results.season
    if args.game not in (None, season.game) or args.players not in (None, season.players):
        raise UserError(
            f"{season.name} is a season of {season.game} for {season.players}, and of nothing else."
        )
    if args.json:
        print(season_json(results))
    elif args.csv:
        ladders = [results.ladder] if results.ladder else []
        write_csv(standings_csv.as_csv(ladders, season_report.benched_of(results)))
    else:
        season_report.print_season(results, args.head_to_head, args.versions)


def _print_last_run(store: "Store", args: Namespace) -> None:
    from fishpond_server.ratings import Results

    from ..reports import run as run_report

    stored = store.last_run()
    if stored is None:
        raise UserError(f"{store.label} has no account of a ladder's run. Leave --last-run out, or run one.")
    results = Results.from_stored(stored)
    results.raw |= args.raw
    ranked = results.ladders(store, args.game, args.players)
    if (since := store.count() - results.stored) > 0:
        print(f"The ratings also count what was stored since: {counted(since, 'match')}.", file=sys.stderr)
    if args.json:
        run_report.print_json(ranked, results)
    elif args.csv:
        run_report.print_csv(ranked, results)
    else:
        run_report.print_tables(ranked, results, args.head_to_head, args.versions)
