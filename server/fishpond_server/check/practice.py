"""A practice match: one seat is the bot's, and the others move at random. The same number, the same match."""

from hashlib import sha256
from random import Random

from fishpond_protocol.deck import commitment, seeded_deal
from fishpond_protocol.events import Move
from fishpond_protocol.frames import Message
from fishpond_protocol.rules import Position
from fishpond_protocol.view import end_for, events_for, start_message, turn_for

_RIVALS = ("perch", "pike", "carp", "tench", "roach", "bream", "dace")


class Practice:
    def __init__(
        self, number: int, game: str, players: int, seat: int, name: str, move_ms: int | None
    ) -> None:
        self.id = sha256(b"%d" % number).hexdigest()[:20]
        self.seat = seat
        self.deal = seeded_deal(0, game, players, number)
        self.position = Position(game, players, self.deal.deck)
        self._names = [rival for rival in _RIVALS if rival != name.lower()][: players - 1]
        self._names.insert(seat, name)
        self._move_ms = move_ms
        self._dice = Random(number)
        self._told = 0

    def start(self) -> Message:
        game, names, seed = self.position.game.name, tuple(self._names), self.deal.seeds[self.seat]
        promise = commitment(self.deal.deck, self.deal.salt)
        return start_message(self.id, game, self.seat, names, promise, self._move_ms, seed)

    def advance(self) -> Message:
        """Move for the others, and return the bot's next `turn`, or the `end`."""
        position = self.position
        while not position.reason and (position.seat != self.seat or position.forfeited(self.seat)):
            position.play(self.any_move())
        told, self._told = self._told, len(position.events)
        if position.reason:
            return end_for(position, self.seat, self.id, self.deal.salt, told)
        return turn_for(position, self.id, told, self._move_ms)

    def news(self) -> Message:
        """The `events` message that a `live` client gets."""
        told, self._told = self._told, len(self.position.events)
        return {"type": "events", "match": self.id, "events": events_for(self.position, self.seat, told)}

    def any_move(self) -> Move:
        legal = self.position.legal()
        # Only `random` gives the same numbers in every version of Python.
        return legal[int(self._dice.random() * len(legal))]

    def cut_short(self, abort: bool = False) -> None:
        """The others resign. With `abort`, or if that does not end the match, the server stops it."""
        position = self.position
        for seat in range(position.players):
            if seat != self.seat and not abort:
                position.forfeit(seat, "resign")
        position.reason = position.reason or "aborted"
