"""A finished match as it is stored and exported."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypedDict

# The seat asked, and a rank (in go-fish-suits, a card).
Move = tuple[int, str]

FORFEIT_CAUSES = ("timeout", "illegal", "disconnect", "resign")
REASONS = ("finished", "stalled", "forfeit", "aborted")
STAGES = ("hosted", "final", "knockout")


class Forfeit(TypedDict):
    """An entry of a result's `forfeits`. `turn` is the number of moves made by then."""

    seat: int
    why: str
    turn: int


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
