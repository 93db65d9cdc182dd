"""A match as the viewer's script is given it: the table after each move, in each view. It knows no rules."""

from typing import Any

from fishpond_protocol.game.board import empty_board
from fishpond_protocol.game.narration import (
    Step,
    describe_result,
    narrate,
    narrate_position,
    seat_names,
    speech,
)
from fishpond_protocol.game.record import Record, replay
from fishpond_protocol.game.variants import GAMES
from fishpond_protocol.game.view import SPECTATOR
from fishpond_protocol.wire.codecs import Message

ViewerData = dict[str, Any]


def stored_data(record: Record) -> ViewerData:
    """With every view. Raises ValueError if the record does not replay."""
    position, names = replay(record), seat_names(record.names)
    views = {"all": narrate_position(position, names, None, all_hands=True)}
    views |= {str(seat): narrate_position(position, names, seat) for seat in range(len(names))}
    views["spectator"] = narrate_position(position, names, SPECTATOR)
    result = describe_result(names, record.scores, record.places, record.reason)
    winners = [seat for seat, place in enumerate(record.places) if place == 1 and record.reason != "aborted"]
    return _data(record.match, views, None) | {"state": "stored", "result": result, "winners": winners}


def running_data(match: Message) -> ViewerData:
    """From a spectator's view of a match. Until it is stored, it has no result, even if it is over."""
    board = empty_board(GAMES[match["game"]], seat_names(match["names"]), SPECTATOR)
    views, mover = {"spectator": narrate(board, match["events"])}, None if match["over"] else match["seat"]
    return _data(match["match"], views, mover) | {"state": "storing" if match["over"] else "running"}


def _data(match: str, views: dict[str, list[Step]], mover: int | None) -> ViewerData:
    public = list(map(_public, views["spectator"]))
    public[-1]["seat"] = mover
    frames = {view: list(map(_frame, steps)) for view, steps in views.items()}
    return {
        "match": match,
        "names": list(views["spectator"][0].board.names),
        "steps": public,
        "views": frames,
    }


def _frame(step: Step) -> dict[str, Any]:
    return {
        "hands": [None if hand is None else " ".join(hand) for hand in step.board.hands],
        "words": step.sentences,
    }


def _public(step: Step) -> dict[str, Any]:
    board, first = step.board, step.events[0]
    says = {}
    if first["type"] == "ask":
        says = dict(zip((first["seat"], first["target"]), speech(first, board.game), strict=True))
    table = {"counts": board.counts, "scores": board.scores, "pond": board.pond, "seat": board.mover}
    return {"events": step.events, **table, "sets": ["".join(ranks) for ranks in board.sets], "says": says}
