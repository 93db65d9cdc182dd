"""The house bots. Each is one module with a `choose` function or class, written on the public kit."""

from fishpond_protocol.wording import nearest, quote

from ...kit.house import HOUSE_VERSIONS
from ...kit.turn import Bot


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
