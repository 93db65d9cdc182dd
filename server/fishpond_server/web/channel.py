"""Messages between a server and the process that serves its pages."""

import socket
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import trio

from fishpond_protocol.wire.codecs import Message, decode_trusted, encode
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader


class PlayOffer(NamedTuple):
    """What the page for playing offers, and what its form begins with."""

    house: bool
    game: str
    players: int = 2
    move_ms: int = 0
    #: The server exists for one group of friends: the page is the home page, and lists the open tables.
    only_play: bool = False
    #: Who fills the other seats, by name. Those left over are for friends.
    against: Sequence[str] = ()
    table: str | None = None
    name: str | None = None
    #: Where others find the pages; None if they can't.
    shared_at: str | None = None


class UploadRules(NamedTuple):
    """What the server holds a `hello` to, and so its pages an upload."""

    #: See Origins.as_plain.
    origins: Any
    new_names: int
    failed_tokens: int
    trust_loopback: bool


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
