"""The rules of the four games and the wire protocol, with no I/O. Only the names in `__all__` are public."""

from .cards import CARDS, RANKS, SUITS
from .errors import IllegalMove
from .events import Event, Move
from .rules import Position

__all__ = ["CARDS", "RANKS", "SUITS", "Event", "IllegalMove", "Move", "Position"]
