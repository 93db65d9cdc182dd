"""The environment of a bot and of its build: ours, less what it must not learn, and its own."""

import os
import re
from collections.abc import Collection, Iterable

from ..process import ResourceLimits
from ..system.files import WINDOWS

_SECRET = r"\w*_(?i:KEY|TOKEN|SECRET|PASSWORD)="
_POSTGRES = ("PGPASSWORD", "PGPASSFILE", "PGSSLPASSWORD", "PGSERVICEFILE")
# make and sudo copy a whole command line into a variable.
_TELLING = re.compile(r"--seed\b|postgres(ql)?://|\bpassword\s*=", re.IGNORECASE)
# Unbuffered, or what a Python bot printed is lost when it is stopped. Windows' own encoding has no ♥.
_DEFAULTS = {"PYTHONUNBUFFERED": "1"} | ({"PYTHONIOENCODING": "utf-8"} if WINDOWS else {})
# These describe the machine, and are no setting of a bot's.
_MACHINES = re.compile(r"FISHPOND_\w+|PYTHON\w+|PATH|HOME|USER|PWD|SHELL|TERM|LANG|TE?MP(DIR)?|.")


def environment(own: Iterable[str], secrets: Collection[str]) -> dict[str, str]:
    """`own` are the bot's NAME=VALUE."""

    def tells(name: str, value: str) -> bool:
        if name.startswith("FISHPOND_"):
            return name != "FISHPOND_HOME" and "TEST" not in name
        if name in _POSTGRES or _TELLING.search(value):
            return True
        # A seed of 1 is no reason to drop every variable that is 1.
        if re.search("SEED|PASS|MAKEFLAGS", name, re.IGNORECASE):
            return any(secret in value for secret in secrets)
        return len(value) >= 4 and value in secrets

    ours = _DEFAULTS | {k: v for k, v in os.environ.items() if not tells(k, v)}
    # Windows takes Path and PATH for one variable, and Python has ours in capitals.
    return ours | {name.upper() if WINDOWS else name: value for name, value in as_variables(own).items()}


def as_variables(settings: Iterable[str]) -> dict[str, str]:
    return {name: value for name, _, value in (setting.partition("=") for setting in settings)}


def variables_among(words: Collection[str], secrets: Collection[str]) -> list[str]:
    """As NAME=VALUE, those of our variables that a bot names, and so may take a setting from."""
    ours = environment((), secrets)
    return [
        f"{name}={ours[name]}" for name in sorted(ours) if name in words and not _MACHINES.fullmatch(name)
    ]


def without_secrets(settings: Iterable[str]) -> dict[str, str]:
    """The variables that count toward a version, and may be stored."""
    return as_variables(setting for setting in settings if not re.match(_SECRET, setting))


def text_without_secrets(bot: str) -> str:
    """A BOT as it may be stored."""
    left = re.sub(rf"""(?<!\S)(?:(['"]){_SECRET}.*?\1|{_SECRET}(?:'[^']*'|"[^"]*"|\S)*)\s+""", "", bot)
    return re.sub(r"(^|=)env\s+(?!\s*['\"]?\w+=)", r"\1", left) if left != bot else bot


def runtime_settings(limits: ResourceLimits | None) -> list[str]:
    """Left alone, runtimes size their heaps and thread pools by the whole machine."""
    if limits is None:
        return []
    pools = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")
    # These bound only the heap, so they leave room for the rest.
    heap = limits.memory_mb * 3 // 4
    return [
        *(f"{pool}=1" for pool in pools),
        f"JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=1 -Xms8m -Xmx{heap}m",
        f"GOMEMLIMIT={heap}MiB",
        f"NODE_OPTIONS=--max-old-space-size={heap}",
    ]
