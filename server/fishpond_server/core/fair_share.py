"""Who may sit together in the open queue, so that no bot starves the others or holds back many results."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from math import inf

from .matchmaking import MatchStarter
from .queue_entry import QueueEntry

# Matches open between two bots: at first, at most, and at most when a move of either takes a second.
_FIRST_OPEN = 4
_MOST_OPEN = 64
_OPEN_SECONDS = 16.0
# A bot holds another up if its moves take this many times as long, and this many seconds more.
_SLOWER = 4
_SLOWER_BY = 0.005
# The share of the quicker bots that slow ones may hold up, and of any one bot's matches. Newcomers get twice
# the first, so that a slow bot can't keep them out.
_SHARE = 1 / 8
_SHARE_OF_ONE = 1 / 4
# Where one table alone is more than that share, slow bots wait this many times as long as they played.
_REST = 2
_RECOUNT = 0.25


class Entrant:
    """A name on one ladder, however many copies of it there are."""

    def __init__(self, house: bool = False) -> None:
        self.house = house
        self.entries: set[QueueEntry] = set()
        #: How many matches it has open with each other entrant.
        self.opponents: dict[Entrant, int] = {}
        #: As last measured: whether it has ever answered, the seconds that it takes, and its limit with each.
        self.known = house
        self.latency = 0.0
        self.most_open: float = _MOST_OPEN

    @property
    def capacity(self) -> int:
        return sum([entry.request.concurrency for entry in self.entries if entry.request]) or 1

    def measure(self, entry: QueueEntry, lobby: MatchStarter) -> bool:
        """Take the pace of one of its copies. False if it has a turn open for far longer than usual."""
        pace = entry.pace
        overdue, lately = lobby.delays(entry)
        usual = max(pace.latency, lately)
        self.known = pace.moved_at > -inf
        self.latency = latency = max(usual, overdue)
        self.most_open = min(
            _MOST_OPEN, _FIRST_OPEN + pace.matches // 4, max(1, _OPEN_SECONDS // (latency + 1e-9))
        )
        return overdue < 1 + _SLOWER * usual

    def holds_up(self, other: "Entrant") -> bool:
        """A newcomer may turn out to be either the slow one or the quick one."""
        if not self.known:
            return other.known and not other.house
        return self.latency > _SLOWER * other.latency * other.known + _SLOWER_BY and not other.house


class FairShare:
    def __init__(self, players: int, entrants: Collection[Entrant]) -> None:
        self._players = players
        self._entrants = entrants
        #: Those that are holding others up, or may be.
        self.slow: set[Entrant] = set()
        self._rest_until = -inf
        # The matches that are past the share, each with its start.
        self._past_share: dict[str, float] = {}
        self._latencies: list[float] = []
        self._counted_at = -inf
        # By entrant, its matches that are held up, and when that was worked out.
        self._held: Counter[Entrant] = Counter()
        self._held_at = -inf

    def allows(self, table: Sequence[Entrant], lobby: MatchStarter, now: float) -> bool:
        """Whether the last of these may join the others, at a table that need not be full yet."""
        last = table[-1]
        for other in table[:-1]:
            if last.opponents.get(other, 0) >= min(last.most_open, other.most_open) and not (
                last.house and other.house
            ):
                return False
        for entrant in table:
            # Until its pace is known, it meets one table of opponents.
            if (
                not entrant.known
                and sum(not other.house for other in {*entrant.opponents, *table}) > self._players
            ):
                return False
        slow, quick = _split(table)
        if slow is None or (pool := self._quicker_than(slow, now)) < (
            1 if lobby.has_house else self._players
        ):
            return True
        self.slow.add(slow)
        held = self._held_up(lobby, now)
        if any(held[entrant] >= max(1, _SHARE_OF_ONE * entrant.capacity) for entrant in quick):
            return False
        load = _load(held + Counter(quick))
        if not slow.known:
            return load <= max(2 * _SHARE * pool, 2 * (self._players - 1))
        return load <= _SHARE * pool or (not held and now >= self._rest_until)

    def start(self, match: str, table: Sequence[Entrant], now: float) -> None:
        _count_meetings(table, 1)
        self.slow.update([entrant for entrant in table if not entrant.known])
        slow, quick = _split(table)
        if slow is not None:
            self.slow.add(slow)
            self._held.update(quick)
            if _load(Counter(quick)) > _SHARE * self._quicker_than(slow, now):
                self._past_share[match] = now

    def finish(self, match: str, table: Sequence[Entrant], seconds: float) -> None:
        _count_meetings(table, -1)
        self._held_at = -inf
        if match in self._past_share:
            self._rest_until = max(self._rest_until, self._past_share.pop(match) + (1 + _REST) * seconds)
        if self.slow:
            self.slow.difference_update([entrant for entrant in table if not entrant.opponents])

    def _quicker_than(self, slow: Entrant, now: float) -> int:
        if now > self._counted_at + _RECOUNT or len(self._latencies) != len(self._entrants):
            self._latencies = sorted([entrant.latency * entrant.known for entrant in self._entrants])
            self._counted_at = now
        if not slow.known:
            return len(self._latencies) - 1
        return bisect_left(self._latencies, (slow.latency - _SLOWER_BY) / _SLOWER)

    def _held_up(self, lobby: MatchStarter, now: float) -> Counter[Entrant]:
        if now > self._held_at:
            self._held, self._held_at = Counter(), now
            for slow in list(self.slow):
                if slow.entries and not slow.known:
                    slow.measure(next(iter(slow.entries)), lobby)
                if held := {other: count for other, count in slow.opponents.items() if slow.holds_up(other)}:
                    self._held.update(held)
                elif slow.known or not slow.opponents:
                    self.slow.discard(slow)
        return self._held


def _split(table: Sequence[Entrant]) -> tuple[Entrant | None, list[Entrant]]:
    """The slowest at a table, if it holds any up, and those. One known to be slow goes before a newcomer."""
    for entrant in table:
        if entrant.latency > _SLOWER_BY or not entrant.known:
            break
    else:
        return None, []
    for slow in sorted(table, key=lambda entrant: (not entrant.known, -entrant.latency)):
        if quick := [other for other in table if other is not slow and slow.holds_up(other)]:
            return slow, quick
    return None, []


def _load(held: Counter[Entrant]) -> float:
    """In whole bots."""
    return sum(count / entrant.capacity for entrant, count in held.items())


def _count_meetings(table: Sequence[Entrant], change: int) -> None:
    for entrant in table:
        opponents = entrant.opponents
        for other in table:
            if other is not entrant:
                opponents[other] = opponents.get(other, 0) + change
                if not opponents[other]:
                    del opponents[other]
