"""Finished matches on their way into the store, a batch at a time, and whether the store works."""

import logging
from collections.abc import Callable, Sequence
from math import inf

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record

from .match import Match
from .settings import OpenCounts, StoreJobs

# A commit costs as much as ten records, so a busy server gathers them for up to this many seconds.
_GATHER = 0.02
_RETRY = 1.0
_ANSWER_WITHIN = 10.0
# A store that has not been written for this long is checked.
_CHECK_EVERY = 0.5

log = logging.getLogger("fishpond")

Batch = list[tuple[Match, Record]]


class Recorder:
    """With no store, as in a duel, matches count as stored at once."""

    def __init__(
        self,
        store: StoreJobs | None,
        wake: Callable[[], None],
        on_trouble: Callable[[], None],
        count_open: Callable[[Sequence[Match]], OpenCounts],
    ) -> None:
        self._store = store
        self._waiting: Batch = []
        self._writing: Batch = []
        self._stored: Batch = []
        self._due = inf
        self._used_at = -inf
        self._checking = False
        #: Why the store can't be written, while that lasts.
        self.trouble: str | None = None
        self._wake = wake
        self._on_trouble = on_trouble
        self._count_open = count_open

    def add(self, match: Match, record: Record, kept: bool = True) -> None:
        (self._waiting if self._store and kept else self._stored).append((match, record))
        self._wake()

    def step(self, now: float, running: int) -> tuple[Batch, float]:
        """Start a write if one is due. Returns the matches stored since last time, and when to step again."""
        if self._writing:
            if now >= self._due:
                self._due = inf
                self._report_silence()
        elif self._waiting and self._store:
            if self._due == inf:
                self._due = now + (_RETRY if self.trouble else _GATHER)
            if now >= self._due or (len(self._waiting) >= running and not self.trouble):
                self._writing, self._waiting, self._due = self._waiting, [], now + _ANSWER_WITHIN
                self._used_at = now
                records = [record for _, record in self._writing]
                made = [match.made for match, _ in self._writing]
                still_open = self._count_open([match for match, _ in self._writing])
                self._store.submit(lambda store: store.add(records, made, still_open), self._written)
        stored, self._stored = self._stored, []
        return stored, self._due

    def check_store(self, now: float) -> None:
        """Call it often. With nothing to write, a lost file or a frozen database would go unnoticed."""
        if not self._store or self._writing or self._waiting:
            return
        if self._checking:
            if now >= self._used_at + _ANSWER_WITHIN:
                self._report_silence()
        elif now >= self._used_at + _CHECK_EVERY:
            self._checking, self._used_at = True, now
            self._store.submit(lambda store: store.check(), self._checked)

    def _checked(self, error: Exception | None) -> None:
        self._checking = False
        if error:
            self._report(error)
        elif self.trouble and not (self._writing or self._waiting):
            self._recover()
            self._wake()

    def _written(self, result: int | Exception) -> None:
        if isinstance(result, Exception):
            self._report(result)
            self._waiting[:0] = self._writing
        else:
            self._recover()
            self._stored += self._writing
        self._writing, self._due = [], inf
        self._wake()

    def _recover(self) -> None:
        if self.trouble:
            log.warning("the store works again, and matches go on")
        self.trouble = None

    def _report_silence(self) -> None:
        self._report(UserError(f"the store has not answered for {_ANSWER_WITHIN:g} seconds."))

    def _report(self, error: Exception) -> None:
        before, self.trouble = self.trouble, str(error) or repr(error)
        if not before:
            bug = None if isinstance(error, UserError) else error
            log.error("can't store matches, so none is started until that passes: %s", error, exc_info=bug)
            self._on_trouble()
        elif before != self.trouble:
            log.error("still can't store matches: %s", error)
