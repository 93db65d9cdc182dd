"""The house bots' names and versions. A game says which of them can play it."""

from typing import Any

from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.record import MAX_PLAYERS
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wording import listed

# Change a bot's version whenever its play changes, so that its ratings don't mix.
HOUSE_VERSIONS = {"random": "1", "greedy": "1", "memory": "1", "shark": "3"}


def copy_name(bot: str, copy: int) -> str:
    """The name of a house bot's copy, counting from 1: memory, memory-2, memory-3."""
    return bot if copy == 1 else f"{bot}-{copy}"


# Each name that is taken, and the bot that plays under it. Every bot comes before any second copy.
HOUSE_NAMES = {copy_name(bot, copy): bot for copy in range(1, MAX_PLAYERS + 1) for bot in HOUSE_VERSIONS}


def easiest_first(game: Ruleset[Any]) -> list[str]:
    """Its house bots. `greedy` beats `random` only by suit and in Jambo: see docs/measurements.md."""
    greedy_loses = not game.name.startswith(("go-fish-suits", "jambo"))
    return sorted(game.house_bots, key=lambda bot: not (greedy_loses and bot == "greedy"))


def require_house_bot(bot: str, game: Ruleset[Any]) -> None:
    if bot not in game.house_bots:
        raise BadRules(f"{bot} can't play {game.name}. Of the house bots, {listed(game.house_bots)} can.")
