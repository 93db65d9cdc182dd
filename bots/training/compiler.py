"""Building a trainer, which is C so that it can play millions of matches."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

# In the order of game.h.
GAMES = ("go-fish", "go-fish-pairs", "go-fish-suits", "jambo")
# These allow vector instructions, but none that would round differently from one processor to another.
FLAGS = ("-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math")


def build(source: str, game: str, folder: Path, flags: tuple[str, ...] = FLAGS) -> ctypes.CDLL:
    library = folder / f"{source}-{game}.so"
    command = [os.environ.get("CC", "cc"), *flags, f"-DGAME={GAMES.index(game)}", "-shared", "-fPIC"]
    try:
        subprocess.run([*command, Path(__file__).with_name(source), "-o", library, "-lm"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Training needs a C compiler, as cc or $CC: {error}")
    return ctypes.CDLL(str(library))
