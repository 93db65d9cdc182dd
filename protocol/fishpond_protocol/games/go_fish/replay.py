"""Playing a stored match again, move by move."""

from collections.abc import Iterator
from typing import Any

from ...game.record import Record
from .rules import Position


def steps(record: Record) -> Iterator[Position]:
    """One position, changed in place: after the deal, and after each move or forfeit.

    Raises ValueError where the record breaks the rules.
    """
    position = Position(record.game, len(record.names), record.deck)
    forfeits = list(record.forfeits)
    while True:
        turn = len(position.moves)
        if turn == len(record.moves) and not forfeits and record.reason == "aborted":
            position.reason = "aborted"
        yield position
        if forfeits and forfeits[0]["turn"] == turn:
            forfeit = forfeits.pop(0)
            if not (
                0 <= forfeit["seat"] < position.players and position.forfeit(forfeit["seat"], forfeit["why"])
            ):
                raise ValueError(f"seat {forfeit['seat']} could not forfeit at turn {turn}")
        elif turn < len(record.moves):
            try:
                position.play(record.moves[turn])
            except ValueError as error:
                raise ValueError(f"move {turn + 1} is illegal: {error}") from None
        else:
            return


def replay(record: Record) -> Position:
    """The final position. Raises ValueError unless the moves lead to the recorded result."""
    *_, position = steps(record)
    found: dict[str, Any] = {
        "reason": position.reason,
        "scores": position.scores,
        "places": position.places(),
        "forfeits": position.forfeits,
    }
    for field, value in found.items():
        if value != getattr(record, field):
            raise ValueError(f"it has {field} {getattr(record, field)}, but its moves lead to {value}")
    return position
