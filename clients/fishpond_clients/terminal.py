"""What differs between a POSIX terminal and Windows' console, and between their pipes."""

import errno
import os
import signal
import sys
from contextlib import suppress
from io import FileIO, RawIOBase
from typing import TextIO

_ESCAPE_CODES = 0x4


def takes_escapes(stream: TextIO) -> bool:
    """Whether it is a terminal that can be drawn on. Windows' console is switched to that here."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel, mode = ctypes.WinDLL("kernel32"), ctypes.c_uint32()
        console = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        # The first fails for NUL, which passes for a terminal there.
        return bool(
            kernel.GetConsoleMode(console, ctypes.byref(mode))
            and kernel.SetConsoleMode(console, mode.value | _ESCAPE_CODES)
        )
    return True


def takes_styles(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and takes_escapes(stream)


def can_fill_screen() -> bool:
    # Windows' consoles set no TERM.
    known = sys.platform == "win32" or os.environ.get("TERM", "") not in ("unknown", "")
    return bool(known and sys.stdin and sys.stdin.isatty() and takes_escapes(sys.stdout))


def interrupt_main_thread() -> None:
    """From another thread, do what Ctrl-C does. It also cuts short a wait for the network."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        import threading

        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def open_input() -> RawIOBase:
    """Standard input, with a `fileno` that `select` can wait for. On Windows only a socket has one."""
    if sys.platform != "win32":
        return FileIO(0, closefd=False)
    else:
        import socket
        import threading

        # A waiting read holds up all else that is done with its handle, even by a library as it loads.
        source = open(os.dup(0), "rb", buffering=0)  # noqa: SIM115 (the thread closes it)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        ours, theirs = socket.socketpair()

        def copy() -> None:
            with source, theirs, suppress(OSError):
                while data := source.read(4096):
                    theirs.sendall(data)

        threading.Thread(target=copy, name="input", daemon=True).start()
        with ours:
            return ours.makefile("rb", buffering=0)


def reader_left(error: BaseException) -> bool:
    """Whether it came of writing to a pipe that its reader has closed, as `head` does."""
    # Windows gives only "invalid argument", with no code of its own and no file's name.
    vague = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (vague and getattr(error, "winerror", 0) is None)


def write_csv(text: str) -> None:
    """Excel reads a file as UTF-8 only if it begins with a byte order mark."""
    if sys.platform == "win32" and not (text.isascii() or sys.stdout.isatty()):
        sys.stdout.flush()
        sys.stdout.buffer.write(text.replace("\n", "\r\n").encode("utf-8-sig", "replace"))
    else:
        sys.stdout.write(text)
