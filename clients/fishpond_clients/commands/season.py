"""Run a contest in which authors upload their bots, and this machine plays them.

  new NAME          start a season; its page is /seasons/NAME on fishpond serve --http
  list              show the seasons
  change NAME       move its closing time, or change its limits
  close NAME        take no more uploads
  final NAME        play a round robin among the uploads that play, and with --knockout a knockout
  publish NAME DIR  write its results and some replays as a static site

A final that is cut short goes on where it stopped. For the rankings, see fishpond standings --season.
"""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from fishpond_protocol.errors import UserError
from fishpond_protocol.games.go_fish.variants import DEFAULT_GAME
from fishpond_protocol.wording import counted, listed, nearest, plain, quote

from .options import MOVE_MS, Parser, add_cluster, add_db, add_game, add_jobs, add_players, seats_for, whole
from .worker import JOBS_HELP

if TYPE_CHECKING:
    from fishpond_server.store import Store

EXAMPLES = [
    "fishpond season new spring --closes '2027-06-01 18:00 Europe/Paris'",
    "fishpond season final spring --knockout 8",
    "fishpond season publish spring site",
]

# Each limit's default, its least and greatest values, and its meaning.
_LIMITS = {
    "move_ms": (MOVE_MS, 100, 600_000, "milliseconds for each move"),
    "memory_mb": (512, 32, 2**24, "a bot's memory"),
    "upload_mb": (16, 1, 128, "the largest upload"),
    "storage_mb": (4096, 1, 2**24, "all uploads together"),
}
_FLAGS = {
    "new": ("game", "players", "closes", *_LIMITS),
    "list": (),
    "change": ("closes", *_LIMITS),
    "close": (),
    "final": ("matches_each", "knockout", "cluster", "jobs"),
    "publish": ("replay",),
}


def add_arguments(parser: Parser) -> None:
    parser.add_argument("action", nargs="?", default="list", metavar="ACTION", help=", ".join(_FLAGS))
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("folder", nargs="?", metavar="DIR")
    add_db(parser)
    add_game(parser, None)
    add_players(parser)
    parser.add_argument(
        "--closes",
        metavar="WHEN",
        help="such as '2027-06-01 18:00 Europe/Paris'; with no zone, this machine's (default: never)",
    )
    for key, (default, least, most, meaning) in _LIMITS.items():
        parser.add_argument(
            _flag(key), type=whole(least, most), metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_argument(
        "--matches-each",
        type=whole(1),
        metavar="N",
        help="for each entry in the final, and in each tie of the knockout (default: about 420)",
    )
    parser.add_argument("--knockout", type=whole(2, 1024), metavar="N", help="then a knockout of the best N")
    add_cluster(parser)
    add_jobs(parser, JOBS_HELP)
    parser.add_argument("--replay", action="append", metavar="MATCH", help="publish this one too; repeatable")
    # So that a flag may stand between the action and the name.
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]


def run(args: Namespace) -> int:
    from fishpond_server.contests import close_season
    from fishpond_server.store import open_store

    action = _checked(args)
    if action == "final":
        return _final(args)
    settings = _settings(args)
    with open_store(args.db, create=action == "new", write=action in ("change", "close")) as store:
        if action == "list":
            _list(store)
        elif action == "publish":
            _publish(store, args)
        else:
            if action == "new":
                _new(store, args, settings)
            elif action == "change":
                store.change_season(store.season(args.name).name, **settings)
            else:
                close_season(store, store.season(args.name))
            season = store.season(args.name)
            print(f"Season {season.name}, {season.game} for {season.players}: {season.state_text}.")
            if action == "new":
                print(f"Its page is /seasons/{season.name} on: fishpond serve --http 8080")
    return 0


def _checked(args: Namespace) -> str:
    from fishpond_server.store import SEASON_RULE, is_season_name

    action = args.action.lower()
    if action not in _FLAGS:
        hint = nearest(action, list(_FLAGS))
        raise UserError(f"the action is one of {listed(list(_FLAGS), 'or')}, not {quote(action)}.{hint}")
    words = {"list": "", "publish": " NAME DIR"}.get(action, " NAME")
    if (bool(args.name), bool(args.folder)) != ("NAME" in words, "DIR" in words):
        raise UserError(f"write: fishpond season {action}{words}")
    for other, keys in _FLAGS.items():
        for key in keys:
            if getattr(args, key) is not None and key not in _FLAGS[action]:
                raise UserError(f"{_flag(key)} goes with season {other}, not with season {action}.")
    if action == "change" and all(getattr(args, key) is None for key in _FLAGS[action]):
        raise UserError(f"say what to change, with {listed(list(map(_flag, _FLAGS[action])), 'or')}.")
    if action == "new" and not is_season_name(args.name.lower()):
        raise UserError(f"a season's name is {SEASON_RULE}, not {quote(args.name)}.")
    return str(action)


def _settings(args: Namespace) -> dict[str, Any]:
    from fishpond_server.contests import read_deadline

    settings = {key: getattr(args, key) for key in _LIMITS if getattr(args, key)}
    if args.closes is not None:
        settings["closes"], settings["closes_text"] = read_deadline(args.closes)
    return settings


def _new(store: "Store", args: Namespace, settings: dict[str, Any]) -> None:
    from fishpond_server.store import Season

    settings = {key: limit[0] for key, limit in _LIMITS.items()} | settings
    game = args.game or DEFAULT_GAME
    store.add_season(Season(args.name.lower(), game, seats_for(game, args.players), **settings))


def _list(store: "Store") -> None:
    from fishpond_server.store import WAITING, entries_of

    from ..output import print_columns

    if not (seasons := store.seasons()):
        print(f"{store.label} has no season. Start one with: fishpond season new NAME")
        return
    uploads = [store.uploads(season.name) for season in seasons]
    print_columns(
        {
            "season": [season.name for season in seasons],
            "game": [season.game for season in seasons],
            ">players": [str(season.players) for season in seasons],
            ">entries": [str(len(entries_of(each))) for each in uploads],
            ">uploads": [str(len(each)) for each in uploads],
            ">to check": [str(sum(upload.state == WAITING for upload in each)) for each in uploads],
            "state": [season.state_text for season in seasons],
        }
    )


def _final(args: Namespace) -> int:
    import trio

    from fishpond_server.contests import WorkerOptions, play_final
    from fishpond_server.ratings import SeasonResults
    from fishpond_server.store import open_store

    from ..check.verdict import check_entry
    from ..progress import ProgressBar
    from ..reports.season import print_season

    options = WorkerOptions(args.db, check_entry, args.cluster, args.jobs)
    with ProgressBar() as progress:
        if signal := trio.run(play_final, options, args.name, args.matches_each, args.knockout, progress):
            progress.say(
                "Stopped. A running worker goes on with the final, and so does this command, run again."
            )
            return 128 + signal
    with open_store(args.db) as store:
        print_season(SeasonResults.of(store, args.name))
    return 0


def _publish(store: "Store", args: Namespace) -> None:
    from pathlib import Path

    from fishpond_server.pages import INDEX, publish
    from fishpond_server.ratings import SeasonResults

    results = SeasonResults(store, store.season(args.name))
    replays = publish(store, results, Path(args.folder), args.replay or ())
    print(plain(f"Wrote {Path(args.folder, INDEX)}, with {counted(replays, 'replay')}."))
    if results.season.state != "over":
        print("The final is not over, so it names no winner.")


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"
