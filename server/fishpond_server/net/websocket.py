"""A WebSocket as bytes in and bytes out. The core reads and writes the same frames as it does over TCP."""

import json

import msgpack
from wsproto import ConnectionType, WSConnection, events
from wsproto.connection import ConnectionState
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import RemoteProtocolError

from fishpond_protocol.errors import PeerError
from fishpond_protocol.wire.codecs import MAX_DEPTH, decode
from fishpond_protocol.wire.frames import CLIENT_FRAME, FRAMING, HEADER, SERVER_FRAME, FrameReader
from fishpond_protocol.wording import quote

from ..core.limits import TokenBucket

_FORM = "A WebSocket message is one JSON object as text, or one msgpack map as binary, with no length."
# A browser sends its cookies for the host with the request, whichever port set them.
_LONGEST_REQUEST = 32 * 1024
# What wsproto calls a frame that it can't parse. It reports that as if the client had closed.
_FAULTS = (CloseReason.PROTOCOL_ERROR, CloseReason.INVALID_FRAME_PAYLOAD_DATA)
_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


class Handshake:
    """The first bytes of a connection, until it is clear whether they ask for a WebSocket."""

    def __init__(self) -> None:
        self.held = b""

    @property
    def undecided(self) -> bool:
        """Whether they are the beginning of an HTTP request."""
        whole = b"\n\r\n" in self.held or b"\n\n" in self.held or len(self.held) > _LONGEST_REQUEST
        return b"GET ".startswith(self.held[:4]) and not whole

    def upgrade(self, bucket: TokenBucket) -> "WebSocket | None":
        """None if they are anything else."""
        head, end, rest = self.held.partition(b"\r\n\r\n")
        if not (end and head.startswith(b"GET ")):
            return None
        stream = WSConnection(ConnectionType.SERVER)
        try:
            # h11 takes a long head only if it comes in one piece.
            stream.receive_data(head + end)
            request = next(stream.events())
        except (RemoteProtocolError, UnicodeError, StopIteration):
            return None
        assert isinstance(request, events.Request)
        self.held = rest
        origins = [value.decode("latin-1") for name, value in request.extra_headers if name == b"origin"]
        return WebSocket(stream, ", ".join(origins) if origins else None, bucket)


class WebSocket:
    """`accept` or `forbid` comes first. What those and `read` have to say comes out of `write`."""

    def __init__(self, stream: WSConnection, origin: str | None, bucket: TokenBucket) -> None:
        """`bucket` pays for pings, pongs and fragments, which the core never sees."""
        self.origin = origin
        self.mid_message = False
        #: The client has closed it; or has broken the rules, and how.
        self.ended = False
        self.fault: PeerError | None = None
        self.heard_at = 0.0
        self._stream = stream
        self._bucket = bucket
        self._unsent = b""
        self._message = bytearray()
        self._frames = FrameReader(SERVER_FRAME)
        # Whether the first message was binary, once there has been one.
        self._binary: bool | None = None

    def accept(self) -> None:
        self._unsent += self._stream.send(events.AcceptConnection())

    def forbid(self, why: str) -> None:
        body = f"{why}\n".encode()
        headers = [(b"content-type", b"text/plain; charset=utf-8"), (b"content-length", b"%d" % len(body))]
        self._unsent += self._stream.send(events.RejectConnection(403, headers, has_body=True))
        self._unsent += self._stream.send(events.RejectData(body))

    def ping(self) -> None:
        self._send(events.Ping())

    def read(self, data: bytes, now: float) -> bytes:
        """The messages that `data` completes, as frames, up to the end or a fault."""
        frames: list[bytes] = []
        if self.ended or self.fault:
            return b""
        self.heard_at = now
        self.mid_message |= bool(data)
        self._stream.receive_data(data)
        try:
            for event in self._stream.events():
                if (body := self._take(event, now)) is not None:
                    frames += HEADER.pack(len(body)), body
        except PeerError as fault:
            self.fault = fault
        return b"".join(frames)

    def write(self, frames: bytes, last: bool = False) -> bytes:
        for body in self._frames.feed(frames):
            if self._binary:
                self._send(events.BytesMessage(body))
            else:
                self._send(events.TextMessage(_to_json(msgpack.unpackb(body))))
        if last and self._stream.state in (ConnectionState.OPEN, ConnectionState.REMOTE_CLOSING):
            self._unsent += self._stream.send(events.CloseConnection(CloseReason.NORMAL_CLOSURE))
        data, self._unsent = self._unsent, b""
        return data

    def _send(self, event: events.Event) -> None:
        if self._stream.state is ConnectionState.OPEN:
            self._unsent += self._stream.send(event)

    def _take(self, event: events.Event, now: float) -> bytes | None:
        """The body of a frame, if the event completes a message. Raises PeerError."""
        if isinstance(event, events.CloseConnection):
            if self._stream.state is ConnectionState.OPEN and event.code in _FAULTS:
                raise PeerError("bad_frame", f"That is no WebSocket frame: {quote(event.reason, 80)}.")
            self.ended = True
            return None
        if isinstance(event, events.Message):
            binary = not isinstance(event.data, str)
            self._binary = binary if self._binary is None else self._binary
            self._message += event.data if binary else event.data.encode()
            self.mid_message = not event.message_finished
            _check_size(self._message)
            if event.message_finished:
                message, self._message = bytes(self._message), bytearray()
                return _checked(message) if binary else _from_json(message)
            if not event.frame_finished:
                return None
        else:
            self.mid_message = bool(self._message)
        if not self._bucket.spend(1, now):
            raise PeerError("refused", "Too many WebSocket pings, pongs or fragments.")
        if isinstance(event, events.Ping):
            self._send(event.response())
        return None


def _check_size(message: bytes | bytearray) -> None:
    if len(message) > CLIENT_FRAME:
        raise PeerError("bad_frame", f"The message is too long: the limit is {CLIENT_FRAME} bytes.")


def _checked(body: bytes) -> bytes:
    """The core would find the same faults, but would advise a length in front."""
    if len(body) > 4 and HEADER.unpack_from(body)[0] == len(body) - 4:
        raise PeerError("bad_frame", f"The message begins with its length. {_FORM}")
    try:
        decode(body)
    except PeerError as error:
        raise PeerError(error.code, str(error).replace(FRAMING, _FORM)) from None
    return body


def _from_json(text: bytes) -> bytes:
    try:
        # An unknown key may hold an integer that msgpack can't.
        message = json.loads(text, parse_int=lambda digits: (int if len(digits) < 19 else float)(digits))
        body: bytes = msgpack.packb(message)
    except json.JSONDecodeError as error:
        raise PeerError("bad_frame", f"The message is not JSON: {error}. {_FORM}") from None
    except UnicodeError:
        raise PeerError("bad_frame", "A string in the message is not valid Unicode.") from None
    except (RecursionError, ValueError):
        raise PeerError("bad_frame", f"Arrays and maps may be nested {MAX_DEPTH} deep at most.") from None
    if type(message) is not dict:
        raise PeerError("bad_frame", f"The message holds {quote(message)}, not an object. {_FORM}")
    _check_size(body)
    return body
