"""Calling an async function in a process of its own, which ends with its parent.

Whatever an entry does to the code that reads it or referees it, the parent lives to tell. The call and its
result are pickled, which is safe because both ends are fishpond's.
"""

import os
import pickle
import socket
import subprocess
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

import trio

from fishpond_protocol.errors import UserError

from ...launch import HostError
from ...launch.command import describe_exit
from ...system.children import start_module

T = TypeVar("T")
Call = Callable[[], Awaitable[T]]

# Seconds for a child that is no longer wanted to tidy up.
_GRACE = 5.0


class Died(UserError):
    """The process that had a call is gone, and gave no answer."""


async def call_in_child(call: Call[T]) -> T:
    """Raises the UserError that the call does, HostError if it can't be started, or Died."""
    try:
        ours, theirs = socket.socketpair()
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
        with theirs:
            process = start_module(str(__package__), theirs)
    except OSError as error:
        raise HostError(f"can't start a process: {error.strerror}.") from None
    answer = bytearray()
    try:
        with suppress(trio.BrokenResourceError):
            await stream.send_all(pickle.dumps(call))
            async for data in stream:
                answer += data
    finally:
        stream.socket.close()
        with trio.CancelScope(shield=True):
            status = await trio.to_thread.run_sync(_end, process)
    if status or not answer:
        raise Died(f"its process {describe_exit(status)}")
    result: T | UserError = pickle.loads(answer)
    if isinstance(result, UserError):
        raise result
    return result


def _end(process: "subprocess.Popen[bytes]") -> int:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE + 1)
    process.kill()
    return process.wait()


def answer_parent(parent: socket.socket) -> NoReturn:
    async def run(call: Call[Any]) -> Any:
        with trio.CancelScope() as scope:
            token = trio.lowlevel.current_trio_token()
            threading.Thread(target=follow_parent, args=(token, scope), daemon=True).start()
            return await call()
        os._exit(1)

    def follow_parent(token: trio.lowlevel.TrioToken, scope: trio.CancelScope) -> None:
        with suppress(OSError):
            parent.recv(1)
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(scope.cancel)
        time.sleep(_GRACE)
        os._exit(1)

    try:
        with parent.makefile("rb") as file:
            call = pickle.load(file)
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(1)
    try:
        result = trio.run(run, call)
    except BaseException as raised:
        result = _cause_of(raised)
    with suppress(OSError):
        parent.sendall(pickle.dumps(result))
        # On Windows, what the parent has not yet read is lost when this process exits.
        parent.shutdown(socket.SHUT_WR)
        parent.recv(1)
    os._exit(0)


def _cause_of(raised: BaseException) -> UserError:
    """Without Trio's groups. A bug is raised again, to end the process with its traceback."""
    error = raised
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError | MemoryError):
        return HostError(f"this machine failed: {error!r}.")
    if isinstance(error, UserError):
        return (HostError if isinstance(error, HostError) else UserError)(str(error))
    raise raised
