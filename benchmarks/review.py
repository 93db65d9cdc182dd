"""How far to trust `fishpond review`: whether the costs that it finds match how much weaker a bot is.

    python benchmarks/review.py [MATCHES]

Each bot plays against `memory`. "Share" is its result less its luck, and "cost" the sum of its moves' costs
in a match. "Net cost" is that less the mean of its opponents'. A good judge ranks the bots alike by each.
"""

import sys
from pathlib import Path
from statistics import fmean, stdev

from fishpond_bots import play_match
from fishpond_bots.house.memory import Memory
from fishpond_bots.luck.estimate import luck_of
from fishpond_bots.luck.review import choices_of
from fishpond_protocol.game.record import share_beaten
from fishpond_protocol.game.variants import GAMES

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.records import record_of
from tests.rig.styles import careless

BOTS = {"shark": "shark", "memory": "memory", "careless": careless(Memory, 0.3)}
BOTS |= {"random": "random", "greedy": "greedy"}


def judge(game, players, bot, matches):
    """Its mean share, cost and net cost, each with its standard error."""
    seats = [number % players for number in range(matches)]
    ends = [
        play_match([bot if at == seat else "memory" for at in range(players)], game, number)
        for number, seat in enumerate(seats)
    ]
    records = list(zip(map(record_of, ends), seats, strict=True))
    luck = luck_of(ends).shares[range(matches), seats]
    shares = [share_beaten(*each) - its for each, its in zip(records, luck.tolist(), strict=True)]
    costs, nets = [], []
    for record, seat in records:
        every = [sum(choice.loss for choice in choices_of(record, at)) for at in range(players)]
        costs.append(every.pop(seat))
        nets.append(costs[-1] - fmean(every))
    return "".join(f"{fmean(x):>9.1%} ± {stdev(x) / matches**0.5:.1%}" for x in (shares, costs, nets))


def main(matches=300):
    print("game           seats  bot                 share            cost        net cost")
    for game in GAMES:
        for players in (2, 4):
            for name, bot in BOTS.items():
                print(f"{game:<14}{players:>6}  {name:<9}{judge(game, players, bot, matches)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
