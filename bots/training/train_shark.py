"""Learn shark's nets from nothing: python bots/training/train_shark.py

It needs a C compiler, since the matches are played by learn_shark.c. A seed gives the same file whatever
--jobs is. After changing the shipped weights, raise shark's version in HOUSE_VERSIONS.
"""

import argparse
import ctypes
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import compiler
from fishpond_bots.go_fish.house.shark.net import NET_BYTES, NETS, WEIGHTS

# For each game: the matches to learn from at two seats, and at more.
MATCHES = {
    "go-fish": (8_000_000, 6_000_000),
    "go-fish-pairs": (6_000_000, 2_000_000),
    "go-fish-suits": (7_000_000, 500_000),
    "jambo": (6_000_000, 2_000_000),
}
# As players.h and learn_shark.c number them. A net's asks are drawn by their chances, or it makes its best.
MEMORY, DRAWING_NET, BEST_OF_NET = 2, 6, 7


class Player(NamedTuple):
    kind: int
    weights: bytes | None = None


class Trainer:
    def __init__(self, game: str, flags: tuple[str, ...] = compiler.FLAGS) -> None:
        self.library = compiler.build("learn_shark.c", game, flags)
        self.library.trial.restype = ctypes.c_double

    def league(self, crowded: bool, matches: int, seed: int) -> bytes:
        weights = ctypes.create_string_buffer(NET_BYTES)
        self.library.learn_league(crowded, matches, ctypes.c_uint64(seed), weights)
        return weights.raw

    def best_response(self, to: Player, matches: int, seed: int, initial: bytes | None = None) -> Player:
        """A net that has learned only to beat one player, from random weights or else from `initial`."""
        weights = ctypes.create_string_buffer(NET_BYTES)
        self.library.learn_response(matches, ctypes.c_uint64(seed), *to, initial, weights)
        return Player(BEST_OF_NET, weights.raw)

    def trial(self, ours: Player, theirs: Player, matches: int, seed: int) -> float:
        """The first player's share of the points at two seats."""
        return self.library.trial(matches, ctypes.c_uint64(seed), *ours, *theirs)


def make_net(scale: float, seed: int, index: int) -> bytes:
    (game, crowded), started = NETS[index], time.process_time()
    weights = Trainer(game).league(crowded, round(scale * MATCHES[game][crowded]), seed)
    seats, seconds = "3 to 6" if crowded else "2", time.process_time() - started
    print(f"{game}, {seats} seats: {seconds:.0f} s of CPU", file=sys.stderr)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of matches")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path(WEIGHTS), help="default: the shipped file")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        weights = b"".join(pool.map(partial(make_net, options.scale, options.seed), range(len(NETS))))
    options.out.write_bytes(weights)
    print(f"{options.out}: {len(weights)} bytes, SHA-256 {sha256(weights).hexdigest()}")


if __name__ == "__main__":
    main()
