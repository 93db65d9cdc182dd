"""How far to trust `fishpond review`: whether the costs that it finds match how much weaker a bot is.

    python benchmarks/review.py [MATCHES]

Each bot plays against `memory`. "Share" is its result less its luck, with its standard error. A good judge
finds that a bot with a lower share loses more with each move. "shark" is its version 1.
"""

import sys
from pathlib import Path
from statistics import fmean, stdev

from fishpond_bots import play_match
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.house.shark.bot import SharkVersion1
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_bots.go_fish.luck.review import choices_of
from fishpond_protocol.game.record import share_beaten
from fishpond_protocol.games.go_fish.variants import GAMES

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.records import record_of
from tests.rig.styles import careless

BOTS = {"shark": SharkVersion1, "memory": "memory", "careless": careless(Memory, 0.3)}
BOTS |= {"random": "random", "greedy": "greedy"}


def judge(game, players, bot, matches):
    """Its share, and the cost of its moves: of one, and of a match's."""
    seats = [number % players for number in range(matches)]
    ends = [
        play_match([bot if at == seat else "memory" for at in range(players)], game, number)
        for number, seat in enumerate(seats)
    ]
    records = list(zip(map(record_of, ends), seats, strict=True))
    luck = luck_of(ends).shares[range(matches), seats]
    shares = [share_beaten(*each) - its for each, its in zip(records, luck.tolist(), strict=True)]
    costs = [choice.loss for each in records for choice in choices_of(*each)]
    share = f"{fmean(shares):.1%} ± {stdev(shares) / matches**0.5:.1%}"
    return f"{share:>14}{fmean(costs):>9.2%}{sum(costs) / matches:>9.0%}"


def main(matches=100):
    print("game           seats  bot               share   a move  a match")
    for game in GAMES:
        for players in (2, 4):
            for name, bot in BOTS.items():
                print(f"{game:<14}{players:>6}  {name:<9}{judge(game, players, bot, matches)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
