"""What reaper.py is elsewhere: it runs one command within limits, and leaves none of its descendants alive.

usage: windows_reaper.py MEMORY_MB TASKS FILES COMMAND...   (0 0 0 for no limits)

Its stdin tells of the socket to its parent. The command runs in a Job Object, which no descendant can leave,
and which Windows empties even if this script is killed. The script must have a console of its own, since it
presses Ctrl-C there to ask the command to stop.

Limits are kept by looking. A job's own limit counts memory that is set aside and never used.
"""

import ctypes
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p, sizeof

assert sys.platform == "win32"

_GRACE_SECONDS = 1.0
_LOOK_SECONDS = 0.1
# Exit statuses that name the limit that was passed, with reaper.py's letters. What is sent on a socket can be
# lost when its sender exits.
_MEMORY, _TASKS = (0xE0F15000 + ord(letter) for letter in "mt")
_ENDINGS = (".com", ".exe", ".bat", ".cmd")
_CREATE_SUSPENDED = 0x4
_PROCESS_ACCESS = {"adopt": 0x0901, "measure": 0x1010}
_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9
_DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x400, 0x2000
_NO_ERROR_DIALOGS = 0x8003

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", c_uint64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", c_uint64 * 6), ("memory", c_size_t * 4))


class _ProcessIds(ctypes.Structure):
    _fields_ = (("assigned", c_uint32), ("listed", c_uint32), ("ids", c_size_t * 4096))


class _Memory(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("faults", c_uint32),
        ("peak_resident", c_size_t),
        ("resident", c_size_t),
        ("pools", c_size_t * 4),
        ("private", c_size_t),
        ("peak_private", c_size_t),
    )


class _Job:
    def __init__(self) -> None:
        self._handle = c_void_p(_checked(_kernel.CreateJobObjectW(None, None)))
        limits = _Limits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION))
        _checked(
            _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, byref(limits), sizeof(limits))
        )

    def start(self, program: str, line: str) -> "subprocess.Popen[bytes]":
        # Suspended, so that it starts nothing before it is in the job.
        child = subprocess.Popen(
            line, executable=program, stdin=subprocess.DEVNULL, creationflags=_CREATE_SUSPENDED
        )
        try:
            process = c_void_p(_checked(_kernel.OpenProcess(_PROCESS_ACCESS["adopt"], False, child.pid)))
            _checked(_kernel.AssignProcessToJobObject(self._handle, process))
        except OSError:
            child.kill()
            raise
        ctypes.WinDLL("ntdll").NtResumeProcess(process)
        return child

    def members(self) -> list[int]:
        found = _ProcessIds()
        _kernel.QueryInformationJobObject(self._handle, _PROCESS_ID_LIST, byref(found), sizeof(found), None)
        return list(found.ids[: found.listed])

    def breach(self, memory_mb: int, tasks: int) -> int:
        members = self.members()
        if len(members) > tasks:
            return _TASKS
        return _MEMORY if sum(map(_bytes_used, members)) > memory_mb * 2**20 else 0

    def end(self, grace: float) -> None:
        """Returns once they are gone, and so hold no file open."""
        if grace and self.members() and _kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0):
            self._await_empty(grace)
        _kernel.TerminateJobObject(self._handle, 1)
        self._await_empty(5)

    def _await_empty(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.members() and time.monotonic() < deadline:
            time.sleep(0.01)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _bytes_used(pid: int) -> int:
    """What is resident includes shared libraries, and what is private includes pages never touched."""
    memory = _Memory()
    if process := c_void_p(_kernel.OpenProcess(_PROCESS_ACCESS["measure"], False, pid)):
        _kernel.K32GetProcessMemoryInfo(process, byref(memory), sizeof(memory))
        _kernel.CloseHandle(process)
    return int(min(memory.resident, memory.private))


def _command_line(words: list[str]) -> tuple[str, str]:
    """The file to start, and its whole command line. Raises ValueError."""
    # Windows has no `env` program.
    while words[0] == "env" and words[1:]:
        name, equals, value = words.pop(1).partition("=")
        if equals:
            os.environ[name] = value
        else:
            words[0] = name
    words = [_find(words[0]), *words[1:]]
    if not words[0].lower().endswith(_ENDINGS[2:]):
        return words[0], subprocess.list2cmdline(words)
    # No quotes hold these: a batch file that passes its arguments on with `call` expands them again.
    if re.search(r"[\r\n%]", "".join(words[1:])):
        raise ValueError("a batch file can take no line break and no % in an argument")
    # Only cmd runs a batch file. It expands a variable once, so a % in the file's path stays as it is.
    os.environ["FISHPOND_COMMAND"] = " ".join(map(_for_batch_file, words))
    cmd = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    return cmd, f'"{cmd}" /d /e:on /v:off /s /c "%FISHPOND_COMMAND%"'


def _find(word: str) -> str:
    """Windows itself would look first beside this Python, and only for an .exe."""
    names = [word] if word.lower().endswith(_ENDINGS) else [word + ending for ending in _ENDINGS]
    is_path = bool(os.path.dirname(word))
    # `go build -o bot` gives a program no ending.
    names += [word] * is_path
    for folder in [""] if is_path else filter(None, os.get_exec_path()):
        for name in names:
            if os.path.isfile(path := os.path.join(folder.strip('"'), name)):
                return os.path.abspath(path)
    raise ValueError("there is no such .exe, .bat or .cmd file")


def _for_batch_file(word: str) -> str:
    """Quoted so that cmd reads none of it as a command."""
    if re.fullmatch(r"[\w#$*+./:?@\\-]+", word):
        return word
    # A doubled quote keeps the rest inside quotes. Backslashes are doubled for the program that gets it next.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def main(parent: socket.socket, memory_mb: int, tasks: int, command: list[str]) -> int:
    # Children inherit both: they get Ctrl-C, and a missing DLL opens no dialog.
    _kernel.SetConsoleCtrlHandler(None, False)
    _kernel.SetErrorMode(_NO_ERROR_DIALOGS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        job = _Job()
        child = job.start(*_command_line(list(command)))
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        os.write(2, f"can't run {command[0]}: {why}\n".encode(errors="replace"))
        return 127
    over = threading.Event()

    def watch_parent() -> None:
        with suppress(OSError):
            parent.recv(1)
        over.set()

    def watch_child() -> None:
        child.wait()
        over.set()

    for watch in (watch_parent, watch_child):
        threading.Thread(target=watch, daemon=True).start()
    breach = 0
    while not (breach or over.wait(_LOOK_SECONDS if memory_mb else None)):
        breach = job.breach(memory_mb, tasks)
    job.end(0 if breach else _GRACE_SECONDS)
    return breach or child.wait()


if __name__ == "__main__":
    control = socket.fromshare(sys.stdin.buffer.read())
    memory_mb, tasks, _ = map(int, sys.argv[1:4])
    # Python's own exit takes no status as large as that of a crash.
    _kernel.ExitProcess(c_uint32(main(control, memory_mb, tasks, sys.argv[4:])))
