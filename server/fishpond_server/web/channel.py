"""Messages between a server and the process that serves its pages."""

import socket
from collections import deque

import trio

from fishpond_protocol.wire.codecs import Message, decode_trusted, encode
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader


class Channel:
    """Both methods raise trio.BrokenResourceError once the other process is gone."""

    def __init__(self, sock: socket.socket) -> None:
        self._stream = trio.SocketStream(trio.socket.from_stdlib_socket(sock))
        self._reader = FrameReader(SERVER_FRAME)
        self._bodies: deque[bytes] = deque()

    async def send(self, message: Message) -> None:
        await self._stream.send_all(encode(message))

    async def receive(self) -> Message:
        while not self._bodies:
            if not (data := await self._stream.receive_some()):
                raise trio.BrokenResourceError
            self._bodies += self._reader.feed(bytes(data))
        return decode_trusted(self._bodies.popleft())

    async def aclose(self) -> None:
        await self._stream.aclose()
