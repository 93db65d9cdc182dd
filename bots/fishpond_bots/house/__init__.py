"""The house bots. Each is one module with a `choose` function or class, written on the public kit."""

from fishpond_protocol.game.variants import MAX_PLAYERS

# Weakest first. Change a bot's version whenever its play changes, so that its ratings don't mix.
HOUSE_VERSIONS = {"random": "1", "greedy": "1", "memory": "1", "shark": "2"}


def copy_name(bot: str, copy: int) -> str:
    """The name of a house bot's copy, counting from 1: memory, memory-2, memory-3."""
    return bot if copy == 1 else f"{bot}-{copy}"


# Each name that is taken, and the bot that plays under it.
HOUSE_NAMES = {copy_name(bot, copy): bot for bot in HOUSE_VERSIONS for copy in range(1, MAX_PLAYERS + 1)}
