"""What `play_out` costs at two-seat go-fish, beside OpenSpiel's `go_fish` and beside another version.

    python benchmarks/playouts.py [--against CHECKOUT] [--rounds 15]

Each playout copies a dealt position and seeds its dice. OpenSpiel is driven from Python as cheaply as it can
be: its draws come from a deck that was shuffled beforehand. The figures are CPU time, and the processes take
turns on one core, so that a machine's drift falls on all alike.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from statistics import median

from fishpond_bots import play_out
from fishpond_protocol import CARDS, RANKS, Position

DECKS = [Random(number).sample(CARDS, 52) for number in range(100)]
PLAYOUTS = {"openspiel": 400, "random": 400, "memory": 100, "shark": 20}


def ours(bot):
    starts = [Position("go-fish", 2, deck) for deck in DECKS]
    return lambda seed: len(play_out(starts[seed % 100].copy(), bot, seed).moves)


def openspiel():
    import pyspiel

    decks = [[RANKS.index(card[0]) for card in deck] for deck in DECKS]
    starts = [pyspiel.load_game("go_fish").new_initial_state() for _ in decks]
    for state, deck in zip(starts, decks, strict=True):
        while state.is_chance_node():
            state.apply_action(deck.pop())

    def play(seed):
        state, deck, choice, made = (
            starts[seed % 100].clone(),
            iter(decks[seed % 100]),
            Random(seed).choice,
            0,
        )
        while (player := state.current_player()) != -4:
            if player < 0:
                state.apply_action(next(deck))
            else:
                state.apply_action(choice(state.legal_actions()))
                made += 1
        return made

    return play


def serve():
    """Answers each line, which names a kind, with the microseconds of a decision."""
    kinds = {}
    for kind in map(str.strip, sys.stdin):
        if kind not in kinds:
            kinds[kind] = openspiel() if kind == "openspiel" else ours(kind)
            sum(map(kinds[kind], range(PLAYOUTS[kind])))
        began = time.process_time()
        made = sum(map(kinds[kind], range(1000, 1000 + PLAYOUTS[kind])))
        print(1e6 * (time.process_time() - began) / made, flush=True)


def main():
    from rig import path_of, pin_to_one_core

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    pin_to_one_core()

    def start(checkout):
        env, pipes = os.environ | {"PYTHONPATH": path_of(checkout)}, {"stdin": -1, "stdout": -1, "text": True}
        return subprocess.Popen([sys.executable, __file__, "serve"], env=env, **pipes)

    def cost(process, kind):
        print(kind, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    here = start(Path(__file__).parents[1])
    pairs = [("random", here, "openspiel", "OpenSpiel's")]
    if args.against:
        there = start(args.against)
        pairs += [(bot, there, bot, f"that of {args.against}") for bot in ("random", "memory", "shark")]
    for bot, process, kind, label in pairs:
        costs = [(cost(here, bot), cost(process, kind)) for _ in range(args.rounds)]
        ratios = [a / b for a, b in costs]
        print(
            f"{bot}: {median(a for a, _ in costs):.1f} µs a decision, which is {median(ratios):.2f} times "
            f"{label} ({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["serve"] else main()
