"""Having a child process work out a server's answers to `standings`.

In a thread, reading a million pairs would hold the interpreter's lock and delay every move.
"""

import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from fishpond_protocol.wire.codecs import Message, decode_trusted, encode
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader

from ..store import StoreError

Then = Callable[[Message | Exception], None]

# Seconds after which a child that is not asked gives its memory back, and one that is silent is killed.
_IDLE = 60.0
_PATIENCE = 60.0

log = logging.getLogger("fishpond")


class LadderReader:
    """A thread waits for the child, which starts at the first question, and again after any failure."""

    def __init__(self, db: str, deliver: Callable[[Callable[[], None]], None]) -> None:
        """`deliver` has a call made in the server's loop."""
        self._db = db
        self._deliver = deliver
        self._questions: SimpleQueue[tuple[str, int, Then] | None] = SimpleQueue()
        self._child: _Child | None = None
        self._closed = False
        # Held to start and to stop the child, so that none starts after `close`.
        self._lock = threading.Lock()
        threading.Thread(target=self._work, name="standings", daemon=True).start()

    def read(self, game: str, players: int, then: Then) -> None:
        self._questions.put((game, players, then))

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
                game, players, then = question
                self._deliver(partial(then, self._answer(game, players)))

    def _answer(self, game: str, players: int) -> Message | Exception:
        try:
            with self._lock:
                if self._closed:
                    return StoreError("the server has stopped.")
                if self._child is None or self._child.has_exited():
                    self._child = _Child()
                child = self._child
            # The address may hold a password, so it stays off the command line.
            answer = child.ask({"db": os.fsencode(self._db), "game": game, "players": players})
        except OSError as error:
            if not self._closed:
                log.warning("the process that works out the standings failed: %s", error)
            self._stop_child()
            return error
        return StoreError(answer["error"]) if "error" in answer else answer

    def _stop_child(self) -> None:
        with self._lock:
            if self._child:
                self._child.stop()
            self._child = None


class _Child:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that Ctrl-C is the server's alone to handle.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", str(__package__)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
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
