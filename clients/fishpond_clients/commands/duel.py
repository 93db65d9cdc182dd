"""Find out whether bot A is better than bot B, and stop as soon as that is known.

Each is a house bot, a folder with a bot.toml, a .py file or a command line in quotes. PATH@REV is a
folder or file as it was at a git revision. Every deck is played from both sides, and the
luck of the cards is taken out. Nothing is stored.
"""

from argparse import Namespace
from typing import TYPE_CHECKING

from .options import (
    Parser,
    add_cluster,
    add_confinement,
    add_game,
    add_jobs,
    add_move_ms,
    add_players,
    add_raw,
    add_seed,
    number,
    whole,
)

if TYPE_CHECKING:
    from fishpond_server.ladder.duel import Duel

EXAMPLES = [
    "fishpond duel mybot memory",
    "fishpond duel mybot mybot@HEAD          # your edit against your last commit",
    "fishpond duel new.py old.py --by margin --game jambo",
]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("a", metavar="A", help="[NAME=]BOT")
    parser.add_argument("b", metavar="B", help="[NAME=]BOT")
    parser.add_argument(
        "--by",
        type=str.lower,
        choices=("wins", "margin"),
        default="wins",
        help="judge by who wins, or by how many points, which often takes fewer matches (default: wins)",
    )
    parser.add_argument(
        "--elo",
        type=number(0.1, 400),
        default=20.0,
        metavar="N",
        help="the smallest difference that matters; normalised Elo with --by margin (default: 20)",
    )
    parser.add_argument(
        "--matches", type=whole(0), default=40_000, metavar="N", help="the most to play (default: 40000)"
    )
    add_game(parser)
    add_players(parser)
    add_seed(parser)
    add_move_ms(parser)
    add_jobs(parser)
    add_cluster(parser)
    add_confinement(parser)
    add_raw(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: Namespace) -> int:
    import json

    import trio

    from fishpond_protocol.wording import counted
    from fishpond_server.ladder.config import LadderConfig, cores
    from fishpond_server.ladder.duel import Duel

    from ..progress import ProgressBar

    config = LadderConfig(
        bots=(args.a, args.b),
        games=(args.game,),
        players=(args.players,),
        matches=args.matches,
        move_ms=args.move_ms,
        seed=args.seed,
        jobs=args.jobs or cores(),
        raw=args.raw,
        sandbox=args.sandbox,
        memory_mb=args.memory_mb,
        cluster=args.cluster,
    )
    with ProgressBar() as progress:
        duel = Duel(config, args.by, args.elo, progress)
        progress.say(
            f"{duel.a.name} (version {duel.a.version}) against {duel.b.name} (version {duel.b.version})"
        )
        if duel.a.version == duel.b.version and not (duel.a.house or duel.b.house):
            progress.say("Their versions are the same. Is your edit unsaved, or already committed?")
        trio.run(duel.play)
        for name, count in duel.forfeits.items():
            progress.say(f"{name} lost {counted(count, 'match')} by forfeit.")
    test = duel.test
    if args.json:
        estimate = {key: round(value, 2) + 0.0 for key, value in test.estimate()._asdict().items()}
        about = {"a": duel.a.name, "b": duel.b.name, "by": args.by, "more_matches": 2 * test.pairs_to_go()}
        print(json.dumps({"verdict": test.verdict, "matches": 2 * test.pairs, **estimate, **about}))
    else:
        print(_sentence(duel))
    return 128 + duel.signal if duel.signal else 0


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
