"""The rules of the four games and the wire protocol, with no I/O. Only the names in `__all__` are public."""

from .errors import IllegalMove
from .game.cards import CARDS, RANKS, SUITS
from .game.events import Event, Move
from .game.rules import Position

__all__ = ["CARDS", "RANKS", "SUITS", "Event", "IllegalMove", "Move", "Position"]
