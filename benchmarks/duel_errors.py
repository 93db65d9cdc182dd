"""How often a duel's verdict is wrong, and its interval holds the truth, with a known true gap.

usage: python benchmarks/duel_errors.py [DUELS] [ELO]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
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


def less_luck(dice, gap):
    """With the luck taken out, a pair's score scatters little."""
    return dice.gauss(logistic_score(gap), 0.13)


def margins(dice, gap):
    return dice.gauss(normalised_score(gap, 16), 4)


MODELS = {
    independent: {},
    near_twins: {},
    all_or_nothing: {},
    less_luck: {},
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


def row(model, elo, truths, duels):
    cells = [f"{model.__name__:<15}"]
    for truth in truths:
        tests = simulate(model, elo, truth, duels)
        right = {"equal"} if not truth else {"better", "equal"} if truth < elo else {"better"}
        held = fmean(low <= truth <= high for _, low, high in map(SequentialTest.estimate, tests))
        matches = fmean(2 * test.pairs for test in tests)
        cells.append(f"{fmean(test.verdict in right for test in tests):8.1%}{held:7.1%}{matches:6.0f}")
    return "".join(cells)


def main(duels=1000, elo=50):
    print(f"{duels} duels for each figure, with --elo {elo}. By true gap: right verdicts, intervals, matches")
    truths = (0, elo / 2, elo, 3 * elo)
    print(f"{'':15}" + "".join(f"{truth:>21g}" for truth in truths))
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(row, elo=elo, truths=truths, duels=duels), MODELS):
            print(line, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
