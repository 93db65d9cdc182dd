"""What the three environments declare alike."""

from typing import Any

from gymnasium import spaces
from gymnasium.error import ResetNeeded

from ...arrays import np
from .encoding import Encoding

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human"], "render_fps": 1}


def observation_space(encoding: Encoding) -> spaces.Space[Any]:
    return spaces.Box(0, encoding.high, dtype=np.float32)


def action_space(encoding: Encoding) -> spaces.Space[Any]:
    return spaces.Discrete(len(encoding.action_names))


def checked_mode(mode: str | None) -> str | None:
    if mode not in (None, *METADATA["render_modes"]):
        raise ValueError(f"render_mode is 'ansi' for a string or 'human' to print it, not {mode!r:.60}")
    return mode


def no_match() -> ResetNeeded:
    return ResetNeeded("no match is being played: call reset() first")
