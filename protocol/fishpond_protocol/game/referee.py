"""The referee of one match: who is asked next, and what each seat is told. It has no clock and no I/O."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .deal import Deal, commitment
from .position import BasePosition
from .record import Move, Record
from .replay import steps
from .ruleset import Ruleset


class Referee:
    """The caller plays each move on `position`, calls `advance`, and delivers the messages that it asks for.

    Joined up, the `events` of a seat's messages are its whole history, each event once.
    """

    __slots__ = (
        "game",
        "match",
        "position",
        "names",
        "move_ms",
        "table",
        "anonymous",
        "commitment",
        "clocks",
        "_deal",
        "_told",
    )

    def __init__(
        self,
        game: Ruleset[Any],
        match: str,
        position: BasePosition,
        deal: Deal,
        names: Sequence[str],
        move_ms: int | None = None,
        table: str | None = None,
        anonymous: bool = False,
    ) -> None:
        self.game = game
        self.match = match
        self.position = position
        self.names = tuple(names)
        self.move_ms = move_ms
        #: By seat. The caller may take a seat's away before the match begins.
        self.clocks = [move_ms] * len(names)
        self.table = table
        self.anonymous = anonymous
        self.commitment = commitment(deal.deck, deal.salt)
        self._deal = deal
        # By seat, how many events it has been sent.
        self._told = [0] * len(names)

    @classmethod
    def of_record(
        cls,
        game: Ruleset[Any],
        record: Record,
        position: BasePosition,
        table: str | None = None,
        anonymous: bool = False,
    ) -> "Referee":
        deal = Deal(record.deck, record.salt, record.seeds)
        return cls(game, record.match, position, deal, record.names, record.move_ms, table, anonymous)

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
        return {
            "type": "start",
            "match": self.match,
            "game": self.game.name,
            "seat": seat,
            "names": self.names_for(seat),
            "commitment": self.commitment,
            "move_ms": self.clocks[seat],
            "seed": self._deal.seeds[seat],
            "table": self.table,
            **self.game.introduction(len(self.names)),
        }

    def watching(self) -> dict[str, Any]:
        about = {"names": self.names, "commitment": self.commitment, "move_ms": self.move_ms}
        rules = self.game.introduction(len(self.names))
        return {"type": "watching", "match": self.match, "game": self.game.name, **about, **rules}

    def turn(self) -> dict[str, Any]:
        """The `turn` of the seat to move."""
        position, told, seat = self.position, self._told, self.position.seat
        message = self.game.shown(seat, position, self.match, told[seat], position.legal(), self.clocks[seat])
        told[seat] = len(position.events)
        return message

    def turn_again(self) -> dict[str, Any]:
        """After an illegal move. It has no events: any forfeit since then waits for the next message."""
        position, told, seat = self.position, len(self.position.events), self.position.seat
        return self.game.shown(seat, position, self.match, told, position.legal(), self.clocks[seat])

    def scene(self, viewer: int | None, told: int = 0) -> dict[str, Any]:
        """An `events` message, with those from number `told` on."""
        message = self.game.shown(viewer, self.position, self.match, told, None, None)
        del message["legal"], message["time_ms"]
        message["type"] = "events"
        return message

    def news(self, seat: int) -> dict[str, Any] | None:
        """The `events` message for a seat that is not being asked, if anything is new to it."""
        position, told = self.position, self._told[seat]
        self._told[seat] = len(position.events)
        return self.scene(seat, told) if position.has_news(seat, told) else None

    def end(self, viewer: int | None, told: int | None = None) -> dict[str, Any]:
        """The `end`, with the events after number `told`. For a seat, the default is all that it lacks."""
        if not (position := self.position).reason:
            raise ValueError("the match is still running, and its `end` would show the deck")
        if told is None:
            told = 0 if viewer is None else self._told[viewer]
        return {
            "type": "end",
            "match": self.match,
            **self.game.shown_at_end(viewer, position, told),
            "scores": position.scores,
            "places": position.places(),
            "reason": position.reason,
            "forfeits": position.forfeits,
            "deck": position.deck,
            "salt": self._deal.salt,
        }

    def record(self, ended: str, versions: Sequence[str | None], think_ms: Sequence[float]) -> Record:
        game, position, deal = self.game, self.position, self._deal
        reason = position.reason or "aborted"
        return Record(
            self.match,
            game.name,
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
            digest=game.source.digest or None,
            score_range=game.score_range if game.rated_by_scores else None,
            crash=position.crash and position.crash.seat,
        )


def messages_for(game: Ruleset[Any], record: Record, seat: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """The `start`, each `turn` and the `end` that a seat of a stored match was sent, after so many moves."""
    referee, asked = None, -1
    for position in steps(game, record):
        if referee is None:
            referee = Referee.of_record(game, record, position)
            yield 0, referee.start(seat)
        turn = len(position.moves)
        if position.seat == seat and turn > asked and not position.reason and not position.forfeited(seat):
            yield turn, referee.turn()
            asked = turn
    assert referee
    yield len(record.moves), referee.end(seat)
