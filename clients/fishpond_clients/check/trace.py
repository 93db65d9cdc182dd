"""Messages as lines to read. `->` marks what the bot sends, and `<-` what it is sent."""

import sys
from time import monotonic

from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import plain

FROM_BOT = "->"
TO_BOT = "<-"
_SECRETS = ("token", "session", "resume")
_LONGEST_TEXT = 200


def line_for(message: Message) -> str:
    """Such as `move {match: "5f", turn: 3, move: [0, "9"]}`, with no secret and nothing unprintable."""
    kind = message.get("type")
    if not isinstance(kind, str):
        return spell(message)
    return f"{plain(kind[:_LONGEST_TEXT])} {spell({k: v for k, v in message.items() if k != 'type'})}"


def spell(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_field(key, item) for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, bytes):
        return f"bin {spell(value.decode(errors='replace'))}"
    if isinstance(value, str):
        more = f"... ({len(value):,} characters)" if len(value) > _LONGEST_TEXT else ""
        return f'"{plain(value[: 40 if more else None])}"{more}'
    return "nil" if value is None else str(value).lower() if isinstance(value, bool) else repr(value)


def _field(key: str | bytes, value: object) -> str:
    name = plain((key if isinstance(key, str) else key.decode(errors="replace"))[:_LONGEST_TEXT])
    shown = "(hidden)" if name.lower() in _SECRETS and value else spell(value)
    return f"{'bin ' * isinstance(key, bytes)}{name}: {shown}"


def spell_bytes(data: bytes) -> str:
    """The beginning of some bytes, in hex and as text."""
    shown = data[:20]
    text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in shown)
    more = " ..." if len(data) > len(shown) else ""
    return f"{len(data):,} bytes: {shown.hex(' ')}{more}  |{text}|"


class Trace:
    """Prints a dialogue on stderr, each line with the seconds since the trace began."""

    def __init__(self) -> None:
        self._began = monotonic()

    def __call__(self, arrow: str, line: str) -> None:
        print(f"{monotonic() - self._began:8.3f} {arrow} {line}", file=sys.stderr, flush=True)
