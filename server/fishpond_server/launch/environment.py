"""The environment of a bot and of its build: ours, less what it must not learn."""

import os
import re
from collections.abc import Collection

_POSTGRES = ("PGPASSWORD", "PGPASSFILE", "PGSSLPASSWORD", "PGSERVICEFILE")
# make and sudo copy a whole command line into a variable.
_TELLING = re.compile(r"--seed\b|postgres(ql)?://|\bpassword\s*=", re.IGNORECASE)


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

    # Unbuffered, or what a Python bot printed is lost when it is stopped.
    ours = {"PYTHONUNBUFFERED": "1"} | {k: v for k, v in os.environ.items() if not tells(k, v)}
    return ours | {name: value for name, _, value in (setting.partition("=") for setting in own)}
