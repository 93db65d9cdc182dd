"""A running bot: its command and its variables, in the sandbox or not."""

import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from .command import Process, Sink, run_command
from .environment import as_variables, environment, runtime_settings
from .output import Log
from .program import Program
from .sandbox.bubblewrap import Sandbox, run_confined
from .sandbox.stage import as_inside, as_staged, stage_of
from .versions import SavedFiles

Accept = Callable[[socket.socket], AbstractContextManager[object]]
# With -P, a random.py in the current folder can't pose as the standard library's.
_KIT = (sys.executable, "-P", "-m", "fishpond_bots")
# This much of a sandboxed bot's files is copied to its scratch space, so that it can save over them.
_WRITABLE_BYTES = 8 * 2**20


@asynccontextmanager
async def launch(
    program: Program,
    *,
    host: str,
    port: int,
    name: str,
    token: str,
    log: Path | None = None,
    echo: bool = False,
    secrets: Collection[str] = (),
    accept_on: Accept = nullcontext,
) -> AsyncIterator[Process]:
    """Start a built bot. Leaving the block, also by cancellation, ends it and all its descendants.

    Its stdout and stderr are added to `log`, and with `echo` copied to our stderr. A bot in the sandbox has a
    loopback of its own, so what it sends to `port` arrives at the listener that `accept_on` is given. Raises
    UserError if the program that runs it is missing.
    """
    variables = {"HOST": host, "PORT": str(port), "NAME": name, "TOKEN": token}
    limits = program.confinement.limits
    own = [*runtime_settings(limits), *program.env, *(f"FISHPOND_{k}={v}" for k, v in variables.items())]
    with closing(Log(log)) if log else nullcontext() as file:
        sinks: list[Sink] = [*([file.write] if file else []), *([_echo] if echo else [])]
        if limits and program.confinement.sandbox:
            files = None if program.house else stage_of(program) / "files"
            command = (
                as_inside(_run_command(staged(program, files)), files) if files else _run_command(program)
            )
            private, env = program.confinement.private, as_variables(own)
            sandbox = Sandbox(limits, private, files, copy_bytes=_WRITABLE_BYTES, env=env, port=port)
            async with run_confined(command, sandbox, sinks) as confined:
                with accept_on(confined.listener):
                    yield confined.process
            return
        command, saved = _run_command(program), SavedFiles(program)
        try:
            async with run_command(
                command, program.folder, environment(own, secrets), sinks, limits
            ) as process:
                yield process
        finally:
            saved.note()


def _run_command(program: Program) -> Sequence[str]:
    command = command_for(program, program.run)
    return (*_KIT, *program.run) if program.house or program.run[0].lower().endswith(".py") else command


def staged(program: Program, files: Path) -> Program:
    """The bot as its copy in `files` is."""
    run, build = (tuple(as_staged(words, program, files)) for words in (program.run, program.build))
    return replace(program, folder=files, run=run, build=build)


def command_for(program: Program, words: Sequence[str]) -> Sequence[str]:
    """`run` or `build` as it can be executed. Raises UserError saying what to install."""
    first, *rest = words
    if program.house or first.lower().endswith(".py"):
        return (sys.executable, *words)
    local = program.folder / first
    if "/" not in first and shutil.which(first):
        return words
    if os.path.isfile(local):
        if not os.access(local, os.X_OK):
            raise UserError(f"{program.name} can't start: {plain(str(local))} is not executable (chmod +x).")
        return (str(local), *rest)
    advice = install_advice(program)
    if "/" in first:
        raise UserError(f"{program.name} can't start: there is no file {quote(first, 200)}.{advice}")
    raise UserError(
        f"{program.name} needs {quote(first)}, which is not installed or not on the PATH."
        + (advice or f" Install {plain(first)} and try again.")
    )


def install_advice(program: Program) -> str:
    return "".join(f"\n{plain(line)}" for line in program.install.strip().splitlines())


def _echo(data: bytes) -> None:
    with suppress(OSError):
        sys.stderr.write(data.decode(errors="replace"))
        sys.stderr.flush()
