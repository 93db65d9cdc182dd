"""Making a bot ready: installing its dependencies and running its `build`, when they are needed."""

import os
import platform
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

import trio
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from fishpond_protocol.wording import plain, quote

from .build_cache import read_build_record, record_path, write_build_record
from .build_steps import build_step
from .command import run_command
from .command_words import build_words, install_advice, run_words
from .diagnosis import diagnose
from .environment import environment
from .folder_lock import folder_lock
from .installs import install
from .interpreters import python_for
from .program import Program
from .python_command import python_command
from .sandbox_builds import build_confined
from .spelling import is_path, relative
from .stale_output import age_output, touch_changed
from .versions import digest, files_in, note_made, source_files, version_of


def needs_build(program: Program) -> bool:
    """True if its sources have changed since the last build, or a file that was there afterwards is gone.

    A build that came with the folder from elsewhere does not count.
    """
    if not program.build:
        return False
    version, cached = version_of(program), read_build_record(program)
    return (cached.built, cached.place) != (version, _place(program)) or not all(
        os.path.lexists(program.folder / path) for path in cached.present
    )


async def build(
    program: Program, secrets: Collection[str] = (), say: Callable[[str], None] = lambda text: None
) -> None:
    """Make a bot ready for `launch`. Raises UserError with the tool's output and what to install."""
    if program.house:
        return
    command = python_command(program.run, program.folder)
    named = command.interpreter if command else ""
    if program.confinement.sandbox:
        async with folder_lock(program.folder):
            program = await build_confined(program, say)
    elif program.build:
        # The build may be what makes the Python that `run` names.
        if not is_path(named):
            await install(program, secrets, say)
        async with folder_lock(program.folder):
            if await trio.to_thread.run_sync(needs_build, program):
                say(f"Building {program.name}...")
                await _build(program, secrets)
    for note in _notes(program, named):
        say(f"{program.name}: {note}")
    await install(program, secrets, say)
    run_words(program)


def _notes(program: Program, named: str) -> Iterator[str]:
    """Where a Python bot does not get what it asks for."""
    python, wanted = python_for(program), program.dependencies.python
    if python.kind not in ("ours", "cached"):
        return
    yield from program.dependencies.notes
    if program.confinement.sandbox and program.dependencies.origins:
        yield "in the sandbox, its own indexes, URLs and paths are ignored. This machine's index is used."
    ours = platform.python_version()
    if is_path(named):
        yield f"{quote(named, 200)} is missing or does not run here, so it plays on fishpond's Python."
    with suppress(InvalidSpecifier):
        if not SpecifierSet(wanted).contains(ours, prereleases=True):
            yield f"it asks for Python {plain(wanted)}, and plays on fishpond's, which is {ours}."


async def _build(program: Program, secrets: Collection[str]) -> None:
    command, version = build_words(program), version_of(program)
    cached = read_build_record(program)
    sources = {relative(path, program.folder): digest(path) for path in source_files(program)}
    written = {name: held for name, held in sources.items() if cached.made.get(name) != held}
    with suppress(OSError):
        touch_changed(program, cached.sources, written, record_path(program).stat().st_mtime_ns)
    await trio.to_thread.run_sync(age_output, program)
    # A build that fails half-way may spoil the output of the one before.
    cached.built, cached.sources = "", written
    write_build_record(program, cached)
    try:
        with build_step(f"the build of {program.name}", program.build, install_advice(program)) as step:
            async with run_command(
                command, program.folder, environment(program.env, secrets), step.sinks
            ) as process:
                process.diagnose = partial(diagnose, folder=program.folder)
                await step.succeeded(process)
    finally:
        after = source_files(program)
        note_made(program, [path for path in after if relative(path, program.folder) not in written])
    cached = read_build_record(program)
    cached.built, cached.place = version, _place(program)
    present = await trio.to_thread.run_sync(list, files_in(program.folder, with_output=True))
    cached.present = [relative(path, program.folder) for path in present if not _is_temporary(path)]
    write_build_record(program, cached)


def _place(program: Program) -> str:
    where = ascii((sys.platform, platform.machine(), os.path.realpath(program.folder)))
    return sha256(where.encode()).hexdigest()[:16]


def _is_temporary(path: Path) -> bool:
    """A store's side files and editors' swap files come and go, and are no sign of a cleaned build."""
    return path.name.endswith(("-wal", "-shm", "-journal", ".swp", "~"))
