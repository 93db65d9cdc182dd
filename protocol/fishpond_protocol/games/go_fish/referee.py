"""The referee of one match: who is asked next, and what each seat is told. It has no clock and no I/O."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...game.record import Move, Record
from .deck import Deal, commitment
from .replay import steps
from .rules import Position
from .view import end_for, scene_for, turn_for


class Referee:
    """The caller plays each move on `position`, calls `advance`, and delivers the messages that it asks for.

    Joined up, the `events` of a seat's messages are its whole history, each event once.
    """

    __slots__ = (
        "match",
        "position",
        "names",
        "move_ms",
        "table",
        "anonymous",
        "commitment",
        "_deal",
        "_told",
    )

    def __init__(
        self,
        match: str,
        position: Position,
        deal: Deal,
        names: Sequence[str],
        move_ms: int | None = None,
        table: str | None = None,
        anonymous: bool = False,
    ) -> None:
        self.match = match
        self.position = position
        self.names = tuple(names)
        self.move_ms = move_ms
        self.table = table
        self.anonymous = anonymous
        self.commitment = commitment(deal.deck, deal.salt)
        self._deal = deal
        # By seat, how many events it has been sent.
        self._told = [0] * len(names)

    @classmethod
    def of_record(
        cls, record: Record, position: Position, table: str | None = None, anonymous: bool = False
    ) -> "Referee":
        deal = Deal(record.deck, record.salt, record.seeds)
        return cls(record.match, position, deal, record.names, record.move_ms, table, anonymous)

    def advance(self, choose: Callable[[tuple[Move, ...]], Move]) -> int | None:
        """Move with `choose` for any seats that have forfeited. The seat to ask, or None if it is over."""
        position = self.position
        while position.forfeits and not position.reason and position.forfeited(position.seat):
            position.play(choose(position.legal()))
        return None if position.reason else position.seat

    def names_for(self, viewer: int) -> tuple[str, ...]:
        """The names that a seat is shown. An alias is made of what it knows already, so it tells nothing."""
        if not self.anonymous:
            return self.names
        return tuple(
            name if seat == viewer else f"seat-{seat}-{self.match[:10]}"
            for seat, name in enumerate(self.names)
        )

    def start(self, seat: int) -> dict[str, Any]:
        """A seat's `start`. Its next message has the whole history."""
        self._told[seat] = 0
        game = self.position.game
        return {
            "type": "start",
            "match": self.match,
            "game": game.name,
            "seat": seat,
            "names": self.names_for(seat),
            "commitment": self.commitment,
            "move_ms": self.move_ms,
            "seed": self._deal.seeds[seat],
            "table": self.table,
            **({} if game.name == game.base else {"rules": game.rules(len(self.names))}),
        }

    def turn(self) -> dict[str, Any]:
        """The `turn` of the seat to move."""
        position, told = self.position, self._told
        message = turn_for(position, self.match, told[position.seat], self.move_ms)
        told[position.seat] = len(position.events)
        return message

    def turn_again(self) -> dict[str, Any]:
        """After an illegal move. It has no events: any forfeit since then waits for the next message."""
        return turn_for(self.position, self.match, len(self.position.events), self.move_ms)

    def news(self, seat: int) -> dict[str, Any] | None:
        """The `events` message for a seat that is not being asked, if anything is new to it."""
        position, told = self.position, self._told[seat]
        self._told[seat] = len(position.events)
        return scene_for(position, seat, self.match, told) if told < len(position.events) else None

    def end(self, viewer: int | None, told: int | None = None) -> dict[str, Any]:
        """The `end`, with the events after number `told`. For a seat, the default is all that it lacks."""
        if told is None:
            told = 0 if viewer is None else self._told[viewer]
        return end_for(self.position, viewer, self.match, self._deal.salt, told)

    def record(self, ended: str, versions: Sequence[str | None], think_ms: Sequence[float]) -> Record:
        position, deal = self.position, self._deal
        reason = position.reason or "aborted"
        return Record(
            self.match,
            position.game.name,
            ended,
            self.move_ms,
            self.names,
            tuple(versions),
            deal.seeds,
            deal.deck,
            deal.salt,
            tuple(position.moves),
            tuple(think_ms),
            position.scores,
            position.places(),
            reason,
            position.forfeits,
            self.table is None and reason != "aborted",
        )


def messages_for(record: Record, seat: int) -> Iterator[dict[str, Any]]:
    """The `start`, each `turn` and the `end` that a seat of a stored match was sent."""
    referee, asked = None, -1
    for position in steps(record):
        if referee is None:
            referee = Referee.of_record(record, position)
            yield referee.start(seat)
        turn = len(position.moves)
        if position.seat == seat and turn > asked and not position.reason and not position.forfeited(seat):
            yield referee.turn()
            asked = turn
    assert referee
    yield referee.end(seat)
