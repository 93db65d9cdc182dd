"""The kit for writing bots in Python. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from fishpond_protocol import Event, Move

from .kit.turn import Bot, Result, Turn

__all__ = ["Bot", "Event", "Move", "Result", "Sampler", "Tracker", "Turn", "play_match", "play_out", "run"]

if TYPE_CHECKING:
    from .go_fish.inference.sampler import Sampler
    from .go_fish.inference.tracker import Tracker
    from .go_fish.local_play import play_match, play_out
    from .kit.player import run
else:

    def __getattr__(name: str) -> object:
        """These are loaded on first use, so that a bot pays at start-up only for what it needs."""
        value: object
        if name == "run":
            from .kit.player import run as value
        elif name == "play_match":
            from .go_fish.local_play import play_match as value
        elif name == "play_out":
            from .go_fish.local_play import play_out as value
        elif name == "Sampler":
            from .go_fish.inference.sampler import Sampler as value
        elif name == "Tracker":
            from .go_fish.inference.tracker import Tracker as value
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
