"""A match as the viewer's script is given it: the table after each move, in each view. It knows no rules."""

from collections.abc import Sequence
from typing import Any

from fishpond_protocol.events import Event
from fishpond_protocol.record import Record, steps
from fishpond_protocol.rules import Position
from fishpond_protocol.view import SPECTATOR, scene_for
from fishpond_protocol.words import ask_text, describe, describe_result

Story = dict[str, Any]


def stored_story(record: Record) -> Story:
    """With every view. Raises ValueError if the record does not replay."""
    names = seat_names(record.names)
    result = describe_result(names, record.scores, record.places, record.reason)
    viewers = {str(seat): seat for seat in range(len(names))} | {"spectator": SPECTATOR}
    story = _tell(record, viewers, everything=True)
    winners = [seat for seat, place in enumerate(record.places) if place == 1 and record.reason != "aborted"]
    return story | {"state": "stored", "result": result, "winners": winners}


def running_story(so_far: Record, over: bool) -> Story:
    """Only what a spectator sees, even if it is `over`: until it is stored, it has no result."""
    story = _tell(so_far, {"spectator": SPECTATOR}, everything=False)
    return story | {"state": "storing" if over else "running"}


def seat_names(names: Sequence[str]) -> list[str]:
    """At a named table, one name may have several seats."""
    return [name if names.count(name) == 1 else f"{name} (seat {seat})" for seat, name in enumerate(names)]


def _tell(record: Record, viewers: dict[str, int | None], everything: bool) -> Story:
    names = seat_names(record.names)
    public: list[dict[str, Any]] = []
    views: dict[str, list[dict[str, Any]]] = {view: [] for view in ["all"] * everything + list(viewers)}
    told = start = 0

    def show(view: str, hands: Sequence[Sequence[str] | None], events: list[Event], you: int | None) -> None:
        views[view].append(
            {
                "hands": [None if hand is None else " ".join(hand) for hand in hands],
                "words": [text for event in events if (text := describe(event, record.game, names, you))],
            }
        )

    for position in steps(record):
        if len(public) > len(position.moves):
            # A forfeit joins the move before it, so that step N is always the table after N moves.
            for told_so_far in (public, *views.values()):
                told_so_far.pop()
        else:
            start = told
        told = len(position.events)
        public.append(_public(position, start))
        for view, viewer in viewers.items():
            scene = scene_for(position, viewer, record.match, start)
            show(view, scene["hands"], scene["events"], viewer)
        if everything:
            show("all", [position.hand(seat) for seat in range(len(names))], position.events[start:], None)
    return {"match": record.match, "names": names, "steps": public, "views": views}


def _public(position: Position, start: int) -> dict[str, Any]:
    scene = scene_for(position, SPECTATOR, "", start)
    step = {key: scene[key] for key in ("events", "counts", "scores", "pond")}
    step["sets"] = ["".join(ranks) for ranks in scene["sets"]]
    step["seat"] = None if position.reason else scene["seat"]
    step["says"] = {}
    for event in scene["events"]:
        if event["type"] == "ask":
            what, blind = ask_text(event["what"]), position.game.blind
            question = (
                f"Do I have {what}?" if blind else f"{'Got' if position.game.by_card else 'Any'} {what}?"
            )
            answer = "Yes!" if event["cards"] else "No." if blind else "Go fish!"
            step["says"] = {event["seat"]: question, event["target"]: answer}
    return step
