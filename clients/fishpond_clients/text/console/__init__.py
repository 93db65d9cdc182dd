"""The two kinds of console: a whole screen, and plain lines."""

import os
import sys
from contextlib import AbstractContextManager

from ...terminal import can_fill_screen
from .interface import Console


def open_console(plain: bool) -> AbstractContextManager[Console]:
    if not plain and can_fill_screen():
        from .screen import Screen

        return Screen(has_symbols())
    from .lines import Lines

    return Lines(has_symbols())


def has_symbols() -> bool:
    # In the C locale Python writes UTF-8 anyway, but the terminal has not said that it can show it.
    env = os.environ
    guessed = (
        os.name == "posix"
        and sys.flags.utf8_mode
        and not (env.get("PYTHONUTF8") or env.get("PYTHONIOENCODING"))
    )
    locale = env.get("LC_ALL") or env.get("LANG") or ("C" if sys.stdout.isatty() else "")
    return "utf" in (sys.stdout.encoding or "").lower() and not (guessed and locale in ("C", "POSIX"))
