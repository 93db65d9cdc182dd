"""One client's stream, with no socket: bytes in, and bytes in an outbox."""

from __future__ import annotations

import logging

from fishpond_protocol import states
from fishpond_protocol.errors import PeerError, plain
from fishpond_protocol.frames import CLIENT_FRAME, FrameReader, Message, check_shape, encoder, unpack
from fishpond_protocol.rules import MOVES
from fishpond_protocol.states import State

from .desk import Desk
from .door import Door
from .limits import Allowance
from .lobby import Lobby
from .session import Session

# What these count as, against the limit on messages that are not moves. Others count 1, and 1 for each KiB.
_COSTS = {"list": 20, "standings": 20, "watch": 5}
# Bytes of frames that may be held back while `hello` waits for the store.
_MOST_HELD = 4 * CLIENT_FRAME
# Looking up an enum's member is slow, and these are needed for every read.
_ADMITTING, _OPEN, _CLOSED = State.ADMITTING, State.OPEN, State.CLOSED

log = logging.getLogger("fishpond")
_encode = encoder()


class Reception:
    """What all connections share. `written` lists those with something new for the network to do."""

    def __init__(self, lobby: Lobby, door: Door, desk: Desk) -> None:
        self.lobby = lobby
        self.door = door
        self.desk = desk
        self.written: list[Connection] = []
        self.now = 0.0


class Connection:
    __slots__ = (
        "peer",
        "address",
        "private",
        "state",
        "session",
        "outbox",
        "reader",
        "frames",
        "refusal",
        "_reception",
        "_held",
        "_ended",
        "_allowance",
    )

    def __init__(self, reception: Reception, peer: str, address: str | None, private: bool = False) -> None:
        """`peer` is for the log; `address` is what limits count against, or None if it is trusted."""
        self.peer = peer
        self.address = address
        self.private = private
        self.state = State.GREETING
        self.session: Session | None = None
        self.outbox: list[bytes] = []
        self.reader = FrameReader(CLIENT_FRAME)
        #: How many frames have come.
        self.frames = 0
        #: The answer to its first frame, if it was over a limit on arrival. TLS can't say so any sooner.
        self.refusal: PeerError | None = None
        self._reception = reception
        self._held = b""
        self._ended = False
        self._allowance = Allowance(reception.lobby.limits.message_rate, reception.now)

    @property
    def closed(self) -> bool:
        return self.state is _CLOSED

    def send(self, message: Message) -> None:
        if not self.outbox:
            self._reception.written.append(self)
        self.outbox.append(_encode(message))

    def receive(self, data: bytes) -> None:
        """Handle every frame that one read brought, as of `reception.now`. Never raises."""
        try:
            if self.state is _ADMITTING:
                self._hold(data)
            elif self.state is not _CLOSED:
                self._take(data, self._reception.now)
        except PeerError as error:
            self.fail(error)
        except Exception:
            log.exception("closing the connection from %s because of a bug in the server", self.peer)
            self.fail(PeerError("refused", "The server hit a bug. Its operator's log has the details."))

    def end_of_stream(self) -> None:
        """The client will send no more. What it has sent is still answered."""
        self._ended = True
        if self.state is not _ADMITTING:
            self.lose()

    def admit(self, session: Session) -> None:
        self.session, self.state = session, _OPEN
        held, self._held = self._held, b""
        if held:
            self.receive(held)
        if self._ended:
            self.lose()

    def fail(self, error: PeerError) -> None:
        """Send a fatal error and close. The session, if there is one, can be resumed."""
        if not self.closed:
            who = f"{self.session.name} at {self.peer}" if self.session else self.peer
            log.info("closing on %s: %s: %s", who, error.code, plain(str(error)))
            self.send(error.message())
            self.lose()

    def lose(self) -> None:
        session = self.session
        self.dismiss(None)
        if session is not None:
            log.info("%s has lost its connection from %s", session.name, self.peer)
            self._reception.lobby.lose(session, self._reception.now)

    def dismiss(self, error: PeerError | None) -> None:
        """Close, leaving the session to whoever called."""
        if not self.closed:
            if error is not None:
                self.send(error.message())
            self.session, self.state = None, _CLOSED
            self._reception.written.append(self)

    def _take(self, data: bytes, now: float) -> None:
        bodies = self.reader.feed(data)
        self.frames += len(bodies)
        unhandled = iter(bodies)
        for body in unhandled:
            message, session = unpack(body), self.session
            # Nearly every frame is a move that is due, spelt plainly. These tests leave nothing to check.
            try:
                if (
                    session is not None
                    and (match := session.matches[message["match"]]).mover is session
                    and (move := message["move"]) in MOVES
                    and type(move[0]) is type(turn := message["turn"]) is int
                    and turn == match.turn
                    and message["type"] == "move"
                    and len(message) == 4
                ):
                    match.move(session, move, now)
                    continue
            except (KeyError, TypeError):
                pass
            self._handle(message, len(body), now)
            if self.state is not _OPEN:
                break
        if self.state is _ADMITTING:
            self._hold(b"".join(len(body).to_bytes(4) + body for body in unhandled) + self.reader.held)
            self.reader = FrameReader(CLIENT_FRAME)
        elif self.reader.mid_frame and self.state is not _CLOSED:
            # Raises if the next length is bad.
            self.reader.feed(b"")

    def _hold(self, data: bytes) -> None:
        self._held += data
        if len(self._held) > _MOST_HELD:
            raise PeerError("refused", f"More than {_MOST_HELD} bytes came before `welcome`.")

    def _handle(self, message: Message, size: int, now: float) -> None:
        check_shape(message)
        try:
            self._dispatch(message, size, now)
        except PeerError as error:
            if error.fatal:
                raise
            self.send(error.message())

    def _dispatch(self, message: Message, size: int, now: float) -> None:
        try:
            state, message = states.receive(self.state, message)
        except PeerError as error:
            if not error.fatal:
                self._charge(1 + size // 1024, now)
            raise
        session, reception = self.session, self._reception
        if session is None:
            if self.refusal:
                raise self.refusal
            self.state = state
            reception.door.greet(self, message, now)
            return
        match = session.matches.get(message["match"]) if message["type"] == "move" else None
        if match is not None and match.mover is session and match.turn == message["turn"]:
            match.move(session, message["move"], now)
            return
        if message["type"] == "move" and session.excused and size < 1024:
            session.excused -= 1
        else:
            self._charge(_COSTS.get(message["type"], 1) + size // 1024, now)
        reception.desk.answer(session, message, now)

    def _charge(self, cost: int, now: float) -> None:
        if not self._allowance.spend(cost, now):
            rate = self._reception.lobby.limits.message_rate
            text = f"Too many messages: {rate} a second are allowed, besides moves that are due."
            if self._allowance.abused:
                raise PeerError("refused", text)
            raise PeerError("over_limit", f"{text} This one was ignored.")
