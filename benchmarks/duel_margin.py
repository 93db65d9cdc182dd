"""How many matches `duel --by margin` needs, against `--by wins`, to part two house bots.

It plays a stock of decks from both seats with no server, and runs duels on pairs drawn from that stock.
"Same certainty" is the share of the matches that margin needs for the same z-score, whatever --elo is.

usage: python benchmarks/duel_margin.py [DECKS] [DUELS]
"""

import sys
from random import Random
from statistics import fmean, stdev
from types import SimpleNamespace

from fishpond_bots import play_match
from fishpond_protocol.game.record import share_beaten
from fishpond_server.ratings.paired import margin_of
from fishpond_server.ratings.sequential import SequentialTest, logistic_estimate

DUELS = [
    ("go-fish", "memory", "random"),
    ("go-fish", "random", "greedy"),
    ("go-fish-pairs", "memory", "random"),
    ("go-fish-suits", "memory", "random"),
    ("jambo", "greedy", "random"),
]


def play(game, names, seed):
    position = play_match(names, game, seed)
    return SimpleNamespace(scores=position.scores, places=position.places(), forfeits=(), reason="finished")


def duel(stock, normalised, dice):
    test = SequentialTest(20, normalised=normalised)
    while test.verdict == "undecided":
        test.add(0.5 + dice.choice(stock))
    return 2 * test.pairs


def main(decks=4000, duels=300):
    print(f"{decks} decks and {duels} duels for each row, --elo 20")
    print("game           A       B        Elo  by wins  by margin  same certainty")
    for game, a, b in DUELS:
        pairs = [(play(game, (a, b), seed), play(game, (b, a), seed)) for seed in range(decks)]
        wins, margins = (
            [(measure(with_a, 0) - measure(with_b, 0)) / 2 for with_a, with_b in pairs]
            for measure in (share_beaten, margin_of)
        )
        dice = Random(1)
        print(
            f"{game:<14} {a:<7} {b:<7}{logistic_estimate(decks, 0.5 + fmean(wins), 0).elo:>5.0f}"
            f"{fmean(duel(wins, False, dice) for _ in range(duels)):>9.0f}"
            f"{fmean(duel(margins, True, dice) for _ in range(duels)):>11.0f}"
            f"{(fmean(wins) / stdev(wins) / fmean(margins) * stdev(margins)) ** 2:>16.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
