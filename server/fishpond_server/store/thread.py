"""The store's thread. Jobs go in, and their results come back to the server's loop."""

import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic
from typing import TypeVar

from .store import Store

T = TypeVar("T")

# Seconds. A disk that hangs must not keep the server from stopping.
_LAST_JOB = 10.0


class StoreThread:
    """`ready` becomes readable when there is something to `collect`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._results: deque[Callable[[], None]] = deque()
        self.ready, self._signal = socket.socketpair()
        self.ready.setblocking(False)
        self._thread = threading.Thread(target=self._work, name="store", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[Store], T], then: Callable[[T | Exception], None]) -> None:
        """Run `job` in the thread, in order, and later give `then` its result or what it raised."""
        self._jobs.put(partial(self._do, job, then))

    async def run(self, job: Callable[[Store], T]) -> T:
        """As `submit`, for a Trio task. It raises what the job does."""
        # Commands that only read a store never load Trio.
        import trio

        sending, receiving = trio.open_memory_channel[T | Exception](1)
        self.submit(job, sending.send_nowait)
        if isinstance(answer := await receiving.receive(), Exception):
            raise answer
        return answer

    def collect(self) -> None:
        for _ in self.ready.recv(256):
            self._results.popleft()()

    def close(self) -> None:
        """Wait for the job in hand, so that the store can be closed."""
        with suppress(Empty):
            while True:
                self._jobs.get_nowait()
        self._jobs.put(None)
        self.ready.close()
        give_up = monotonic() + _LAST_JOB
        while self._thread.is_alive() and monotonic() < give_up:
            self._thread.join(0.1)
            self._store.interrupt()
        self._signal.close()

    def _work(self) -> None:
        while job := self._jobs.get():
            job()

    def _do(self, job: Callable[[Store], T], then: Callable[[T | Exception], None]) -> None:
        result: T | Exception
        try:
            result = job(self._store)
        except Exception as error:
            result = error
        self.deliver(partial(then, result))

    def deliver(self, call: Callable[[], None]) -> None:
        """From any thread, have `collect` make a call."""
        self._results.append(call)
        # Fails once the server has closed, and wants no more results.
        with suppress(OSError):
            self._signal.send(b".")
