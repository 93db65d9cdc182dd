"""A running bot: started under the reaper, with its output always read."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from . import reaper
from .environment import environment
from .output import Log, Tail
from .program import Program
from .versions import SavedFiles

Sink = Callable[[bytes], None]
# With -P, a random.py in the current folder can't pose as the standard library's.
_KIT = (sys.executable, "-P", "-m", "fishpond_bots")


class Process:
    def __init__(self) -> None:
        #: None while it runs; negative for the signal that ended it.
        self.returncode: int | None = None
        self._ended = trio.Event()
        self._stderr = Tail()

    async def wait(self) -> int:
        """Return once it has exited, its descendants are gone and its last output has been read."""
        await self._ended.wait()
        assert self.returncode is not None
        return self.returncode

    def stderr_tail(self, lines: int = 15) -> str:
        """Its last lines of stderr, safe to print."""
        return self._stderr.text(lines)


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    names = {int(number): number.name for number in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"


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
) -> AsyncIterator[Process]:
    """Start a built bot. Leaving the block, also by cancellation, ends it and all its descendants.

    Its stdout and stderr are added to `log`, and with `echo` copied to our stderr. Raises UserError if
    the program that runs it is missing.
    """
    variables = {"HOST": host, "PORT": str(port), "NAME": name, "TOKEN": token}
    env = environment(program.env, secrets) | {f"FISHPOND_{key}": value for key, value in variables.items()}
    command = command_for(program, program.run)
    if program.house or program.run[0].lower().endswith(".py"):
        command = (*_KIT, *program.run)
    saved = SavedFiles(program)
    file = Log(log) if log else None
    sinks = [*([file.write] if file else []), *([_echo] if echo else [])]
    try:
        async with run_command(command, program.folder, env, sinks) as process:
            yield process
    finally:
        saved.note()
        if file:
            file.close()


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


@asynccontextmanager
async def run_command(
    command: Sequence[str], folder: Path, env: dict[str, str], sinks: Sequence[Sink]
) -> AsyncIterator[Process]:
    """Run any command under the reaper, and give all its output to each of `sinks`."""
    try:
        await trio.lowlevel.checkpoint()
        with trio.CancelScope(shield=True):
            child = await trio.lowlevel.open_process(
                [sys.executable, "-I", "-S", reaper.__file__, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=env,
                start_new_session=True,
            )
    except OSError as error:
        raise UserError(f"can't start {quote(command[0], 200)}: {error.strerror}.") from None
    assert child.stdin
    process = Process()
    raised: BaseException | None = None
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_follow, child, process, sinks)
        try:
            yield process
        except BaseException as error:
            # Raised outside the nursery, which would wrap the caller's exception in a group.
            raised = error
        with trio.CancelScope(shield=True):
            await child.stdin.aclose()
            await process.wait()
    if raised:
        raise raised


async def _follow(child: trio.Process, process: Process, sinks: Sequence[Sink]) -> None:
    assert child.stdout and child.stderr
    try:
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as readers:
                readers.start_soon(_read, child.stdout, sinks)
                readers.start_soon(_read, child.stderr, [process._stderr.write, *sinks])
                await child.wait()
                # A process that got away from the reaper could hold the pipes open for ever.
                readers.cancel_scope.deadline = trio.current_time() + 1
    finally:
        process.returncode = -signal.SIGKILL if child.returncode is None else child.returncode
        process._ended.set()


async def _read(stream: trio.abc.ReceiveStream, sinks: Sequence[Sink]) -> None:
    async with stream:
        while data := await stream.receive_some(2**16):
            for sink in sinks:
                sink(bytes(data))


def _echo(data: bytes) -> None:
    with suppress(OSError):
        sys.stderr.write(data.decode(errors="replace"))
        sys.stderr.flush()
