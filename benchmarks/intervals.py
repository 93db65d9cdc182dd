"""How often the 95% intervals of the ratings, and of their differences, hold the truth.

    python benchmarks/intervals.py [--ladders 400] [--pool 1500]

Synthetic ladders draw places from known strengths. For real ones, eight bots play a pool of matches; the
pool's own ratings are the truth, and each ladder is drawn from it with replacement.
"""

import argparse
import random
import sys
from pathlib import Path

from fishpond_bots.house import greedy, memory
from fishpond_bots.turn import Seat
from fishpond_protocol.game.deck import seeded_deal
from fishpond_protocol.game.rules import Position
from fishpond_protocol.game.variants import GAMES
from fishpond_protocol.game.view import turn_for

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.ladders import coverage, drawn_from, synthetic


def careless(bot, share):
    """`bot`, but with this share of its moves made at random."""

    class Careless:
        def __init__(self):
            self._choose = bot().choose if isinstance(bot, type) else bot

        def choose(self, turn):
            move = self._choose(turn)
            return turn.random.choice(turn.legal) if turn.random.random() < share else move

    return Careless


BOTS = [careless(greedy.choose, share) for share in (1, 0.5, 0)]
BOTS += [careless(memory.Memory, share) for share in (0.8, 0.5, 0.25, 0.1, 0)]


def play(game, players, number):
    """The bots at one table, and their places."""
    table = random.Random(number).sample(range(len(BOTS)), players)
    deal = seeded_deal(1, game, players, number)
    position = Position(game, players, deal.deck)
    start = {"match": "", "game": game, "names": ("",) * players}
    seats = [Seat(BOTS[bot], start | {"seat": at, "seed": deal.seeds[at]}) for at, bot in enumerate(table)]
    told = [0] * players
    while not position.reason:
        seat = position.seat
        turn, told[seat] = turn_for(position, "", told[seat]), len(position.events)
        position.play(seats[seat].choose(turn))
    return table, position.places()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ladders", type=int, default=400, help="for each figure")
    parser.add_argument("--pool", type=int, default=1500, help="matches played for each game and table size")
    args = parser.parse_args()
    print("Per cent of intervals that hold the truth: ratings / differences")
    print(f"{'':14}{'players':>8}{'200 matches':>16}{'2,000 matches':>16}")
    for source in ("synthetic", *GAMES):
        for players in (2, 4, 6):
            if source in GAMES:
                world = drawn_from([play(source, players, number) for number in range(args.pool)])
            else:
                world = synthetic([0, -60, 40, 40, 100, 160, 250, 400], players)
            shares = [coverage(*world, matches, args.ladders) for matches in (200, 2000)]
            cells = "".join(f"{f'{100 * own:.1f} / {100 * gaps:.1f}':>16}" for own, gaps in shares)
            print(f"{source:14}{players:8}{cells}", flush=True)


if __name__ == "__main__":
    main()
