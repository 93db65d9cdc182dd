"""Having a child process work out standings and luck: see __main__.py.

In a thread, that work would hold the interpreter's lock and delay every move.
"""

import logging
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeVar

import trio

from fishpond_protocol.wire.codecs import Message, decode_trusted, encode
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader

from ..store import StoreError
from ..system.children import start_module

T = TypeVar("T")
Then = Callable[[Message | Exception], None]

# Seconds after which a child that is not asked gives its memory back, and one that is silent is killed.
_IDLE = 60.0
_PATIENCE = 60.0

log = logging.getLogger("fishpond")


class Worker:
    """A thread waits for the child, which starts at the first question, and again after any failure."""

    def __init__(self, job: str, deliver: Callable[[Callable[[], None]], None] | None = None) -> None:
        """`job` is for messages. `deliver` has a call made in the asker's thread: by default, Trio's."""
        self._job = job
        self._deliver = deliver or trio.lowlevel.current_trio_token().run_sync_soon
        self._questions: SimpleQueue[tuple[Message, Then] | None] = SimpleQueue()
        self._child: _Child | None = None
        self._closed = False
        # Held to start and to stop the child, so that none starts after `close`.
        self._lock = threading.Lock()
        threading.Thread(target=self._work, name=job, daemon=True).start()

    def ask(self, question: Message, then: Then) -> None:
        """A store's address may hold a password, so it goes in a question and not on the command line."""
        self._questions.put((question, then))

    def close(self) -> None:
        """It does not wait for a fit, or for the database."""
        self._closed = True
        self._questions.put(None)
        self._stop_child()

    def _work(self) -> None:
        while not self._closed:
            try:
                question = self._questions.get(timeout=_IDLE)
            except Empty:
                self._stop_child()
                continue
            if question:
                asked, then = question
                answer = self._answer(asked)
                with suppress(trio.RunFinishedError):
                    self._deliver(partial(then, answer))

    def _answer(self, question: Message) -> Message | Exception:
        try:
            with self._lock:
                if self._closed:
                    return StoreError("the server has stopped.")
                if self._child is None or self._child.has_exited():
                    self._child = _Child()
                child = self._child
            answer = child.ask(question)
        except OSError as error:
            if not self._closed:
                log.warning("the process that works out %s failed: %s", self._job, error)
            self._stop_child()
            return error
        return StoreError(answer["error"]) if "error" in answer else answer

    def _stop_child(self) -> None:
        with self._lock:
            if self._child:
                self._child.stop()
            self._child = None


async def answer_to(ask: Callable[[Callable[[T | Exception], None]], None]) -> T:
    """Wait for what `ask` will call back with, and raise it if it is an exception."""
    sending, receiving = trio.open_memory_channel[T | Exception](1)
    ask(sending.send_nowait)
    if isinstance(answer := await receiving.receive(), Exception):
        raise answer
    return answer


class _Child:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = start_module(str(__package__), theirs)
        self._socket.settimeout(_PATIENCE)

    def ask(self, question: Message) -> Message:
        self._socket.sendall(encode(question))
        reader = FrameReader(SERVER_FRAME)
        while data := self._socket.recv(1 << 16):
            for body in reader.feed(data):
                return decode_trusted(body)
        raise ConnectionError("it exited")

    def has_exited(self) -> bool:
        if exited := self._process.poll() is not None:
            self._socket.close()
        return exited

    def stop(self) -> None:
        self._process.kill()
        # A process that is stuck on a dead disk can't even be killed.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._socket.close()
