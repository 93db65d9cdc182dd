"""A match as the card table's script is given it: the table after each move, in each view.

The script knows no rules. `Story` in scripts/types.d.ts is the same shape.
"""

from collections.abc import Sequence
from typing import Any

from fishpond_bots.kit.games import game_of
from fishpond_protocol.game import replay as any_game
from fishpond_protocol.game.authored import AuthoredGame
from fishpond_protocol.game.notes import notes_in
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.game.telling import describe_result, frames_of, seat_names, sentences_for
from fishpond_protocol.games.go_fish.board import empty_board
from fishpond_protocol.games.go_fish.narration import Step, narrate, narrate_position, speech
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.variants import read_game
from fishpond_protocol.wire.codecs import Message

ViewerData = dict[str, Any]


def stored_data(record: Record, notes_of: int | None = None) -> ViewerData:
    """With every view, and the record's notes: all, or one seat's. Raises ValueError unless it replays."""
    names = seat_names(record.names)
    about = {"match": record.match, "state": "stored"} | _result(
        names, record.scores, record.places, record.reason
    )
    game = game_of(record)
    about["notes"] = [
        {"move": turn + 1, "seat": seat, "kind": "note", "text": f"{names[seat]}, after {ms:,} ms:\n{text}"}
        for turn, (seat, text, ms) in notes_in(game, record, notes_of).items()
    ]
    if isinstance(game, AuthoredGame):
        any_game.replay(game, record)
        frames = list(frames_of(game, record))
        told: dict[str, list[dict[str, Any]]] = {"all": [{"words": frame.all_words()} for frame in frames]}
        for seat in range(len(names)):
            told[str(seat)] = [{"words": each.words_for(seat), "text": each.texts[seat]} for each in frames]
        return (
            _in_text(names, told | {"spectator": [{"words": f.words_for(SPECTATOR)} for f in frames]}) | about
        )
    position = replay(record)
    views = {"all": narrate_position(position, names, None, all_hands=True)}
    views |= {str(seat): narrate_position(position, names, seat) for seat in range(len(names))}
    views["spectator"] = narrate_position(position, names, SPECTATOR)
    return _data(views, "spectator", None) | about


def running_data(match: Message) -> ViewerData:
    """From a spectator's view of a match. Until it is stored, it has no result, even if it is over."""
    names, about = (
        seat_names(match["names"]),
        {"match": match["match"], "state": "storing" if match["over"] else "running"},
    )
    if "rules_text" in match:
        told = ["The match begins.", *sentences_for(match["events"])]
        return _in_text(names, {"spectator": [{"words": [sentence]} for sentence in told]}) | about
    board = empty_board(read_game(match["game"]), names, SPECTATOR)
    views, mover = {"spectator": narrate(board, match["events"])}, None if match["over"] else match["seat"]
    return _data(views, "spectator", mover) | about


def seat_data(steps: list[Step], mover: int | None, end: Message | None) -> ViewerData:
    """The one view of someone who is playing."""
    board = steps[0].board
    data = _data({str(board.you): steps}, str(board.you), mover)
    if end is None:
        return data
    return data | _result(board.names, end["scores"], end["places"], end["reason"], board.you)


def _in_text(names: Sequence[str], views: dict[str, list[dict[str, Any]]]) -> ViewerData:
    return {"names": list(names), "text": True, "steps": [{}] * len(views["spectator"]), "views": views}


def _result(
    names: Sequence[str], scores: Sequence[int], places: Sequence[int], reason: str, you: int | None = None
) -> ViewerData:
    winners = [seat for seat, place in enumerate(places) if place == 1 and reason != "aborted"]
    return {"result": describe_result(names, scores, places, reason, you), "winners": winners}


def _data(views: dict[str, list[Step]], common: str, mover: int | None) -> ViewerData:
    """What all the views share is taken from the one called `common`."""
    board, steps = views[common][0].board, list(map(_step, views[common]))
    steps[-1]["seat"] = mover
    frames = {view: list(map(_frame, told)) for view, told in views.items()}
    return {"names": list(board.names), "bonus": board.game.bonus, "steps": steps, "views": frames}


def _frame(step: Step) -> dict[str, Any]:
    return {
        "hands": [None if hand is None else " ".join(hand) for hand in step.board.hands],
        "words": step.sentences,
    }


def _step(step: Step) -> dict[str, Any]:
    board, first = step.board, step.events[0]
    says = {}
    if first["type"] == "ask":
        says = dict(zip((first["seat"], first["target"]), speech(first, board.game), strict=True))
    table = {"counts": board.counts, "scores": board.scores, "pond": board.pond, "seat": board.mover}
    return table | {
        "events": step.events,
        "sets": ["".join(ranks) for ranks in board.sets],
        "says": says,
        "out": list(filter(board.is_out, range(len(board.names)))),
        "forfeited": sorted(board.forfeited),
    }
