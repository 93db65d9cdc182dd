"""Waiting for many sockets at once. On Linux that is epoll itself, which costs less than `selectors`."""

import select
import selectors
import sys

# As epoll has them. It reports errors and hang-ups with other bits, which count as readable.
READABLE, WRITABLE = 1, 4


class PortablePoller:
    """The part of epoll's interface that the loop uses, for other systems."""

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


if sys.platform == "linux":
    Poller = select.epoll
else:
    Poller = PortablePoller
