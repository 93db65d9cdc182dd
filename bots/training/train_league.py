"""Learn the net of shark's version 2 from nothing: python bots/training/train_league.py

It needs a C compiler, since the matches are played by learn_league.c. After changing the shipped weights,
raise shark's version in HOUSE_VERSIONS.
"""

import argparse
import ctypes
import tempfile
import time
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import compiler
from fishpond_bots.go_fish.house.shark.net import LEAGUE_BYTES, LEAGUE_WEIGHTS, weights_for

MATCHES = 3_000_000
FLAGS = (*compiler.FLAGS, "-Wno-psabi")
# As players.h and learn_league.c number them. A net's asks are drawn by their chances, or it makes its best.
RANDOM, GREEDY, MEMORY, HOARDER, VERSION_1, DRAWING_NET, BEST_OF_NET = 0, 1, 2, 3, 4, 7, 8


class Player(NamedTuple):
    kind: int
    weights: bytes | None = None


FIRST = Player(VERSION_1, weights_for("go-fish", crowded=False))


class Trainer:
    def __init__(self, flags: tuple[str, ...] = FLAGS) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.library = compiler.build("learn_league.c", "go-fish", Path(folder), flags)
        self.library.trial.restype = ctypes.c_double

    def league(self, matches: int, seed: int) -> Player:
        weights = ctypes.create_string_buffer(LEAGUE_BYTES)
        self.library.learn_league(matches, ctypes.c_uint64(seed), FIRST.weights, weights)
        return Player(DRAWING_NET, weights.raw)

    def best_response(self, to: Player, matches: int, seed: int, initial: bytes | None = None) -> Player:
        """A net that has learned only to beat one player, from random weights or else from `initial`."""
        weights = ctypes.create_string_buffer(LEAGUE_BYTES)
        self.library.learn_response(matches, ctypes.c_uint64(seed), *to, initial, weights)
        return Player(BEST_OF_NET, weights.raw)

    def trial(self, ours: Player, theirs: Player, matches: int, seed: int) -> float:
        """The share of matches that the first wins."""
        return self.library.trial(matches, ctypes.c_uint64(seed), *ours, *theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=MATCHES)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(LEAGUE_WEIGHTS), help="default: the shipped file")
    options = parser.parse_args()
    options.out.write_bytes(weights := Trainer().league(options.matches, options.seed).weights)
    print(f"{options.out}: SHA-256 {sha256(weights).hexdigest()}, {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
