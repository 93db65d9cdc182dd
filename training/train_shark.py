"""Learn shark's weights from nothing: python training/train_shark.py

It needs a C compiler, since the matches are played by learn.c. A seed gives the same file whatever
--jobs is. After changing the shipped weights, raise shark's version in HOUSE_VERSIONS.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path

from fishpond_bots.house.shark_net import NET_BYTES, NETS, WEIGHTS

# The flags allow vector instructions, but none that would round differently from one processor to another.
FLAGS = ("-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math")
GAME_NUMBERS = {game: index // 2 for index, (game, _) in enumerate(NETS)}


def build(folder: Path, flags: tuple[str, ...] = FLAGS) -> Path:
    library, source = folder / "learn.so", Path(__file__).with_name("learn.c")
    compiler = os.environ.get("CC", "cc")
    try:
        subprocess.run([compiler, *flags, "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Training needs a C compiler, as cc or $CC: {error}")
    return library


def learn(library: Path, matches: int, seed: int, index: int) -> bytes:
    game, crowded = NETS[index]
    function = ctypes.CDLL(str(library)).learn
    function.restype = ctypes.c_double
    weights, started = ctypes.create_string_buffer(NET_BYTES), time.process_time()
    points = function(
        GAME_NUMBERS[game], crowded, matches, ctypes.c_uint64(seed * len(NETS) + index), weights
    )
    seats, seconds = "3 to 6" if crowded else "2", time.process_time() - started
    print(f"{game}, {seats} seats: {points:.1f}% against memory, {seconds:.0f} s of CPU", file=sys.stderr)
    return weights.raw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=1_000_000, help="for each of the eight nets")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path(WEIGHTS), help="default: the shipped file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(options.jobs) as pool:
        job = partial(learn, build(Path(folder)), options.matches, options.seed)
        weights = b"".join(pool.map(job, range(len(NETS))))
    options.out.write_bytes(weights)
    print(f"{options.out}: {len(weights)} bytes, SHA-256 {sha256(weights).hexdigest()}")


if __name__ == "__main__":
    main()
