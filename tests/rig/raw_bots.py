"""Command lines of bots that do their own framing."""

import shlex
import sys
from pathlib import Path

_FOLDER = Path(__file__).parent / "bots"
LEAST = str(_FOLDER / "least.py")


def flawed(flaw):
    """A bot with one of the flaws in bots/flawed.py, or with "none"."""
    return shlex.join([sys.executable, str(_FOLDER / "flawed.py"), flaw])
