"""A finished match as it is stored and exported."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypedDict

# In Go Fish, the seat asked and a rank or card. In other games, a number and a text.
Move = tuple[int, str]

MIN_PLAYERS = 2
MAX_PLAYERS = 6
FORFEIT_CAUSES = ("timeout", "illegal", "disconnect", "resign")
REASONS = ("finished", "stalled", "forfeit", "aborted")
STAGES = ("hosted", "final", "knockout")


class Forfeit(TypedDict):
    """An entry of a result's `forfeits`. `turn` is the number of moves made by then."""

    seat: int
    why: str
    turn: int


class Usage(TypedDict):
    """What a seat's bot says that it used: of a service, and of moves that it left to chance."""

    calls: int
    tokens: int
    random_moves: int


USAGE = tuple(Usage.__annotations__)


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
    # But for `notes`, the rest are left out of an export where they are None. The stage is one of STAGES.
    season: str | None = None
    stage: str | None = None
    # Of a game that is not built in: its digest, and its range of scores if it is rated by them.
    digest: str | None = None
    score_range: tuple[int, int] | None = None
    # If the game's own code aborted the match: the seat that moved last, or -1.
    crash: int | None = None
    usage: tuple[Usage, ...] | None = None
    # Whether its notes are for their author and the organiser alone, as a season's always are.
    private: bool | None = None
    # For each move, any note and its move's time. A store gives these only to those who ask for them.
    notes: tuple[str | None, ...] | None = None
    note_ms: tuple[int | None, ...] | None = None

    @property
    def has_scores(self) -> bool:
        """A game that gives scores only at its end was never asked for them, if it did not get there."""
        return self.reason == "finished" or not self.digest or bool(self.score_range)

    @property
    def was_played(self) -> bool:
        """If not, the server stopped it, and it is owed again."""
        return self.reason != "aborted" or self.crash is not None


def ended_text(when: datetime, detail: str = "milliseconds") -> str:
    """A time that has a zone, as a record's `ended`."""
    return when.astimezone(UTC).isoformat(timespec=detail).replace("+00:00", "Z")


def share_beaten(record: Record, seat: int) -> float:
    """Its mean share against the other seats."""
    others = [other for other in range(len(record.names)) if other != seat]
    return sum(share_against(record, seat, other) for other in others) / len(others)


def share_against(record: Record, seat: int, other: int) -> float:
    """Of the point between two seats. Where scores are rated, it grows in a straight line with the lead."""
    if record.score_range:
        least, most = record.score_range
        return 0.5 + (record.scores[seat] - record.scores[other]) / (most - least) / 2
    return (record.places[seat] < record.places[other]) + (record.places[seat] == record.places[other]) / 2


def share_of(places: Sequence[int], seat: int) -> float:
    """Of the other seats beaten, counting a shared place as half. At two seats, it is the share of a win."""
    mine = places[seat]
    beaten = sum((mine < place) + (mine == place) / 2 for place in places) - 0.5
    return beaten / (len(places) - 1)
