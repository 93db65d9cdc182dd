"""A Link, which blocks, run in a thread of its own for a Trio task."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

import trio

from fishpond_bots.link import Link
from fishpond_protocol.frames import Message

# Seconds to wait for `bye` to go out. A link in the middle of reconnecting may take longer, and is left.
_CLOSING = 2


class Uplink:
    def __init__(self, connect: Callable[[], Link]) -> None:
        self._connect = connect
        self._outbox: deque[Message | None] = deque()
        self._woken, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._post, self._inbox = trio.open_memory_channel[list[Message] | Exception](float("inf"))
        self._closed = trio.Event()
        self._trio = trio.lowlevel.current_trio_token()

    async def __aenter__(self) -> "Uplink":
        Thread(target=self._run, daemon=True).start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        """Says `bye`, which gives up any open seats."""
        self._put(None)
        os.close(self._waker)
        with trio.CancelScope(deadline=trio.current_time() + _CLOSING, shield=True):
            await self._closed.wait()

    def send(self, message: Message) -> None:
        self._put(message)

    async def receive(self) -> list[Message]:
        """Raises what the Link does: UserError, for a server that can't be reached or that refuses."""
        news = await self._inbox.receive()
        if isinstance(news, Exception):
            raise news
        return news

    def _put(self, message: Message | None) -> None:
        self._outbox.append(message)
        if len(self._outbox) > 1:
            # The thread has been woken for an earlier one, and goes on until the outbox is empty.
            return
        # A full pipe wakes the thread as well, and a broken one means that it has ended.
        with suppress(BlockingIOError, BrokenPipeError):
            os.write(self._waker, b".")

    def _run(self) -> None:
        os.set_blocking(self._woken, False)
        try:
            with self._connect() as link:
                self._pump(link)
        except Exception as error:
            self._tell(self._post.send_nowait, error)
        finally:
            os.close(self._woken)
            self._tell(self._closed.set)

    def _pump(self, link: Link) -> None:
        while True:
            with suppress(BlockingIOError):
                os.read(self._woken, 2**16)
            batch = []
            while self._outbox:
                batch.append(self._outbox.popleft())
            link.send(*filter(None, batch))
            if None in batch:
                return
            if news := link.receive(others=[self._woken]):
                self._tell(self._post.send_nowait, news)

    def _tell(self, call: Callable[..., object], *args: object) -> None:
        with suppress(trio.RunFinishedError):
            self._trio.run_sync_soon(call, *args)
