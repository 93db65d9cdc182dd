"""When a supervised bot dies it loses one match, and the process that takes its place plays the others."""

from .match import Match
from .matches import Matches
from .session import Session


class Restarts:
    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        # The sessions whose connection is gone, each with the match that it was working on.
        self._working_on: dict[Session, Match | None] = {}

    def __contains__(self, session: Session) -> bool:
        return session in self._working_on

    def suspend(self, session: Session, now: float) -> None:
        """Its connection is gone. Note its oldest unanswered turn, unless it has named a match itself."""
        matches = self._matches.of(session).values()
        unanswered = [] if session.has_failed else [match for match in matches if match.mover is session]
        self._working_on[session] = min(unanswered, key=Match.turn_order, default=None)
        for match in matches:
            match.pause(session, now)

    def cancel(self, session: Session) -> None:
        """It has resumed or been expelled, so there is no restart, and its clocks count as never paused."""
        if session in self._working_on:
            del self._working_on[session]
            for match in self._matches.of(session).values():
                match.unpause(session, None)
            self._matches.check_clocks()

    def charge(self, session: Session) -> None:
        """Its process is gone, or has started afresh."""
        if match := self._working_on[session]:
            self._working_on[session] = None
            match.forfeit(session, "disconnect")

    def hand_over(self, old: Session, new: Session, now: float) -> None:
        self.charge(old)
        for order, match in enumerate(sorted(self._matches.of(old).values(), key=Match.turn_order)):
            if not (match.position.reason or match.position.forfeited(match.sessions.index(old))):
                match.unpause(old, now)
                match.asked_order = order
                self._matches.replace(match, old, new, now)
                new.queue.start_match(match.id, as_guest=False)
