"""A runner's matchmaker: it starts a list of matches as fast as the bots and cores allow.

It chooses when a match is played and never whether, so a slow bot gets the same opponents as a quick one.
"""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf

from fishpond_bots.kit.games import load_source
from fishpond_protocol.game.record import Record

from ..server import Matchmaker, MatchStarter, QueueEntry
from .entrant import Entrant, token_of
from .fixtures import Fixture, Rules

# How many matches may be passed over because one of their bots is busy.
_LOOK_AHEAD = 48
# More would only wait for the server, with their clocks running.
_MOST_RUNNING = 128

Seats = Sequence[Entrant]


class FixtureMatchmaker(Matchmaker):
    def __init__(self, rules: Rules, jobs: int, cores: int, on_record: Callable[[Record], None]) -> None:
        """With no `jobs`, it plays one match at a time, strictly in order."""
        #: Those that have processes. Several may have one name, and their launch tokens tell them apart.
        self.entrants: set[Entrant] = set()
        self.waiting: deque[tuple[Fixture, Seats]] = deque()
        #: By id, the bots of each running match, and the sessions through which they play it.
        self.running: dict[str, tuple[Seats, list[QueueEntry]]] = {}
        self._by_token: dict[str, Entrant] = {}
        self._rules = rules
        self.game = load_source(rules.game)
        self._jobs = jobs
        self._cores = cores
        self._on_record = on_record
        # The running matches that need a core to themselves, each with the least slack of its bots.
        self._heavy: dict[str, float] = {}

    def update(self, entry: QueueEntry) -> None:
        token = token_of(entry)
        if token not in self._by_token:
            self._by_token |= {copy.token: entrant for entrant in self.entrants for copy in entrant.copies}
        self._by_token[token].update(entry)

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        waiting, passed = self.waiting, list[tuple[Fixture, Seats]]()
        while waiting and len(passed) < (_LOOK_AHEAD if self._jobs else 1):
            for entrant in waiting[0][1]:
                if entrant.free is None:
                    passed.append(waiting.popleft())
                    break
            else:
                # Nothing overtakes a match that waits only for a core.
                if not (lobby.can_start and self._start(lobby, *waiting[0])):
                    break
                waiting.popleft()
        else:
            if passed and self._jobs:
                self._ask_for_copies(passed[0][1])
        waiting.extendleft(reversed(passed))
        return inf

    def finished(self, record: Record, made: Sequence[int], seconds: float) -> None:
        seats, entries = self.running.pop(record.match)
        self._heavy.pop(record.match, None)
        if record.reason != "aborted":
            for seat, entrant in enumerate(seats):
                entrant.finished(record, seat, entries[seat], made[seat])
        self._on_record(record)

    def _start(self, lobby: MatchStarter, fixture: Fixture, seats: Seats) -> bool:
        slack = min([entrant.slack for entrant in seats])
        heavy = slack < 1 or any(entrant.slow for entrant in seats)
        if not (self._has_core_for(heavy, slack) if self._jobs else not self.running):
            return False
        entries = [entrant.free for entrant in seats if entrant.free]
        lobby.start_rated(self.game, entries, self._rules.deal(self.game, fixture.deck), fixture.match)
        self.running[fixture.match] = seats, entries
        if heavy:
            self._heavy[fixture.match] = slack
        for entrant in seats:
            entrant.started(fixture.match)
        return True

    def _has_core_for(self, heavy: bool, slack: float) -> bool:
        """One bot thinks in a match at a time, so a count of matches is a count of busy cores."""
        least = min([slack, *self._heavy.values()])
        if least < 1:
            # Some bot is near its clock: even quick matches would take time from it.
            return len(self.running) < min(self._jobs, self._cores)
        if heavy and len(self._heavy) + 1 > min(self._jobs, self._cores * least):
            return False
        return len(self.running) < _MOST_RUNNING

    def _ask_for_copies(self, seats: Seats) -> None:
        """For the bots that hold up the next match, if a core would otherwise stand idle."""
        for entrant in seats:
            if entrant.free is not None or not entrant.has_moved or not entrant.entries:
                continue
            if not entrant.slow:
                entrant.wants_copy = (
                    len(entrant.entries) < min(self._jobs, self._cores) and entrant.overloaded
                )
            elif self._heavy and self._has_core_for(True, min([each.slack for each in seats])):
                entrant.wants_copy = len(entrant.entries) < self._jobs
