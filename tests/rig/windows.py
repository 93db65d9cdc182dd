"""Doing to a command on Windows what a person does to its console."""

import ctypes
import subprocess
import sys
from contextlib import contextmanager

from .command import FISHPOND

_PRESS = """
import ctypes, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
sys.exit(not (kernel.AttachConsole(int(sys.argv[1])) and kernel.GenerateConsoleCtrlEvent(0, 0)))
"""
_SYNCHRONIZE, _WAIT_TIMEOUT = 0x100000, 0x102


@contextmanager
def in_own_console(*args):
    """A running `fishpond`, whose stderr goes with its stdout."""
    # A test runner may have been told to ignore Ctrl-C, and its children would inherit that.
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    with subprocess.Popen(
        [*FISHPOND, *map(str, args)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def line_with(process, start):
    lines = []
    for line in process.stdout:
        if line.startswith(start):
            return line.strip()
        lines.append(line)
    raise AssertionError(f"no {start!r} in:\n{''.join(lines)}")


def press_ctrl_c(process):
    """Returns what it goes on to print."""
    subprocess.run([sys.executable, "-c", _PRESS, str(process.pid)], check=True, capture_output=True)
    said = process.stdout.read()
    process.wait(60)
    assert "Traceback" not in said
    return said


def watch(pid):
    """A function that says whether that process still runs. It is not fooled by a number used again."""
    kernel = ctypes.windll.kernel32
    handle = kernel.OpenProcess(_SYNCHRONIZE, False, int(pid))
    assert handle
    return lambda: kernel.WaitForSingleObject(handle, 0) == _WAIT_TIMEOUT
