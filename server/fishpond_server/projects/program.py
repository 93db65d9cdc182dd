"""A bot as something to build and start, what it is allowed, and the name that it plays under."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from fishpond_bots.kit.house import HOUSE_NAMES, HOUSE_VERSIONS, copy_name
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import name_like

from ..process import ResourceLimits
from .requirements import Requirements

#: Strangers' bots are unpacked into a folder of this name, and any bot inside one is a stranger's.
ENTRY_FOLDER = "fishpond-entries"
LOG_FOLDER = "fishpond-logs"
#: With -P, a random.py in the current folder can't pose as the standard library's.
KIT = ("-P", "-m", "fishpond_bots")
_SANDBOX_MEMORY_MB = 2048


class Confinement(NamedTuple):
    """What the operator allows a bot. Its author has no say in it."""

    #: With None, strangers' bots run in the sandbox, and the user's own do not.
    sandbox: bool | None = None
    memory_mb: int | None = None
    #: Files and folders of fishpond's, which no sandbox shows and no snapshot counts.
    private: tuple[Path, ...] = ()
    #: What no bot may find in its environment: the seed, and the store's password.
    secrets: tuple[str, ...] = ()

    def confines(self, stranger: bool) -> bool:
        return stranger if self.sandbox is None else self.sandbox


DEFAULT_CONFINEMENT = Confinement()


@dataclass(frozen=True)
class Program:
    name: str
    #: As the user wrote them. With no `run`, the bot is the program that `build` makes.
    run: tuple[str, ...]
    #: Where `run` and `build` start.
    folder: Path
    version: str = ""
    house: bool = False
    #: It is `llm:`, which is ready as it is, and waits on a service whose failure is not its own.
    remote: bool = False
    #: The user chose the name, so it may not be changed to make it unique.
    named: bool = False
    #: The folder has a bot.toml, whose keys come next. `env` has NAME=VALUE for each variable.
    project: bool = False
    build: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    install: str = ""
    env: tuple[str, ...] = ()
    script: bool | None = None
    #: If it ends in +, the snapshot's version follows it.
    fixed_version: str = ""
    requirements: Requirements = field(default_factory=Requirements)
    stranger: bool = False
    confinement: Confinement = DEFAULT_CONFINEMENT
    #: From `build`: the words to execute, its Python's packages if they were installed for it, what was
    #: chosen or passed over, and whether `folder` is now a copy in the cache.
    command: tuple[str, ...] = ()
    packages: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    copied: bool = False
    #: The bot as it was before that.
    origin: "Program | None" = None

    @property
    def sandboxed(self) -> bool:
        return self.confinement.confines(self.stranger)

    @property
    def untrusted(self) -> bool:
        """Nothing outside its folder is read for it, and it plays on a core of its own."""
        return self.stranger or self.sandboxed

    @property
    def limits(self) -> ResourceLimits | None:
        memory_mb = self.confinement.memory_mb or self.sandboxed * _SANDBOX_MEMORY_MB
        return ResourceLimits(memory_mb) if memory_mb else None


def house_program(name: str) -> Program:
    """The house bot that plays under a name, such as memory-2."""
    bot = HOUSE_NAMES[name]
    return Program(name, (bot,), Path(), HOUSE_VERSIONS[bot], house=True, command=(sys.executable, *KIT, bot))


def house_names(bots: Iterable[str] = HOUSE_VERSIONS, taken: Iterable[str] = ()) -> Iterator[str]:
    """The names of these house bots and then of their copies, less those that are `taken`."""
    used, wanted = {name.lower() for name in taken}, set(bots)
    return (name for name, bot in HOUSE_NAMES.items() if bot in wanted and name not in used)


def name_from(text: str) -> str:
    """A valid name that is not a house bot's, as like a file's or folder's as can be."""
    name = name_like(text)[:32] or "bot"
    return f"my-{name}" if name.lower() in HOUSE_NAMES else name


def free_name(name: str, taken: set[str]) -> str:
    """`name`, or else name-2, name-3 and so on. It is added to `taken`, which is in lower case."""
    for copy in count(1):
        found = name if copy == 1 else copy_name(name[: 31 - len(str(copy))], copy)
        if found.lower() not in taken:
            break
    taken.add(found.lower())
    return found


def with_unique_names(programs: Iterable[Program], taken: Iterable[str] = ()) -> list[Program]:
    """The programs in order, renamed where they share a name. UserError if the user gave one name twice."""
    programs, used = list(programs), {name.lower() for name in taken}
    for program in programs:
        if program.named:
            if program.name.lower() in used:
                raise UserError(f"two bots are named {program.name!r}. Give each its own NAME=.")
            used.add(program.name.lower())
    return [p if p.named else replace(p, name=free_name(p.name, used)) for p in programs]
