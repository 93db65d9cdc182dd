"""One client's stream, with no socket: bytes in, and bytes in an outbox."""

import logging
from collections.abc import Callable

from msgspec.msgpack import Encoder

from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.notes import LONGEST_NOTE
from fishpond_protocol.wire import states
from fishpond_protocol.wire.codecs import Message, decode, move_decoder
from fishpond_protocol.wire.frames import CLIENT_FRAME, HEADER, FrameReader
from fishpond_protocol.wire.states import State
from fishpond_protocol.wording import plain

from .handlers import Handlers
from .limits import TokenBucket
from .lobby import Lobby
from .login import Login
from .session import Session

# What these count as, against the limit on messages that are not moves. Others count 1, and 1 for each KiB.
_COSTS = {"list": 20, "standings": 20, "watch": 5}
# Bytes of frames that may be held back while `hello` waits for the store.
_MOST_HELD = 4 * CLIENT_FRAME
# Looking up an enum's member is slow, and these are needed for every read.
_ADMITTING, _OPEN, _CLOSED = State.ADMITTING, State.OPEN, State.CLOSED

log = logging.getLogger("fishpond")
# It writes what msgpack's Packer does, in a third of the time. A game's text may be of a subclass of str.
_pack, _header = Encoder(enc_hook=str.__str__).encode, HEADER.pack
_decode_move = move_decoder()


class Connection:
    def __init__(
        self,
        lobby: Lobby,
        login: Login,
        handlers: Handlers,
        written: list["Connection"],
        label: str,
        address: str | None,
        private: bool,
    ) -> None:
        """It adds itself to `written` when it has something new to send, or has closed."""
        #: For the log.
        self.label = label
        #: What limits are counted against; None for a trusted address.
        self.address = address
        #: It came by the port that admits only launch tokens.
        self.private = private
        self.state = State.GREETING
        self.session: Session | None = None
        self.outbox: list[bytes] = []
        self.reader = FrameReader(CLIENT_FRAME)
        #: How many frames have come.
        self.frames = 0
        #: Answers that are still being worked out, and that it is kept open for.
        self.deferred = 0
        #: The answer to its first frame, if it was over a limit on arrival. TLS can't say so any sooner.
        self.refusal: PeerError | None = None
        self._lobby = lobby
        self._login = login
        self._handlers = handlers
        self._written = written
        self._held = b""
        self._ended = False
        self._bucket = TokenBucket(lobby.limits.message_rate, lobby.now)

    @property
    def closed(self) -> bool:
        return self.state is _CLOSED

    def send(self, message: Message) -> None:
        if not self.outbox:
            self._written.append(self)
        body = _pack(message)
        self.outbox += _header(len(body)), body

    def defer_reply(self) -> Callable[[Message], None]:
        def reply(message: Message) -> None:
            if self.deferred:
                self.deferred -= 1
                self.send(message)

        self.deferred += 1
        return reply

    def receive(self, data: bytes) -> None:
        """Handle every frame that one read brought, as of `lobby.now`. Never raises."""
        try:
            if self.state is _ADMITTING:
                self._hold(data)
            elif self.state is not _CLOSED:
                self._take(data, self._lobby.now)
        except PeerError as error:
            self.fail(error)
        except Exception:
            log.exception("closing the connection from %s because of a bug in the server", self.label)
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
            who = f"{self.session.identity.name} at {self.label}" if self.session else self.label
            log.info("closing on %s: %s: %s", who, error.code, plain(str(error)))
            self.deferred = 0
            self.send(error.message())
            self.lose()

    def lose(self) -> None:
        session = self.session
        self.dismiss(None)
        if session is not None:
            log.info("%s has lost its connection from %s", session.identity.name, self.label)
            self._lobby.lose(session)

    def dismiss(self, error: PeerError | None) -> None:
        if not self.closed:
            if error is not None:
                self.deferred = 0
                self.send(error.message())
            self.session, self.state = None, _CLOSED
            self._written.append(self)

    def _take(self, data: bytes, now: float) -> None:
        bodies = self.reader.feed(data)
        self.frames += len(bodies)
        unhandled = iter(bodies)
        running = self._lobby.matches.running
        for body in unhandled:
            # Nearly every frame is a move that is due, spelt plainly.
            if (move := _decode_move(body)) and (match := running.get(move[0])):
                session = self.session
                if match.mover is session and match.turn == move[1] and session is not None:
                    match.move(session, move[2], now)
                    continue
            self._handle(decode(body), len(body), now)
            if self.state is not _OPEN:
                break
        if self.state is _ADMITTING:
            self._hold(b"".join(_header(len(body)) + body for body in unhandled) + self.reader.held)
            self.reader = FrameReader(CLIENT_FRAME)
        elif self.reader.mid_frame and self.state is not _CLOSED:
            # Raises if the next length is bad.
            self.reader.feed(b"")

    def _hold(self, data: bytes) -> None:
        self._held += data
        if len(self._held) > _MOST_HELD:
            raise PeerError("refused", f"More than {_MOST_HELD} bytes came before `welcome`.")

    def _handle(self, message: Message, size: int, now: float) -> None:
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
        session = self.session
        if session is None:
            if self.refusal:
                raise self.refusal
            self.state = state
            self._login.greet(self, message, now)
            return
        match = self._lobby.matches.running.get(message["match"]) if message["type"] == "move" else None
        if match is not None and match.mover is session and match.turn == message["turn"]:
            if message["note"] or message["usage"]:
                self._lobby.matches.move_with_note(match, session, message, now)
            else:
                match.move(session, message["move"], now)
            return
        if message["type"] == "move" and session.late_moves_allowed and size < 1024 + LONGEST_NOTE:
            session.late_moves_allowed -= 1
        else:
            self._charge(_COSTS.get(message["type"], 1) + size // 1024, now)
        self._handlers.answer(session, message, now)

    def _charge(self, cost: int, now: float) -> None:
        if not self._bucket.spend(cost, now):
            rate = self._lobby.limits.message_rate
            text = f"Too many messages: {rate} a second are allowed, besides moves that are due."
            if self._bucket.abused:
                raise PeerError("refused", text)
            raise PeerError("over_limit", f"{text} This one was ignored.")
