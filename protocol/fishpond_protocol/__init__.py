"""The rules of the four games and the wire protocol, with no I/O. Only the names in `__all__` are public."""

from .errors import IllegalMove
from .game.record import Move
from .games.go_fish.cards import CARDS, RANKS, SUITS
from .games.go_fish.events import Event
from .games.go_fish.rules import Position

__all__ = ["CARDS", "RANKS", "SUITS", "Event", "IllegalMove", "Move", "Position"]
