"""Find out whether bot A is better than bot B, and stop as soon as that is known.

Each is a house bot, a folder with a bot.toml, a .py file or a command line in quotes. PATH@REV is a
folder or file as it was at a git revision. Every deck is played from both sides, and the
luck of the cards is taken out. The matches are stored, apart from the ladder's ratings.
"""

from argparse import Namespace
from typing import TYPE_CHECKING

from fishpond_bots.kit.games import game_named
from fishpond_protocol.errors import UserError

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
    number,
    whole,
)

if TYPE_CHECKING:
    from fishpond_server.contests import Duel, Plan

EXAMPLES = [
    "fishpond duel mybot memory",
    "fishpond duel mybot mybot@HEAD          # your edit against your last commit",
    "fishpond duel new.py old.py --by margin --game jambo",
    "fishpond duel --resume",
]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("a", nargs="?", metavar="A", help="[NAME=]BOT")
    parser.add_argument("b", nargs="?", metavar="B", help="[NAME=]BOT")
    parser.add_argument(
        "--by",
        type=str.lower,
        choices=("wins", "margin"),
        help="judge by who wins, or by how many points, which often takes fewer matches "
        "(default: wins, unless the game is rated by scores)",
    )
    parser.add_argument(
        "--elo",
        type=number(0.1, 400),
        metavar="N",
        help="the smallest difference that matters; normalised Elo with --by margin (default: 20)",
    )
    parser.add_argument(
        "--matches", type=whole(0), metavar="N", help="the most to play (default: 40000, or 40 with llm:)"
    )
    add_game(parser, None)
    add_players(parser)
    add_seed(parser)
    add_move_ms(parser, None)
    add_jobs(parser)
    add_cluster(parser)
    add_confinement(parser)
    add_db(parser)
    add_raw(parser)
    add_resume(parser, "duel")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> int:
    import json

    import trio

    from fishpond_protocol.wording import counted
    from fishpond_server.contests import Duel

    from ..progress import ProgressBar

    with ProgressBar() as progress:
        duel = Duel(plan := _plan(args), progress, extend=args.resume and args.matches is None)
        trio.run(duel.play)
        for name, count in duel.forfeits.items():
            progress.say(f"{name} lost {counted(count, 'match')} by forfeit.")
        if duel.test.verdict == "undecided":
            progress.say("`fishpond duel --resume` goes on with it.")
    test = duel.test
    if args.json:
        estimate = {key: round(value, 2) + 0.0 for key, value in test.estimate()._asdict().items()}
        about = {"a": duel.a.name, "b": duel.b.name, "by": plan.by, "more_matches": 2 * test.pairs_to_go()}
        print(json.dumps({"verdict": test.verdict, "matches": 2 * test.pairs, **estimate, **about}))
    else:
        print(_sentence(duel))
    return 128 + duel.signal if duel.signal else 0


def _plan(args: Namespace) -> "Plan":
    from fishpond_server.contests import LadderConfig, Plan

    if args.b is None and (args.a is not None or not args.resume):
        raise UserError("name two bots, A and B, or give --resume. See fishpond duel --help.")
    flags = {
        "bots": None if args.b is None else (args.a, args.b),
        "games": args.game and (args.game,),
        "players": args.players and (args.players,),
        "raw": args.raw or None,
        **{key: getattr(args, key) for key in ("move_ms", "seed", "jobs", "sandbox", "memory_mb", "cluster")},
    }
    given = {key: value for key, value in flags.items() if value is not None}
    test = {key: value for key in ("by", "elo") if (value := getattr(args, key))}
    if not args.resume:
        if args.game and game_named(args.game).rated_by_scores:
            # A share of the range of scores is seldom far from a half, so 20 plain Elo would be a wide gap.
            test.setdefault("by", "margin")
        return Plan("duel", LadderConfig(db=args.db, matches=args.matches, **given), **test)
    plan = Plan.load("duel", args.db, **given, **test)
    plan.decks = plan.decks if args.matches is None else args.matches // 2
    return plan


def _sentence(duel: "Duel") -> str:
    test, a, b = duel.test, duel.a.name, duel.b.name
    unit = "normalised Elo" if test.normalised else "Elo"
    elo, low, high = map(round, test.estimate())
    size = f"{elo:+} {unit} (95% interval {low:+} to {high:+})"
    played = f"after {2 * test.pairs:,} matches"
    if test.verdict == "equal":
        return f"{a} and {b} are equal within {test.gap:g} {unit}: {size} {played}."
    if test.verdict != "undecided":
        return f"{a} is {test.verdict} than {b}: {size} {played}."
    more = f"{float(f'{2 * test.pairs_to_go():.2g}'):,.0f}"
    so_far = f"{a} stands at {size} against {b}, and " if test.pairs else ""
    return f"It is undecided {played}: {so_far}about {more} more would settle it."
