"""What can go wrong, by whose mistake it is."""

# Every error code, and whether the server closes the connection after sending it.
ERROR_CODES = {
    "bad_frame": True,
    "bad_protocol": True,
    "bad_name": True,
    "bad_token": True,
    "bad_session": True,
    "banned": True,
    "replaced": True,
    "refused": True,
    "bad_message": False,
    "illegal_move": False,
    "stale_move": False,
    "bad_table": False,
    "not_found": False,
    "needs_token": False,
    "over_limit": False,
    "paused": False,
}


class UserError(Exception):
    """A mistake of whoever runs a command. Its text is the whole report: no traceback is shown."""


class IllegalMove(ValueError):
    """A well-formed move that the rules forbid. The position is unchanged."""


class PeerError(Exception):
    """A mistake of the other end of a connection, as the `error` message that reports it."""

    def __init__(self, code: str, message: str, *, fatal: bool = False, **about: str | None) -> None:
        """`about` is the `match` or the `table` that the error concerns."""
        super().__init__(message)
        self.code = code
        self.fatal = fatal or ERROR_CODES[code]
        self._about = {key: value for key, value in about.items() if value is not None}

    def message(self) -> dict[str, object]:
        return {"type": "error", "code": self.code, "message": str(self), "fatal": self.fatal, **self._about}


def quote(value: object, width: int = 48) -> str:
    """Someone else's value, short and free of control characters, for use in a message."""
    if value is None:
        return "nil"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "a map"
    if isinstance(value, list | tuple):
        flat = len(value) <= 4 and not any(isinstance(item, list | tuple) for item in value)
        return f"[{', '.join(quote(item, 16) for item in value)}]" if flat else f"an array of {len(value)}"
    text = repr(value[: width + 1] if isinstance(value, str | bytes) else value)
    return text if len(text) <= width else text[: width - 3] + "..."


def plain(text: str) -> str:
    """Text with whatever a terminal or a log could take for a command replaced by `?`."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def nearest(word: str, choices: list[str] | tuple[str, ...]) -> str:
    """A hint to end a message with, or nothing when no choice is close."""
    from difflib import get_close_matches

    close = get_close_matches(word[:64].lower(), choices, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
