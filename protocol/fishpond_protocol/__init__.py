"""The games, the interface for others, and the wire, with no I/O. Only the names in `__all__` are public."""

from .errors import IllegalMove
from .game.interface import Chance, Game, State
from .game.record import Move
from .games.go_fish.cards import CARDS, RANKS, SUITS
from .games.go_fish.events import Event
from .games.go_fish.rules import Position

__all__ = ["CARDS", "RANKS", "SUITS", "Chance", "Event", "Game", "IllegalMove", "Move", "Position", "State"]
