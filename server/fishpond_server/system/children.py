"""Running a module of fishpond's in a child process. Bots and builds go through launch/command.py."""

import marshal
import os
import socket
import subprocess
import sys

#: This Python itself. In a virtual environment on Windows, `sys.executable` only starts it as a child.
PYTHON: str = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable


def start_module(module: str, *shared: socket.socket) -> "subprocess.Popen[bytes]":
    """Ctrl-C does not reach the child. It gets the sockets from `shared_sockets`. Raises OSError."""
    command = [PYTHON, "-P", "-m", module]
    if sys.platform == "win32":
        child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # As multiprocessing does, to stay in the virtual environment.
            env=os.environ | {"__PYVENV_LAUNCHER__": sys.executable},
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        assert child.stdin
        with child.stdin:
            marshal.dump([sock.share(child.pid) for sock in shared], child.stdin)
        return child
    else:
        numbers = [sock.fileno() for sock in shared]
        return subprocess.Popen(
            [*command, *map(str, numbers)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=numbers,
            start_new_session=True,
        )


def shared_sockets() -> list[socket.socket]:
    if sys.platform == "win32":
        return list(map(socket.fromshare, marshal.load(sys.stdin.buffer)))
    else:
        return [socket.socket(fileno=int(number)) for number in sys.argv[1:]]


def lower_priority(niceness: int) -> None:
    """Not on Windows, where a process of lower priority gets next to no time while the cores are busy."""
    if sys.platform != "win32":
        os.nice(niceness)
