"""A running command: started under the reaper, with its output always read."""

import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import trio

from fishpond_protocol.wording import quote

from ..system.child import PYTHON
from ..system.errors import blame, describe_exit
from . import reaper
from .output import Tail

Sink = Callable[[bytes], None]
# Output is read by the process that referees, so under limits a flood of it is stopped too.
_FLOOD_MB = 64
_FLOOD_SECONDS = 5
_SIGKILL = 9
# The first three bytes of the status with which windows_reaper.py names a limit.
_WINDOWS_BREACH = 0xE0F150
_BREACHES = {
    reaper.MEMORY: "used more than its {0.memory_mb:,} MB of memory",
    reaper.TASKS: "had more than {0.tasks:,} processes and threads",
    reaper.SCRATCH: "filled its scratch space of {0.scratch_mb:,} MB",
    reaper.FILES: "made more than {0.scratch_files:,} files",
}


class ResourceLimits(NamedTuple):
    """For a command together with all its descendants."""

    memory_mb: int
    #: Processes and threads.
    tasks: int = 256
    #: What it may write, in the sandbox.
    scratch_mb: int = 64
    scratch_files: int = 10_000


class Process:
    def __init__(
        self, pid: int, control: socket.socket, sinks: Sequence[Sink], limits: ResourceLimits | None
    ) -> None:
        #: The reaper's. The command is among its descendants.
        self.pid = pid
        #: None while it runs; negative for the signal that ended it.
        self.returncode: int | None = None
        #: The limit that it was stopped for passing, as the rest of a sentence that begins with its name.
        self.breach: str | None = None
        #: Given the stderr of a command that has failed, it may name the cause, which is added to that.
        self.diagnose: Callable[[str], str] = lambda stderr: ""
        #: Given its stdout, and not its stderr.
        self.capture: Sink = lambda data: None
        #: Whether it has been paused, with its descendants.
        self.paused = False
        self._control = control
        self._sinks = sinks
        self._limits = limits
        self._sandboxed = False
        self._ended = trio.Event()
        self._stderr = Tail()
        self._printed, self._printed_since = 0, -inf

    async def wait(self) -> int:
        """Return once it has exited, its descendants are gone and its last output has been read."""
        await self._ended.wait()
        assert self.returncode is not None
        return self.returncode

    @property
    def ending(self) -> str:
        """How it ended, as the rest of a sentence that begins with its name."""
        assert self.returncode is not None
        return self.breach or describe_exit(self.returncode)

    def stderr_tail(self, lines: int = 15) -> str:
        """Its last lines of stderr, safe to print."""
        return self._stderr.text(lines)

    def watch_sandbox(self, root: int) -> None:
        """Have the reaper hold the sandbox whose root folder is open as `root` to the limits."""
        self._sandboxed = True
        if sys.platform == "linux":
            socket.send_fds(self._control, [b"."], [root])

    def pause(self) -> bool:
        """Only on Linux. Returns whether any of them was running, which a second call should not find."""
        self.paused = True
        stopped: set[int] = set()
        running = False
        if sys.platform == "linux":
            # One may have forked since they were listed.
            while pids := self._descendants() - stopped:
                running = running or any(map(reaper.is_running, pids))
                reaper.send_each(signal.SIGSTOP, pids)
                stopped |= pids
        return running

    def is_busy(self) -> bool:
        return any(map(reaper.is_running, self._descendants())) if sys.platform == "linux" else False

    def resume(self) -> None:
        if sys.platform == "linux" and self.paused:
            reaper.send_each(signal.SIGCONT, self._descendants())
        self.paused = False

    def _descendants(self) -> set[int]:
        return reaper.descendants(self.pid) if self.returncode is None else set()

    def _stop(self) -> None:
        self.resume()
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)

    async def _follow(self, child: trio.Process) -> None:
        assert child.stdout and child.stderr
        try:
            with trio.CancelScope(shield=True):
                async with trio.open_nursery() as readers:
                    readers.start_soon(self._read, child.stdout, [self.capture, *self._sinks])
                    readers.start_soon(self._read, child.stderr, [self._stderr.write, *self._sinks])
                    await child.wait()
                    # A process that got away from the reaper could hold the pipes open for ever.
                    readers.cancel_scope.deadline = trio.current_time() + 1
            self._tell_breach(child.returncode or 0)
            if child.returncode and child.returncode > 0 and (cause := self.diagnose(self.stderr_tail())):
                self._tell(f"fishpond: {cause}\n")
        finally:
            status = -_SIGKILL if child.returncode is None else child.returncode
            # bubblewrap reports a signal as a shell does.
            self.returncode = 128 - status if self._sandboxed and 128 < status < 128 + 32 else status
            self._ended.set()

    async def _read(self, stream: trio.abc.ReceiveStream, sinks: Sequence[Sink]) -> None:
        async with stream:
            while data := await stream.receive_some(2**16):
                for sink in sinks:
                    sink(bytes(data))
                if self._limits:
                    self._count_output(len(data))

    def _count_output(self, size: int) -> None:
        if (now := trio.current_time()) > self._printed_since + _FLOOD_SECONDS:
            self._printed, self._printed_since = 0, now
        self._printed += size
        if self._printed > _FLOOD_MB * 2**20:
            self.breach = f"printed more than {_FLOOD_MB} MB within {_FLOOD_SECONDS} seconds"
            self._stop()

    def _tell_breach(self, status: int) -> None:
        if self._limits and status >> 8 == _WINDOWS_BREACH:
            self.breach = _BREACHES.get(bytes([status & 0xFF]), "passed a limit").format(self._limits)
        with suppress(OSError):
            self._control.setblocking(False)
            if passed := self._control.recv(1):
                self.breach = _BREACHES[passed].format(self._limits)
        if self.breach:
            self._tell(f"\nfishpond: stopped, because it {self.breach}.\n")

    def _tell(self, text: str) -> None:
        for sink in (self._stderr.write, *self._sinks):
            sink(text.encode(errors="replace"))


