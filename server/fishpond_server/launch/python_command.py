"""Seeing that a command starts a Python file, however it is written."""

import os
import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from fishpond_bots.loading.imports import script_of

_PYTHON = re.compile(r"(py|(python|pypy)[\d.]*w?)(\.exe)?", re.IGNORECASE)
_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch")
# These add no package, as --with would.
_RUNNER_FLAGS = ("--", "-q", "--quiet", "--script", "--frozen", "--locked", "--no-sync", "--no-project")


class PythonCommand(NamedTuple):
    #: The word that names a Python, or "" if the command begins with the file.
    interpreter: str
    flags: tuple[str, ...]
    #: FILE or -m MODULE, and then the bot's own arguments.
    rest: tuple[str, ...]
    #: The file that runs. It is None for a module that is not the bot's own.
    script: Path | None
    #: It begins with `uv run` or the like.
    through_tool: bool = False
    #: A leading `env` and its variables.
    prefix: tuple[str, ...] = ()


def python_command(words: Sequence[str], folder: Path) -> PythonCommand | None:
    first, *rest = words or [""]
    if first.lower().endswith(".py"):
        return PythonCommand("", (), tuple(words), folder / first)
    if first == "env":
        prefix = (first, *takewhile(lambda word: re.match(r"\w+=", word), rest))
        inner = python_command(words[len(prefix) :], folder)
        return inner and inner._replace(prefix=(*prefix, *inner.prefix))
    if first in _RUNNERS and rest[:1] == ["run"]:
        inner = python_command(list(dropwhile(_RUNNER_FLAGS.__contains__, rest[1:])), folder)
        return inner and inner._replace(interpreter=inner.interpreter or "python", through_tool=True)
    if not _PYTHON.fullmatch(os.path.basename(first)):
        return None
    flags: list[str] = []
    while rest and rest[0].startswith("-") and rest[0] not in ("-m", "-c"):
        flag = rest.pop(0)
        if flag in ("-W", "-X") and rest:
            flags += [flag, rest.pop(0)]
        # Windows' launcher takes a version, as in py -3.12
        elif not flag[1:2].isdigit():
            flags.append(flag)
    if rest[:1] == ["-m"] and rest[1:]:
        found = script_of(rest[1], str(folder))
        return PythonCommand(first, tuple(flags), tuple(rest), Path(found) if found else None)
    is_file = (
        bool(rest) and os.path.isfile(folder / rest[0]) and not rest[0].endswith((".pyz", ".pyc", ".zip"))
    )
    return PythonCommand(first, tuple(flags), tuple(rest), folder / rest[0] if is_file else None)
