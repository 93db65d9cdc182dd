"""Learn the nets of shark's version 1 from nothing: python bots/training/train_shark.py

It needs a C compiler, since the matches are played by learn.c. A seed gives the same file whatever
--jobs is. After changing the shipped weights, raise shark's version in HOUSE_VERSIONS.
"""

import argparse
import ctypes
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path

import compiler
from fishpond_bots.go_fish.house.shark.net import NET_BYTES, NETS, WEIGHTS

# For each game: the matches to learn from at two seats, and at more.
MATCHES = {
    "go-fish": (3_000_000, 800_000),
    "go-fish-pairs": (1_500_000, 300_000),
    "go-fish-suits": (400_000, 120_000),
    "jambo": (1_500_000, 300_000),
}


def build(game: str, folder: Path, flags: tuple[str, ...] = compiler.FLAGS) -> ctypes.CDLL:
    trainer = compiler.build("learn.c", game, folder, flags)
    trainer.learn.restype = ctypes.c_double
    return trainer


def learn(trainer: ctypes.CDLL, crowded: bool, matches: int, seed: int) -> tuple[bytes, float]:
    """One net's weights, and its per cent of points in a trial against `memory`."""
    weights = ctypes.create_string_buffer(NET_BYTES)
    points = trainer.learn(crowded, matches, ctypes.c_uint64(seed), weights)
    return weights.raw, points


def make_net(scale: float, seed: int, index: int) -> bytes:
    (game, crowded), started = NETS[index], time.process_time()
    matches = round(scale * MATCHES[game][crowded])
    with tempfile.TemporaryDirectory() as folder:
        weights, points = learn(build(game, Path(folder)), crowded, matches, seed * len(NETS) + index)
    seats, seconds = "3 to 6" if crowded else "2", time.process_time() - started
    print(f"{game}, {seats} seats: {points:.1f}% against memory, {seconds:.0f} s of CPU", file=sys.stderr)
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
