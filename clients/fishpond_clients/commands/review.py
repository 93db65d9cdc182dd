"""Show where a match was won or lost: the luck of the cards, and what each move cost.

A move is judged by what its seat knew, against the best move that it had. With --name instead of a
MATCH, group what a bot lost in its newest matches into patterns, and list its costliest moves.
"""

from argparse import Namespace

from fishpond_protocol.errors import UserError
from fishpond_protocol.games.built_in import is_built_in

from .options import Parser, add_db, add_game, add_players, player_name, whole
from .stored import MATCH_HELP, check_bot, check_game, find_match, find_seat, require_go_fish, sound

EXAMPLES = [
    "fishpond review 3fa9",
    "fishpond review 3fa9 --seat mybot --json",
    "fishpond review --name mybot --matches 500",
]
_MATCHES, _LIMIT = 200, 20


def add_arguments(parser: Parser) -> None:
    parser.add_argument("match", nargs="?", metavar="MATCH", help=MATCH_HELP)
    parser.add_argument("--seat", metavar="N", help="only this seat's moves: its number from 0, or its name")
    many = parser.add_argument_group("a bot's costliest moves")
    many.add_argument("--name", type=player_name, help="the bot")
    many.add_argument("--version", help="its version (default: the one that played last)")
    many.add_argument(
        "--matches", type=whole(1, 100_000), metavar="N", help=f"how many to read (default: {_MATCHES})"
    )
    many.add_argument(
        "--limit", type=whole(1), metavar="N", help=f"the most moves to list (default: {_LIMIT})"
    )
    add_game(parser, None, "all", elsewhere=True)
    add_players(parser, "all")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_db(parser)


def run(args: Namespace) -> None:
    if (args.match is None) == (args.name is None):
        raise UserError("give a MATCH from fishpond matches, or --name and a bot's name, but not both.")
    if args.name is None:
        _review_match(args)
    else:
        _review_bot(args)


def _review_match(args: Namespace) -> None:
    from ..reports.review import MatchReview

    for flag in ("version", "matches", "limit", "game", "players"):
        if getattr(args, flag) is not None:
            raise UserError(f"--{flag} is for use with --name, not with a MATCH.")
    record = find_match(args.db, args.match)
    require_go_fish(record.game, "reviews")
    review = MatchReview(record, None if args.seat is None else find_seat(args.seat, record))
    print(review.as_json() if args.json else review.as_text())


def _review_bot(args: Namespace) -> None:
    from fishpond_server.store import open_store

    from ..progress import ProgressBar
    from ..reports.review import BotReview

    if args.seat is not None:
        raise UserError("--seat is for use with a MATCH, not with --name.")
    with open_store(args.db) as store:
        check_game(store, args.game)
        check_bot(store, args.name, args.version)
        fitting = [
            bot
            for bot in store.versions(args.name)
            if args.game in (None, bot.game) and args.players in (None, bot.players)
        ]
        if fitting and not any(is_built_in(bot.game) for bot in fitting):
            require_go_fish(fitting[0].game, "reviews")
        version = fitting[0].version if fitting and args.version is None else args.version
        wanted = {"game": args.game, "players": args.players, "version": version}
        listed = store.matches(args.name, **wanted, limit=args.matches or _MATCHES).matches
        review = BotReview(args.name, version, args.limit or _LIMIT, store.with_notes)
        with ProgressBar() as progress:
            for done, (record, seat, _) in enumerate(listed):
                progress.show(f"{done:,} of {len(listed):,} matches", done, len(listed))
                if seat is not None and record.versions[seat] == version and not record.digest:
                    review.add(sound(record), seat)
        if not review.matches:
            raise UserError(f"{args.name} has played no match of that kind.")
        print(review.as_json() if args.json else review.as_text())
