"""One bot in a run: how fast it is, how it has behaved, and whether it can take another match."""

import sys
from math import inf

from fishpond_protocol.game.record import Record

from ..projects import Program, Supervisor
from ..server import QueueEntry

# A bot is slow, and plays one match in each of its copies, until its moves average less than the first of
# these. Among many matches a quick bot's times include the server's, so it takes the second to be slow again.
_SLOW_MS = 1.0
_SLOW_AGAIN_MS = 10.0
# A quick bot that takes this long with a backlog of matches is using a whole core. It goes by the mean of all
# its moves, since one pause of the machine slows the recent ones of every bot.
_OVERLOADED_MS = 0.3
_BACKLOG = 16
# A failure is a strike, and each clean match leaves this share of the strikes so far.
FORGIVEN = 0.85
STRIKES = 5
_SILENT_STRIKES = 3
_MOST_AT_ONCE = 64
# The share of the clock that an average move may take, since single moves take several times the average.
_SAFE = 0.1
# A bot waits once it has been found idle at so many looks at an open turn, with few busy ones among them.
_LOOKS = 4


class Entrant:
    def __init__(self, program: Program, move_ms: int) -> None:
        self.program = program
        self.name = program.name
        #: One for each of its processes.
        self.copies: list[Supervisor] = []
        #: Connected and queued, one for each copy as a rule.
        self.entries: list[QueueEntry] = []
        #: One of them that can take a match now.
        self.free: QueueEntry | None = None
        #: Why it should play no more.
        self.fault: str | None = None
        self.strikes = 0.0
        #: The cause of each strike that has not been told yet.
        self.struck: list[str] = []
        self.has_moved = False
        self.slow = True
        #: How many times longer its moves could take and still be safely in time; 0 until it is known.
        self.slack = 0.0 if move_ms else inf
        #: Whether its moves are spent waiting, as for a service, so that they need no core.
        self.waits = program.remote
        #: Asks for so many copies in all, and for the copy that has a launch token to be restarted.
        self.wanted_copies = 0
        self.hung: str | None = None
        self._move_ms = move_ms
        # By launch token: the entry that a copy has lost, while its process still runs.
        self._dropped: dict[str, QueueEntry] = {}
        self._idle_looks = 0
        self._usual_ms = self._recent_ms = self._total_ms = 0.0
        self._moves = 0
        # One crash or stall can lose many matches. Only those begun since the last strike bring another.
        self._since_strike: set[str] = set()

    @property
    def overloaded(self) -> bool:
        backlog = all(entry.playing >= _BACKLOG for entry in self.entries)
        return backlog and self._total_ms > _OVERLOADED_MS * self._moves

    def update(self, entry: QueueEntry) -> None:
        if not entry.connected:
            if entry in self.entries:
                self.entries.remove(entry)
                self._dropped[token_of(entry)] = entry
        elif entry not in self.entries:
            self.entries.append(entry)
            self.wanted_copies = 0
            if self._dropped.pop(token_of(entry), entry) is not entry:
                self.strike("it keeps dropping its connection.")
        self._find_free()

    def exited(self, token: str) -> None:
        """The process of one copy is gone, which is a fault of its own."""
        self._dropped.pop(token, None)
        if self.hung == token:
            self.hung = None

    def started(self, match: str) -> None:
        self._since_strike.add(match)
        for copy in self.copies:
            copy.resume()
        self._find_free()

    def finished(self, record: Record, seat: int, entry: QueueEntry, moves: int) -> None:
        """`moves` is how many it chose itself."""
        counts = record.match in self._since_strike
        self._since_strike.discard(record.match)
        why = next((forfeit["why"] for forfeit in record.forfeits if forfeit["seat"] == seat), None)
        if why == "timeout":
            self._timed(self._move_ms)
        elif moves >= 3:
            ms = record.think_ms[seat] / moves
            self._total_ms += record.think_ms[seat]
            self._moves += moves
            self._usual_ms += (ms - self._usual_ms) * (0.1 if self._usual_ms else 1)
            self.slow = self._usual_ms >= (_SLOW_MS if self.slow else _SLOW_AGAIN_MS)
            self._timed(ms)
        if why == "timeout" and counts and not moves and self.has_moved:
            self.hung = token_of(entry) if entry.connected else self.hung
        self.has_moved = self.has_moved or moves > 0
        if why is None and moves:
            self.strikes *= FORGIVEN
        elif why == "timeout" and counts and not self.has_moved:
            self.strike(f"it never moves: its {self._move_ms} ms ran out in every match.", _SILENT_STRIKES)
        elif why == "timeout" and counts:
            self.strike(f"it keeps running out of time, with {self._move_ms} ms for a move.")
        elif why == "illegal" and counts:
            self.strike("it keeps making illegal moves. A move must be one of the turn's `legal`.")

    def look(self) -> None:
        """Call it now and then while the bot has a turn open. Only Linux says whether a process is busy."""
        if sys.platform == "linux" and not self.program.remote:
            busy = any(copy.process.is_busy() for copy in self.copies if copy.process)
            self._idle_looks = max(-_LOOKS, min(2 * _LOOKS, self._idle_looks + (-2 if busy else 1)))
            self.waits = self._idle_looks >= (1 if self.waits else _LOOKS)

    def moved(self, ms: float) -> None:
        """In a match that is not over, which at a waiting bot's table may be a long way off."""
        if not self.has_moved:
            self._timed(ms)

    def strike(self, fault: str, allowed: int = STRIKES) -> None:
        self._since_strike.clear()
        self.strikes += 1
        self.struck.append(fault)
        if self.strikes >= allowed:
            self.bench(fault)

    def bench(self, fault: str) -> None:
        self.fault = self.fault or fault
        self.free = None

    def _timed(self, ms: float) -> None:
        # Quick to rise and slow to fall.
        self._recent_ms = max(ms, 0.9 * self._recent_ms, 0.001)
        if self._move_ms:
            self.slack = _SAFE * self._move_ms / self._recent_ms

    def _find_free(self) -> None:
        # A bot's open matches wait for each other, whatever it believes that it can handle.
        most = 1 if self.slow else max(1, min(_MOST_AT_ONCE, self.slack))
        self.free = None
        for entry in self.entries:
            if entry.playing + 1 <= most and entry.room and not self.fault and token_of(entry) != self.hung:
                self.free, most = entry, entry.playing


def token_of(entry: QueueEntry) -> str:
    token = entry.identity.launch_token
    return token.secret if token else entry.session
