"""A script that runs one command, and leaves none of its descendants alive.

It stops them when the command exits or when its own stdin closes. Its parent holds the other end of that
pipe, so this works even if the parent is killed outright. It exits as the command did. It runs with no
site-packages, to start quickly.
"""

import errno
import os
import select
import signal
import sys
import time

GRACE_SECONDS = 1.0
_PR_SET_CHILD_SUBREAPER = 36


def main(command: list[str]) -> None:
    if sys.platform == "linux":
        import ctypes

        # Orphans become our children, so that not even a daemon gets away.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    child = os.fork() or _become(command)
    statuses: dict[int, int] = {}
    while child not in statuses:
        if 0 in select.select([0, woken], [], [])[0] or set(os.read(woken, 512)) != {signal.SIGCHLD}:
            break
        _reap(child, statuses)

    deadline = time.monotonic() + GRACE_SECONDS
    known: set[int] = set()
    number = signal.SIGTERM
    while _reap(child, statuses) or number == signal.SIGTERM:
        # Without Linux's adoption, a descendant is only found while its parent lives.
        known = _descendants() | (set() if sys.platform == "linux" else known)
        if number == signal.SIGTERM or time.monotonic() > deadline:
            _send(number, known, child)
            number = signal.SIGKILL
        if time.monotonic() > deadline + 5:
            break
        if _reap(child, statuses) and select.select([woken], [], [], 0.05)[0]:
            os.read(woken, 512)
    if sys.platform != "linux":
        _send(signal.SIGKILL, known, child)
    _exit_as(statuses.get(child, -signal.SIGKILL))


def _become(command: list[str]) -> int:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        hint = ". A script needs a #! line, and a binary must be built for this machine."
        hint *= error.errno == errno.ENOEXEC
        print(f"can't run {command[0]}: {error.strerror}{hint}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _reap(child: int, statuses: dict[int, int]) -> bool:
    """Collect the children that have exited, and say whether any is left."""
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return False
        if not pid:
            return True
        if pid == child:
            statuses[pid] = os.waitstatus_to_exitcode(status)


def _descendants() -> set[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in _parents():
        children.setdefault(parent, []).append(pid)
    family = [os.getpid()]
    for member in family:
        family += children.pop(member, [])
    return set(family[1:])


def _parents() -> list[tuple[int, int]]:
    if sys.platform != "linux":
        with os.popen("ps -A -o pid= -o ppid=") as listing:
            return [(int(line.split()[0]), int(line.split()[1])) for line in listing]
    pairs = []
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{entry}/stat", "rb") as stat:
                pairs.append((int(entry), int(stat.read().rpartition(b")")[2].split()[1])))
        except (OSError, IndexError):
            continue
    return pairs


def _send(number: int, pids: set[int], group: int) -> None:
    # On Linux `pids` is everyone, and a second SIGTERM could cut a bot's own clean-up short.
    for target in pids if sys.platform == "linux" and number == signal.SIGTERM else (-group, *pids):
        try:
            os.kill(target, number)
        except OSError:
            continue


def _exit_as(status: int) -> None:
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
