"""How often a duel's verdict is wrong, on simulated pairs of matches with a known true gap.

usage: python benchmarks/duel_errors.py [DUELS]
"""

import sys
from random import Random
from statistics import fmean

from fishpond_server.ratings.sequential import SequentialTest, logistic_score, normalised_score


def independent(dice, gap):
    """The two matches of a deck have nothing to do with each other."""
    chance = logistic_score(gap)
    return ((dice.random() < chance) + (dice.random() < chance)) / 2


def near_twins(dice, gap):
    """The bots mostly play alike, so a deck mostly gives each one win."""
    lead, roll = 2 * (logistic_score(gap) - 0.5), dice.random()
    return 1.0 if roll < 0.02 + lead else 0.0 if roll > 0.98 else 0.5


def all_or_nothing(dice, gap):
    """One bot wins both: the widest that pairs can spread."""
    return float(dice.random() < logistic_score(gap))


def four_players(dice, gap):
    """A, and then B, finishes ahead of none to all of three others, who are as good as B."""

    def beaten(chance):
        luck = dice.betavariate(2 * chance, 2 * (1 - chance))
        return sum(dice.random() < luck for _ in range(3)) / 3

    return 0.5 + beaten(logistic_score(gap)) - beaten(0.5)


def margins(dice, gap):
    return dice.gauss(normalised_score(gap, 16), 4)


MODELS = {
    independent: {},
    near_twins: {},
    all_or_nothing: {},
    four_players: {"reach": 1},
    margins: {"normalised": True},
}


def simulate(model, elo, truth, duels):
    """The finished tests of so many duels, with `--elo elo` and a true gap of `truth`."""
    dice = Random(f"{model.__name__}/{elo}/{truth}")
    tests = [SequentialTest(elo, **MODELS[model]) for _ in range(duels)]
    for test in tests:
        while test.verdict == "undecided":
            test.add(model(dice, truth))
    return tests


def main(duels=2000):
    print(f"{duels} duels for each figure")
    print("pairs           --elo  equal called different  matches  gap found  matches")
    for model in MODELS:
        for elo in (20, 100, 300):
            equal, apart = simulate(model, elo, 0, duels), simulate(model, elo, elo, duels)
            print(
                f"{model.__name__:<15} {elo:>5}"
                f"{fmean(test.verdict != 'equal' for test in equal):>24.1%}"
                f"{fmean(2 * test.pairs for test in equal):>9.0f}"
                f"{fmean(test.verdict == 'better' for test in apart):>11.1%}"
                f"{fmean(2 * test.pairs for test in apart):>9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
