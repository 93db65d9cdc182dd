"""The notes and the usage that come with a match's moves, and what a server lets them cost it."""

from collections import Counter
from collections.abc import Mapping
from typing import cast

from fishpond_protocol.game.notes import LONGEST_NOTE, MOST_NOTES, shortened
from fishpond_protocol.game.record import USAGE, Record, Usage
from fishpond_protocol.game.values import MAX_INTEGER

from .limits import Limits, WindowCounter
from .session import Session

# One address, or on loopback one name, may have this share of an hour's notes.
_SHARE = 1 / 8


class MatchNotes:
    def __init__(self, players: int) -> None:
        #: By the number of moves before it: the note, and its move's milliseconds.
        self.by_turn: dict[int, tuple[str, int]] = {}
        #: By seat. `cut` are the seats that have been told of a limit.
        self.size = [0] * players
        self.usage = [Counter[str]() for _ in range(players)]
        self.cut: set[int] = set()

    def add_to(self, record: Record, private: bool) -> Record:
        if any(self.usage):
            sums = ({key: min(each[key], MAX_INTEGER) for key in USAGE} for each in self.usage)
            record = record._replace(usage=tuple(cast(Usage, each) for each in sums))
        notes = [self.by_turn.get(turn, (None, None)) for turn in range(len(record.moves))]
        if not any(text for text, _ in notes):
            return record
        texts, times = zip(*notes, strict=True)
        return record._replace(notes=texts, note_ms=times, private=private or None)


class NoteAllowance:
    def __init__(self, limits: Limits) -> None:
        #: All that the bots have said that they used, also in matches that are not over.
        self.usage = Counter[str]()
        self._limits = limits
        self._hourly = WindowCounter(3600)

    def count(self, notes: MatchNotes, seat: int, usage: Mapping[str, int]) -> None:
        notes.usage[seat].update(usage)
        self.usage.update(usage)

    def admit(self, notes: MatchNotes, seat: int, session: Session, text: str, now: float) -> tuple[str, str]:
        """As much of a note as is kept, and the limit that it is past, if any."""
        each, hourly = min(self._limits.note_kib * 2**10, MOST_NOTES), self._limits.hourly_note_mib * 2**20
        rooms = {
            f"a note may have {LONGEST_NOTE // 2**10} KiB": LONGEST_NOTE,
            f"a seat's notes may have {each // 2**10:,} KiB in a match": each - notes.size[seat],
        }
        sender, counts = session.address or session.identity.key, self._hourly
        if is_visitor := session.identity.launch_token is None:
            rooms["this server has taken all the notes that it will for this hour"] = min(
                hourly - counts.count(None, now), int(hourly * _SHARE) - counts.count(sender, now)
            )
        limit = min(rooms, key=rooms.__getitem__)
        size = len((kept := shortened(text, max(0, rooms[limit]))).encode())
        notes.size[seat] += size
        for key in (None, sender) if is_visitor else ():
            counts.add(key, now, size)
        return kept, "" if kept == text else limit
