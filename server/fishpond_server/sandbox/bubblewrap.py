"""Running one command in a sandbox of its own."""

import marshal
import os
import platform
import secrets
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import trio

from fishpond_protocol.wording import quote

from ..process import Process, ResourceLimits, Sink, run_command
from ..system.errors import HostError
from . import inside
from .mounts import mount, view
from .seccomp import MACHINES, filter_for

# Root lends each sandbox a user of its own from here, far above those of people and containers. As root, even
# with no capability, a bot could change the modes in /dev and /proc, and would have no limit on processes.
_USERS = range(0x7000_0000, 0x7FFE_0000)
_NAMESPACES = ("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")


BUILD_LIMITS = ResourceLimits(memory_mb=4096, tasks=2048, scratch_mb=2048, scratch_files=200_000)


@dataclass(frozen=True)
class Sandbox:
    limits: ResourceLimits
    #: What must stay hidden, even inside a toolchain.
    private: Collection[Path] = ()
    #: What the command finds in its folder and in its home. It changes only copies.
    files: Path | None = None
    home: Path | None = None
    #: Past this many bytes, those are not copied, and are read-only.
    copy_bytes: int = 2**62
    #: More of the machine to show, at the same paths. Only a tool that runs no entrant's code may write.
    readable: Collection[Path] = ()
    writable: Collection[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    #: The port on the sandbox's own loopback that leads to `Confined.listener`.
    port: int = 0
    #: Keep it to one of the cores that this process has. No command can change its own.
    one_core: bool = False


class Confined(NamedTuple):
    process: Process
    #: The only way out.
    listener: socket.socket
    #: The command's folder and home. They outlast it, until the block is left.
    folder: Path
    home: Path


class SetUpError(HostError):
    """The sandbox could not be made, so the command was not run."""

    def __init__(self, text: str, said: str = "") -> None:
        super().__init__(f"{text}: {said}" if said else text)
        #: The output of whatever failed.
        self.said = said


@asynccontextmanager
async def run_confined(
    command: Sequence[str], sandbox: Sandbox, sinks: Sequence[Sink]
) -> AsyncIterator[Confined]:
    """As `run_command`. Raises SetUpError."""
    bwrap = _program()
    user = secrets.choice(_USERS) if os.geteuid() == 0 and not sandbox.writable else None
    shown = view(sandbox.private)
    env = {"HOME": inside.HOME, "USER": "bot", "PYTHONUNBUFFERED": "1", **shown.variables, **sandbox.env}
    # The kernel's limit on tasks only has to hold until the reaper next looks.
    tasks = 2 * sandbox.limits.tasks
    orders = (user, sandbox.port, tasks, sandbox.copy_bytes, list(command), env)
    with ExitStack() as stack:
        words = [bwrap, *_isolation(user), *_scratch(sandbox), *shown.arguments, *_own_mounts(sandbox)]
        ours, theirs = map(stack.enter_context, socket.socketpair())
        rules, writer = map(stack.enter_context, socket.socketpair())
        writer.sendall(filter_for(platform.machine()))
        writer.close()
        words += [word for path in shown.masked if path.is_dir() for word in ("--remount-ro", str(path))]
        words += ["--seccomp", str(rules.fileno()), "--chdir", "/"]
        words += [sys.executable, "-I", "-S", inside.__file__, str(theirs.fileno())]
        passed = (theirs.fileno(), rules.fileno())
        async with run_command(
            words, Path("/"), {}, sinks, sandbox.limits, passed, sandbox.one_core
        ) as process:
            theirs.close()
            rules.close()
            handed = await _exchange(ours, marshal.dumps(orders))
            if not handed:
                await process.wait()
                raise SetUpError("the sandbox could not be set up", process.stderr_tail() or process.ending)
            listener = stack.enter_context(socket.socket(fileno=handed[0]))
            listener.setblocking(False)
            root, *folders = handed[1:]
            for descriptor in folders:
                stack.callback(os.close, descriptor)
            try:
                process.watch_sandbox(root)
                ours.send(b".")
            except OSError as error:
                raise SetUpError(f"the sandbox ended as it was set up: {error.strerror}.") from None
            finally:
                os.close(root)
                ours.close()
            yield Confined(process, listener, *(Path(f"/proc/self/fd/{folder}") for folder in folders))


async def _exchange(channel: socket.socket, orders: bytes) -> list[int]:
    """The descriptors that the script inside answers with; none if it never ran."""
    channel.setblocking(False)
    try:
        while orders:
            await trio.lowlevel.wait_writable(channel)
            orders = orders[channel.send(orders) :]
        await trio.lowlevel.wait_readable(channel)
        return socket.recv_fds(channel, 1, 4)[1]
    except OSError:
        return []


def _program() -> str:
    if sys.platform != "linux":
        raise SetUpError("the sandbox needs Linux. Run fishpond in a Linux virtual machine, or in WSL 2.")
    if platform.machine() not in MACHINES:
        raise SetUpError(f"the sandbox needs an x86-64 or ARM64 machine, not {quote(platform.machine())}.")
    if found := shutil.which("bwrap"):
        return os.path.abspath(found)
    raise SetUpError(
        "the sandbox needs bubblewrap, and `bwrap` is not on the PATH. "
        "Install it: `apt install bubblewrap`, or `dnf install bubblewrap`."
    )


def _isolation(user: int | None) -> list[str]:
    words = [*_NAMESPACES, "--hostname", "sandbox", "--new-session", "--die-with-parent", "--cap-drop", "ALL"]
    if user is None:
        return [*words, "--unshare-user"]
    return [*words, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]


def _scratch(sandbox: Sandbox) -> list[str]:
    """The root is the one place to write, so that one size bounds it all."""
    words = ["--size", str(sandbox.limits.scratch_mb * 2**20), "--tmpfs", "/", "--proc", "/proc"]
    for folder in ("/dev", "/etc", "/var"):
        words += ["--dir", folder]
    for folder in ("/tmp", "/var/tmp", "/dev/shm", os.path.dirname(inside.FOLDER)):
        words += ["--perms", "1777", "--dir", folder]
    for device in ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"):
        words += ["--dev-bind", device, device]
    for name, target in (("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")):
        words += ["--symlink", f"/proc/self/fd{target}", f"/dev/{name}"]
    return words


def _own_mounts(sandbox: Sandbox) -> list[str]:
    words = [word for path in sandbox.readable for word in mount("--ro-bind", path, path)]
    words += [word for path in sandbox.writable for word in mount("--bind", path, path)]
    for source, folder in ((sandbox.files, inside.FOLDER), (sandbox.home, inside.HOME)):
        if source:
            words += mount("--ro-bind", source, f"{inside.ORIGINALS}/{os.path.basename(folder)}")
    return words


def as_inside(command: Sequence[str], files: Path) -> list[str]:
    """A command that names some of the sandbox's `files`, with the paths that they have inside it."""
    return [inside.FOLDER + w.removeprefix(str(files)) if w.startswith(f"{files}/") else w for w in command]
