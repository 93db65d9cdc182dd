"""Building a trainer, which is C so that it can play millions of matches."""

import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# In the order of game.h.
GAMES = ("go-fish", "go-fish-pairs", "go-fish-suits", "jambo")
# These allow vector instructions, but none that would round differently from one processor to another.
FLAGS = ("-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math")


def build(source: str, game: str, flags: tuple[str, ...]) -> ctypes.CDLL:
    options = [*flags, "-Wno-psabi", f"-DGAME={GAMES.index(game)}", "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory() as folder:
        library = os.path.join(folder, f"{source}-{game}.so")
        command = [
            os.environ.get("CC", "cc"),
            *options,
            Path(__file__).with_name(source),
            "-o",
            library,
            "-lm",
        ]
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"Training needs a C compiler, as cc or $CC: {error}")
        return ctypes.CDLL(library)
