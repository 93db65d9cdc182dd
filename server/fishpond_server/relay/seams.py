"""Hiding lost connections from a bot: it gets each `start`, event and `turn` just once."""

from dataclasses import dataclass, field

from fishpond_protocol.events import Event
from fishpond_protocol.frames import Message


@dataclass
class _Match:
    start: Message
    # How many events have come, and those of them that the bot has not been given yet.
    heard: int = 0
    held: list[Event] = field(default_factory=list)
    # The last turn that the bot was given, and its answer.
    turn: int | None = None
    move: Message | None = None
    # The next message holds the whole history.
    resumed: bool = False
    was_resumed: bool = False


class Seams:
    def __init__(self, live: bool) -> None:
        self._live = live
        self._matches: dict[str, _Match] = {}

    def __len__(self) -> int:
        """The number of open matches."""
        return len(self._matches)

    def start_of(self, match: str) -> Message | None:
        return self._matches[match].start if match in self._matches else None

    def from_bot(self, move: Message) -> None:
        match = self._matches.get(move["match"])
        if match and move["turn"] == match.turn:
            match.move = move

    def from_server(self, message: Message) -> tuple[Message | None, Message | None]:
        """What to give the bot for this message, and what to send the server."""
        kind, match = message.get("type"), self._matches.get(message.get("match"))  # type: ignore[arg-type]
        if match is None:
            if kind == "start":
                self._matches[message["match"]] = _Match(message)
            return message, None
        if kind == "start":
            match.resumed = match.was_resumed = True
            return None, None
        if kind == "error" and message.get("code") == "stale_move" and match.was_resumed:
            # A move that was sent again may arrive twice, which is not the bot's doing.
            return None, None
        if kind not in ("turn", "events", "end"):
            return message, None
        resumed, match.resumed = match.resumed, False
        new = message["events"][match.heard if resumed else 0 :]
        match.heard += len(new)
        match.held += new
        if kind == "turn" and resumed and message["turn"] == match.turn:
            return None, match.move
        if kind == "events" and not (self._live and match.held):
            return None, None
        if kind == "turn":
            match.turn, match.move = message["turn"], None
        elif kind == "end":
            del self._matches[message["match"]]
        events, match.held = match.held, []
        return {**message, "events": events}, None
