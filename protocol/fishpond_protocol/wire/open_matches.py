"""The matches that a client is playing or watching, and what it has had of each.

A server that is resumed tells each match again from its `start`. This leaves out what is not new.
"""

from collections.abc import Sequence

from .codecs import Message

_OF_A_MATCH = ("turn", "events", "end")


class _Match:
    __slots__ = ("start", "received", "held", "turn", "answer", "resumed", "repeating", "resent")

    def __init__(self, start: Message) -> None:
        #: Its `start`, or its `watching`.
        self.start = start
        #: How many events have come, and those of them that the user has not been given yet.
        self.received = 0
        self.held: Sequence[Message] = ()
        #: The last turn that the user was given, and the `move` or `resign` that answered it.
        self.turn: int | None = None
        self.answer: Message | None = None
        #: Its `start` is to come again; and then, that has come and the next message has the whole history.
        self.resumed = self.repeating = False
        #: An answer may have arrived twice, so `stale_move` is no fault of the user's.
        self.resent = False


class OpenMatches:
    def __init__(self, live: bool) -> None:
        self._live = live
        self._matches: dict[str, _Match] = {}
        # The `watch` that has not had all its answers, and the match that it brought.
        self._watch: Message | None = None
        self._watched: str | None = None

    @property
    def ids(self) -> list[str]:
        """Of those in which the client has a seat."""
        return [match for match in self._matches if match != self._watched]

    @property
    def timed(self) -> bool:
        return any(match.start.get("move_ms") for match in self._matches.values())

    def start_of(self, match: str | None) -> Message | None:
        return self._matches[match].start if match in self._matches and match != self._watched else None

    def sending(self, message: Message) -> None:
        kind = message.get("type")
        if kind == "move" or kind == "resign":
            match = self._matches.get(message["match"])
            if match and (kind == "resign" or message["turn"] == match.turn):
                match.answer = message
        elif kind in ("watch", "unwatch"):
            self._matches.pop(self._watched or "", None)
            self._watch, self._watched = message if kind == "watch" else None, None

    def after_reconnecting(self) -> list[Message]:
        """What to send. Unlike a seat, a spectator's place is lost with the connection."""
        for match in self._matches.values():
            match.resumed = match.resent = True
        return [self._watch] if self._watch else []

    def abandon(self, match: str) -> Message:
        """An `end` to stand in for one that will never come. It has no deck to show."""
        players = len(self._matches.pop(match).start["names"])
        result = {"scores": (0,) * players, "places": (1,) * players, "reason": "aborted", "forfeits": ()}
        return {"type": "end", "match": match, "events": (), **result, "deck": (), "salt": ""}

    def receive(self, message: Message) -> tuple[Message | None, Message | None]:
        """What to give the user for a server's message, and what to send the server."""
        kind, match = message.get("type"), self._matches.get(message.get("match", ""))
        if match is None or kind not in _OF_A_MATCH:
            return self._other(message, match), None
        again = None
        if match.repeating or match.held or kind == "events":
            events = message["events"][match.received if match.repeating else 0 :]
            message = {**message, "events": [*match.held, *events]}
            if match.repeating and match.answer and kind != "end":
                still_due = kind == "turn" and message["turn"] == match.turn
                again = match.answer if still_due or match.answer["type"] == "resign" else None
            if match.repeating and kind == "turn" and message["turn"] == match.turn:
                kind = message["type"] = "events"
                del message["legal"], message["time_ms"]
            match.received += len(events)
            match.repeating, match.held = False, ()
            if kind == "events" and not (
                message["events"] and (self._live or message["match"] == self._watched)
            ):
                match.held = message["events"]
                return None, again
        else:
            match.received += len(message["events"])
        if kind == "turn":
            match.turn, match.answer = message["turn"], again
        elif kind == "end":
            del self._matches[message["match"]]
            if message["match"] == self._watched:
                self._watch = self._watched = None
        return message, again

    def _other(self, message: Message, match: _Match | None) -> Message | None:
        kind, code = message.get("type"), message.get("code")
        if kind in ("start", "watching"):
            if match and match.resumed:
                match.resumed, match.repeating = False, True
                return None
            if kind == "watching":
                self._matches.pop(self._watched or "", None)
                self._watched = message["match"]
            self._matches[message["match"]] = _Match(message)
        elif kind == "error" and code == "not_found" and self.start_of(message.get("match")):
            return self.abandon(message["match"])
        elif kind == "error" and code == "not_found" and "table" not in message:
            self.sending({"type": "unwatch"})
        elif kind == "error" and code == "stale_move" and match and match.resent:
            return None
        return message
