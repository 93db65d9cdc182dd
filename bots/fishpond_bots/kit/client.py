"""The client session on a socket, for one thread."""

import select
import sys
from collections.abc import Sequence
from contextlib import suppress
from socket import SHUT_WR
from socket import socket as Socket
from time import monotonic, sleep
from typing import Any, Self

from fishpond_protocol.wire.client import TIMEOUT, ClientSession
from fishpond_protocol.wire.codecs import Message

from .address import Address, connect

# Seconds to wait for the server to close its half.
_CLOSING = 0.5
# On Windows, Ctrl-C takes effect only when `select` returns.
_LONGEST_WAIT = 0.25 if sys.platform == "win32" else float("inf")


class Client:
    """`start` and `receive` block. An event loop can drive it with `attach`, `wait_seconds` and `poll`."""

    def __init__(self, address: Address, name: str, **options: Any) -> None:
        """The options are those of ClientSession."""
        self.address = address
        self.session = ClientSession(str(address), name, **options)
        self.socket: Socket | None = None
        self._news: list[Message] = []
        self._not_yet: tuple[type[OSError], ...] = (BlockingIOError,)
        if address.tls:
            import ssl

            self._not_yet += (ssl.SSLWantReadError, ssl.SSLWantWriteError)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> Self:
        """Wait for the server's `welcome`. Raises UserError."""
        while not self.session.welcome:
            self._news += self._step(TIMEOUT, ())[0]
        return self

    def send(self, *messages: Message) -> None:
        self.session.send(*messages)
        self._write()

    def receive(self, timeout: float | None = None, others: Sequence[int] = ()) -> list[Message]:
        """The next messages; none if `timeout` passes, or a descriptor in `others` is readable, first.

        Raises Refused or Lost when the session is over.
        """
        until = float("inf") if timeout is None else monotonic() + timeout
        news, self._news = self._news, []
        while not news:
            news, interrupted = self._step(until - monotonic(), others)
            if interrupted or monotonic() >= until:
                break
        return news

    def close(self) -> None:
        self.session.close()
        self._write()
        if self.socket:
            # Closing with anything unread resets the connection, and the server may miss our last message.
            with suppress(OSError):
                self.socket.shutdown(SHUT_WR)
                until = monotonic() + _CLOSING
                while _readable([self.socket.fileno()], max(0, until - monotonic())) and self.socket.recv(
                    1 << 16
                ):
                    if monotonic() > until:
                        break
        self._close_socket()

    def wait_seconds(self) -> float:
        """How long to wait for the socket before `poll`, or with no socket before `attach`.

        Raises Refused or Lost when the session is over.
        """
        if self.session.failure:
            raise self.session.failure
        # A full socket is rare enough to be tried again on a timer.
        return 0.01 if self.session.outgoing else max(0.0, self.session.wake_at - monotonic())

    def dial(self) -> Socket | OSError:
        """Make a connection for `attach`. It blocks, and may be called in another thread."""
        try:
            return connect(self.address, TIMEOUT)
        except OSError as error:
            return error

    def attach(self, dialled: Socket | OSError) -> None:
        if isinstance(dialled, OSError):
            self.session.lose(dialled, monotonic())
        else:
            self.socket = dialled
            dialled.setblocking(False)
            self.session.open(monotonic())
            self._write()

    def poll(self) -> list[Message]:
        """Read and write what can be, without waiting."""
        assert self.socket
        session, news = self.session, []
        try:
            # Larger than any TLS record, so that none stays half read where select can't see it.
            if not (data := self.socket.recv(1 << 16)):
                raise ConnectionResetError("the server closed the connection")
            news = session.receive(data, monotonic())
        except self._not_yet:
            session.check_silence(monotonic())
        except OSError as error:
            session.lose(error, monotonic())
        if not session.connected:
            self._close_socket()
        self._write()
        return news

    def _step(self, timeout: float, others: Sequence[int]) -> tuple[list[Message], bool]:
        """Wait once. Returns what came, and whether one of `others` is readable."""
        mine = [self.socket.fileno()] if self.socket else []
        ready = _readable([*mine, *others], max(0.0, min(timeout, self.wait_seconds(), _LONGEST_WAIT)))
        news = self.poll() if mine else []
        if not (mine or self.wait_seconds()):
            self.attach(self.dial())
        return news, bool(others and set(ready).difference(mine))

    def _write(self) -> None:
        outgoing = self.session.outgoing
        if self.socket and outgoing:
            # Reading finds a break too, and first brings the error that may explain it.
            with suppress(OSError):
                del outgoing[: self.socket.send(outgoing)]

    def _close_socket(self) -> None:
        if self.socket:
            self.socket.close()
            self.socket = None


def _readable(descriptors: list[int], timeout: float) -> list[int]:
    if not descriptors:
        sleep(timeout)
        return []
    try:
        return select.select(descriptors, [], [], timeout)[0]
    except ValueError:
        if sys.platform == "win32":
            raise
        # `select` takes no descriptor past 1023. It is tried first because macOS can't poll a terminal.
        poller = select.poll()
        for descriptor in descriptors:
            poller.register(descriptor, select.POLLIN)
        return [descriptor for descriptor, _ in poller.poll(timeout * 1000)]
