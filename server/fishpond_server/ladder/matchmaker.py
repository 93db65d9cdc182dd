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
from .entrant import Entrant, token_of

# How many matches may be passed over because one of their bots is busy.
_LOOK_AHEAD = 48
# More would only wait for the server, with their clocks running.
_MOST_RUNNING = 128


class Fixture(NamedTuple):
    """A match that is to be played."""

    number: int
    seats: tuple[Entrant, ...]
    deal: Deal


class Schedule:
    """Fixtures that are started in their order, as far as their bots are free."""

    def __init__(self, fixtures: Iterable[Fixture], on_result: Callable[[Fixture, Record], None]) -> None:
        self.upcoming: Iterator[Fixture] | None = iter(fixtures)
        self.waiting: list[Fixture] = []
        self.running = 0
        self.on_result = on_result

    def halt(self) -> None:
        """Forget the matches that have not started."""
        self.upcoming, self.waiting = None, []

    @property
    def all_started(self) -> bool:
        return self.upcoming is None and not self.waiting

    @property
    def finished(self) -> bool:
        return self.all_started and not self.running


class FixtureMatchmaker(Matchmaker):
    """It can follow several schedules at once, which share the cores, oldest first."""

    def __init__(self, game: str, players: int, jobs: int, cores: int) -> None:
        #: Several may have one name, as the opponents in a gauntlet do. Their launch tokens tell them apart.
        self.entrants: list[Entrant] = []
        self._by_token: dict[str, Entrant] = {}
        self._game = game
        self._players = players
        self._jobs = jobs
        self._cores = cores
        self._schedules: list[Schedule] = []
        self._running: dict[str, tuple[Fixture, list[QueueEntry], Schedule]] = {}
        # The running matches that need a core to themselves, each with the least slack of its bots.
        self._heavy: dict[str, float] = {}

    def load(self, fixtures: Iterable[Fixture], on_result: Callable[[Fixture, Record], None]) -> Schedule:
        schedule = Schedule(fixtures, on_result)
        self._schedules = [*(each for each in self._schedules if not each.all_started), schedule]
        return schedule

    def seats_of(self, match: str) -> tuple[Entrant, ...]:
        """Empty for a match that it did not start."""
        return self._running[match][0].seats if match in self._running else ()

    def ladder_for(self, game: str, players: int) -> tuple[str, int]:
        return self._game, self._players

    def update(self, entry: QueueEntry) -> None:
        token = token_of(entry)
        if token not in self._by_token:
            self._by_token |= {copy.token: entrant for entrant in self.entrants for copy in entrant.copies}
        self._by_token[token].update(entry)

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        for schedule in self._schedules:
            # Nothing overtakes a match that waits only for a core.
            if not self._follow(lobby, schedule):
                return inf
        # Copies go to the oldest schedule alone, or each would come to have enough for all the cores.
        if held_up := next((each.waiting[0] for each in self._schedules if each.waiting), None):
            self._ask_for_copies(held_up)
        return inf

    def finished(self, record: Record, made: Sequence[int], seconds: float) -> None:
        fixture, entries, schedule = self._running.pop(record.match)
        self._heavy.pop(record.match, None)
        schedule.running -= 1
        if record.reason != "aborted":
            for seat, entrant in enumerate(fixture.seats):
                entrant.finished(record, seat, entries[seat], made[seat])
        schedule.on_result(fixture, record)

    def _follow(self, lobby: MatchStarter, schedule: Schedule) -> bool:
        """Start what can be started. False if a match is left waiting only for a core."""
        earlier, passed = iter(schedule.waiting), []
        for fixture in chain(earlier, schedule.upcoming or ()):
            for entrant in fixture.seats:
                if entrant.free is None:
                    passed.append(fixture)
                    break
            else:
                if not (lobby.can_start and self._start(lobby, fixture, schedule)):
                    schedule.waiting = [*passed, fixture, *earlier]
                    return False
            if len(passed) >= _LOOK_AHEAD:
                break
        else:
            schedule.upcoming = None
        schedule.waiting = [*passed, *earlier]
        return True

    def _start(self, lobby: MatchStarter, fixture: Fixture, schedule: Schedule) -> bool:
        slack = min([entrant.slack for entrant in fixture.seats])
        heavy = slack < 1 or any(entrant.slow for entrant in fixture.seats)
        if not self._has_core_for(heavy, slack):
            return False
        entries = [entrant.free for entrant in fixture.seats if entrant.free]
        match = lobby.start_rated(self._game, entries, fixture.deal)
        self._running[match] = fixture, entries, schedule
        schedule.running += 1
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
