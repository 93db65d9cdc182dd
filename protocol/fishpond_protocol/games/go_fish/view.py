"""What a seat or a spectator may see of a position. Every message and page is built from here."""

from typing import Any

from ...game.record import MAX_PLAYERS
from ...game.ruleset import SPECTATOR
from .cards import cards_of
from .events import AUDIENCES, Audience, Event
from .rules import Position
from .variants import GAMES, Variant


def sees(game: Variant, viewer: int | None, owner: int) -> bool:
    """Whether `viewer` may see the cards of seat `owner`. All secrecy rests on this."""
    return viewer is not SPECTATOR and (viewer == owner) != game.blind


# By whether the game is blind, and by viewer, then by owner: `sees`, worked out once.
_SIGHT = {
    game.blind: {
        viewer: tuple(sees(game, viewer, owner) for owner in range(MAX_PLAYERS))
        for viewer in (SPECTATOR, *range(MAX_PLAYERS))
    }
    for game in GAMES.values()
}

# By type of event: a test that it has only declared fields, None for each field that a hand hides, and
# whether a lucky draw shows those.
_SECRECY = {
    kind: (
        frozenset(fields).issuperset,
        {field: None for field, audience in fields.items() if audience is not Audience.EVERYONE},
        Audience.HAND not in fields.values(),
    )
    for kind, fields in AUDIENCES.items()
}


def events_for(position: Position, viewer: int | None, start: int = 0) -> list[Event]:
    """The history from event number `start` on, with what `viewer` may not see set to None."""
    return _hide(position.events[start:], _SIGHT[position.game.blind][viewer])


def hands_for(position: Position, viewer: int | None) -> tuple[list[int], list[int]]:
    """By seat: the mask of its cards, or 0 if `viewer` may not see them, and their number."""
    sight = _SIGHT[position.game.blind][viewer]
    hands: list[int] = []
    counts = []
    for mask in position.masks:
        hands.append(mask if sight[len(hands)] else 0)
        counts.append(mask.bit_count())
    return hands, counts


def turn_for(position: Position, match: str, start: int = 0, time_ms: int | None = None) -> dict[str, Any]:
    """The `turn` message of the seat to move."""
    return seen_by(position.seat, position, match, start, position.legal(), time_ms)


def seen_by(
    viewer: int | None, position: Position, match: str, told: int, legal: object, time_ms: object
) -> dict[str, Any]:
    sight = _SIGHT[position.game.blind][viewer]
    hands: tuple[tuple[str, ...] | None, ...] = ()
    counts: tuple[int, ...] = ()
    for mask in position.masks:
        hands += (cards_of(mask) if sight[len(hands)] else None,)
        counts += (mask.bit_count(),)
    return {
        "type": "turn",
        "match": match,
        "turn": len(position.moves),
        "seat": position.seat,
        "events": _hide(position.events[told:], sight),
        "hands": hands,
        "counts": counts,
        "sets": position.sets,
        "scores": position.scores,
        "pond": position.pond,
        "legal": legal,
        "time_ms": time_ms,
    }


def _hide(events: list[Any], sight: tuple[bool, ...]) -> list[Event]:
    shown = []
    for event in events:
        try:
            is_declared, hidden, shown_if_lucky = _SECRECY[event["type"]]
        except KeyError:
            continue
        if is_declared(event):
            if hidden and not (sight[event["seat"]] or (shown_if_lucky and event["lucky"])):
                event = event | hidden
            shown.append(event)
    return shown
