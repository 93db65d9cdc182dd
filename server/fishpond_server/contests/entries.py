"""Who takes part in a run: the bots that were named, the entries that were handed in, and the house."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import trio

from fishpond_bots.kit.house import require_house_bot
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, listed, plain

from ..intake import Joined, Submission, choose_names, is_paperwork, join, read_download, read_rows, take_in
from ..process import Log, cores
from ..projects import (
    ENTRY_FOLDER,
    LOG_FOLDER,
    Program,
    build,
    changes_since_last_run,
    check_sandbox,
    house_program,
    resolve,
    resolve_entry,
    take_snapshot,
    text_without_secrets,
    with_unique_names,
)
from ..ratings import Benched, Enrolled, Entry, Results
from ..store import HeldName, open_store
from ..system.child import Caller
from ..system.errors import HostError
from ..system.files import is_inside, storable
from .config import MAX_BOTS, LadderConfig
from .plan import Plan

_NAME_TITLES = re.compile(
    r"student|((first|last|full|given|family|student|sur|vor|nach|vollständiger)[ _]?)?name|(pré)?nom( .*)?"
    r"|nombre.*|apellido.*|(cog)?nome|roster_identifier",
    re.IGNORECASE,
)
_NAMESAKE = "can't be told from another student of that name. Use a roster that has the course site's ids."

_UNGROUPED = "handed in nothing, unless with a group. The roster needs a column of groups to tell."

Say = Callable[[str], None]


@dataclass
class Found:
    """An entry. It ends with a program or a fault."""

    submission: Submission
    name: str = ""
    #: The folder that has its bot.toml.
    path: Path | None = None
    program: Program | None = None
    version: str | None = None
    fault: str | None = None
    #: The same for entries with the same snapshot, whatever their files are called.
    code: tuple[str, ...] = ()


async def enter(config: LadderConfig, say: Say) -> tuple[list[Program], Results]:
    """Every bot, built and under a name of its own, and the account so far, with the entries that can't play.

    A bot that was asked for by name and can't play is a UserError.
    """
    if config.sandbox:
        await check_sandbox(config.confinement)
    asked = [resolve(text, config.base, config.confinement) for text in config.bots]
    require_able(asked, config)
    present = {program.name for program in asked if program.house}
    house = {name: None for game, _ in config.kinds for name in game.house_bots if config.house}
    asked += [house_program(name) for name in house if name not in present]
    found, joined = await _find_entries(config, with_unique_names(asked), say)
    if (count := len(asked) + len(found)) > MAX_BOTS:
        raise UserError(f"a ladder takes at most {MAX_BOTS:,} bots, not {count:,}.")
    # An entrant keeps its name even if a bot of that name is asked for.
    asked = await build_all(with_unique_names(asked, [each.name for each in found]), say)
    waiting = iter(found)

    async def take_in_next() -> None:
        async with aclosing(Caller()) as reader:
            for each in waiting:
                await _take_in(each, config, reader, say)

    async with trio.open_nursery() as nursery:
        for _ in range(min(config.jobs, cores())):
            nursery.start_soon(take_in_next)
    results = _account(found, joined)
    results.benched = [Benched(each.name, each.version, each.fault) for each in found if each.fault]
    for bot, text in zip(asked, () if found else config.bots, strict=False):
        if not bot.house:
            results.entries.append(
                Entry(bot.name, bot.version, [text_without_secrets(text)], [], [*bot.notes], [])
            )
    return [*asked, *(each.program for each in found if each.program)], results


def require_able(programs: Iterable[Program], config: LadderConfig) -> None:
    """Raises UserError if a house bot among them can't play one of the games."""
    for program, (game, _) in product(programs, config.kinds):
        if program.house:
            require_house_bot(program.run[0], game)


async def build_all(programs: Iterable[Program], say: Say) -> list[Program]:
    """Two versions of one folder would build over each other, so the second is built in a copy."""
    built: list[Program] = []
    for program in programs:
        rivals = (each for each in built if each.folder == program.folder and each.env != program.env)
        built.append(await build(program, say, apart=bool(program.build) and any(rivals)))
        if changes := await trio.to_thread.run_sync(changes_since_last_run, built[-1]):
            say(changes)
    return built


def settle(plan: Plan, programs: Sequence[Program], say: Say) -> None:
    """Hold a new plan to these bots and give it its seed, or check that an earlier one has them."""
    is_new, config = plan.versions is None, plan.config
    plan.hold_to(programs)
    if is_new:
        plan.config = config = _with_count(plan, any(bot.remote for bot in programs), say)
        strangers = any(bot.stranger for bot in programs)
        plan.seed = config.seed_for_strangers() if strangers else config.seed
        plan.anonymous = strangers if config.anonymous is None else config.anonymous
        if plan.seed != config.seed:
            say(f"Lest an entry guess it, the seed is made longer: --seed {plan.seed} repeats it.")
        # A log tells of the latest run alone.
        for program in programs:
            with suppress(OSError):
                Log(config.logs, program.name).path.unlink()


