"""Play bots against each other on this machine, store the matches, and rank the bots.

A BOT is a house bot, a folder with a bot.toml, a .py file, llm:MODEL or a command line in quotes. PATH@REV
is a folder or file as it was at a git revision. A second run adds to the same store.
"""

import sys
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, plain

from .options import (
    Parser,
    add_cluster,
    add_confinement,
    add_db,
    add_game,
    add_jobs,
    add_move_ms,
    add_players,
    add_raw,
    add_resume,
    add_seed,
    whole,
)

if TYPE_CHECKING:
    from fishpond_server.contests import Plan
    from fishpond_server.ratings import Outcome

EXAMPLES = [
    "fishpond ladder --bot mybot.py",
    "fishpond ladder --bot 'deep=node bot.js --depth=3' --game jambo --players 4",
    "fishpond ladder --bots entries --matches-each 200 --no-house --csv > results.csv",
    "fishpond ladder --bots submissions.zip --roster grades.csv --report reports",
    "fishpond ladder --bots entries --against memory --against shark --matches-each 200",
    "fishpond ladder league.toml",
    "fishpond ladder --resume",
]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE.toml", help="settings, which the flags override")
    parser.add_argument("--bot", action="append", metavar="[NAME=]BOT", help="enter a bot; can be repeated")
    parser.add_argument(
        "--bots",
        metavar="PATH",
        help="enter every bot in a folder or an archive, such as a course site's download",
    )
    parser.add_argument(
        "--roster", metavar="FILE", help="the course's CSV of students, to join to the results"
    )
    parser.add_argument(
        "--roster-column", metavar="TITLE", help="the roster's column that tells whose an entry is"
    )
    parser.add_argument("--report", metavar="DIR", help="write an overview and a page for each student")
    parser.add_argument("--no-house", action="store_true", help="leave the house bots out")
    parser.add_argument(
        "--against",
        action="append",
        metavar="[NAME=]BOT",
        help="a gauntlet: every entrant plays only this bot, on the same decks; can be repeated",
    )
    parser.add_argument(
        "--anonymous",
        action=BooleanOptionalAction,
        help="tell no bot who the others are (default: with --bots)",
    )
    add_game(parser, None)
    add_players(parser)
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--matches",
        type=whole(1),
        metavar="N",
        help="matches in this run (default: 2000, or 20 each with llm:)",
    )
    length.add_argument(
        "--matches-each", type=whole(1), metavar="N", help="give every bot N matches, on the same schedule"
    )
    add_seed(parser)
    add_move_ms(parser, None)
    add_jobs(parser)
    add_cluster(parser)
    add_confinement(parser)
    add_db(parser, None)
    add_raw(parser)
    add_resume(parser, "ladder")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")


def run(args: Namespace) -> int:
    import trio

    from fishpond_server.contests import run_ladder

    from ..progress import ProgressBar
    from ..reports import run as run_report

    plan = _plan(args)
    config = plan.config
    if config.roster and not config.bots_folder:
        raise UserError("--roster goes with --bots, which names what the students handed in.")
    if config.report:
        from fishpond_server.pages import check_folder

        check_folder(config.report)
    with ProgressBar() as progress:
        outcome = trio.run(run_ladder, plan, progress)
        if outcome.signal:
            progress.say(
                "Stopped. Every finished match is stored, and `fishpond ladder --resume` plays the rest."
            )
        if outcome.logs:
            progress.say(f"What the bots printed is in {outcome.logs}/.")
    show = (
        run_report.print_json if args.json else run_report.print_csv if args.csv else run_report.print_tables
    )
    try:
        show(outcome.ladders, outcome.results)
        sys.stdout.flush()
    finally:
        # Even if the reader of the table has left, as `head` does.
        if config.report and (outcome.ladders or outcome.results.entries):
            _write_reports(config.report, config.db, outcome)
    if outcome.shortfall:
        raise UserError(outcome.shortfall)
    return 128 + outcome.signal if outcome.signal else 0


def _write_reports(folder: Path, db: str, outcome: "Outcome") -> None:
    from fishpond_server.pages import OVERVIEW, PAGES, write_reports
    from fishpond_server.store import open_store

    from ..output import say

    with open_store(db) as store:
        pages = counted(write_reports(folder, outcome, store), "page")
    say(
        plain(
            f"The overview is {folder / OVERVIEW}, and {folder / PAGES}/ has {pages}, each for one student."
        )
    )


def _plan(args: Namespace) -> "Plan":
    import os
    from dataclasses import replace

    from fishpond_server.contests import LadderConfig, Plan, read_ladder_file

    if args.file is None:
        config = LadderConfig()
    elif os.path.isdir(args.file) or args.file.lower().endswith((".py", "/bot.toml")):
        raise UserError(
            f"{plain(args.file)} is not a ladder file. "
            "To enter a bot, write --bot before it; for a folder of bots, --bots."
        )
    else:
        config = read_ladder_file(Path(args.file))
    flags: dict[str, Any] = {
        "bots": args.bot and tuple(args.bot),
        "base": args.bot and Path(),
        "bots_folder": None if args.bots is None else Path(args.bots),
        **{key: Path(path) for key in ("roster", "report") if (path := getattr(args, key)) is not None},
        "house": False if args.no_house else None,
        "against": args.against and tuple(args.against),
        "against_base": args.against and Path(),
        "anonymous": args.anonymous,
        "raw": args.raw or None,
        "sandbox": args.sandbox,
        "roster_column": args.roster_column,
        "memory_mb": args.memory_mb,
        "cluster": args.cluster,
        "games": args.game and (args.game,),
        "players": args.players and (args.players,),
        **{key: getattr(args, key) for key in ("matches", "matches_each", "seed", "move_ms", "jobs", "db")},
    }
    given = {key: value for key, value in flags.items() if value is not None}
    if args.resume:
        return Plan.load("ladder", given.pop("db", config.db), **given)
    return Plan("ladder", replace(replace(config, matches_each=None) if args.matches else config, **given))
