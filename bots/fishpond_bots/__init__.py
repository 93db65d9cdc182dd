"""The kit for writing bots in Python. Only the names in `__all__` are public."""

from fishpond_protocol import Event, Move

from .turn import Bot, Result, Turn

__all__ = ["Bot", "Event", "Move", "Result", "Turn"]
