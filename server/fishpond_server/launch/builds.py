"""Running a bot's `build`, when it is needed."""

import fcntl
import os
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from .build_cache import read_build_record, write_build_record
from .build_steps import build_step
from .command import run_command
from .environment import environment
from .process import command_for, install_advice
from .program import Program
from .sandbox_builds import build_confined
from .versions import digest, files_in, note_made, source_files, version_of


def needs_build(program: Program) -> bool:
    """True if its sources have changed since the last build, or a file that was there afterwards is gone."""
    if not program.build:
        return False
    cached = read_build_record(program)
    return cached.built != version_of(program) or not all(
        os.path.lexists(program.folder / path) for path in cached.present
    )


async def build(
    program: Program, secrets: Collection[str] = (), say: Callable[[str], None] = lambda text: None
) -> None:
    """Make a bot ready for `launch`. Raises UserError with the compiler's output and what to install."""
    if program.confinement.sandbox and not program.house:
        async with _build_lock(program.folder):
            return await build_confined(program, say)
    if program.build:
        async with _build_lock(program.folder):
            if await trio.to_thread.run_sync(needs_build, program):
                say(f"Building {program.name}...")
                await _build(program, secrets)
    command_for(program, program.run)


async def _build(program: Program, secrets: Collection[str]) -> None:
    command = command_for(program, program.build)
    cached = read_build_record(program)
    # A build that fails half-way may spoil the output of the one before.
    cached.built = ""
    write_build_record(program, cached)
    version = version_of(program)
    written = {
        path
        for path in source_files(program)
        if cached.made.get(os.path.relpath(path, program.folder)) != digest(path)
    }
    try:
        with build_step(f"the build of {program.name}", program.build, install_advice(program)) as step:
            async with run_command(
                command, program.folder, environment(program.env, secrets), step.sinks
            ) as process:
                await step.succeeded(process)
    finally:
        note_made(program, source_files(program) - written)
    cached = read_build_record(program)
    cached.built = version
    present = await trio.to_thread.run_sync(list, files_in(program.folder, with_output=True))
    cached.present = [os.path.relpath(path, program.folder) for path in present if not _is_temporary(path)]
    write_build_record(program, cached)


def _is_temporary(path: Path) -> bool:
    """A store's side files and editors' swap files come and go, and are no sign of a cleaned build."""
    return path.name.endswith(("-wal", "-shm", "-journal", ".swp", "~"))


@asynccontextmanager
async def _build_lock(folder: Path) -> AsyncIterator[None]:
    """Two builds in one folder, from this run or another, would spoil each other."""
    try:
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise UserError(f"can't read {plain(str(folder))}: {error.strerror}.") from None
    try:
        # Some network disks have no locks.
        with suppress(OSError):
            while True:
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    await trio.sleep(0.1)
        yield
    finally:
        os.close(handle)
