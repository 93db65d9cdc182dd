"""Who takes part in a run: the bots that were named, those in a folder, and the house."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fishpond_bots.house import HOUSE_VERSIONS, copy_name
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ..launch import Program, build, resolve, with_unique_names
from ..launch.hints import packing_of
from ..launch.program import name_from
from ..launch.resolving import house_bot, resolve_path
from ..launch.versions import is_source
from .config import LOG_FOLDER, LadderConfig

MAX_BOTS = 1000
_NOT_ENTRIES = (LOG_FOLDER, "__pycache__", "__MACOSX", "__init__.py", "node_modules")
_BUILT = (".jar", ".exe")


class Benched(NamedTuple):
    name: str
    version: str | None
    reason: str


class _Entry(NamedTuple):
    """One that is no bot comes with its fault, and with a program that only carries its name."""

    path: Path
    program: Program
    fault: UserError | None


async def enter(config: LadderConfig, say: Callable[[str], None]) -> tuple[list[Program], list[Benched]]:
    """Every bot, built and under a name of its own, and the folder's entries that can't play.

    A bot that was asked for by name and can't play is a UserError.
    """
    asked = [resolve(text, config.base) for text in config.bots]
    if config.house:
        present = {program.name for program in asked if program.house}
        asked += [house_bot(name) for name in HOUSE_VERSIONS if name not in present]
    found = _in_folder(config.bots_folder) if config.bots_folder else []
    if len(asked) + len(found) > MAX_BOTS:
        raise UserError(f"a ladder takes at most {MAX_BOTS:,} bots, not {len(asked) + len(found):,}.")
    programs = with_unique_names([*asked, *(entry.program for entry in found)])
    programs = [replace(program, confinement=config.confinement) for program in programs]
    ready, benched = programs[: len(asked)], []
    for program in ready:
        await build(program, config.secrets, say)
    for program, (path, _, fault) in zip(programs[len(asked) :], found, strict=True):
        if _letters(program.name) not in (_letters(path.name), _letters(path.stem)) and not fault:
            say(f"{plain(path.name)} plays as {program.name}.")
        try:
            if fault:
                raise fault
            await build(program, config.secrets, say)
            ready.append(program)
        except UserError as error:
            benched.append(Benched(program.name, program.version, str(error)))
            say(f"{program.name} is benched: {str(error).splitlines()[0]}")
    return ready, benched


def house_copies(taken: Collection[str], bots: Sequence[str] = tuple(HOUSE_VERSIONS)) -> Iterator[Program]:
    """House bots without end, under names that are not in `taken`: memory-2, and so on."""
    lower = {name.lower() for name in taken}
    for copy in range(1, MAX_BOTS):
        for bot in bots:
            if copy_name(bot, copy) not in lower:
                yield replace(house_bot(bot), name=copy_name(bot, copy))


def _in_folder(folder: Path) -> list[_Entry]:
    try:
        paths = sorted(filter(_is_entry, folder.iterdir()))
    except OSError as error:
        raise UserError(f"can't read the folder of bots {plain(str(folder))}: {error.strerror}.") from None
    if not paths or any(path.name.lower() == "bot.toml" for path in folder.iterdir()):
        raise UserError(
            f"{plain(str(folder))} is not a folder of bots, each a .py file or a folder with a bot.toml. "
            "For a single bot, use --bot."
        )
    found: list[tuple[Program, UserError | None]] = []
    for path in paths:
        try:
            found.append((resolve_path(path), None))
        except UserError as fault:
            found.append((Program(_name_of(path), None, False, (), folder), fault))
    # Entrants who all kept a template's `name` are told apart by their folders.
    claims = Counter(program.name.lower() for program, _ in found)
    return [
        _Entry(
            path,
            replace(program, name=_name_of(path)) if claims[program.name.lower()] > 1 else program,
            fault,
        )
        for path, (program, fault) in zip(paths, found, strict=True)
    ]


def _is_entry(path: Path) -> bool:
    """Whatever might be somebody's bot, so that nobody is left out without a word."""
    if path.name.startswith(".") or path.name in _NOT_ENTRIES:
        return False
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return True
    if packing_of(path) or path.suffix.lower() in _BUILT:
        return True
    return is_source(path) or (not path.suffix and os.access(path, os.X_OK))


def _name_of(path: Path) -> str:
    return name_from(path.name if os.path.isdir(path) else path.stem)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))
