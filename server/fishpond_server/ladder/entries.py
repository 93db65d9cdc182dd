"""The entries that `--bots` brings: each student's files as a named program, or the reason why not."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import counted, listed, plain

from ..intake.assembly import assemble
from ..intake.bounds import check_entry
from ..intake.download import read_download
from ..intake.joining import Joined, join
from ..intake.roster import read_rows
from ..intake.sites import Submission
from ..launch import Confinement, Program
from ..launch.program import name_from
from ..launch.resolving import resolve_path
from ..launch.spelling import storable
from ..launch.versions import digest, source_files
from ..store import open_store
from ..store.runs import HeldName
from .config import ENTRY_FOLDER, LOG_FOLDER, MAX_BOTS, LadderConfig
from .naming import Applicant, choose_names
from .results import Enrolled, Entry, Results

_NAME_TITLES = re.compile(
    r"student|((first|last|full|given|family|student|sur|vor|nach|vollständiger)[ _]?)?name|(pré)?nom( .*)?"
    r"|nombre.*|apellido.*|(cog)?nome|roster_identifier",
    re.IGNORECASE,
)
_NAMESAKE = "can't be told from another student of that name. Use a roster that has the course site's ids."


@dataclass
class Found:
    """It has a program or a fault."""

    submission: Submission
    name: str = ""
    program: Program | None = None
    fault: str | None = None
    #: The same for entries with the same code.
    code: tuple[str, ...] = ()

    @property
    def version(self) -> str | None:
        return self.program.version if self.program else None


async def find_entries(
    config: LadderConfig, folder: Path, asked: Sequence[Program], say: Callable[[str], None]
) -> tuple[list[Found], Results]:
    """`asked` are the run's other bots, whose names no newcomer gets. Nothing is built or run."""
    rows = config.roster and read_rows(config.roster)
    if Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(config.entries)):
        raise UserError(f"{ENTRY_FOLDER} is made again in each run. Give --bots the download, or a copy.")
    ours = [config.entries, config.roster, config.report, folder / ENTRY_FOLDER, folder / LOG_FOLDER]
    ours += config.confinement.private
    download = await trio.to_thread.run_sync(
        read_download, folder, config.entries, list(filter(None, ours)), say
    )
    if (count := len(asked) + len(download.submissions)) > MAX_BOTS:
        raise UserError(f"a ladder takes at most {MAX_BOTS:,} bots, not {count:,}.")
    found = list(map(Found, download.submissions))
    joined = _join(rows, found, config, say) if rows else None
    for each in found:
        if each.submission.uploads is None:
            await trio.to_thread.run_sync(_resolve, each, config.confinement, download.unpacked)
    _name(found, {program.name.lower() for program in asked}, config.db)
    for each in found:
        if each.submission.uploads is not None:
            await trio.to_thread.run_sync(
                _assemble, each, config.entries / storable(each.name), config.confinement
            )
    results = _account(found, joined)
    for each, entry in zip(found, results.entries, strict=True):
        _tell_of(each, entry, say)
    return found, results


def _resolve(entry: Found, confinement: Confinement, unpacked: bool) -> None:
    """A bot that plays where it is. A link in a teacher's own folder is the teacher's."""
    path = entry.submission.paths[0]
    try:
        if unpacked:
            check_entry(path)
        # What lies beside it is other people's.
        _take(entry, resolve_path(path, replace(confinement, private=(*confinement.private, path.parent))))
    except UserError as error:
        entry.fault = str(error)


def _assemble(entry: Found, folder: Path, confinement: Confinement) -> None:
    try:
        program, notes = assemble(entry.submission.uploads or (), folder, confinement=confinement)
        entry.submission.notes += notes
        _take(entry, program)
    except UserError as error:
        entry.fault = str(error)


def _take(entry: Found, program: Program) -> None:
    entry.program = program
    # Names don't count, since a copy is often renamed.
    with suppress(OSError):
        entry.code = tuple(sorted(digest(path) for path in source_files(program) if path.stat().st_size))


def _name(found: Sequence[Found], reserved: Collection[str], db: str) -> None:
    applicants = []
    for entry in found:
        own = name_from(entry.submission.label)
        asked = entry.program.name if entry.program and entry.program.name != own else ""
        applicants.append(Applicant(entry.submission.key, own, None if entry.fault else asked))

    def decide(held: list[HeldName]) -> list[HeldName]:
        names, changes = choose_names(applicants, held, reserved)
        for entry, name in zip(found, names, strict=True):
            entry.name = name
        return changes

    with open_store(db, create=True) as store:
        store.give_names(decide)


def _join(
    rows: list[list[str]], found: Sequence[Found], config: LadderConfig, say: Callable[[str], None]
) -> Joined:
    joined, shown = join(rows, [each.submission.students for each in found]), plain(str(config.roster))
    if not joined:
        sought = listed([plain(value) for value in found[0].submission.students[0].values()], "or")
        raise UserError(
            f"the roster {shown} has none of the students who handed something in. For "
            f"{plain(found[0].submission.paths[0].name)}, one of its columns would have {sought}."
        )
    columns = listed(list(map(plain, joined.by)))
    say(f"{shown} has {counted(len(joined.owners), 'student')}, found by {columns}.")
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
                reason = _NAMESAKE if at in joined.doubtful else "handed in nothing."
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
            )
        )
    return results


def _student(cells: Sequence[str], named: Sequence[int]) -> str:
    """Only cells that name a student, since a group's page is sent to all of it and a roster has marks."""
    words = [cells[at] for at in named[:2] if cells[at]]
    with_letters = (cell for cell in cells if any(map(str.isalpha, cell)))
    return " ".join(words) or next(with_letters, cells[0])


def _tell_of(found: Found, entry: Entry, say: Callable[[str], None]) -> None:
    path = found.submission.paths[0]
    if found.program and _letters(entry.name) not in map(_letters, (path.name, found.submission.label)):
        say(f"{plain(path.name)} plays as {entry.name}.")
    if entry.notes:
        say(f"{entry.name}: {' '.join(entry.notes)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))
