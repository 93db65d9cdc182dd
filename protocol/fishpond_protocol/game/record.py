"""A finished match as it is stored and exported, and its replay."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .events import Forfeit, Move
from .rules import Position

STAGES = ("hosted", "final", "knockout")


class Record(NamedTuple):
    """The fields are the keys of a line of `fishpond export`."""

    match: str
    game: str
    # ISO 8601 in UTC, such as 2026-01-31T09:30:00.250Z.
    ended: str
    move_ms: int | None
    names: tuple[str, ...]
    versions: tuple[str | None, ...]
    seeds: tuple[int, ...]
    deck: tuple[str, ...]
    salt: str
    moves: tuple[Move, ...]
    think_ms: tuple[float, ...]
    scores: tuple[int, ...]
    places: tuple[int, ...]
    reason: str
    forfeits: tuple[Forfeit, ...]
    rated: bool
    # Only for a season's match, and left out of an export otherwise. The stage is one of STAGES.
    season: str | None = None
    stage: str | None = None


def ended_text(when: datetime, detail: str = "milliseconds") -> str:
    """A time that has a zone, as a record's `ended`."""
    return when.astimezone(UTC).isoformat(timespec=detail).replace("+00:00", "Z")


def share_beaten(record: Record, seat: int) -> float:
    return share_of(record.places, seat)


def share_of(places: Sequence[int], seat: int) -> float:
    """Of the other seats beaten, counting a shared place as half. At two seats, it is the share of a win."""
    mine = places[seat]
    beaten = sum((mine < place) + (mine == place) / 2 for place in places) - 0.5
    return beaten / (len(places) - 1)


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
