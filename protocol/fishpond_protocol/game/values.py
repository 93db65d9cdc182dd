"""Checking that the wire can carry what a game gives."""

import reprlib
from collections.abc import Mapping
from numbers import Integral
from typing import Any

MAX_INTEGER = 2**31 - 1
# A message may be nested 32 deep, and an event's data begins at 4.
_DEEPEST = 28


def for_wire(value: object, what: str, depth: int = 0) -> Any:
    """A copy, so that a later move can't change it. Raises ValueError, which calls the value `what`."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return value.encode().decode()
    if isinstance(value, Integral) and abs(number := int(value)) <= MAX_INTEGER:
        return number
    if depth == _DEEPEST:
        raise ValueError(f"{what[:60]} is nested more than {_DEEPEST} deep")
    if isinstance(value, list | tuple):
        return tuple([for_wire(item, what, depth + 1) for item in value])
    if isinstance(value, Mapping):
        for key in (key for key in value if not isinstance(key, str)):
            raise ValueError(f"{what} has the key {key!r:.40}, but the wire takes only strings as keys")
        return {for_wire(k, what): for_wire(item, f"{what}[{k!r}]", depth + 1) for k, item in value.items()}
    raise ValueError(
        f"{what} has {reprlib.repr(value)}, which the wire can't carry. It takes strings, whole numbers "
        "below 2**31, booleans, None, lists and dicts"
    )
