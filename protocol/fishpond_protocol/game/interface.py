"""What the author of a game writes to: a Game, the State of one match, and the Chance that it is dealt."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence, Set
from hashlib import sha256
from itertools import accumulate
from typing import Any, TypeVar

from .values import for_wire

T = TypeVar("T")


class Chance:
    """The referee's dice, which are all the chance that a game may use. SPEC.md has the arithmetic."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._drawn = 0

    def shuffle(self, items: Iterable[T]) -> list[T]:
        """The items in a random order. A list is shuffled in place, and returned too."""
        items = in_order(items)
        for last in range(len(items) - 1, 0, -1):
            other = self._draw() % (last + 1)
            items[last], items[other] = items[other], items[last]
        return items

    def choice(self, options: Iterable[T], weights: Iterable[float] | None = None) -> T:
        """One of the options: each as likely as another, or in proportion to its weight."""
        if not (options := in_order(options)):
            raise ValueError("there is nothing to choose from")
        if weights is None:
            return options[self._draw() % len(options)]
        totals = list(accumulate(weights := list(weights)))
        if len(weights) != len(options) or min(weights) < 0 or not totals[-1] > 0:
            raise ValueError("each option needs a weight of 0 or more, and one of them more than 0")
        return options[bisect(totals, (self._draw() >> 203) / 2**53 * totals[-1], hi=len(totals) - 1)]

    def _draw(self) -> int:
        self._drawn += 1
        return int.from_bytes(sha256(f"{self._key}:{self._drawn}".encode()).digest())


class State:
    """One match. Nothing of it is shown to anyone, but for what `text`, `view`, `legal` and `tell` give."""

    #: The seat to move, counting from 0, or None once the match is over.
    seat: Any

    def legal(self) -> Iterable[object] | Mapping[int, str]:
        """The moves of `seat`: a list, whose entries are shown as `str` spells them and numbered from 0.

        To give each move a number that is the same in every position, return a dict from number to text.
        """
        raise NotImplementedError("a State needs a method legal(self)")

    def play(self, move: Any) -> None:
        """Make a move: an entry of that list, or a key of that dict."""
        raise NotImplementedError("a State needs a method play(self, move)")

    def scores(self) -> Sequence[int]:
        """By seat, once the match is over. The highest wins."""
        raise NotImplementedError("a State needs a method scores(self)")

    def text(self, viewer: int) -> str:
        """What a seat can see now, in words that a person could play from."""
        raise NotImplementedError("a State needs a method text(self, viewer)")

    def view(self, viewer: int) -> Mapping[str, object] | None:
        """The same for a bot: a dict of strings, whole numbers, booleans, None, lists and dicts."""
        return None

    def tell(self, text: str, to: int | Iterable[int] | None = None, **data: object) -> None:
        """Say what has happened: to every seat and spectator, or `to` a seat or several. Bots get `data`."""
        if not isinstance(text, str):
            raise TypeError(f"tell needs a string, not {text!r:.40}")
        seats = None if to is None else frozenset(to if isinstance(to, Iterable) else [to])
        event = {"type": "told", "text": for_wire(text, "the text"), "data": for_wire(data, "the data")}
        # Kept so, a State need not call its base's __init__.
        vars(self).setdefault("_told", []).append((seats, event))


class Game:
    """A game. Its docstring is its rules, as players will read them."""

    #: Lower-case letters, digits, '-' and '_'.
    name: str
    #: How many can play: a number from 2 to 6, or several, as in range(2, 5). The first is the usual one.
    players: int | Iterable[int] = 2
    #: "places", or "scores" if the size of a win matters, as in poker. That needs `score_range`.
    rated_by = "places"
    #: The least and the most that a seat can score.
    score_range: tuple[int, int] | None = None

    def start(self, players: int, chance: Chance) -> State:
        """A new match. Its State may keep `chance`, for whatever is left to it later."""
        raise NotImplementedError("a Game needs a method start(self, players, chance)")


def in_order(items: Iterable[T]) -> list[T]:
    if isinstance(items, Set) and not hasattr(items, "mapping"):
        raise TypeError("a set has another order in each process, so no match would replay. Use sorted(...)")
    return items if isinstance(items, list) else list(items)
