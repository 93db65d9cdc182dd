"""Playing a stored match again, move by move."""

from collections.abc import Iterator
from typing import Any

from .record import Record
from .ruleset import P, Ruleset


def steps(game: Ruleset[P], record: Record) -> Iterator[P]:
    """One position, changed in place: after the deal, and after each move or forfeit.

    Raises ValueError where the record breaks the rules.
    """
    position = game.open(len(record.names), record.deck)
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


def replay(game: Ruleset[P], record: Record) -> P:
    """The final position. Raises ValueError unless the moves lead to the recorded result."""
    *_, position = steps(game, record)
    found: dict[str, Any] = {
        "reason": position.reason,
        "scores": position.scores,
        "places": position.places(),
        "forfeits": position.forfeits,
        "score_range": game.score_range if game.rated_by_scores else None,
        "crash": position.crash and position.crash.seat,
    }
    if tuple(position.moves) != record.moves:
        raise ValueError("the texts of its moves are not those of the game")
    for field, value in found.items():
        if value != getattr(record, field):
            raise ValueError(f"it has {field} {getattr(record, field)}, but its moves lead to {value}")
    return position
