"""A script that runs one command within limits, and leaves none of its descendants alive.

usage: reaper.py MEMORY_MB TASKS FILES COMMAND...   (0 0 0 for no limits)

It stops them when the command exits, when they pass a limit, or when its own stdin closes. Its parent holds
the other end of that socket, so this works even if the parent is killed outright. On the same socket it names
the limit that was passed. It exits as the command did. It runs with no site-packages, to start quickly.

Limits are kept by looking, since users seldom have the right to a cgroup, and a limit on address space breaks
Java, Go and Node.
"""

import errno
import os
import select
import signal
import sys
import time

GRACE_SECONDS = 1.0
MEMORY, TASKS, SCRATCH, FILES = b"m", b"t", b"s", b"f"
#: With this variable, the command is kept to one core.
ONE_CORE = "FISHPOND_ONE_CORE"
_PR_SET_CHILD_SUBREAPER = 36
# Seconds between looks at a command that is steady, and at one that is growing. Running ps takes longer.
_STEADY, _GROWING = (0.1, 0.02) if sys.platform == "linux" else (0.5, 0.2)


class _Monitor:
    """Measures the descendants against their limits."""

    def __init__(self, memory_mb: int, tasks: int, files: int) -> None:
        #: Seconds until the next look; None with no limits.
        self.interval = _STEADY if memory_mb else None
        self._most_kb, self._most_tasks, self._most_files = memory_mb * 1024, tasks, files
        self._kb = self._tasks = 0
        self._root: int | None = None

    def receive(self) -> bool:
        """Take the root folder of a sandbox from the parent. False if stdin has closed instead."""
        if self.interval is None:
            return False
        import socket

        with socket.socket(fileno=os.dup(0)) as parent:
            try:
                (self._root,) = socket.recv_fds(parent, 1, 1)[1]
            except (OSError, ValueError):
                return False
        # A sandbox's own /proc lists its processes and no others.
        os.fchdir(self._root)
        os.chdir("proc")
        return True

    def breach(self) -> bytes | None:
        if self.interval is None:
            return None
        if self._root is not None:
            scratch = os.fstatvfs(self._root)
            if not scratch.f_bavail:
                return SCRATCH
            if scratch.f_files - scratch.f_ffree > self._most_files:
                return FILES
        kb, tasks = self._usage()
        if tasks > self._most_tasks:
            return TASKS
        # It takes two looks, because a child that is being spawned seems to hold all its parent's memory.
        if min(kb, self._kb) > self._most_kb:
            return MEMORY
        growing = kb > min(self._kb + 4096, self._most_kb) or tasks > self._tasks
        self._kb, self._tasks, self.interval = kb, tasks, _GROWING if growing else _STEADY
        return None

    def _usage(self) -> tuple[int, int]:
        """Kilobytes that no file stands behind, and processes and threads."""
        if sys.platform == "linux":
            pids = _numbered(".") if self._root is not None else descendants(os.getpid())
            if len(pids) > self._most_tasks:
                return 0, len(pids)
            found = [_usage_of(str(pid)) for pid in pids]
            kb = sum(kb for _, kb, _ in found)
            if kb > self._most_kb and len(found) > 1:
                # Pages that forked workers share count once. Finding that out is slow.
                shares = (b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:")
                kb = sum(_total(_read(f"{task}/smaps_rollup"), *shares) or kb for task, kb, _ in found)
            return kb, sum(threads for _, _, threads in found)
        pids = descendants(os.getpid())
        return sum(kb for pid, kb in _listed("rss") if pid in pids), len(pids)


def _usage_of(task: str) -> tuple[str, int, int]:
    """The folder in /proc that tells of a process's memory, its kilobytes and its threads."""
    status = _read(f"{task}/status")
    threads = _total(status, b"Threads:")
    if threads > 1 and b"\nRssAnon:" not in status:
        # Its first thread has exited, and the others go on.
        task = f"{task}/task/{max(_numbered(f'{task}/task') - {int(task)}, default=0)}"
        status = _read(f"{task}/status")
    return task, _total(status, b"RssAnon:", b"RssShmem:", b"VmSwap:", b"VmPTE:"), threads


def _total(text: bytes, *labels: bytes) -> int:
    return sum(int(rest.split(None, 1)[0]) for label in labels if (rest := text.partition(b"\n" + label)[2]))


def _read(path: str) -> bytes:
    """Nothing, if the process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(8192)
    except OSError:
        return b""


def _numbered(folder: str) -> set[int]:
    try:
        return set(map(int, filter(str.isdigit, os.listdir(folder))))
    except OSError:
        return set()


def main(monitor: _Monitor, command: list[str]) -> None:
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
    if sys.platform == "linux":
        os.chdir("/proc")
    breach = None
    while child not in statuses and not breach:
        ready = select.select([0, woken], [], [], monitor.interval)[0]
        if 0 in ready and not monitor.receive():
            break
        if woken in ready and set(os.read(woken, 512)) != {signal.SIGCHLD}:
            break
        _reap(child, statuses)
        breach = monitor.breach()
    _end_all(child, statuses, woken, 0 if breach else GRACE_SECONDS)
    if breach:
        os.write(0, breach)
    _exit_as(-signal.SIGKILL if breach else statuses.get(child, -signal.SIGKILL))


def _end_all(child: int, statuses: dict[int, int], woken: int, grace: float) -> None:
    deadline = time.monotonic() + grace
    known: set[int] = set()
    number = signal.SIGTERM if grace else signal.SIGKILL
    while _reap(child, statuses) or number == signal.SIGTERM:
        # Without Linux's adoption, a descendant is only found while its parent lives.
        known = descendants(os.getpid()) | (set() if sys.platform == "linux" else known)
        if number == signal.SIGTERM or time.monotonic() >= deadline:
            _send(number, known, child)
            number = signal.SIGKILL
        if time.monotonic() > deadline + 5:
            break
        if _reap(child, statuses) and select.select([woken], [], [], 0.05)[0]:
            os.read(woken, 512)
    if sys.platform != "linux":
        _send(signal.SIGKILL, known, child)


def _become(command: list[str]) -> int:
    try:
        os.setsid()
        if sys.platform == "linux" and os.environ.pop(ONE_CORE, ""):
            allowed = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, [allowed[os.urandom(1)[0] % len(allowed)]])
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


def descendants(root: int) -> set[int]:
    family = [root]
    # Where the kernel lists children, the other processes are not looked at: a class has a thousand.
    has_lists = os.path.exists("/proc/thread-self/children")
    children: dict[int, list[int]] = {}
    for pid, parent in () if has_lists else _parents():
        children.setdefault(parent, []).append(pid)
    for member in family:
        family += _children(member) if has_lists else children.pop(member, [])
    return set(family[1:])


def is_running(pid: int) -> bool:
    """Whether any of its threads is using a core, or waiting for one."""
    states = (_read(f"/proc/{pid}/task/{thread}/stat") for thread in _numbered(f"/proc/{pid}/task"))
    return any(state.rpartition(b") ")[2][:1] == b"R" for state in states)


def _children(pid: int) -> list[int]:
    found: list[int] = []
    for thread in _numbered(f"/proc/{pid}/task"):
        try:
            with open(f"/proc/{pid}/task/{thread}/children", "rb") as file:
                found += map(int, file.read().split())
        except OSError:
            continue
    return found


def _parents() -> list[tuple[int, int]]:
    if sys.platform != "linux":
        return _listed("ppid")
    stats = ((pid, _read(f"/proc/{pid}/stat")) for pid in _numbered("/proc"))
    return [(pid, int(stat.rpartition(b")")[2].split()[1])) for pid, stat in stats if stat]


def _listed(column: str) -> list[tuple[int, int]]:
    with os.popen(f"ps -A -o pid= -o {column}=") as listing:
        return [(int(line.split()[0]), int(line.split()[1])) for line in listing]


def _send(number: int, pids: set[int], group: int) -> None:
    # On Linux `pids` is everyone, and a second SIGTERM could cut a bot's own clean-up short.
    send_each(number, pids if sys.platform == "linux" and number == signal.SIGTERM else {-group, *pids})


def send_each(number: int, pids: set[int]) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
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
    main(_Monitor(*map(int, sys.argv[1:4])), sys.argv[4:])
