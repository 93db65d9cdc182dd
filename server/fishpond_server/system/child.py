"""A function of fishpond's in a child process, which ends with its parent, and the channel between them.

Messages are pickled, which is safe because both ends are fishpond's. Bots and builds go through process/.
"""

import gc
import marshal
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from math import inf
from typing import Any, NoReturn, TypeVar

import trio

from fishpond_protocol.errors import UserError

from .errors import HostError, describe_exit

T = TypeVar("T")
Call = Callable[[], Awaitable[T]]

#: This Python itself. In a virtual environment on Windows, `sys.executable` only starts it as a child.
PYTHON: str = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable
#: Seconds for a child that runs bots to end them.
GRACE = 5.0


class Died(UserError):
    """A child is gone, and gave no answer."""


class Channel:
    """Both methods raise trio.BrokenResourceError once the other process is gone."""

    def __init__(self, sock: socket.socket) -> None:
        self._stream = trio.SocketStream(trio.socket.from_stdlib_socket(sock))
        self._unread = bytearray()

    async def send(self, message: object) -> None:
        data = pickle.dumps(message)
        await self._stream.send_all(len(data).to_bytes(8) + data)

    async def receive(self) -> Any:
        while len(self._unread) < (end := 8 + int.from_bytes(self._unread[:8])):
            if not (data := await self._stream.receive_some()):
                raise trio.BrokenResourceError
            self._unread += data
        message = pickle.loads(self._unread[8:end])
        del self._unread[:end]
        return message


class Child(Channel):
    """Ctrl-C does not reach it. `send` and `receive` raise Died, or the UserError that ended its `main`."""

    def __init__(
        self, main: Callable[..., Awaitable[None]], *shared: socket.socket, grace: float = 0
    ) -> None:
        """`main` is given its Channel and the `shared` sockets. It starts with the first message."""
        self._first: list[object] = [(main, grace)]
        self._grace = grace
        try:
            (ours, theirs), (self._lifeline, watched) = socket.socketpair(), socket.socketpair()
            with theirs, watched:
                self._process = _start([watched, theirs, *shared], main.__name__.strip("_"))
        except OSError as error:
            raise HostError(f"can't start a process: {error.strerror}.") from None
        super().__init__(ours)

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    async def send(self, message: object) -> None:
        # If it is gone, `receive` tells why.
        with suppress(trio.BrokenResourceError):
            if self._first:
                await super().send(self._first.pop())
            await super().send(message)

    async def receive(self) -> Any:
        try:
            message = await super().receive()
        except trio.BrokenResourceError:
            raise Died(f"its process {describe_exit(await self._wait(1))}") from None
        if isinstance(message, UserError):
            raise message
        return message

    async def aclose(self) -> None:
        self._lifeline.close()
        self._stream.socket.close()
        await self._wait(self._grace and self._grace + 1)

    async def _wait(self, seconds: float) -> int:
        with trio.move_on_after(seconds, shield=True):
            while not self.has_exited:
                await trio.sleep(0.005)
        self._process.kill()
        # A process that is stuck on a dead disk can't even be killed.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        return self._process.returncode or 0


class OnDemand:
    """A child that starts when it is first used, and again after any failure."""

    def __init__(self, main: Callable[[Channel], Awaitable[None]], first: object, grace: float) -> None:
        """Each new child is sent `first`."""
        self._main, self._first, self._grace = main, first, grace
        self._child: Child | None = None

    @asynccontextmanager
    async def _in_use(self) -> AsyncIterator[Child]:
        """It is ended if the block raises, since an answer may still be on its way."""
        try:
            if not self._child:
                self._child = Child(self._main, grace=self._grace)
                await self._child.send(self._first)
            yield self._child
        except BaseException:
            await self.aclose()
            raise

    async def aclose(self) -> None:
        child, self._child = self._child, None
        if child:
            await child.aclose()


