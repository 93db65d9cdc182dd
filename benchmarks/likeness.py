"""How often `plays_like` names bots that were written apart, and how small an edit escapes it.

    python benchmarks/likeness.py [--game go-fish] [--classes 100]

Sixty simple bots stand for honest students: each combines what it remembers, what it prefers and how it
breaks ties. They are fewer than a real class's ideas, and most of their pairs share one or two of the three.
"""

import argparse
from collections import Counter
from itertools import combinations, islice, product
from random import Random

from fishpond_bots.go_fish.house import house_bot
from fishpond_bots.kit.games import load_game
from fishpond_bots.kit.house import HOUSE_VERSIONS
from fishpond_bots.kit.turn import Seat
from fishpond_protocol.game.deal import seeded_deal
from fishpond_protocol.game.referee import Referee
from fishpond_server.contests.likeness import SEED, TURNS, compare, questions

MEMORIES = ("nothing", "asks", "asks and misses")
PREFERENCES = {
    "none": lambda turn, move: 0,
    "most held": lambda turn, move: held(turn, move),
    "fewest held": lambda turn, move: -held(turn, move),
    "high ranks": lambda turn, move: move[1][0] in "TJQKA",
    "least asked": lambda turn, move: -sum(event.get("what") == move[1] for event in turn.history),
}
TIES = {
    "first": lambda turn, moves: moves[0],
    "last": lambda turn, moves: moves[-1],
    "choice": lambda turn, moves: turn.random.choice(moves),
    "key": lambda turn, moves: max(moves, key=lambda move: turn.random.random()),
}


def held(turn, move):
    return sum(card[0] == move[1][0] for card in turn.hand)


def student(memory, preference, tie):
    def choose(turn):
        known = {}
        for event in (event for event in turn.history if event["type"] == "ask" and memory != "nothing"):
            known[event["seat"], event["what"]] = 1
            known[event["target"], event["what"]] = -(memory == "asks and misses")
        worth = {move: (known.get(move, 0), PREFERENCES[preference](turn, move)) for move in turn.legal}
        return TIES[tie](turn, [move for move in turn.legal if worth[move] == max(worth.values())])

    return choose


def answers(game, asked, bot):
    chosen = []
    for each in asked:
        deal = seeded_deal(SEED, game, 2, each.deck)
        referee = Referee(game, "", game.open(2, deal.deck), deal, ["a", "b"])
        for move in each.opening:
            referee.position.play(move)
        chosen.append(each.legal.index(Seat(bot, referee.start(each.seat)).choose(referee.turn())))
    return chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="go-fish")
    parser.add_argument("--classes", type=int, default=100)
    args, dice = parser.parse_args(), Random(0)
    game = load_game(args.game)
    asked = list(islice(questions(game, 2), TURNS))
    house = {name: answers(game, asked, house_bot(name)) for name in HOUSE_VERSIONS}
    bots = {ideas: student(*ideas) for ideas in product(MEMORIES, PREFERENCES, TIES)}
    chosen = {ideas: answers(game, asked, bot) for ideas, bot in bots.items()}
    rolled = {
        ideas: answers(game, asked, lambda turn, bot=bot: (turn.random.random(), bot(turn))[1])
        for ideas, bot in bots.items()
    }
    named, tried = Counter(), Counter()
    for _ in range(args.classes):
        students = {ideas: chosen[ideas] for ideas in dice.sample(list(chosen), 30)}
        found = compare(asked, house | students, students)
        for a, b in combinations(students, 2):
            kind = (
                f"written apart, with {sum(x == y for x, y in zip(a, b, strict=True))} of 3 ideas in common"
            )
            tried[kind] += 1
            named[kind] += b in found[a]
        original = dice.choice(list(students))
        copies = {"a copy that rolls the dice once more": rolled[original]}
        for share in (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3):
            changed = dice.sample(range(len(asked)), round(share * len(asked)))
            copies[f"a copy with {share:.0%} of its moves changed"] = [
                (move + dice.randrange(1, len(each.legal)) * (at in changed)) % len(each.legal)
                for at, (move, each) in enumerate(zip(chosen[original], asked, strict=True))
            ]
        for kind, copy in copies.items():
            tried[kind] += 1
            named[kind] += original in compare(asked, house | students | {"copy": copy}, ["copy"])["copy"]
    for kind in sorted(tried):
        print(f"{named[kind] / tried[kind]:7.2%} of {tried[kind]:6,} named: {kind}")


if __name__ == "__main__":
    main()
