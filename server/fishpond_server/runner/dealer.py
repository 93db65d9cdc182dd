"""The runner's matchmaker: it starts a given list of matches as fast as the bots and the cores allow.

It chooses when a match is played and never whether, so a slow bot gets the same opponents as a quick one.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from math import inf
from typing import NamedTuple

from fishpond_protocol.deck import Deal
from fishpond_protocol.record import Record

from ..lobby import Lobby
from ..match import Match
from ..session import Session
from .entrant import Entrant

# How many matches may be passed over because one of their bots is busy.
_LOOK_AHEAD = 48
# More would only wait for the server, with their clocks running.
_MOST_RUNNING = 128


class Fixture(NamedTuple):
    """A match that is to be played."""

    number: int
    seats: tuple[Entrant, ...]
    deal: Deal


class Dealer:
    def __init__(self, game: str, players: int, move_ms: int, jobs: int, cores: int) -> None:
        #: By lower-case name.
        self.entrants: dict[str, Entrant] = {}
        #: Sessions whose connection has gone, for the supervisor to deal with.
        self.lost: set[Session] = set()
        self._game = game
        self._players = players
        self._move_ms = move_ms
        self._jobs = jobs
        self._cores = cores
        self._upcoming: Iterator[Fixture] | None = None
        self._waiting: list[Fixture] = []
        self._running: dict[Match, Fixture] = {}
        # The running matches that need a core to themselves, each with the least slack of its bots.
        self._heavy: dict[Match, float] = {}
        self._on_result: Callable[[Fixture, Record], None] = lambda fixture, record: None

    def load(self, fixtures: Iterable[Fixture], on_result: Callable[[Fixture, Record], None]) -> None:
        self._upcoming, self._waiting, self._on_result = iter(fixtures), [], on_result

    def halt(self) -> None:
        """Forget the matches that have not started."""
        self._upcoming, self._waiting = None, []

    @property
    def idle(self) -> bool:
        return self._upcoming is None and not self._waiting and not self._running

    def ladder_for(self, session: Session, game: str, players: int) -> tuple[str, int]:
        return self._game, self._players

    def update(self, session: Session) -> None:
        if session.connection is None:
            self.lost.add(session)
        self.entrants[session.key].update(session)

    def deal(self, lobby: Lobby, now: float) -> float:
        earlier, passed = iter(self._waiting), []
        for fixture in chain(earlier, self._upcoming or ()):
            for entrant in fixture.seats:
                if entrant.free is None:
                    passed.append(fixture)
                    break
            else:
                # Nothing overtakes a match that waits only for a core.
                if not (lobby.can_deal and self._start(lobby, fixture)):
                    self._waiting = [*passed, fixture, *earlier]
                    return inf
            if len(passed) >= _LOOK_AHEAD:
                break
        else:
            self._upcoming = None
        self._waiting = [*passed, *earlier]
        if passed:
            self._ask_for_copies(passed[0])
        return inf

    def finished(self, match: Match, record: Record, now: float) -> None:
        fixture = self._running.pop(match)
        self._heavy.pop(match, None)
        if record.reason != "aborted":
            for seat, entrant in enumerate(fixture.seats):
                entrant.finished(match, record, seat)
        self._on_result(fixture, record)

    def _start(self, lobby: Lobby, fixture: Fixture) -> bool:
        slack = min([entrant.slack for entrant in fixture.seats])
        heavy = slack < 1 or any(entrant.slow for entrant in fixture.seats)
        if not self._has_core_for(heavy, slack):
            return False
        sessions = [entrant.free for entrant in fixture.seats if entrant.free]
        match = lobby.start_match(self._game, sessions, fixture.deal, self._move_ms)
        self._running[match] = fixture
        if heavy:
            self._heavy[match] = slack
        for entrant in fixture.seats:
            entrant.sat_down(match)
        return True

    def _has_core_for(self, heavy: bool, slack: float) -> bool:
        """One bot thinks in a match at a time, so a count of matches is a count of busy cores."""
        least = min([slack, *self._heavy.values()])
        if least < 1:
            # Some bot is near its clock: even quick matches would take time from it.
            return len(self._running) < min(self._jobs, self._cores)
        if heavy and len(self._heavy) + 1 > min(self._jobs, self._cores * least):
            return False
        return len(self._running) < _MOST_RUNNING

    def _ask_for_copies(self, fixture: Fixture) -> None:
        """For the bots that hold up the next match, if a core would otherwise stand idle."""
        for entrant in fixture.seats:
            if entrant.free is not None or not entrant.has_moved or not entrant.sessions:
                continue
            if not entrant.slow:
                entrant.wants_copy = len(entrant.sessions) < min(self._jobs, self._cores) and entrant.swamped
            elif self._heavy and self._has_core_for(True, min([each.slack for each in fixture.seats])):
                entrant.wants_copy = len(entrant.sessions) < self._jobs
