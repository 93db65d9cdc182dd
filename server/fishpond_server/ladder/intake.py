"""Who takes part in a run: the bots that were named, the entries that were handed in, and the house."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import trio

from fishpond_bots.house import HOUSE_VERSIONS, copy_name
from fishpond_protocol.errors import UserError

from ..launch import Program, build, resolve, with_unique_names
from ..launch.resolving import house_bot
from .config import MAX_BOTS, LadderConfig, cores
from .entries import Found, find_entries
from .results import Benched, Entry, Results


async def enter(config: LadderConfig, say: Callable[[str], None]) -> tuple[list[Program], Results]:
    """Every bot, built and under a name of its own, and the account so far, with the entries that can't play.

    A bot that was asked for by name and can't play is a UserError.
    """
    asked = [resolve(text, config.base, config.confinement) for text in config.bots]
    if config.house:
        present = {program.name for program in asked if program.house}
        asked += [house_bot(name) for name in HOUSE_VERSIONS if name not in present]
    if len(asked) > MAX_BOTS:
        raise UserError(f"a ladder takes at most {MAX_BOTS:,} bots, not {len(asked):,}.")
    asked = with_unique_names(asked)
    found: list[Found] = []
    if config.bots_folder:
        found, results = await find_entries(config, config.bots_folder, asked, say)
        # An entrant keeps its name even if a bot of that name is asked for.
        holders = [Program(each.name, None, False, (), config.bots_folder, named=True) for each in found]
        asked = with_unique_names([*asked, *holders])[: len(asked)]
    else:
        own = [(bot, text) for bot, text in zip(asked, config.bots, strict=False) if not bot.house]
        results = Results(entries=[Entry(bot.name, bot.version, [text], [], [], []) for bot, text in own])
    for program in asked:
        await build(program, config.secrets, say)
    await _build_entries(found, config, say)
    for each in found:
        if each.fault:
            results.benched.append(Benched(each.name, each.version, each.fault))
    return [*asked, *(each.program for each in found if each.program and not each.fault)], results


def house_copies(taken: Collection[str], bots: Sequence[str] = tuple(HOUSE_VERSIONS)) -> Iterator[Program]:
    """House bots without end, under names that are not in `taken`: memory-2, and so on."""
    lower = {name.lower() for name in taken}
    for copy in range(1, MAX_BOTS):
        for bot in bots:
            if copy_name(bot, copy) not in lower:
                yield replace(house_bot(bot), name=copy_name(bot, copy))


async def _build_entries(found: Sequence[Found], config: LadderConfig, say: Callable[[str], None]) -> None:
    waiting = iter(found)

    async def build_next() -> None:
        for each in waiting:
            if each.program:
                each.program = replace(each.program, name=each.name)
                try:
                    await build(each.program, config.secrets, say)
                except UserError as error:
                    each.fault = str(error)
            if each.fault:
                say(f"{each.name} is benched: {each.fault.splitlines()[0]}")

    async with trio.open_nursery() as nursery:
        for _ in range(min(config.jobs, cores())):
            nursery.start_soon(build_next)
