"""The games that need no loading. Only their names are ever parsed, wherever a name comes from."""

from typing import Any

from ..errors import BadRules
from ..game.ruleset import Ruleset
from .go_fish.packing import pack_play, unpack_play
from .go_fish.ruleset import go_fish
from .go_fish.variants import DEFAULT_GAME
from .go_fish.variants import GAMES as _VARIANTS

__all__ = [
    "DEFAULT_GAME",
    "GAMES",
    "built_in",
    "claims",
    "is_built_in",
    "pack_play",
    "title_of",
    "unpack_play",
]

#: The four games, which every bot is taken to know.
GAMES: dict[str, Ruleset[Any]] = {name: go_fish(name) for name in _VARIANTS}


def built_in(text: str) -> Ruleset[Any]:
    """One of them, with any house rules. Raises BadRules."""
    return go_fish(text)


def claims(text: str) -> bool:
    """Whether it is meant for one of them, even if its switches are wrong."""
    return text.partition(":")[0].strip().lower() in GAMES


def is_built_in(name: str) -> bool:
    """Of a name from a server or a store, which may be of a later version."""
    try:
        return go_fish(name).name == name
    except BadRules:
        return False


def title_of(name: str) -> str:
    """Any other game goes by its name."""
    return go_fish(name).title if is_built_in(name) else name
