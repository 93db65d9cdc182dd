"""Paths as they are written on Windows and macOS, whose disks ignore letter case."""

import os
import re
import unicodedata
from pathlib import Path

# TOML reads the \b of "src\bot.py" as a backspace.
_SEPARATORS = str.maketrans({"\\": "/", "\b": "/b", "\f": "/f", "\r": "/r"})
_WINDOWS_PATH = re.compile(r"[\w.;-]+(?:[\\\b\f\r][\w.;*/-]+)+")
# Quoted text, which is left alone, and words.
_WORDS = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|[^ \t\n'"]+""")


def folded(name: str) -> str:
    """The same for names that such a disk takes for one."""
    return (name if name.isascii() else unicodedata.normalize("NFC", name)).lower()


def respelled(path: Path) -> Path:
    """The file that such a disk would open for `path`, or `path` itself if there is none."""
    if os.path.lexists(path):
        return path
    found = Path(path.anchor)
    for part in str(path)[len(path.anchor) :].replace("\\", "/").split("/"):
        if not os.path.lexists(found / part):
            try:
                wanted = folded(part)
                part = min(name for name in os.listdir(found) if folded(name) == wanted)
            except (OSError, ValueError):
                return path
        found /= part
    return found


def is_inside(path: Path, folder: Path) -> bool:
    """Whether it is, wherever its links lead."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def with_slashes(line: str) -> str:
    """A command line, with / in each word that is a Windows path."""
    return _WORDS.sub(
        lambda word: word[0].translate(_SEPARATORS) if _WINDOWS_PATH.fullmatch(word[0]) else word[0], line
    )
