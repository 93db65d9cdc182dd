"""What a bot did wrong, and the mistake that most likely led to it."""

import textwrap
from contextlib import suppress

import msgpack

from fishpond_protocol.errors import PeerError
from fishpond_protocol.wire.codecs import Message, decode

from .trace import TO_BOT, line_for, spell_bytes

_LONGEST_LINE = 600


class Fault(Exception):
    """`section` is a heading of SPEC.md. A `guess` gives way to the cause that a trial suspects."""

    def __init__(self, came_back: str, cause: str, section: str, *, guess: bool = False) -> None:
        super().__init__(came_back)
        self.came_back = came_back
        self.cause = cause
        self.section = section
        self.guess = guess
        #: The last messages that the bot was sent, and its last lines of stderr.
        self.sent: list[Message] = []
        self.stderr = ""

    def report(self, indent: str = "  ", stderr: bool = True) -> str:
        rows = {
            "sent": [f"{TO_BOT} {_short(line_for(message))}" for message in self.sent] or ["nothing yet"],
            "came back": [_short(self.came_back)],
            "likely cause": textwrap.wrap(self.cause, 88, break_on_hyphens=False),
            "see": [f'SPEC.md, "{self.section}"'],
            "its stderr": (self.stderr.splitlines() or ["nothing"]) if stderr else [],
        }
        return "\n".join(
            f"{indent}{'' if index else label + ':':<14}{line}"
            for label, lines in rows.items()
            for index, line in enumerate(lines)
        )


class Silence(Fault):
    """A fault that took a whole wait to find."""


def bad_length(held: bytes, error: PeerError) -> Fault:
    """For bytes whose first four are no frame's length."""
    cause = str(error)
    if held[:1].isdigit():
        cause = "The length is written as text. It must be four bytes, big-endian."
    elif held[0] == 0 and int.from_bytes(held[:2]) <= len(held) - 2 and _is_map(held[2:3]):
        cause = "The length has two bytes. It must have four, big-endian."
    return Fault(spell_bytes(held), cause, "Frames")


def half_frame(held: bytes) -> Fault:
    """For a frame that was begun and never finished."""
    length = int.from_bytes(held[:4])
    cause = "The length is more than the bytes that follow it, or the end of the frame was not flushed."
    if len(held) >= 4 and length == len(held):
        cause = "The length counts its own four bytes. It must count only the msgpack after it."
    return Silence(f"part of a frame, {spell_bytes(held)}", cause, "Frames")


def bad_body(body: bytes, error: PeerError) -> Fault:
    """For a frame that does not hold a map with string keys."""
    frame = spell_bytes(len(body).to_bytes(4) + body)
    if "is bin" in str(error):
        return Fault(frame, _BIN, "Values")
    cause = str(error)
    if not body:
        cause += " Is the length eight bytes long, and not four?"
    elif 0x90 <= body[0] <= 0x9F:
        cause += " Some libraries write a struct as an array: with rmp-serde, use `to_vec_named`."
    elif (extra := _after_first_value(body)) is not None:
        if len(extra) == 4 and any(extra):
            cause = "The length counts its own four bytes. It must count only the msgpack after it."
        else:
            cause += (
                " Is a whole buffer sent, and not just its used part? In JavaScript, leave out `.buffer`."
            )
    return Fault(frame, cause, "Frames")


def bad_message(message: Message, error: PeerError) -> Fault:
    """For a map that is not a valid message, or not one to send now."""
    cause, section = str(error), "Messages"
    if _holds_bin(message):
        cause, section = f"{cause} {_BIN}", "Values"
    elif "Type" in message:
        cause += " Keys are in lower case: in Go, give each field a `msgpack` tag."
    elif not message:
        cause += " @msgpack/msgpack writes a `Map` as empty: use a plain object."
    elif message.get("type") == "move" and "`turn`" in cause and "turn" not in message:
        cause += " In Go, `omitempty` leaves out turn 0."
    elif error.code in ("bad_name", "bad_token"):
        section = "Names and tokens"
    return Fault(line_for(message), cause, section)


_BIN = "Text is sent as msgpack bin, but it must be str. Pack strings, not bytes, keys included."


def _is_map(first: bytes) -> bool:
    return b"\x80" <= first <= b"\x8f" or first == b"\xde"


def _holds_bin(value: object) -> bool:
    if isinstance(value, dict | tuple):
        return any(map(_holds_bin, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bytes)


def _after_first_value(body: bytes) -> bytes | None:
    """What follows a whole map at the start of `body`, if anything does."""
    skipper = msgpack.Unpacker()
    skipper.feed(body)
    with suppress(ValueError, RecursionError, msgpack.UnpackException, PeerError):
        skipper.skip()
        decode(body[: skipper.tell()])
        return body[skipper.tell() :] or None
    return None


def _short(line: str) -> str:
    """The middle goes, since a `turn` has its match at one end and `legal` at the other."""
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} ... {line[-half:]}"
