"""The house bots. Each is one module with a `choose` function or class, written on the public kit."""

from fishpond_protocol.games.go_fish.variants import MAX_PLAYERS
from fishpond_protocol.wording import nearest, quote

from ...kit.turn import Bot

# Weakest first. Change a bot's version whenever its play changes, so that its ratings don't mix.
HOUSE_VERSIONS = {"random": "1", "greedy": "1", "memory": "1", "shark": "2"}


def copy_name(bot: str, copy: int) -> str:
    """The name of a house bot's copy, counting from 1: memory, memory-2, memory-3."""
    return bot if copy == 1 else f"{bot}-{copy}"


# Each name that is taken, and the bot that plays under it. Every bot comes before any second copy.
HOUSE_NAMES = {copy_name(bot, copy): bot for copy in range(1, MAX_PLAYERS + 1) for bot in HOUSE_VERSIONS}


def house_bot(name: str) -> Bot:
    """Only the one that is asked for is loaded. Raises ValueError."""
    match name:
        case "random":
            from .random import choose

            return choose
        case "greedy":
            from .greedy import choose

            return choose
        case "memory":
            from .memory import Memory

            return Memory
        case "shark":
            from .shark import Shark

            return Shark
    names = list(HOUSE_VERSIONS)
    raise ValueError(
        f"no house bot is called {quote(name)}; there are {', '.join(names)}.{nearest(name, names)}"
    )
