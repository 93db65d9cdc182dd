"""What a bot says of its own moves. No message ever carries it to anyone else."""

from typing import Any, NamedTuple

from .record import Record
from .ruleset import Ruleset

#: Bytes of UTF-8: in one note, and in all that a seat may add to a match on any server.
LONGEST_NOTE, MOST_NOTES = 2**14, 2**21


class Note(NamedTuple):
    seat: int
    text: str
    #: The time that its move took.
    ms: int


def shortened(text: str, most: int = LONGEST_NOTE) -> str:
    """To so many bytes, with no half of a character."""
    return text[:most].encode(errors="replace")[:most].decode(errors="ignore")


def notes_in(game: Ruleset[Any], record: Record, seat: int | None = None) -> dict[int, Note]:
    """By the number of moves before each: every seat's, or one's."""
    if not record.notes:
        return {}
    moves = zip(game.movers(record), record.notes, record.note_ms or [0] * len(record.notes), strict=True)
    return {
        turn: Note(mover, text, ms or 0)
        for turn, (mover, text, ms) in enumerate(moves)
        if text and seat in (None, mover)
    }
