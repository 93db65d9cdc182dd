"""Making a bot ready to start: its packages, its `build`, and for an untrusted one a copy in the cache."""

import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from trio.to_thread import run_sync

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import listed, plain, quote

from ..process import Process, Tail, run_command
from ..sandbox import (
    BUILD_LIMITS,
    FOLDER,
    TOOLS,
    Sandbox,
    as_inside,
    copy_tree,
    drop_stray_links,
    fetches_for,
    is_setting,
    keep_cache,
    require_sandbox,
    run_confined,
    run_fetching,
    walk_tree,
    write_settings,
)
from ..system.errors import HostError, blame
from ..system.files import head, write_whole
from ..system.locks import folder_lock
from .commands import is_path, python_command
from .copying import cached, files_to_copy, key_of, moved
from .diagnosis import diagnose, lfs_notes
from .executables import built_for, install_advice, is_program, on_path
from .program import Confinement, Program
from .pythons import command_for, packages_of, python_for
from .snapshot import (
    Snapshot,
    candidates,
    files_in,
    name_in,
    note_written,
    read_memo,
    stamps_of,
    take_snapshot,
    version_of,
    write_memo,
)
from .variables import as_variables, environment

BUILD_SECONDS = 900
# A day in 1980, since a zip file can hold none before that year.
_LONG_AGO = 315_700_000

Say = Callable[[str], None]


async def build(program: Program, say: Say = lambda text: None, *, apart: bool = False) -> Program:
    """The bot, ready for `launch`. With `apart`, it is built in a copy even if it is the user's own.

    Raises UserError with the tool's output and what to install, or HostError if the machine is at fault.
    """
    if program.house or program.remote:
        return program
    if program.sandboxed:
        await check_sandbox(program.confinement)
    try:
        if apart or program.untrusted:
            snapshot = await run_sync(take_snapshot, program)
            ready, made = await _build_in_cache(program, snapshot, say)
        else:
            snapshot, made = await _build_in_place(ready := program, say)
    except OSError as error:
        where = plain(os.path.basename(str(error.filename)))
        raise blame(error)(f"{program.name} can't be made ready: {where}: {error.strerror}.") from None
    ready = replace(ready, run=ready.run or _program_among(made, ready))
    python = await python_for(ready, say)
    notes = [*_notes(program, ready, python), *lfs_notes(snapshot.files)]
    for note in notes:
        say(f"{program.name}: {note}")
    return replace(
        ready,
        version=version_of(program, snapshot),
        command=tuple(command_for(ready, ready.run, python, kit=True)),
        packages=packages_of(python),
        notes=tuple(notes),
        origin=program,
    )


async def check_sandbox(confinement: Confinement) -> None:
    """Raises HostError with the remedy, unless bots can be confined here."""
    try:
        await require_sandbox(confinement.private)
    except HostError as error:
        raise HostError(f"{error}\nWith --no-sandbox, the bots run with all your rights instead.") from None


def changes_since_last_run(program: Program) -> str | None:
    """For a built bot: why its version is new, if it is."""
    if not program.origin:
        return None
    program = program.origin
    snapshot, memo = take_snapshot(program), read_memo(program)
    changed = list(map(plain, snapshot.differences(memo.played.get(program.name, snapshot.parts))))
    memo.played[program.name] = snapshot.parts
    write_memo(program, memo)
    if not changed or version_of(program, snapshot) == program.fixed_version:
        return None
    some = changed if len(changed) <= 5 else [*changed[:4], f"{len(changed) - 4:,} more"]
    return f"{program.name} has a new version, because of a change to {listed(some)}."


