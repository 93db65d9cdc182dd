"""A deadline for a database server's answer that holds even if that server is frozen."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_TICK = 0.25


class Deadline:
    """Cuts a connection whose answer is late, which ends the driver's wait with an error.

    The server's own timeouts need a server that runs, and TCP's are satisfied by its kernel.
    """

    def __init__(self, descriptor: int) -> None:
        self.missed = False
        self._socket = socket.socket(fileno=socket.dup(descriptor))
        # Counted in ticks, so that time for which this process was suspended is left out.
        self._ticks = 0
        self._due: float | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="store deadline", daemon=True).start()

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        self._due = self._ticks + 1 + seconds / _TICK
        try:
            yield
        finally:
            self._due = None

    def expire(self) -> None:
        """From any thread, end the wait that is under way, if there is one."""
        if self._due is not None:
            self.missed = True
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closed.set()
        self._socket.close()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            self._ticks += 1
            if (due := self._due) is not None and self._ticks >= due:
                self.expire()
