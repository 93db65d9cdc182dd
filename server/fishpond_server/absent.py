"""Sessions with no connection, and when to give up on them."""

from itertools import takewhile

from .limits import Limits
from .session import Session


class Absent:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # Each oldest first: all, with their address; those of each address; and those that still have seats.
        self._all: dict[Session, tuple[float, str | None]] = {}
        self._from: dict[str | None, dict[Session, None]] = {}
        self._seated: dict[Session, float] = {}

    def add(self, session: Session, now: float) -> Session | None:
        """Returns a session that must expire now to make room, if there is one."""
        self._all[session] = now, session.address
        if session.matches:
            self._seated[session] = now
        neighbours = self._from.setdefault(session.address, {})
        neighbours[session] = None
        # So that one address can't push out everybody else's sessions.
        if session.address is not None and len(neighbours) > self._limits.address_connections:
            return next(iter(neighbours))
        return next(iter(self._all)) if len(self._all) > self._limits.lost_sessions else None

    def discard(self, session: Session) -> None:
        if session in self._all:
            _, address = self._all.pop(session)
            self._seated.pop(session, None)
            del self._from[address][session]
            if not self._from[address]:
                del self._from[address]

    def unseated(self, now: float) -> list[Session]:
        """Those that have just become too late for the matches that have a clock."""
        cutoff = now - self._limits.lost_seat_s
        late = list(takewhile(lambda session: self._seated[session] <= cutoff, self._seated))
        for session in late:
            del self._seated[session]
        return late

    def expired(self, now: float) -> list[Session]:
        cutoff = now - self._limits.resume_s
        return list(takewhile(lambda session: self._all[session][0] <= cutoff, self._all))
