"""What resuming needs: the results that a session may have missed, and the sessions with no connection."""

from itertools import takewhile
from typing import Generic, NamedTuple, TypeVar

from fishpond_protocol.game.record import Record

from .limits import Limits, TokenBucket, pop_older

S = TypeVar("S")

# However sure it is that a client has read them, it can ask again for this many of its latest ends.
_ENDS_KEPT = 8
_DONES_KEPT = 128


class Ended(NamedTuple):
    record: Record
    seat: int
    table: str | None
    #: Its number among the session's `end` and `done` messages.
    number: int


class ResumeLog:
    """One session's `end` and `done` messages, kept until the client has surely read them."""

    __slots__ = ("sent", "ended", "dones", "bucket")

    def __init__(self) -> None:
        self.sent = 0
        self.ended: dict[str, Ended] = {}
        #: The number of each `done`, by table.
        self.dones: dict[str | None, int] = {}
        #: Limits the histories that its resumes may ask for.
        self.bucket: TokenBucket | None = None

    def add_end(self, record: Record, seat: int, table: str | None, read: int, at_once: int) -> None:
        """The client has read the messages up to number `read`, and has up to `at_once` matches open."""
        self.sent += 1
        ended = self.ended
        while len(ended) >= _ENDS_KEPT and ended[oldest := next(iter(ended))].number <= read:
            del ended[oldest]
        # Past this, the oldest are the ones worth keeping: a client that reads nothing knows of no others.
        if len(ended) < 4 * at_once + 8 * _ENDS_KEPT:
            ended[record.match] = Ended(record, seat, table, self.sent)
        if self.dones:
            self.dones = {
                name: number for name, number in self.dones.items() if name is None or number > read
            }

    def add_done(self, table: str | None) -> None:
        self.sent += 1
        self.dones[table] = self.sent
        if len(self.dones) > _DONES_KEPT:
            del self.dones[next(name for name in self.dones if name is not None)]


class LostSessions(Generic[S]):
    """Sessions with no connection, and when to give up on them."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # Each oldest first: all, with their address; those of each address; and those that still have seats.
        self._all: dict[S, tuple[float, str | None]] = {}
        self._from: dict[str | None, dict[S, None]] = {}
        self._seated: dict[S, float] = {}

    def add(self, session: S, address: str | None, seated: bool, now: float) -> S | None:
        """Returns a session that must expire now to make room, if there is one."""
        self._all[session] = now, address
        if seated:
            self._seated[session] = now
        same_address = self._from.setdefault(address, {})
        same_address[session] = None
        # So that one address can't push out everybody else's sessions.
        if address is not None and len(same_address) > self._limits.address_connections:
            return next(iter(same_address))
        return next(iter(self._all)) if len(self._all) > self._limits.lost_sessions else None

    def discard(self, session: S) -> None:
        if session in self._all:
            _, address = self._all.pop(session)
            self._seated.pop(session, None)
            del self._from[address][session]
            if not self._from[address]:
                del self._from[address]

    def unseated(self, now: float) -> list[S]:
        """Those that have just become too late for the matches that have a clock."""
        return pop_older(self._seated, now - self._limits.lost_seat_s)

    def expired(self, now: float) -> list[S]:
        cutoff = now - self._limits.resume_s
        return list(takewhile(lambda session: self._all[session][0] <= cutoff, self._all))
