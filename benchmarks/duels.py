"""Duels between real bots: the matches that each kind needs, and how often its verdict is wrong.

    python benchmarks/duels.py [DECKS] [DUELS]

It plays a stock of decks from both sides with no server, and runs duels on pairs drawn from that stock.
For equal bots, each pair's two sides are swapped at random. For a true gap, --elo is the stock's own gap.
"shark" is its version 1.
"""

import sys
from pathlib import Path
from random import Random
from statistics import fmean

from fishpond_bots import play_match
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.house.shark.bot import SharkVersion1
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_server.ratings.paired import PairScorer
from fishpond_server.ratings.sequential import logistic_estimate

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.records import record_of
from tests.rig.styles import careless

BOTS = {"shark": SharkVersion1, "careless": careless(Memory, 0.15)}
DUELS = [
    ("go-fish", 2, "shark", "memory"),
    ("go-fish", 2, "memory", "careless"),
    ("go-fish", 2, "random", "greedy"),
    ("go-fish-pairs", 2, "shark", "memory"),
    ("go-fish-suits", 2, "memory", "careless"),
    ("jambo", 2, "shark", "memory"),
    ("jambo", 2, "greedy", "random"),
    ("go-fish", 4, "memory", "careless"),
]


def play(game, players, a, b, decks):
    """For each deck: the seat, and the record and luck with A and with B in it."""
    seats, sides = [deck % players for deck in range(decks)], []
    for bot, rival in ((a, b), (b, a)):
        rest = rival if players == 2 else "memory"
        tables = [[bot if at == seat else rest for at in range(players)] for seat in seats]
        ends = [play_match([BOTS.get(x, x) for x in table], game, deck) for deck, table in enumerate(tables)]
        luck, each = luck_of(ends), (range(decks), seats)
        lucks = zip(luck.shares[each].tolist(), luck.margin[each].tolist(), strict=True)
        sides.append(zip(map(record_of, ends), lucks, strict=True))
    return list(zip(seats, *sides, strict=True))


def duels(stock, players, count, by="wins", elo=20, equal=False):
    dice, tests = Random(1), []
    for _ in range(count):
        scorer = PairScorer(players, by)
        tests.append(test := scorer.new_test(elo))
        while test.verdict == "undecided":
            seat, *sides = dice.choice(stock)
            test.add(scorer.score(seat, *sides[:: -1 if equal and dice.random() < 0.5 else 1]))
    return tests


def main(decks=1500, count=1000):
    print(f"{decks} decks, {count} duels for each error rate, and {count // 10} for each mean at --elo 20")
    print(f"{'':44}{'matches to a verdict':>27}{'if they were equal':>28}")
    print(f"{'game':<15}seats  {'A, B':<19}Elo      raw  no luck   margin      raw  no luck     wrong  found")
    for game, players, a, b in DUELS:
        stock = play(game, players, a, b, decks)
        raw = [(seat, *((record, (0, 0)) for record, _ in sides)) for seat, *sides in stock]
        scorer = PairScorer(players, "wins")
        gap = logistic_estimate(decks, fmean(scorer.score(*pair) for pair in stock), 0).elo
        equal = duels(stock, players, count, equal=True)
        runs = [
            duels(raw, players, count // 10),
            duels(stock, players, count // 10),
            duels(stock, players, count // 10, "margin"),
            duels(raw, players, count // 10, equal=True),
            equal,
        ]
        print(
            f"{game:<14}{players:>6}  {f'{a}, {b}':<17}{gap:>5.0f}"
            + "".join(f"{fmean(2 * test.pairs for test in tests):>9.0f}" for tests in runs)
            + f"{fmean(test.verdict != 'equal' for test in equal):>10.1%}"
            f"{fmean(test.verdict == 'better' for test in duels(stock, players, count, elo=gap)):>7.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
