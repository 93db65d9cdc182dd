"""A bot that is ready to be built and started, and the name that it plays under."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from zlib import crc32

from fishpond_bots.house import HOUSE_NAMES, copy_name
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.names import name_like, without_accents

from .confinement import Confinement
from .dependencies import Dependencies


@dataclass(frozen=True)
class Program:
    name: str
    version: str | None
    house: bool
    # As the user wrote them; a first word that is a .py file runs under the kit. A house bot has its name.
    run: tuple[str, ...]
    # Where `run` and `build` start.
    folder: Path
    # The user chose the name, so it may not be changed to make it unique.
    named: bool = False
    # The folder has a bot.toml, from which the rest come.
    project: bool = False
    build: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    install: str = ""
    # Variables for `run` and `build`, as NAME=VALUE.
    env: tuple[str, ...] = ()
    # As a Python bot declares them.
    dependencies: Dependencies = field(default_factory=Dependencies)
    # The operator's, never the author's. `build` and `launch` obey it.
    confinement: Confinement = field(default_factory=Confinement)


def name_from(text: str) -> str:
    """A valid name that is not a house bot's, as like a file's or folder's as can be."""
    unaccented, name = without_accents(text), name_like(text)[:32]
    if any(letter.isalpha() and not letter.isascii() for letter in unaccented):
        # Names in other alphabets would all come out alike, and swap numbers from run to run.
        name = f"{name[:27] or 'bot'}-{crc32(unaccented.encode(errors='replace')) % 2**16:04x}"
    name = name or "bot"
    return f"my-{name}" if name.lower() in HOUSE_NAMES else name


def free_name(name: str, taken: set[str]) -> str:
    """`name`, or else name-2, name-3 and so on. It is added to `taken`, which is in lower case."""
    for copy in count(1):
        found = name if copy == 1 else copy_name(name[: 31 - len(str(copy))], copy)
        if found.lower() not in taken:
            break
    taken.add(found.lower())
    return found


def with_unique_names(programs: Iterable[Program]) -> list[Program]:
    """The programs in order, renamed where they share a name. UserError if the user gave one name twice."""
    programs = list(programs)
    taken: set[str] = set()
    for program in programs:
        if program.named:
            if program.name.lower() in taken:
                raise UserError(f"two bots are named {program.name!r}. Give each its own NAME=.")
            taken.add(program.name.lower())
    return [p if p.named else replace(p, name=free_name(p.name, taken)) for p in programs]
