"""Learn the weights of luck/ from nothing: python bots/training/train_luck.py

It needs a C compiler, since the matches are played by learn_luck.c. A seed gives the same weights whatever
--jobs is, with one compiler on one kind of processor. After changing the shipped weights, raise VERSION in
luck/net.py.
"""

import argparse
import ctypes
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import compiler
from fishpond_bots.arrays import Ints, np
from fishpond_bots.go_fish.house.shark import net as shark
from fishpond_bots.go_fish.luck.features import ROWS
from fishpond_bots.go_fish.luck.net import WEIGHTS, WIDTH, key_of

# The matches that the value net and the judge learn from, at two seats and at more.
MATCHES = {False: (400_000, 150_000), True: (120_000, 30_000)}
FLAGS = ("-O3", "-march=native", "-ffast-math")
# As players.h numbers them.
MEMORY, SHARK = 2, 4


def build(game: str, flags: tuple[str, ...] = FLAGS) -> ctypes.CDLL:
    trainer = compiler.build("learn_luck.c", game, flags)
    trainer.trial.restype = trainer.figures_after.restype = ctypes.c_double
    return trainer


def learn(trainer: ctypes.CDLL, game: str, crowded: bool, scale: float, seed: int) -> dict[str, Ints]:
    """Both nets of one game and kind of table, by their keys."""
    player = shark.weights_for(game, crowded)
    values, judge = np.zeros((2, ROWS, WIDTH), np.int16)
    first, second = (round(scale * matches) for matches in MATCHES[crowded])
    trainer.learn_values(crowded, first, ctypes.c_uint64(2 * seed), player, values.ctypes)
    trainer.learn_judge(crowded, second, ctypes.c_uint64(2 * seed + 1), player, values.ctypes, judge.ctypes)
    return {key_of("values", game, 2 + crowded): values, key_of("judge", game, 2 + crowded): judge}


def make_nets(scale: float, seed: int, index: int) -> dict[str, Ints]:
    (game, crowded), started = shark.NETS[index], time.process_time()
    trainer = build(game)
    nets = learn(trainer, game, crowded, scale, seed * len(shark.NETS) + index)
    left = trainer.trial(players := 4 if crowded else 2, SHARK, MEMORY)
    seconds = time.process_time() - started
    print(
        f"{game}, {players} seats: {left:.3f} of the variance is left, {seconds:.0f} s of CPU",
        file=sys.stderr,
    )
    return nets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of matches")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="default: the shipped file")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        parts = list(pool.map(partial(make_nets, options.scale, options.seed), range(len(shark.NETS))))
    with options.out.open("wb") as file:
        np.savez_compressed(file, **{key: net for part in parts for key, net in part.items()})
    print(f"{options.out}: {options.out.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