async def _build_in_place(program: Program, say: Say) -> tuple[Snapshot, list[str]]:
    """Unless it is unchanged since its last build here, and every file that was there afterwards still is."""
    if not program.build:
        return await run_sync(take_snapshot, program), []
    folder = program.folder
    async with folder_lock(folder):
        snapshot, memo = await run_sync(take_snapshot, program), read_memo(program)
        place = ascii((sys.platform, platform.machine(), os.path.realpath(folder)))
        whole = all(os.path.lexists(folder / name) for name in memo.present)
        if whole and (memo.built, memo.place) == (snapshot.parts, place):
            return snapshot, memo.made
        for name in snapshot.differences(memo.built) if memo.built else ():
            # A build tool goes by the times of files, and one that was unpacked may seem old.
            with suppress(OSError):
                os.utime(folder / name)
        # A build that fails half-way may spoil the output of the one before.
        memo.built = {}
        write_memo(program, memo)
        await run_sync(_age_compiled_files, folder)
        before = await run_sync(lambda: stamps_of(candidates(program)))
        try:
            made = await _run_build(program, say)
        finally:
            note_written(program, before, by_build=True)
        after, memo = await run_sync(take_snapshot, program), read_memo(program)
        # A file that was edited during the build keeps its earlier digest, and so is built again.
        memo.built = {name: snapshot.parts.get(name, "") for name in after.parts}
        memo.place, memo.made = place, made or memo.made
        memo.present = [name_in(program, path) for path in files_in(folder, caches=True)]
        write_memo(program, memo)
        return after, memo.made


async def _build_in_cache(program: Program, snapshot: Snapshot, say: Say) -> tuple[Program, list[str]]:
    """The bot as its copy is, and the files that the build made. Its own folder is never written to."""
    root, paths = await run_sync(files_to_copy, program, snapshot)
    key = await run_sync(key_of, root, paths, snapshot.version, program.sandboxed)
    home = cached("builds", program.name if program.stranger else str(program.folder), key)
    copy = moved(program, root, paths, home / "files")
    async with folder_lock(home):
        if not (home / "made").exists():
            shutil.rmtree(copy.folder, ignore_errors=True)
            await run_sync(partial(copy_tree, root, paths, copy.folder, keep_links=program.project))
            if program.sandboxed:
                await run_sync(drop_stray_links, copy.folder, program.confinement.private)
            await run_sync(_age_compiled_files, copy.folder)
            made = await _run_build(copy, say) if program.build else []
            write_whole(home / "made", b"\0".join(map(os.fsencode, made)))
        return copy, os.fsdecode((home / "made").read_bytes()).split("\0")


def _age_compiled_files(folder: Path) -> None:
    """They may have come from another machine, or from a Makefile that does not list all that they need."""
    for path in files_in(folder):
        if path.suffix in (".o", ".obj", ".jar") or (path.suffix in ("", ".exe", ".out") and built_for(path)):
            with suppress(OSError):
                if path.resolve().is_relative_to(folder.resolve()):
                    os.utime(path, (_LONG_AGO, _LONG_AGO))


async def _run_build(program: Program, say: Say) -> list[str]:
    """Returns the files that it made or changed."""
    run = python_command(program.run, program.folder)
    # The build may be what makes the Python that `run` names.
    python = sys.executable if run and is_path(run.interpreter) else await python_for(program, say)
    command, folder = command_for(program, program.build, python, kit=False), program.folder
    before = await run_sync(lambda: stamps_of(files_in(folder, caches=True)))
    what, advice = f"the build of {program.name}", install_advice(program)
    advice = advice and f"\nIf the cause is a missing or old tool, and not the code:{advice}"
    if not program.sandboxed:
        say(f"Building {program.name}...")
        env, output = environment(program.env, program.confinement.secrets), Tail()
        async with run_command(command, folder, env, [output.write]) as process:
            await _succeeds(process, folder, what, program.build, output, advice)
    else:
        with tempfile.TemporaryDirectory(dir=folder.parent) as name:
            work, private, output = Path(name), program.confinement.private, Tail()
            env = await _fetch(program, work, say) | as_variables(program.env)
            say(f"Building {program.name}...")
            sandbox = Sandbox(
                BUILD_LIMITS, private, folder, work / "home", readable=packages_of(python), env=env
            )
            async with run_confined(as_inside(command, folder), sandbox, [output.write]) as built:
                await _succeeds(built.process, folder, what, program.build, output, advice)
                folder.rename(work / "sources")
                await run_sync(copy_tree, built.folder, walk_tree(built.folder), folder, FOLDER)
            await run_sync(drop_stray_links, folder, private)
    own = (path for path in files_in(folder, caches=True) if not (program.sandboxed and path.is_symlink()))
    return [name_in(program, path) for path, _ in (await run_sync(stamps_of, own)).items() - before.items()]


