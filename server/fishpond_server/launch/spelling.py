"""Paths and commands as they are written on Windows and macOS, whose disks ignore letter case."""

import os
import re
import shlex
import sys
import unicodedata
from pathlib import Path

# TOML reads the \b of "src\bot.py" as a backspace.
_SEPARATORS = str.maketrans({"\\": "/", "\b": "/b", "\f": "/f", "\r": "/r"})
_WINDOWS_PATH = re.compile(r"[\w.;-]+(?:[\\\b\f\r][\w.;*/-]+)+")
# Quoted text, which is left alone, and words.
_WORDS = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|[^ \t\n'"]+""")
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]|conin\$|conout\$) *(\.|$)", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(r'[\0-\x1f<>:"|?*\\]|[. ]$')
_WINDOWS = sys.platform == "win32"
CLASS_PATH_FLAGS = ("-cp", "-classpath", "--class-path")
IGNORES_CASE = sys.platform in ("win32", "darwin")


def storable(name: str) -> str:
    """The name that a file can have here. No bot's name has a %, so no two become one."""
    if not _WINDOWS:
        return name
    name = _NOT_ON_WINDOWS.sub(lambda found: f"%{ord(found[0]):02X}", name)
    return f"%{name}" if _DEVICE.match(name) else name


def is_path(word: str) -> bool:
    """Whether a command's word has a folder in it, and so is not looked for on the PATH."""
    return bool(os.path.dirname(word))


def split_words(line: str) -> list[str]:
    """As a POSIX shell would, except that a Windows path stays one. Raises ValueError."""
    line = with_slashes(line)
    if _WINDOWS:
        # There a backslash escapes only a quote or a space.
        line = re.sub(
            r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\[ "']|\\""",
            lambda part: part[0] if part[0][0] == "'" else re.sub(r"""\\(?![ "'])""", r"\\\\", part[0]),
            line,
        )
    return shlex.split(line)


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


def relative(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, or the whole path if it is on another of Windows' drives."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:
        return str(path)


def is_inside(path: Path, folder: Path) -> bool:
    """Whether it is, wherever its links lead."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def with_slashes(line: str) -> str:
    """A command line, with / in each word that is a Windows path."""
    return _WORDS.sub(
        lambda word: word[0].translate(_SEPARATORS) if _WINDOWS_PATH.fullmatch(word[0]) else word[0], line
    )
