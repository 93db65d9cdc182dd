"""Frames: a 4-byte big-endian length, then that many bytes."""

import struct

from ..errors import PeerError

PORT = 7452
CLIENT_FRAME = 64 * 1024
SERVER_FRAME = 16 * 1024 * 1024

HEADER = struct.Struct(">I")
FRAMING = "A frame is a 4-byte big-endian length, then one msgpack map."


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
            (length,) = HEADER.unpack_from(data, start)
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


def explain_stall(held: bytes) -> str:
    """Why a frame may have stopped after `held`."""
    if len(held) < 4:
        return f"Only {len(held)} bytes came. {FRAMING}"
    length = HEADER.unpack_from(held)[0]
    return f"Its length says {length} bytes, and {len(held) - 4} came: it must not count its own 4. {FRAMING}"


def _explain_length(data: bytes, limit: int) -> str:
    (length,) = HEADER.unpack_from(data)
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
    return f"{cause} {FRAMING}"
