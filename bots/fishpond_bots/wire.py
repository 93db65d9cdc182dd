"""One connection to a server, as messages in and out."""

import socket
from collections.abc import Iterable, Sequence
from select import select

from fishpond_protocol.frames import SERVER_FRAME, FrameReader, Message, encoder, unpack_trusted

from .address import Address, connect

TIMEOUT = 10.0


class Wire:
    """Every method raises OSError once the connection is lost."""

    def __init__(self, address: Address) -> None:
        self._socket: socket.socket = connect(address, TIMEOUT)
        self._socket.setblocking(False)
        self._reader = FrameReader(SERVER_FRAME)
        self._encode = encoder()
        self._not_yet: tuple[type[OSError], ...] = (BlockingIOError,)
        if address.tls:
            import ssl

            self._not_yet += (ssl.SSLWantReadError, ssl.SSLWantWriteError)

    def send(self, messages: Iterable[Message]) -> None:
        data = b"".join(map(self._encode, messages))
        while data:
            try:
                data = data[self._socket.send(data) :]
            except self._not_yet:
                if not select([], [self._socket], [], TIMEOUT)[1]:
                    raise TimeoutError("the server stopped reading") from None

    def receive(self, timeout: float | None, others: Sequence[int] = ()) -> list[Message] | None:
        """What one read brings. None if the time ran out, or one of `others` became readable first."""
        mine = self._socket.fileno()
        if mine not in select([mine, *others], [], [], timeout)[0]:
            return None
        try:
            # Larger than any TLS record, so that none stays half read where select can't see it.
            data = self._socket.recv(1 << 16)
        except self._not_yet:
            return []
        if not data:
            raise ConnectionResetError("the server closed the connection")
        return list(map(unpack_trusted, self._reader.feed(data)))

    def close(self) -> None:
        self._socket.close()
