"""A match as the referee knows it, in any game. Forfeits and places are the same in all."""

from abc import ABC, abstractmethod
from math import inf
from typing import Any, NamedTuple

from .record import Forfeit, Move


class Crash(NamedTuple):
    """A fault in a game's own code. It may name a hidden card, so it is for the operator alone."""

    #: The seat that moved last, or -1 before the first move.
    seat: int
    #: The file and the line.
    where: str
    text: str


class BasePosition(ABC):
    """`seat` is to move, until `reason` says why the match is over. `events` and `moves` are its history."""

    __slots__ = ("players", "deck", "scores", "seat", "moves", "events", "forfeits", "reason", "_out")

    crash: Crash | None = None

    def __init__(self, players: int, deck: tuple[str, ...]) -> None:
        self.players = players
        self.deck = deck
        self.scores: tuple[int, ...] = (0,) * players
        self.seat = 0
        self.moves: list[Move] = []
        self.events: list[Any] = []
        self.forfeits: tuple[Forfeit, ...] = ()
        self.reason: str | None = None
        # A bit for each seat that has played its last move, and so can't forfeit.
        self._out = 0

    @abstractmethod
    def legal(self) -> tuple[Move, ...]:
        """The moves open to `seat`, in the wire's order; none once the match is over."""

    @abstractmethod
    def play(self, move: Move) -> None:
        """Make a move for `seat`, with all that follows from it. Raises IllegalMove, changing nothing."""

    def allows(self, move: Move) -> bool:
        return move in self.legal()

    def has_news(self, viewer: int | None, told: int) -> bool:
        """Whether a viewer may learn of anything from event number `told` on."""
        return told < len(self.events)

    def forfeited(self, seat: int) -> bool:
        return any(forfeit["seat"] == seat for forfeit in self.forfeits)

    def forfeit(self, seat: int, why: str) -> bool:
        """Put a seat in last place, if it can still forfeit. Its moves are then the caller's to make."""
        if self.reason or self._out >> seat & 1 or self.forfeited(seat):
            return False
        self.forfeits += ({"seat": seat, "why": why, "turn": len(self.moves)},)
        self.events.append({"type": "forfeit", "seat": seat, "why": why})
        if len(self.forfeits) == self.players - 1:
            self.reason = "forfeit"
        return True

    def places(self) -> tuple[int, ...]:
        """By seat, 1 for the best. Equal scores share a place, and seats that forfeited share the last."""
        worth: list[float] = list(self.scores)
        for forfeit in self.forfeits:
            worth[forfeit["seat"]] = -inf
        order = sorted(worth, reverse=True)
        return tuple([order.index(mine) + 1 for mine in worth])
