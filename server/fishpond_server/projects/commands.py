"""Reading a bot's `run` or `build`: the files that it names, and whether it starts a Python file."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from fishpond_bots.kit.imports import script_of

_PYTHON = re.compile(r"(py|(python|pypy)[\d.]*w?)(\.exe)?", re.IGNORECASE)
_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch")
# These add no package, as --with would.
_RUNNER_FLAGS = ("--", "-q", "--quiet", "--script", "--frozen", "--locked", "--no-sync", "--no-project")


class PythonCommand(NamedTuple):
    #: The word that names a Python, or "" if there is none.
    interpreter: str
    flags: tuple[str, ...]
    #: FILE or -m MODULE, and then the bot's own arguments.
    rest: tuple[str, ...]
    #: The file that runs. It is None for a module that is not the bot's own.
    script: Path | None


def python_command(words: Sequence[str], folder: Path) -> PythonCommand | None:
    first, *rest = words or [""]
    if first.lower().endswith((".py", ".ipynb")):
        return PythonCommand("", (), tuple(words), folder / first)
    if first in _RUNNERS and rest[:1] == ["run"]:
        inner = python_command(list(dropwhile(_RUNNER_FLAGS.__contains__, rest[1:])), folder)
        return inner and inner._replace(interpreter="")
    if not is_python(Path(first)):
        return None
    flags: list[str] = []
    while rest and rest[0].startswith("-") and rest[0] not in ("-m", "-c"):
        flag = rest.pop(0)
        if flag in ("-W", "-X") and rest:
            flags += [flag, rest.pop(0)]
        # Windows' launcher takes a version, as in py -3.12
        elif not flag[1:2].isdigit():
            flags.append(flag)
    script = None
    if rest[:1] == ["-m"] and rest[1:]:
        script = Path(found) if (found := script_of(rest[1], str(folder))) else None
    elif rest and os.path.isfile(folder / rest[0]) and not rest[0].endswith((".pyz", ".pyc", ".zip")):
        script = folder / rest[0]
    return PythonCommand(first, tuple(flags), tuple(rest), script)


def is_python(path: Path) -> bool:
    return bool(_PYTHON.fullmatch(path.name))


def is_path(word: str) -> bool:
    """Whether a command's word has a folder in it, and so is not looked for on the PATH."""
    return bool(os.path.dirname(word))


def named_files(words: Iterable[str], folder: Path) -> list[Path]:
    """The files that a command names, also as in --weights=FILE."""
    paths = (folder / (word.partition("=")[2] if word.startswith("-") else word) for word in words)
    return list(filter(os.path.isfile, paths))
