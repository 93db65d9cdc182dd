"""Checking, once a match is over, that it was played with the deck that the server promised."""

from collections.abc import Sequence

from fishpond_protocol.game.deal import commitment
from fishpond_protocol.games.go_fish.events import Event
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_protocol.wire.codecs import Message

_PLAY = ("deal", "ask", "draw", "set", "out")


def fault_in_deal(start: Message, history: Sequence[Event], end: Message) -> str | None:
    """What is wrong, or None. `start` may be a `watching`, and `history` is every event that was seen."""
    if commitment(end["deck"], end["salt"]) != start["commitment"]:
        return "the deck is not the one that the server committed to"
    if "text" in start:
        return None
    # The hash alone would pass a server that promised one deck and dealt from another.
    seen = [event for event in history if event["type"] in _PLAY]
    try:
        position = Position(start["game"], len(start["names"]), end["deck"])
        for event in seen:
            if event["type"] == "ask":
                position.play((event["target"], event["what"]))
        due = events_for(position, start.get("seat"))
        if all(right.items() <= event.items() for right, event in zip(due, seen, strict=True)):
            return None
    except ValueError:
        pass
    return "the cards that were played did not come from the deck that the server committed to"
