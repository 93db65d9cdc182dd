"""A running bot: its command and its variables, in the sandbox or not."""

import socket
import sys
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractContextManager, asynccontextmanager, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from .command import Process, Sink, run_command
from .command_words import run_words
from .diagnosis import diagnose
from .environment import as_variables, environment, runtime_settings
from .installs import installed_for
from .output import Log
from .program import Program
from .sandbox.bubblewrap import Sandbox, run_confined
from .sandbox.stage import as_inside, as_staged, stage_of
from .versions import SavedFiles

Accept = Callable[[socket.socket], AbstractContextManager[object]]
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
            sandbox = Sandbox(limits, program.confinement.private, env=as_variables(own), port=port)
            if program.house:
                command = run_words(program)
            else:
                copy = staged(program, files := stage_of(program) / "files")
                command = as_inside(run_words(copy), files)
                sandbox = replace(
                    sandbox, files=files, copy_bytes=_WRITABLE_BYTES, readable=installed_for(copy)
                )
            async with run_confined(command, sandbox, sinks) as confined:
                confined.process.diagnose = partial(diagnose, folder=program.folder)
                with accept_on(confined.listener):
                    yield confined.process
            return
        command, saved = run_words(program), SavedFiles(program)
        try:
            async with run_command(
                command, program.folder, environment(own, secrets), sinks, limits
            ) as process:
                process.diagnose = partial(diagnose, folder=program.folder)
                yield process
        finally:
            saved.note()


def staged(program: Program, files: Path) -> Program:
    """The bot as its copy in `files` is."""
    run, build = (tuple(as_staged(words, program, files)) for words in (program.run, program.build))
    return replace(program, folder=files, run=run, build=build)


def _echo(data: bytes) -> None:
    with suppress(OSError):
        sys.stderr.write(data.decode(errors="replace"))
        sys.stderr.flush()
