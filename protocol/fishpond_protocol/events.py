"""The things that happen in a match, typed as they are on the wire. What a seat may not see is None."""

from typing import Literal, TypedDict

# The seat asked, and a rank (in go-fish-suits, a card).
Move = tuple[int, str]

FORFEIT_CAUSES = ("timeout", "illegal", "disconnect", "resign")
REASONS = ("finished", "stalled", "forfeit", "aborted")


class DealEvent(TypedDict):
    type: Literal["deal"]
    seat: int
    count: int
    cards: tuple[str, ...] | None


class AskEvent(TypedDict):
    type: Literal["ask"]
    seat: int
    target: int
    what: str
    cards: tuple[str, ...]


class DrawEvent(TypedDict):
    type: Literal["draw"]
    seat: int
    card: str | None
    lucky: bool


class SetEvent(TypedDict):
    type: Literal["set"]
    seat: int
    source: int
    cards: tuple[str, ...]


class OutEvent(TypedDict):
    type: Literal["out"]
    seat: int


class ForfeitEvent(TypedDict):
    type: Literal["forfeit"]
    seat: int
    why: str


Event = DealEvent | AskEvent | DrawEvent | SetEvent | OutEvent | ForfeitEvent


class Forfeit(TypedDict):
    """An entry of a result's `forfeits`. `turn` is the number of moves made by then."""

    seat: int
    why: str
    turn: int