def _with_count(plan: Plan, paid: bool, say: Say) -> LadderConfig:
    config, is_duel = plan.config, plan.kind == "duel"
    if config.matches is not None or config.matches_each:
        return config
    if not paid:
        return replace(config, matches=40_000 if is_duel else 2000)
    count, flag = (
        ("it plays 40 matches at most", "--matches")
        if is_duel
        else ("each bot plays 20 matches", "--matches-each")
    )
    say(f"A model's moves may cost money, so {count}. For more, give {flag}.")
    return replace(config, matches=40) if is_duel else replace(config, matches_each=20)


async def _find_entries(
    config: LadderConfig, asked: Sequence[Program], say: Say
) -> tuple[list[Found], Joined | None]:
    """Under their lasting names. `asked` are the run's other bots, whose names no newcomer gets."""
    if not (folder := config.bots_folder):
        return [], None
    rows = config.roster and read_rows(config.roster)
    if is_inside(folder, config.entries):
        raise UserError(f"{ENTRY_FOLDER} is made again in each run. Give --bots the download, or a copy.")
    ours = [*config.confinement.private, folder / ENTRY_FOLDER, folder / LOG_FOLDER]
    submissions = await trio.to_thread.run_sync(read_download, folder, config.entries, ours, say)
    if config.sandbox is not False:
        await check_sandbox(config.confinement)
    found = list(map(Found, submissions))
    joined = _join(rows, found, config, say) if rows else None

    def decide(held: list[HeldName]) -> list[HeldName]:
        names, changes = choose_names(submissions, held, {program.name.lower() for program in asked})
        for entry, name in zip(found, names, strict=True):
            entry.name = name
        return changes

    if len(asked) + len(found) <= MAX_BOTS:
        with open_store(config.db, create=True) as store:
            store.give_names(decide)
    return found, joined


async def _take_in(entry: Found, config: LadderConfig, reader: Caller, say: Say) -> None:
    submission, first = entry.submission, entry.submission.paths[0]
    try:
        folder = Path(os.path.abspath(config.entries / storable(entry.name)))
        entry.path, notes = await take_in(submission.uploads, folder, config.confinement, reader)
        submission.notes += notes
        if _letters(entry.name) not in map(_letters, (first.name, submission.label)):
            say(f"{plain(first.name)} plays as {entry.name}.")
        if submission.notes:
            say(f"{entry.name}: {' '.join(submission.notes)}")
        program = await resolve_entry(entry.path, config.confinement, reader)
        entry.version, files = program.version, (await trio.to_thread.run_sync(take_snapshot, program)).files
        own = (held for path, held in files.items() if path.stat().st_size and not is_paperwork(path.name))
        entry.code = (*sorted(own), *sorted(program.env))
        [entry.program] = await build_all([replace(program, name=entry.name)], say)
        submission.notes += entry.program.notes
    except UserError as error:
        excuse = "this machine can't run it, through no fault of the entry's: " * isinstance(error, HostError)
        entry.fault = f"{excuse}{error}"
        say(f"{entry.name} is benched: {entry.fault.splitlines()[0]}")


def _join(rows: list[list[str]], found: Sequence[Found], config: LadderConfig, say: Say) -> Joined:
    shown = plain(str(config.roster))
    try:
        joined = join(rows, [each.submission.students for each in found], config.roster_column)
    except UserError as error:
        raise UserError(f"the roster {shown} {error}") from None
    say(f"{shown} has {counted(len(joined.owners), 'student')}, found by {plain(listed(joined.by))}.")
    if joined.of_groups:
        say(f"The files seem to be groups'. To give each member the result, add a group column to {shown}.")
    for at in set(range(len(found))).difference(joined.owners):
        found[at].submission.notes.append("No row of the roster is found for it.")
    return joined


def _account(found: Sequence[Found], joined: Joined | None) -> Results:
    results = Results(roster_columns=joined.roster.columns if joined else [])
    enrolled = defaultdict(list)
    if joined:
        named = [at for at, title in enumerate(joined.roster.columns) if _NAME_TITLES.fullmatch(title)]
        for at, (cells, owner) in enumerate(zip(joined.roster.rows, joined.owners, strict=True)):
            student = _student(cells, named)
            if owner is None:
                reason = (
                    _NAMESAKE
                    if at in joined.doubtful
                    else _UNGROUPED
                    if joined.of_groups
                    else "handed in nothing."
                )
                results.roster.append(Enrolled(student, cells, None, reason))
            else:
                results.roster.append(Enrolled(student, cells, found[owner].name, None))
                enrolled[owner].append(student)
    alike = defaultdict(list)
    for each in found:
        alike[each.code].append(each.name)
    for at, each in enumerate(found):
        submission = each.submission
        students = enrolled[at] or [student["name"] for student in submission.students if "name" in student]
        results.entries.append(
            Entry(
                each.name,
                each.version,
                [path.name for path in submission.paths],
                list(dict.fromkeys(students)),
                submission.notes,
                [name for name in alike[each.code] if each.code and name != each.name],
                str(each.path) if each.path else None,
            )
        )
    return results


def _student(cells: Sequence[str], named: Sequence[int]) -> str:
    """Only cells that name a student, since a group's page is sent to all of it and a roster has marks."""
    words = [cells[at] for at in named[:2] if cells[at]]
    with_letters = (cell for cell in cells if any(map(str.isalpha, cell)))
    return " ".join(words) or next(with_letters, cells[0])


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))
