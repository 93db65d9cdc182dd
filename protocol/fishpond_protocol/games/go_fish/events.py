"""The things that happen in a match, typed as they are on the wire. What a seat may not see is None."""

from collections.abc import Iterable
from enum import Enum
from typing import Literal, TypedDict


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


class Audience(Enum):
    EVERYONE = "everyone"
    #: Those who may see the hand of the event's `seat`.
    HAND = "hand"
    #: The same, but everyone if the event is `lucky`.
    HAND_UNLESS_LUCKY = "hand unless lucky"


def _public(*fields: str) -> dict[str, Audience]:
    return dict.fromkeys(("type", "seat", *fields), Audience.EVERYONE)


# Who may see each field. An event is shown to nobody unless its type and all its fields are here.
AUDIENCES = {
    "deal": _public("count") | {"cards": Audience.HAND},
    "ask": _public("target", "what", "cards"),
    "draw": _public() | {"card": Audience.HAND_UNLESS_LUCKY, "lucky": Audience.EVERYONE},
    "set": _public("source", "cards"),
    "out": _public(),
    "forfeit": _public("why"),
}


def known_events(events: Iterable[Event]) -> list[Event]:
    """Without the types that only a later server knows."""
    return [event for event in events if event["type"] in AUDIENCES]
