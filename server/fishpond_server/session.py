"""A client as the lobby knows it. A session owns its seats, queue and tables, and outlives its connection."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from fishpond_protocol.frames import Message
from fishpond_protocol.record import Record

if TYPE_CHECKING:
    from .connection import Connection
    from .limits import Allowance
    from .match import Match
    from .table import Table

# However sure it is that a client has read them, it can ask again for this many of its latest ends.
_ENDS_KEPT = 8


@dataclass(frozen=True, eq=False)
class Pass:
    """The token of a bot that this process started. It is never stored and claims no name."""

    name: str
    version: str | None
    house: bool
    token: str


class Wish(NamedTuple):
    """What a `queue` message asked for."""

    game: str
    players: int
    concurrency: int
    matches: int | None
    invitable: bool


class Ended(NamedTuple):
    """A match whose `end` may have been lost on the way. `told` is the session's count of news by then."""

    record: Record
    seat: int
    table: str | None
    told: int


def _nowhere(message: Message) -> None:
    """A session with no connection is sent nothing. It is told the whole story when it resumes."""


class Session:
    def __init__(self, name: str, version: str | None, ticket: Pass | None, token_digest: bytes) -> None:
        self.secret = secrets.token_hex(16)
        self.name = name
        self.key = name.lower()
        self.version = version
        self.ticket = ticket
        self.house = ticket is not None and ticket.house
        #: Empty while the name is not claimed. It is `proven` if this session brought the token itself.
        self.token_digest = token_digest
        self.proven = bool(token_digest)
        self.connection: Connection | None = None
        self.send: Callable[[Message], None] = _nowhere
        #: The address that limits are counted against; None on a trusted one.
        self.address: str | None = None
        self.live = False
        self.moved_at = 0.0
        #: Turns that closed before it answered. So many stale moves are no fault of its own.
        self.excused = 0
        #: Limits the histories that its resumes may ask for.
        self.resumes: Allowance | None = None
        #: Its matches by id, until their `end` goes out.
        self.matches: dict[str, Match] = {}
        self.tables: dict[str, Table] = {}
        self.wish: Wish | None = None
        # Those that count toward its concurrency: from the queue, and as a guest.
        self._counted: set[str] = set()
        #: Tables that wait for it to have room, and so come before the queue.
        self.promised = 0
        # The queue's matches that are running, each with whether it is part of `_started`.
        self._queued: dict[str, bool] = {}
        self._started = 0
        self.news = 0
        self.ended: dict[str, Ended] = {}
        #: Each `done` that may have been lost, by table, with the count of news by then.
        self.dones: dict[str | None, int] = {}
        self._owed_done = False

    def attach(self, connection: Connection) -> None:
        self.connection, self.send = connection, connection.send
        self.address = connection.address

    def detach(self) -> None:
        self.connection, self.send = None, _nowhere

    @property
    def playing(self) -> int:
        return len(self._counted)

    @property
    def to_come(self) -> float:
        """How many more matches its queue asks for; none while it has no connection."""
        wish = self.wish
        if wish is None or self.connection is None:
            return 0
        return inf if wish.matches is None else max(0, wish.matches - self._started)

    @property
    def room(self) -> int:
        """How many more matches the queue may deal it now."""
        spare = self.wish.concurrency - len(self._counted) - self.promised if self.wish else 0
        return int(max(0, min(spare, self.to_come)))

    def queue(self, wish: Wish, same_count: bool) -> None:
        self.wish = wish
        if not same_count:
            self._started = 0
            self._queued = dict.fromkeys(self._queued, False)
        still_done = same_count and None in self.dones and not self.to_come
        if not still_done:
            self._owed_done = True
            self.dones.pop(None, None)
        self.send(
            {"type": "queued", "game": wish.game, "players": wish.players, "concurrency": wish.concurrency}
        )
        self._check_done()

    def sit(self, match: Match) -> None:
        self.matches[match.id] = match
        if match.table is None:
            self._queued[match.id] = True
            self._started += 1
        if match.table is None or (self in match.table.guests and not self.house):
            self._counted.add(match.id)

    def rise(self, match: Match, record: Record, seat: int, read_up_to: int) -> None:
        """Leave a match whose `end` has gone out. The client has surely read `read_up_to` of its news."""
        del self.matches[match.id]
        self._counted.discard(match.id)
        self.news += 1
        ended = self.ended
        while len(ended) >= _ENDS_KEPT and ended[oldest := next(iter(ended))].told <= read_up_to:
            del ended[oldest]
        # Past this, the oldest are the ones worth keeping: a client that reads nothing knows of no others.
        if (
            len(ended)
            < 4 * (self.wish.concurrency if self.wish else 0) + 4 * len(self.tables) + 8 * _ENDS_KEPT
        ):
            ended[match.id] = Ended(record, seat, match.table_name, self.news)
        if self.dones:
            self.dones = {
                table: told for table, told in self.dones.items() if table is None or told > read_up_to
            }
        if match.table is None:
            if self._queued.pop(match.id) and record.reason == "aborted":
                self._started -= 1
            self._check_done()

    def tell_done(self, table: str | None) -> None:
        self.news += 1
        self.dones[table] = self.news
        if len(self.dones) > 128:
            del self.dones[next(table for table in self.dones if table is not None)]
        self.send({"type": "done", "table": table})

    def _check_done(self) -> None:
        matches = self.wish.matches if self.wish else None
        if self._owed_done and matches is not None and self._started >= matches and not self._queued:
            self._owed_done = False
            self.tell_done(None)