async def _fetch(program: Program, work: Path, say: Say) -> dict[str, str]:
    """Fill `work`/home with caches that are this bot's alone. Returns the variables for the build."""
    home, manifests, settings = work / "home", work / "manifests", work / "settings"
    write_settings(home, {})
    env: dict[str, str] = {}
    if fetches := await run_sync(fetches_for, program.folder):
        say(f"Fetching what {program.name} needs...")
        await run_sync(copy_tree, program.folder, walk_tree(program.folder, is_setting), manifests)
    for fetch in fetches:
        write_settings(settings, fetch.files)
        sandbox = Sandbox(BUILD_LIMITS, program.confinement.private, manifests, settings, env=fetch.env)
        what, output = f"fetching what {program.name} needs", Tail()
        with trio.move_on_after(BUILD_SECONDS) as time_allowed:
            async with run_fetching(fetch.command, sandbox, [fetch.registry], [output.write]) as fetched:
                await _succeeds(fetched.process, manifests, what, fetch.command, output)
                await run_sync(keep_cache, fetch, fetched.home, home)
        if time_allowed.cancelled_caught:
            raise UserError(f"{what} did not finish in {BUILD_SECONDS // 60} minutes.")
        write_settings(home, fetch.files | fetch.offline_files)
        env |= fetch.env | fetch.offline_env
    return env


async def _succeeds(
    process: Process, folder: Path, what: str, words: Sequence[str], output: Tail, advice: str = ""
) -> None:
    """Raises UserError unless it does."""
    process.diagnose = partial(diagnose, folder=folder)
    failure = f"did not finish in {BUILD_SECONDS // 60} minutes"
    with trio.move_on_after(BUILD_SECONDS):
        if not (await process.wait() or process.breach):
            return
        failure = process.ending
    said = "".join(f"\n  {line}" for line in output.text(60).splitlines())
    # A build file may call for a compiler that this machine lacks.
    missing = re.findall(r"([\w+]+): (?:command not found|not found|No such file)", said)
    kind = HostError if any(tool in TOOLS and not on_path(tool) for tool in missing) else UserError
    raise kind(f"{what} failed: `{plain(shlex.join(words))}` {failure}.{said}{advice}")


def _program_among(made: Sequence[str], program: Program) -> tuple[str, ...]:
    """The command that starts what a build has made. Raises UserError unless that is one program."""

    def is_started(path: Path) -> bool:
        if path.suffix != ".jar":
            return path.suffix in ("", ".exe", ".out", ".sh") and is_program(path)
        with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as jar:
            return b"Main-Class" in jar.open("META-INF/MANIFEST.MF").read(2**16)
        return False

    def likelihood(name: str) -> tuple[int, ...]:
        """A tool's own programs lie deeper, and the jar that holds its libraries is the largest."""
        path = program.folder / name
        connects = path.suffix == ".jar" or b"FISHPOND_PORT" in head(path, 2**27)
        return connects, -name.count("/"), path.stem == "bot", path.stat().st_size * (path.suffix == ".jar")

    programs = {name: likelihood(name) for name in sorted(made) if is_started(program.folder / name)}
    best = [name for name in programs if programs[name] == max(programs.values())]
    if len(best) != 1:
        found = f"several programs: {listed(list(map(plain, best[:5])))}" if best else "no program"
        raise UserError(f"the build of {program.name} made {found}. Say what to `run` in a bot.toml.")
    return ("java", "-jar", best[0]) if best[0].endswith(".jar") else (f"./{best[0]}",)


def _notes(program: Program, ready: Program, python: str) -> list[str]:
    """Where a bot does not get what it asks for, or has not said."""
    notes, needs, ours = list(program.requirements.notes), program.requirements, platform.python_version()
    if not program.run:
        notes.append(f"It runs `{plain(shlex.join(ready.run))}`, which its build made.")
    if python == sys.executable or packages_of(python):
        run = python_command(ready.run, ready.folder)
        if run and is_path(run.interpreter) and str(ready.folder / run.interpreter) != python:
            notes.append(
                f"{quote(run.interpreter, 200)} does not run here, so it plays on fishpond's Python."
            )
        with suppress(InvalidSpecifier):
            if not SpecifierSet(needs.python).contains(ours, prereleases=True):
                notes.append(f"It asks for Python {plain(needs.python)}, and plays on fishpond's {ours}.")
    return notes
