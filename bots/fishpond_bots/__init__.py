"""The kit for writing bots in Python. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from fishpond_protocol import Event, Move

from .turn import Bot, Result, Turn

__all__ = ["Bot", "Event", "Move", "Result", "Sampler", "Tracker", "Turn", "play_match", "play_out", "run"]

if TYPE_CHECKING:
    from .kit import run
    from .practice import play_match, play_out
    from .sampler import Sampler
    from .tracker import Tracker
else:
    # Loaded on first use, so that a bot pays at start-up only for what it needs.
    _HOMES = {
        "run": "kit",
        "play_match": "practice",
        "play_out": "practice",
        "Sampler": "sampler",
        "Tracker": "tracker",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
