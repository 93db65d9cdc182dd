"""List the games and the switches that make house rules; or print one game's rules, show a match and test it.

GAME is a name, with any house rules after a colon, or the file of a game of your own: see fishpond new game.
The exit status is 0 if the game is sound, and 1 if not.
"""

import textwrap
from argparse import Namespace
from typing import Any

from fishpond_bots.kit.games import game_named
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.games.go_fish.variants import GAMES, SWITCHES, values_of
from fishpond_protocol.wording import listed, plain

from .options import Parser, game_name

EXAMPLES = [
    "fishpond games",
    "fishpond games go-fish:hand=5,lucky=no",
    "fishpond games eights/game.py",
    "fishpond games openspiel:leduc_poker",
]
# Of a long sample match, so many lines are shown for each seat.
_SAMPLE_LINES = 60


def add_arguments(parser: Parser) -> None:
    parser.add_argument("game", nargs="?", type=game_name, metavar="GAME", help="a game's name or file")


def run(args: Namespace) -> int:
    if args.game:
        return _show(game_named(args.game))
    print("Games:", *(f"  {name:<15}{game.title}" for name, game in GAMES.items()), sep="\n")
    print("\nSwitches, as in --game go-fish:hand=5,lucky=no")
    for key, switch in SWITCHES.items():
        lacking = [name for name, game in GAMES.items() if key not in game.usual]
        print(f"  {key:<8}{switch.about}" + f" (not in {listed(lacking or [''], 'or')})" * bool(lacking))
        if key in ("hand", "ranks"):
            print(f"{'':12}{values_of(key)}")
        else:
            print(*(f"{'':12}{value:<8}{meaning}" for value, meaning in switch.values.items()), sep="\n")
    _list_others()
    return 0


def _list_others() -> None:
    from fishpond_bots.kit.game_code import installed

    if names := list(installed()):
        print(f"\nInstalled games: {', '.join(names)}")
    try:
        from fishpond_protocol.games.openspiel import playable
    except ImportError:
        print("\nFor OpenSpiel's games, run in fishpond's folder: pip install '.[openspiel]'")
    else:
        print("\nOpenSpiel's games, as in --game openspiel:leduc_poker")
        print(textwrap.fill(", ".join(playable()), 78, initial_indent="  ", subsequent_indent="  "))
    print("\nFor a game of your own: fishpond new game DIR")


def _show(game: Ruleset[Any]) -> int:
    from ..check.soundness import find_faults, record_of, sample_match
    from ..reports.replay import match_lines
    from ..text.help import rules

    seats = listed([str(players) for players in game.table_sizes], "or")
    by = "scores" if game.rated_by_scores else "places"
    print(*map(plain, rules(game.title, game.rules)), sep="\n")
    print(f"\nIt is called {game.name}, seats {seats}, and is rated by {by}.", flush=True)
    findings = list(find_faults(game))
    if not (fault := findings[-1].fault):
        record = record_of(sample_match(game, game.table_sizes[0]))
        for seat in range(len(record.names)):
            lines = list(match_lines(record, seat))
            if len(lines) > _SAMPLE_LINES:
                lines[_SAMPLE_LINES * 2 // 3 : -_SAMPLE_LINES // 3] = ["      ..."]
            print(f"\nA random match, as seat {seat} sees it:\n", *lines, sep="\n")
    print()
    for title, wrong in findings:
        print(f"{'FAIL' if wrong else 'ok':<6}{title}")
        first, *rest = map(plain, wrong.split("\n"))
        print(
            *(f"      {line}\n" for line in (*textwrap.wrap(first, 100, break_long_words=False), *rest)),
            sep="",
            end="",
        )
    print(f"\n{game.name} is {'not ' * bool(fault)}sound.")
    return 1 if fault else 0
