"""Messages as msgpack: writing them, reading a server's, and reading a stranger's."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import msgpack

from ..errors import PeerError
from ..game.record import Move
from ..wording import quote
from .frames import FRAMING, HEADER

MAX_DEPTH = 32

# Arrays decode as tuples.
Message = dict[str, Any]

# The first bytes of arrays, and of arrays and maps.
_ARRAYS = frozenset((*range(0x90, 0xA0), 0xDC, 0xDD))
_CONTAINERS = _ARRAYS.union(range(0x80, 0x90), (0xDE, 0xDF))
# An integer below 32,768, in any width.
_INTEGER = rb"[\0-\x7f]|\xcc.|(?:\xcd|\xd1|[\xce\xd2]\0{2}|[\xcf\xd3]\0{6})[\0-\x7f]."
_MOVE_FIELDS = (
    rb"\xa4type\xa4(move)",
    rb"\xa5match\xb4(.{20})",
    rb"\xa4turn(%s)" % _INTEGER,
    rb"\xa4move(\x92(?:%s)(?:\xa1|\xa2[0-Z])[0-Z])" % _INTEGER,
)


def encoder() -> Callable[[Mapping[str, object]], bytes]:
    """A function from a message to its frame. It keeps its buffer, and so serves one thread only."""
    pack, header = msgpack.Packer().pack, HEADER.pack

    def encode(message: Mapping[str, object]) -> bytes:
        body: bytes = pack(message)
        return header(len(body)) + body

    return encode


def encode(message: Mapping[str, object]) -> bytes:
    return encoder()(message)


def move_decoder() -> Callable[[bytes], tuple[str, int, Move] | None]:
    """A function that gives the match, turn and move of a `move` with no other keys, or else None.

    Nearly all that a server reads is such a move, and this leaves nothing in it to validate.
    """
    in_usual_order = re.compile(rb"\x84" + b"".join(_MOVE_FIELDS), re.DOTALL).fullmatch
    in_any_order = re.compile(rb"\x84(?:%s){4}" % b"|".join(_MOVE_FIELDS), re.DOTALL).fullmatch
    value = lru_cache(4096)(partial(msgpack.unpackb, use_list=False))

    def decode_move(body: bytes) -> tuple[str, int, Move] | None:
        if found := in_usual_order(body) or in_any_order(body):
            kind, match, turn, move = found.groups()
            if kind and match and turn and move:
                return match.decode("latin-1"), value(turn), value(move)
        return None

    return decode_move


def decode(body: bytes) -> Message:
    """The map in a frame's body, whoever sent it. Raises `bad_frame`.

    It builds maps and arrays itself. msgpack would intern every key, and Python 3.12 never frees those.
    """
    if not body:
        raise _bad_body("The frame is empty.")
    if body.lstrip()[:1] in (b"{", b"["):
        raise _bad_body("The frame looks like JSON, not msgpack.")
    if body[0] in _ARRAYS:
        raise _bad_body("The frame holds an array, not a map.")
    unpacker = msgpack.Unpacker(max_buffer_size=len(body), ext_hook=_Extension)
    unpacker.feed(body)
    try:
        message = _read_value(body, unpacker, 1)
    except UnicodeDecodeError:
        raise _bad_body("A string in the frame is not valid UTF-8.") from None
    except (ValueError, IndexError, OverflowError, msgpack.UnpackException):
        raise _bad_body("The frame is not one whole msgpack value: is its length right?") from None
    if unpacker.tell() < len(body):
        raise _bad_body("The frame goes on after its first msgpack value.")
    if type(message) is not dict:
        raise _bad_body(f"The frame holds {quote(message)}, not a map.")
    return message


def decode_trusted(body: bytes) -> Message:
    """A server's message. A client skips the checks that guard a server against strangers."""
    try:
        message = msgpack.unpackb(body, use_list=False, ext_hook=_Extension)
    except (ValueError, OverflowError, RecursionError, msgpack.UnpackException):
        message = None
    return message if type(message) is dict else decode(body)


def _read_value(body: bytes, unpacker: msgpack.Unpacker, depth: int) -> Any:
    marker = body[unpacker.tell()]
    if marker not in _CONTAINERS:
        return unpacker.unpack()
    if depth > MAX_DEPTH:
        raise PeerError("bad_frame", f"Arrays and maps may be nested {MAX_DEPTH} deep at most.")
    if marker in _ARRAYS:
        return tuple([_read_value(body, unpacker, depth + 1) for _ in range(unpacker.read_array_header())])
    entries = range(unpacker.read_map_header())
    return {_read_key(body, unpacker): _read_value(body, unpacker, depth + 1) for _ in entries}


def _read_key(body: bytes, unpacker: msgpack.Unpacker) -> str:
    key = None if body[unpacker.tell()] in _CONTAINERS else unpacker.unpack()
    if type(key) is bytes:
        raise PeerError("bad_frame", f"The key {quote(key)} is bin; every key must be a msgpack str.")
    if type(key) is not str:
        raise _bad_body("A key in the frame is not a string.")
    return key


def _bad_body(cause: str) -> PeerError:
    return PeerError("bad_frame", f"{cause} {FRAMING}")


class _Extension:
    """Stands for any msgpack ext value: none has a meaning here, but unknown keys may hold them."""

    def __init__(self, code: int, data: bytes) -> None:
        self.code = code

    def __repr__(self) -> str:
        return f"ext type {self.code}"