class Caller(OnDemand):
    """Makes calls in a child, one at a time."""

    def __init__(self, niceness: int = 0, grace: float = 0) -> None:
        super().__init__(_answer_calls, niceness, grace)
        self._turn = trio.Lock()

    async def call(self, call: Call[T], seconds: float = inf) -> T:
        """Raises the UserError that the call does, or Died."""
        async with self._turn:
            if self._child and self._child.has_exited:
                await self.aclose()
            async with self._in_use() as child:
                with trio.move_on_after(seconds):
                    await child.send(call)
                    result: T = await child.receive()
                    return result
                raise Died(f"its process did not answer in {seconds:g} seconds")


async def call_in_child(call: Call[T]) -> T:
    """In a child of its own, so that whatever an entry does to the call, this process lives to tell."""
    async with aclosing(Caller(grace=GRACE)) as caller:
        return await caller.call(call)


class BackOff:
    """Waits that double while a process keeps failing, and start again once it has stayed up."""

    def __init__(self, longest: float = 30) -> None:
        self._longest = longest
        self._delay = 0.0
        self._restarted_at = -inf

    def next(self) -> float:
        now = trio.current_time()
        self._delay = 0.1 if now > self._restarted_at + self._longest else min(self._delay * 2, self._longest)
        self._restarted_at = now + self._delay
        return self._delay


def lower_priority(niceness: int) -> None:
    """Not on Windows, where a process of lower priority gets next to no time while the cores are busy."""
    if sys.platform != "win32":
        os.nice(niceness)


def _start(shared: list[socket.socket], label: str) -> "subprocess.Popen[bytes]":
    """`label` is only for a list of processes."""
    options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    if sys.platform == "win32":
        # As multiprocessing does, to stay in the virtual environment.
        options["env"] = os.environ | {"__PYVENV_LAUNCHER__": sys.executable}
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options |= {"pass_fds": [sock.fileno() for sock in shared], "start_new_session": True}
    child = subprocess.Popen([PYTHON, "-P", "-m", str(__package__), label], **options)
    assert child.stdin
    with child.stdin:
        if sys.platform == "win32":
            marshal.dump([sock.share(child.pid) for sock in shared], child.stdin)
        else:
            marshal.dump(options["pass_fds"], child.stdin)
    return child


async def _answer_calls(parent: Channel) -> None:
    lower_priority(await parent.receive())
    # Reading a million rows would otherwise set the collector off thousands of times.
    gc.set_threshold(200_000)
    while True:
        call = await parent.receive()
        await parent.send(await call())


async def run_as_child() -> NoReturn:
    given = marshal.load(sys.stdin.buffer)
    if sys.platform == "win32":
        lifeline, ours, *shared = map(socket.fromshare, given)
    else:
        lifeline, ours, *shared = (socket.socket(fileno=number) for number in given)
    parent, token, grace = Channel(ours), trio.lowlevel.current_trio_token(), 0.0

    def follow_parent() -> None:
        """In a thread, so that it works in the middle of a fit or a query."""
        with suppress(OSError):
            lifeline.recv(1)
        token.run_sync_soon(scope.cancel)
        time.sleep(grace)
        os._exit(1)

    try:
        with trio.CancelScope() as scope:
            threading.Thread(target=follow_parent, daemon=True).start()
            try:
                main, grace = await parent.receive()
                await main(parent, *shared)
            except Exception as raised:
                await parent.send(_cause_of(raised))
                # On Windows, what the parent has not yet read is lost when this process exits.
                await trio.sleep_forever()
    except* trio.BrokenResourceError:
        pass  # The parent has gone.
    os._exit(0)


def _cause_of(raised: Exception) -> UserError:
    """Without Trio's groups. A bug is raised again, to end the process with its traceback."""
    error = raised
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError | MemoryError):
        return HostError(f"this machine failed: {error!r}.")
    if isinstance(error, UserError):
        return (HostError if isinstance(error, HostError) else UserError)(str(error))
    raise error if isinstance(error, trio.BrokenResourceError) else raised