@asynccontextmanager
async def run_command(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    sinks: Sequence[Sink],
    limits: ResourceLimits | None = None,
    pass_fds: Sequence[int] = (),
    one_core: bool = False,
) -> AsyncIterator[Process]:
    """Run any command under the reaper, and give all its output to each of `sinks`."""
    bounds = (limits.memory_mb, limits.tasks, limits.scratch_files) if limits else (0, 0, 0)
    try:
        await trio.lowlevel.checkpoint()
        control, theirs = socket.socketpair()
        with theirs, trio.CancelScope(shield=True):
            try:
                arguments = [*map(str, bounds), *command]
                env = {**env, reaper.ONE_CORE: "1"} if one_core else env
                child = await _start_reaper(arguments, theirs, pass_fds, cwd=folder, env=env)
            except BaseException:
                control.close()
                raise
    except OSError as error:
        raise blame(error)(f"can't start {quote(command[0], 200)}: {error.strerror}.") from None
    process = Process(child.pid, control, sinks, limits)
    raised: BaseException | None = None
    with control:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(process._follow, child)
            try:
                yield process
            except BaseException as error:
                # Raised outside the nursery, which would wrap the caller's exception in a group.
                raised = error
            with trio.CancelScope(shield=True):
                process._stop()
                await process.wait()
    if raised:
        raise raised


async def _start_reaper(
    arguments: Sequence[str], control: socket.socket, pass_fds: Sequence[int], **options: Any
) -> trio.Process:
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if sys.platform == "win32":
        script = Path(__file__).with_name("windows_reaper.py")
        # In a hidden console of its own, which neither takes our keys nor gets our Ctrl-C.
        options |= {"stdin": subprocess.PIPE, "creationflags": subprocess.CREATE_NO_WINDOW}
        child = await trio.lowlevel.open_process([PYTHON, "-I", "-S", script, *arguments], **options)
        assert child.stdin
        # If it has died already, its status tells of that.
        with suppress(trio.BrokenResourceError):
            async with child.stdin:
                await child.stdin.send_all(control.share(child.pid))
        return child
    else:
        options |= {"stdin": control.fileno(), "start_new_session": True, "pass_fds": pass_fds}
        return await trio.lowlevel.open_process([PYTHON, "-I", "-S", reaper.__file__, *arguments], **options)
