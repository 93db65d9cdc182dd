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
    "name_taken": False,
    "not_found": False,
    "needs_token": False,
    "over_limit": False,
    "paused": False,
}


class UserError(Exception):
    """A mistake of whoever runs a command. Its text is the whole report: no traceback is shown."""


class BadRules(UserError, ValueError):
    """A game that there is not, or that can't be played so."""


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
