"""The matchmaker of a ladder or a duel: it starts a list of matches as fast as the bots and cores allow.

It chooses when a match is played and never whether, so a slow bot gets the same opponents as a quick one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import inf
from typing import NamedTuple

from fishpond_protocol.game.deck import Deal
from fishpond_protocol.game.record import Record

from ..server import Matchmaker, MatchStarter, QueueEntry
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


class FixtureMatchmaker(Matchmaker):
    def __init__(self, game: str, players: int, jobs: int, cores: int) -> None:
        #: By lower-case name.
        self.entrants: dict[str, Entrant] = {}
        self._game = game
        self._players = players
        self._jobs = jobs
        self._cores = cores
        self._upcoming: Iterator[Fixture] | None = None
        self._waiting: list[Fixture] = []
        self._running: dict[str, tuple[Fixture, list[QueueEntry]]] = {}
        # The running matches that need a core to themselves, each with the least slack of its bots.
        self._heavy: dict[str, float] = {}
        self._on_result: Callable[[Fixture, Record], None] = lambda fixture, record: None

    def load(self, fixtures: Iterable[Fixture], on_result: Callable[[Fixture, Record], None]) -> None:
        self._upcoming, self._waiting, self._on_result = iter(fixtures), [], on_result

    def halt(self) -> None:
        """Forget the matches that have not started."""
        self._upcoming, self._waiting = None, []

    @property
    def idle(self) -> bool:
        return self._upcoming is None and not self._waiting and not self._running

    def ladder_for(self, game: str, players: int) -> tuple[str, int]:
        return self._game, self._players

    def update(self, entry: QueueEntry) -> None:
        self.entrants[entry.identity.key].update(entry)

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        earlier, passed = iter(self._waiting), []
        for fixture in chain(earlier, self._upcoming or ()):
            for entrant in fixture.seats:
                if entrant.free is None:
                    passed.append(fixture)
                    break
            else:
                # Nothing overtakes a match that waits only for a core.
                if not (lobby.can_start and self._start(lobby, fixture)):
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

    def finished(self, record: Record, made: Sequence[int], seconds: float) -> None:
        fixture, entries = self._running.pop(record.match)
        self._heavy.pop(record.match, None)
        if record.reason != "aborted":
            for seat, entrant in enumerate(fixture.seats):
                entrant.finished(record, seat, entries[seat], made[seat])
        self._on_result(fixture, record)

    def _start(self, lobby: MatchStarter, fixture: Fixture) -> bool:
        slack = min([entrant.slack for entrant in fixture.seats])
        heavy = slack < 1 or any(entrant.slow for entrant in fixture.seats)
        if not self._has_core_for(heavy, slack):
            return False
        entries = [entrant.free for entrant in fixture.seats if entrant.free]
        match = lobby.start_rated(self._game, entries, fixture.deal)
        self._running[match] = fixture, entries
        if heavy:
            self._heavy[match] = slack
        for entrant in fixture.seats:
            entrant.started(match)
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
            if entrant.free is not None or not entrant.has_moved or not entrant.entries:
                continue
            if not entrant.slow:
                entrant.wants_copy = (
                    len(entrant.entries) < min(self._jobs, self._cores) and entrant.overloaded
                )
            elif self._heavy and self._has_core_for(True, min([each.slack for each in fixture.seats])):
                entrant.wants_copy = len(entrant.entries) < self._jobs
