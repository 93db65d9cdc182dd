"""Frames: a 4-byte big-endian length, then one msgpack map."""

import struct
from collections.abc import Callable, Mapping
from typing import Any

import msgpack

from .errors import PeerError, quote

PORT = 7452
CLIENT_FRAME = 64 * 1024
SERVER_FRAME = 16 * 1024 * 1024
MAX_DEPTH = 32

# Arrays decode as tuples.
Message = dict[str, Any]

_HEADER = struct.Struct(">I")
# Up to this size, a frame whose array headers lie can't make the decoder allocate much.
_SMALL = 128
_FRAMING = "A frame is a 4-byte big-endian length, then one msgpack map."


def encode(message: Mapping[str, object]) -> bytes:
    body: bytes = msgpack.packb(message)
    return _HEADER.pack(len(body)) + body


def encoder() -> Callable[[Mapping[str, object]], bytes]:
    """A faster `encode` that keeps its buffer, and so serves one thread only."""
    pack, header = msgpack.Packer().pack, _HEADER.pack

    def encode(message: Mapping[str, object]) -> bytes:
        body: bytes = pack(message)
        return header(len(body)) + body

    return encode


class FrameReader:
    """Cuts a stream into the bodies of its frames, however the reads fall."""

    __slots__ = ("mid_frame", "_limit", "_held", "_needed")

    def __init__(self, limit: int) -> None:
        self.mid_frame = False
        self._limit = limit
        self._held = bytearray()
        self._needed = 0

    @property
    def held(self) -> bytes:
        """The part of a frame that has come so far."""
        return bytes(self._held)

    def feed(self, data: bytes) -> list[bytes]:
        """The bodies that `data` completes. Raises `bad_frame` on reaching a length past the limit.

        Whole frames before a bad length are returned first, and `feed(b"")` then raises.
        """
        if self.mid_frame:
            self._held += data
            if len(self._held) < self._needed:
                return []
            data = bytes(self._held)
            self._held, self.mid_frame = bytearray(), False
        elif 4 < len(data) == 4 + int.from_bytes(data[:4]) <= self._limit:
            return [data[4:]]
        bodies = []
        start, end = 0, len(data)
        length = 0
        while start + 4 <= end:
            (length,) = _HEADER.unpack_from(data, start)
            stop = start + 4 + length
            if stop > end or length > self._limit:
                break
            bodies.append(data[start + 4 : stop])
            start = stop
        if start < end:
            self._held += data[start:]
            self.mid_frame = True
            too_long = end - start >= 4 and length > self._limit
            self._needed = 4 if end - start < 4 or too_long else 4 + length
            if too_long and not bodies:
                raise PeerError("bad_frame", _explain_length(data[start:], self._limit))
        return bodies


def decode(body: bytes) -> Message:
    """The map in a frame's body, whoever sent it. Raises `bad_frame`."""
    message = unpack(body)
    check_shape(message)
    return message


def unpack(body: bytes) -> Message:
    """`decode` without `check_shape`, for a caller that checks the whole message in some other way."""
    try:
        if len(body) > _SMALL:
            # Skipping allocates nothing, and proves that each array is as long as it claims.
            skipper = msgpack.Unpacker(max_buffer_size=len(body))
            skipper.feed(body)
            skipper.skip()
        message = msgpack.unpackb(body, use_list=False, ext_hook=_Extension)
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise PeerError("bad_frame", _explain_body(body, error)) from None
    if type(message) is not dict:
        raise PeerError("bad_frame", f"The frame holds {quote(message)}, not a map. {_FRAMING}")
    return message


def unpack_trusted(body: bytes) -> Message:
    """A server's message. A client skips the checks that guard a server against strangers."""
    try:
        message = msgpack.unpackb(body, use_list=False, ext_hook=_Extension)
    except (ValueError, OverflowError, msgpack.UnpackException):
        message = None
    return message if type(message) is dict else unpack(body)


def check_shape(value: Message | tuple[Any, ...], depth: int = 1) -> None:
    """Raise `bad_frame` for a key that is not a string, or nesting past the limit, anywhere in `value`."""
    if depth > MAX_DEPTH:
        raise PeerError("bad_frame", f"Arrays and maps may be nested {MAX_DEPTH} deep at most.")
    if isinstance(value, dict):
        for key in value:
            if type(key) is not str:
                raise PeerError("bad_frame", f"The key {quote(key)} is bin; every key must be a msgpack str.")
    for item in value.values() if isinstance(value, dict) else value:
        if type(item) is dict or type(item) is tuple:
            check_shape(item, depth + 1)


class _Extension:
    """Stands for any msgpack ext value: none has a meaning here, but unknown keys may hold them."""

    def __init__(self, code: int, data: bytes) -> None:
        self.code = code

    def __repr__(self) -> str:
        return f"ext type {self.code}"


def explain_stall(held: bytes) -> str:
    """Why a frame may have stopped after `held`."""
    if len(held) < 4:
        return f"Only {len(held)} bytes came. {_FRAMING}"
    length = _HEADER.unpack_from(held)[0]
    return (
        f"Its length says {length} bytes, and {len(held) - 4} came: it must not count its own 4. {_FRAMING}"
    )


def _explain_length(data: bytes, limit: int) -> str:
    (length,) = _HEADER.unpack_from(data)
    if data[:4] in (b"GET ", b"POST", b"HEAD", b"PUT ", b"OPTI", b"DELE", b"CONN", b"PATC", b"PRI ", b"HTTP"):
        cause = "This looks like HTTP, but the port speaks the fishpond protocol."
    elif data[:2] in (b"\x16\x03", b"\x15\x03"):
        cause = "This looks like TLS, but the port is plain TCP."
    elif data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[") and b"\0" not in data[:4]:
        cause = "This looks like JSON, not framed msgpack."
    elif int.from_bytes(data[:4], "little") <= limit:
        cause = "This looks like a little-endian length."
    elif 0x80 <= data[0] <= 0x8F or data[0] in (0xDE, 0xDF):
        cause = "This looks like unframed msgpack: the length prefix is missing."
    else:
        cause = f"A frame of {length} bytes is too long: the limit is {limit}."
    return f"{cause} {_FRAMING}"


def _explain_body(body: bytes, error: Exception) -> str:
    if not body:
        cause = "The frame is empty."
    elif body.lstrip()[:1] in (b"{", b"["):
        cause = "The frame looks like JSON, not msgpack."
    elif isinstance(error, UnicodeDecodeError):
        cause = "A string in the frame is not valid UTF-8."
    elif isinstance(error, msgpack.ExtraData):
        cause = "The frame goes on after its first msgpack value."
    elif isinstance(error, msgpack.StackError):
        cause = f"Arrays and maps may be nested {MAX_DEPTH} deep at most."
    elif "map key" in str(error):
        cause = "A key in the frame is not a string."
    else:
        cause = "The frame is not one whole msgpack value: is its length right?"
    return f"{cause} {_FRAMING}"
