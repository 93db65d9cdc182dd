"""What a bot does when it is taken through a stored match."""

from typing import NamedTuple, Protocol

from fishpond_protocol.game.record import Move


class Choice(NamedTuple):
    turn: int
    # None where the seat forfeited instead, or the match was stopped; and now, where the bot resigns.
    then: Move | None
    now: Move | None
    legal: bool
    seconds: float


class Listener(Protocol):
    def asked(self, turn: int | None) -> None:
        """The bot is about to be sent this turn, or with None the `end`."""

    def chose(self, choice: Choice) -> None: ...
