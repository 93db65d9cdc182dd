"""A session's place in the queue: what it asked for, and how many more matches it can take."""

from math import inf
from typing import Any, NamedTuple

from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset

from .identity import Identity
from .pace import Pace


class QueueRequest(NamedTuple):
    game: Ruleset[Any]
    players: int
    concurrency: int
    matches: int | None
    invitable: bool


class QueueEntry:
    """All that a matchmaker sees of a session."""

    def __init__(self, session: str, identity: Identity) -> None:
        self.session = session
        self.identity = identity
        self.connected = False
        self.pace = Pace()
        #: None until the session has queued.
        self.request: QueueRequest | None = None
        #: Room that is kept for tables which have invited it.
        self.reserved = 0
        self.owes_done = False
        # The matches that count toward its concurrency: from the queue, and as a guest.
        self._counted: set[str] = set()
        # The queue's matches that are running, each with whether it is part of `_started`.
        self._queued: dict[str, bool] = {}
        self._started = 0

    @property
    def playing(self) -> int:
        return len(self._counted)

    @property
    def remaining(self) -> float:
        """How many more matches it asks for; none while it has no connection."""
        request = self.request
        if request is None or not self.connected:
            return 0
        return inf if request.matches is None else max(0, request.matches - self._started)

    @property
    def room(self) -> int:
        """How many more matches it may be given now."""
        spare = self.request.concurrency - len(self._counted) - self.reserved if self.request else 0
        return int(min(spare, self.remaining)) if spare > 0 else 0

    def ask(self, request: QueueRequest, same_count: bool) -> None:
        first, self.request = self.request is None, request
        if not same_count:
            self._started = 0
            self._queued = dict.fromkeys(self._queued, False)
        self.owes_done = self.owes_done or first or not same_count or self.remaining > 0

    def start_match(self, match: str, as_guest: bool) -> None:
        self._counted.add(match)
        if not as_guest:
            self._queued[match] = True
            self._started += 1

    def finish_match(self, record: Record) -> None:
        self._counted.discard(record.match)
        if self._queued.pop(record.match, False) and not record.was_played:
            self._started -= 1

    def take_done(self) -> bool:
        """True once, when all the matches that it asked for have ended."""
        matches = self.request.matches if self.request else None
        due = self.owes_done and matches is not None and self._started >= matches and not self._queued
        self.owes_done = self.owes_done and not due
        return due
