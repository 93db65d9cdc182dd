"""The environment of a bot and of its build: ours, less what it must not learn."""

import os
import re
from collections.abc import Collection

from .confinement import ResourceLimits
from .executables import WINDOWS

_POSTGRES = ("PGPASSWORD", "PGPASSFILE", "PGSSLPASSWORD", "PGSERVICEFILE")
# make and sudo copy a whole command line into a variable.
_TELLING = re.compile(r"--seed\b|postgres(ql)?://|\bpassword\s*=", re.IGNORECASE)
# Unbuffered, or what a Python bot printed is lost when it is stopped. Windows' own encoding has no ♥.
_DEFAULTS = {"PYTHONUNBUFFERED": "1"} | ({"PYTHONIOENCODING": "utf-8"} if WINDOWS else {})


def environment(own: Collection[str], secrets: Collection[str]) -> dict[str, str]:
    """`own` are the bot's NAME=VALUE. `secrets` are the seed and the database's password."""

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


def as_variables(settings: Collection[str]) -> dict[str, str]:
    return {name: value for name, _, value in (setting.partition("=") for setting in settings)}


def runtime_settings(limits: ResourceLimits | None) -> list[str]:
    """Left alone, runtimes size their heaps and thread pools by the whole machine."""
    if limits is None:
        return []
    pools = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")
    return [
        *(f"{pool}=1" for pool in pools),
        f"JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=1 -Xms8m -Xmx{limits.memory_mb}m",
        f"GOMEMLIMIT={limits.memory_mb * 3 // 4}MiB",
        f"NODE_OPTIONS=--max-old-space-size={limits.memory_mb}",
    ]
