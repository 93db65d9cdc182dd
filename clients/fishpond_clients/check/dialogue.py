"""One connection from a bot that we started, with each way of going wrong turned into a Fault."""

from collections import deque
from contextlib import suppress
from socket import SHUT_WR

import trio

from fishpond_protocol.errors import PeerError
from fishpond_protocol.wire.codecs import Message, decode, encode
from fishpond_protocol.wire.frames import CLIENT_FRAME, FrameReader
from fishpond_protocol.wire.states import State, receive
from fishpond_server.process import Process

from . import faults
from .faults import Fault, Silence
from .trace import FROM_BOT, TO_BOT, Trace, line_for, spell_bytes

# So much of a frame is sent a byte at a time. A game may have frames that would take minutes.
_BYTEWISE = 1024
# Seconds for a process to be gone once its connection is, and for a write to be taken.
_EXIT_WAIT = 2
_WRITE_WAIT = 30


class Disconnected(Fault):
    """The bot closed its connection, or exited."""


class Dialogue:
    def __init__(self, stream: trio.SocketStream, process: Process, trace: Trace | None) -> None:
        self.stream = stream
        self.process = process
        #: The bot's `hello`, and its latest `queue`.
        self.hello: Message = {}
        self.queue: Message = {}
        #: The last few messages sent since the bot's last move.
        self.sent: deque[Message] = deque(maxlen=3)
        #: Whether any bytes have come, and whether a frame's length ever came apart from its body.
        self.spoke = self.writes_apart = False
        #: The moves that have come.
        self.moves = 0
        self._trace = trace
        self._reader = FrameReader(CLIENT_FRAME)
        self._bodies: deque[bytes] = deque()
        self._state = State.GREETING
        self._answered = False
        self._writing = trio.StrictFIFOLock()

    async def send(self, *messages: Message) -> None:
        """All in one write. If the bot is gone, `receive` is what says so."""
        self._note(messages)
        await self._write(b"".join(map(encode, messages)))

    async def send_bytewise(self, message: Message) -> None:
        """One byte a write, slowest where a bot is likeliest to take a part for the whole."""
        self._note((message,))
        frame = encode(message)
        for index, byte in enumerate(frame[:_BYTEWISE]):
            await self._write(bytes([byte]))
            await trio.sleep(0.01 if index < 6 else 0.0005 if index % 8 == 0 else 0)
        if rest := frame[_BYTEWISE:]:
            await self._write(rest)

    async def receive(self, deadline: float = float("inf")) -> Message | None:
        """The next message, validated; None if `deadline` comes first. It answers `ping` by itself."""
        while True:
            with trio.move_on_at(deadline):
                while not self._bodies:
                    await self._read()
            if not self._bodies:
                if self._reader.mid_frame:
                    raise faults.half_frame(self._reader.held)
                return None
            message = self._understand(self._bodies.popleft())
            if message["type"] == "resign" and message["why"] == "disconnect":
                # The bot says that it has failed. If it is about to exit, that is the fault to report.
                with trio.move_on_after(_EXIT_WAIT / 4):
                    while True:
                        await self._read()
            if message["type"] != "ping":
                return message
            await self.send({"type": "pong"})

    async def finish(self, seconds: float) -> int | None:
        """Tell the bot that play is over, and give it time to deal with its last `end`. Its exit status."""
        await self.send({"type": "done", "table": None})
        with trio.move_on_after(seconds):
            await self.process.wait()
        return self.process.returncode

    def _note(self, messages: tuple[Message, ...]) -> None:
        if self._answered:
            self.sent.clear()
            self._answered = False
        self.sent.extend(message for message in messages if message["type"] != "pong")
        if self._trace:
            for message in messages:
                self._trace(TO_BOT, line_for(message))

    async def _write(self, data: bytes) -> None:
        with (
            trio.move_on_after(_WRITE_WAIT) as wait,
            suppress(trio.BrokenResourceError, trio.ClosedResourceError),
        ):
            async with self._writing:
                await self.stream.send_all(data)
        if wait.cancelled_caught:
            raise Silence("nothing", "It has stopped reading from its socket.", "Frames", guess=True)

    async def _read(self) -> None:
        # A bad length that came behind whole frames is only raised by a further feed.
        self._feed(b"")
        try:
            data = await self.stream.receive_some()
        except trio.BrokenResourceError:
            data = b""
        if not data:
            raise await self._gone()
        self.spoke = True
        self._feed(bytes(data))
        self.writes_apart |= len(self._reader.held) == 4

    def _feed(self, data: bytes) -> None:
        try:
            self._bodies += self._reader.feed(data)
        except PeerError as error:
            raise self._traced(faults.bad_length(self._reader.held, error)) from None

    def _understand(self, body: bytes) -> Message:
        try:
            raw = decode(body)
        except PeerError as error:
            raise self._traced(faults.bad_body(body, error)) from None
        if self._trace:
            self._trace(FROM_BOT, line_for(raw))
        try:
            state, message = receive(self._state, raw)
        except PeerError as error:
            raise faults.bad_message(raw, error) from None
        if state is State.CLOSED:
            raise Disconnected("bye {}", "It left with matches still to play.", "A whole bot", guess=True)
        self._state = State.OPEN
        if message["type"] == "hello":
            self.hello = message
        elif message["type"] == "queue":
            self.queue = message
        elif message["type"] == "move":
            self._answered = True
            self.moves += 1
        return message

    def _traced(self, fault: Fault) -> Fault:
        if self._trace:
            self._trace(FROM_BOT, fault.came_back)
        return fault

    async def _gone(self) -> Disconnected:
        # The kit waits for this before it exits.
        with suppress(OSError):
            self.stream.socket.shutdown(SHUT_WR)
        with trio.CancelScope(deadline=trio.current_time() + _EXIT_WAIT, shield=True):
            await self.process.wait()
        status = self.process.returncode
        what = "closed the connection" if status is None else self.process.ending
        part = f"part of a frame, {spell_bytes(self._reader.held)}" if self._reader.mid_frame else "nothing"
        cause = (
            "It crashed: its stderr should say where."
            if status
            else "It stopped too soon. A bot goes on reading, match after match, until the server closes."
        )
        return Disconnected(f"{part}; the bot {what}", cause, "A whole bot", guess=True)
