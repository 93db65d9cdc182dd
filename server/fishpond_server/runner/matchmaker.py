"""A runner's matchmaker: it starts a list of matches as fast as the bots and cores allow.

It chooses when a match is played and never whether, so a slow bot gets the same opponents as a quick one.
"""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf

from fishpond_bots.kit.games import load_source
from fishpond_protocol.game.record import Record

from ..server import Matchmaker, MatchStarter, QueueEntry, RunningMatch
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
        # Those in which a bot waits, and the turns that were open at the last look.
        self._with_waiting: set[str] = set()
        self._open_turns: set[tuple[str, int]] = set()

    def update(self, entry: QueueEntry) -> None:
        token = token_of(entry)
        if token not in self._by_token:
            self._by_token |= {copy.token: entrant for entrant in self.entrants for copy in entrant.copies}
        self._by_token[token].update(entry)

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        waiting, passed = self.waiting, list[tuple[Fixture, Seats]]()
        while waiting and len(passed) < (_LOOK_AHEAD if self._jobs else 1):
            is_full = 0 < self._jobs <= len(self._with_waiting)
            for entrant in waiting[0][1]:
                if entrant.free is None or (is_full and entrant.waits):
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
        self._with_waiting.discard(record.match)
        if record.reason != "aborted":
            for seat, entrant in enumerate(seats):
                entrant.finished(record, seat, entries[seat], made[seat])
        self._on_record(record)

    def observe(self, running: Callable[[], Sequence[RunningMatch]]) -> bool:
        """Find the bots that wait and do not compute. Returns whether there may be room for more matches."""
        slow = self._heavy.keys() | self._with_waiting
        matches = [match for match in running() if match.match in slow] if slow else []
        before, self._open_turns = self._open_turns, {match.open_turn for match in matches}
        for entrant in {self.running[m.match][0][m.seat] for m in matches if m.open_turn in before}:
            entrant.look()
        for match in matches:
            seats = self.running[match.match][0]
            if any(entrant.waits for entrant in seats):
                for entrant, made, waited in zip(seats, match.made, match.waited, strict=True):
                    if made:
                        entrant.moved(1000 * waited / made)
                self._weigh(match.match, seats)
        return bool(self._with_waiting)

    def _weigh(self, match: str, seats: Seats) -> None:
        heavy, slack = _load_of(seats)
        self._heavy.pop(match, None)
        if heavy:
            self._heavy[match] = slack
        if any(entrant.waits for entrant in seats):
            self._with_waiting.add(match)

    def _start(self, lobby: MatchStarter, fixture: Fixture, seats: Seats) -> bool:
        if not (self._has_core_for(*_load_of(seats)) if self._jobs else not self.running):
            return False
        entries = [entrant.free for entrant in seats if entrant.free]
        deal = self._rules.deal(self.game, fixture.deck)._replace(opening=fixture.opening)
        lobby.start_rated(self.game, entries, deal, fixture.match)
        self.running[fixture.match] = seats, entries
        self._weigh(fixture.match, seats)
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
        waits = any(entrant.waits for entrant in seats)
        for entrant in (each for each in seats if each.free is None and each.entries):
            copies = len(entrant.entries)
            if waits:
                # All at once, since each takes longer to start than a move does.
                entrant.wanted_copies = min(self._jobs, copies + self._jobs - len(self._with_waiting))
            elif entrant.has_moved and not entrant.slow:
                entrant.wanted_copies = min(copies + entrant.overloaded, self._jobs, self._cores)
            elif entrant.has_moved and self._heavy and self._has_core_for(True, _load_of(seats)[1]):
                entrant.wanted_copies = min(copies + 1, self._jobs)


def _load_of(seats: Seats) -> tuple[bool, float]:
    """Whether their match needs a core to itself, and the least slack of the bots that compute."""
    computing = [entrant for entrant in seats if not entrant.waits]
    slack = min([entrant.slack for entrant in computing], default=inf)
    return slack < 1 or any(entrant.slow for entrant in computing), slack
