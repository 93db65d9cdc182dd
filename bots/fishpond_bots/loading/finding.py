"""Finding the bot in a module that has been loaded."""

import os
from types import FunctionType, ModuleType

from ..turn import Bot

_SHAPE = "A Python bot defines `def choose(turn):`, or one class with a `choose(self, turn)` method"


def bot_in(module: ModuleType) -> Bot:
    """Raises LookupError, with what to tell the author."""
    choose = getattr(module, "choose", None)
    if callable(choose) and _may_be_bot(choose):
        return choose  # type: ignore[no-any-return]
    values = list(vars(module).values())
    classes = {value for value in values if isinstance(value, type) and hasattr(value, "choose")}
    classes = set(filter(_may_be_bot, classes))
    # A base class, or an opponent imported to train against, is not the bot.
    classes = {cls for cls in classes if cls.__module__ == module.__name__} or classes
    found = [
        cls for cls in classes if not any(other is not cls and cls in other.__mro__ for other in classes)
    ]
    if len(found) == 1:
        return found[0]
    file = os.path.basename(module.__file__ or module.__name__)
    if found:
        names = sorted(cls.__name__ for cls in found)
        raise LookupError(f"{file} has several bots: {', '.join(names)}. Add a line: choose = {names[0]}")
    raise LookupError(f"{file} has no bot, and did not connect by itself. {_SHAPE}.")


def _may_be_bot(value: object) -> bool:
    """numpy has a `choose`, as do its arrays, and `choose(n, k)` is a binomial coefficient."""
    if isinstance(value, FunctionType) and value.__code__.co_argcount - len(value.__defaults__ or ()) > 1:
        return False
    return str(getattr(value, "__module__", "")).partition(".")[0] != "numpy"
