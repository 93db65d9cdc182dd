"""A running bot: its command and its variables, in the sandbox or not."""

import os
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, closing, nullcontext, suppress
from functools import partial
from pathlib import Path

import trio

from fishpond_bots.kit.loading import NOTE, SCRIPT
from fishpond_protocol.errors import UserError

from ..process import Log, Process, Sink, run_command
from ..sandbox import Sandbox, as_inside, run_confined
from .diagnosis import diagnose
from .program import Program
from .snapshot import Stamps, candidates, note_written, stamps_of
from .variables import as_variables, environment, runtime_settings

Accept = Callable[[socket.socket], AbstractContextManager[object]]
#: Bots are promised 30 seconds to connect and queue, and the interpreter that runs them needs some too.
START_SECONDS = 35
# This much of a sandboxed bot's files is copied to its scratch space, so that it can save over them.
_WRITABLE_BYTES = 8 * 2**20


@asynccontextmanager
async def launch(
    program: Program,
    *,
    port: int,
    name: str,
    token: str,
    logs: Path | None = None,
    echo: bool = False,
    accept_on: Accept = nullcontext,
) -> AsyncIterator[Process]:
    """Start a built bot. Leaving the block, also by cancellation, ends it and all its descendants.

    What it prints is added to its log, and with `echo` copied to our stderr. A bot in the sandbox has a
    loopback of its own, so what it sends to `port` arrives at the listener that `accept_on` is given.
    """
    variables = {"HOST": "127.0.0.1", "PORT": port, "NAME": name, "TOKEN": token}
    limits, confinement = program.limits, program.confinement
    own = [*runtime_settings(limits), *program.env, *(f"FISHPOND_{k}={v}" for k, v in variables.items())]
    own += [f"{SCRIPT}={int(program.script or 0)}"] * (program.script is not None)
    if program.copied:
        # The cache drops what nobody uses.
        with suppress(OSError):
            os.utime(program.folder.parent)
    with ExitStack() as stack:
        sinks: list[Sink] = [stack.enter_context(closing(Log(logs, name))).write] if logs else []
        sinks += [_echo] * echo
        if limits and program.sandboxed:
            files, env = program.folder, as_variables(own)
            sandbox = Sandbox(
                limits,
                confinement.private,
                files,
                None,
                _WRITABLE_BYTES,
                program.packages,
                (),
                env,
                port,
                True,
            )
            async with run_confined(as_inside(program.command, files), sandbox, sinks) as confined:
                confined.process.diagnose = partial(diagnose, folder=files, notes=program.notes)
                with accept_on(confined.listener):
                    yield confined.process
            return
        env, before = environment(own, confinement.secrets), await trio.to_thread.run_sync(_stamps, program)
        try:
            async with run_command(program.command, program.folder, env, sinks, limits) as process:
                process.diagnose = partial(diagnose, folder=program.folder, notes=program.notes)
                yield process
        finally:
            if before is not None:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(partial(note_written, program, before, by_build=False))


def notes_of(process: Process) -> list[str]:
    """What the kit has left out of a bot, which it says just before it connects."""
    return [
        line.removeprefix(NOTE) for line in process.stderr_tail(100).splitlines() if line.startswith(NOTE)
    ][:10]


async def connects(program: Program) -> bool:
    """Whether a built bot connects to its port, before it exits or its time to start is over."""
    with socket.create_server(("127.0.0.1", 0)) as ours:
        listeners, port = [ours], ours.getsockname()[1]

        def accept_on(confined: socket.socket) -> AbstractContextManager[None]:
            listeners.append(confined)
            return nullcontext()

        async with launch(
            program, port=port, name=program.name, token="0" * 32, accept_on=accept_on
        ) as process:
            with trio.move_on_after(START_SECONDS):
                while True:
                    exited = process.returncode is not None
                    with trio.move_on_after(0.05):
                        await trio.lowlevel.wait_readable(listeners[-1])
                        return True
                    if exited:
                        break
    return False


def _stamps(program: Program) -> Stamps | None:
    """Of the files that a bot may write in its own folder. With `sources`, the user has chosen."""
    with suppress(OSError, UserError):
        if not (program.house or program.remote or program.copied or program.sources):
            return stamps_of(candidates(program))
    return None


def _echo(data: bytes) -> None:
    with suppress(OSError):
        sys.stderr.write(data.decode(errors="replace"))
        sys.stderr.flush()
