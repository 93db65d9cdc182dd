"""Waiting for many sockets at once. On Linux that is epoll itself, which costs less than `selectors`."""

import select
import selectors
import sys
from contextlib import suppress
from typing import Protocol

import trio

# As epoll has them. It reports errors and hang-ups with other bits, which count as readable.
READABLE, WRITABLE = 1, 4
# Windows' `select` takes no more sockets than this.
_AT_ONCE = 512


class _HasDescriptor(Protocol):
    def fileno(self) -> int: ...


class SelectorPoller:
    """The part of epoll's interface that the loop uses, for macOS and the BSDs."""

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()

    def fileno(self) -> int:
        """Readable whenever any socket is ready."""
        return self._selector.fileno()  # type: ignore[attr-defined,no-any-return,unused-ignore]

    def register(self, fd: int, interest: int) -> None:
        read, write = bool(interest & READABLE), bool(interest & WRITABLE)
        self._selector.register(fd, selectors.EVENT_READ * read | selectors.EVENT_WRITE * write)

    def unregister(self, fd: int) -> None:
        self._selector.unregister(fd)

    def poll(self, timeout: float, most: int) -> list[tuple[int, int]]:
        """May return more than `most`."""
        return [
            (
                key.fd,
                READABLE * bool(ready & selectors.EVENT_READ)
                | WRITABLE * bool(ready & selectors.EVENT_WRITE),
            )
            for key, ready in self._selector.select(timeout)
        ]

    def close(self) -> None:
        self._selector.close()


class SelectPoller:
    """The same for Windows, where no one descriptor stands for the others. So Trio watches each socket."""

    def __init__(self) -> None:
        self._sockets: dict[int, set[int]] = {READABLE: set(), WRITABLE: set()}
        # By socket and event. A watch outlasts a `wait`, so each `wait` starts only those that have ended.
        self._watches: dict[tuple[int, int], trio.CancelScope] = {}
        self._unwatched: set[tuple[int, int]] = set()
        self._changed = trio.Event()

    def register(self, fd: int, interest: int) -> None:
        for event, sockets in self._sockets.items():
            if interest & event:
                sockets.add(fd)
                self._unwatched.add((fd, event))
        self._changed.set()

    def unregister(self, fd: int) -> None:
        for event, sockets in self._sockets.items():
            sockets.discard(fd)
            self._unwatched.discard((fd, event))
            if watch := self._watches.pop((fd, event), None):
                watch.cancel()

    def poll(self, timeout: float, most: int) -> list[tuple[int, int]]:
        """May return more than `most`. With very many sockets it does not wait."""
        reading, writing = map(list, self._sockets.values())
        starts = range(0, max(len(reading), len(writing)), _AT_ONCE)
        ready: dict[int, int] = {}
        for at in starts:
            part = slice(at, at + _AT_ONCE)
            readable, writable, _ = select.select(
                reading[part], writing[part], [], 0 if starts[1:] else timeout
            )
            for event, sockets in ((READABLE, readable), (WRITABLE, writable)):
                for fd in sockets:
                    ready[fd] = ready.get(fd, 0) | event
        return list(ready.items())

    async def wait(self) -> None:
        """It may return with nothing ready."""
        self._changed = trio.Event()
        while self._unwatched:
            key = self._unwatched.pop()
            self._watches[key] = trio.CancelScope()
            trio.lowlevel.spawn_system_task(self._watch, *key, self._watches[key])
        await self._changed.wait()

    def close(self) -> None:
        for fd in set().union(*self._sockets.values()):
            self.unregister(fd)

    async def _watch(self, fd: int, event: int, scope: trio.CancelScope) -> None:
        # If it was unregistered before this task began, the number may be another socket's by now.
        with scope, suppress(OSError, trio.ClosedResourceError):
            await trio.lowlevel.checkpoint_if_cancelled()
            await (trio.lowlevel.wait_readable if event == READABLE else trio.lowlevel.wait_writable)(fd)
        if not scope.cancel_called:
            del self._watches[fd, event]
            self._unwatched.add((fd, event))
            self._changed.set()


if sys.platform == "linux":
    Poller = select.epoll
elif sys.platform == "win32":
    Poller = SelectPoller
else:
    Poller = SelectorPoller


async def wait_for_any(poller: _HasDescriptor | SelectPoller) -> None:
    """Let Trio's other tasks run until a socket is ready."""
    if isinstance(poller, SelectPoller):
        await poller.wait()
    else:
        await trio.lowlevel.wait_readable(poller.fileno())
