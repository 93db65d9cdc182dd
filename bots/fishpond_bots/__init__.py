"""The kit for writing bots in Python. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from fishpond_protocol import Event, Move

from .turn import Bot, Result, Turn

__all__ = ["Bot", "Event", "Move", "Result", "Sampler", "Tracker", "Turn", "play_match", "play_out", "run"]

if TYPE_CHECKING:
    from .inference.sampler import Sampler
    from .inference.tracker import Tracker
    from .kit import run
    from .local_play import play_match, play_out
else:
    # Loaded on first use, so that a bot pays at start-up only for what it needs.
    _HOMES = {
        "run": "kit",
        "play_match": "local_play",
        "play_out": "local_play",
        "Sampler": "inference.sampler",
        "Tracker": "inference.tracker",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
