"""List the games and the switches that make house rules, or print the rules of one game.

House rules follow a game's name, after a colon, wherever a game is named. Each set has its own ladder.
"""

from argparse import Namespace

from fishpond_protocol.games.go_fish.variants import GAMES, MAX_PLAYERS, SWITCHES, read_game

from .options import Parser, game_name

EXAMPLES = ["fishpond games", "fishpond games go-fish:hand=5,lucky=no"]


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "game", nargs="?", type=game_name, metavar="GAME", help="a game, with any house rules"
    )


def run(args: Namespace) -> None:
    from fishpond_protocol.games.go_fish.variants import values_of
    from fishpond_protocol.wording import listed

    from ..text.help import rules

    if args.game:
        game = read_game(args.game)
        seats = listed([str(players) for players in range(MAX_PLAYERS + 1) if game.seats(players)], "or")
        print(*rules(game), "", f"It is called {game.name}, and seats {seats}.", sep="\n")
        return
    print("Games:", *(f"  {name:<15}{game.title}" for name, game in GAMES.items()), sep="\n")
    print("\nSwitches, as in --game go-fish:hand=5,lucky=no")
    for key, switch in SWITCHES.items():
        lacking = [name for name, game in GAMES.items() if key not in game.usual]
        print(f"  {key:<8}{switch.about}" + f" (not in {listed(lacking or [''], 'or')})" * bool(lacking))
        if key in ("hand", "ranks"):
            print(f"{'':12}{values_of(key)}")
        else:
            print(*(f"{'':12}{value:<8}{meaning}" for value, meaning in switch.values.items()), sep="\n")
