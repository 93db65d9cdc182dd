"""All reading of the store and making of pages: in a thread, one job at a time, and kept for next time."""

import gzip
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from hashlib import sha256
from time import monotonic, thread_time
from typing import Any, NamedTuple, TypeVar

import trio

from ..store import Store, StoreError

T = TypeVar("T")

CACHE_BYTES = 32 << 20
_CACHED_FIGURES = 256
# What took a second to work out is served for this many, up to _STALEST, before the store is asked again.
_KEEP = 20
_STALEST = 10.0
# While matches run, jobs get this share of the time, and may run this many seconds ahead of it.
_SHARE = 0.2
_BURST = 1.0
# Seconds to wait for other jobs, with an old copy to fall back on and without.
_WAIT_WITH_COPY = 1.0
_WAIT = 20.0
# A store that takes longer than this to count its matches is not working.
_COUNT_WITHIN = 2.0

log = logging.getLogger("fishpond")


class Overloaded(Exception):
    pass


class Body(NamedTuple):
    data: bytes
    gzipped: bytes
    etag: str

    @classmethod
    def of(cls, text: str) -> "Body":
        data = text.encode(errors="replace")
        return cls(data, gzip.compress(data, 4, mtime=0), f'W/"{sha256(data).hexdigest()[:20]}"')


@dataclass
class _Entry:
    value: Any
    # The store's `changes` that it is right for; None if it was not made from that alone.
    changes: int | None
    lasts: float
    since: float

    @property
    def fresh(self) -> bool:
        return monotonic() < self.since + self.lasts


class PageCache:
    """`busy` says whether matches are being played, for whose sake jobs are then spaced out."""

    def __init__(self, store: Store, busy: Callable[[], bool] = bool) -> None:
        self.store = store
        self._bytes = 0
        self._busy = busy
        self._lock = trio.Lock()
        self._pages: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._figures: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._rested_at = 0.0
        self._counter = trio.Lock()
        self._counting = threading.Lock()
        self._trouble = False
        # Of the job in hand: the store's `changes`, and whether it has used a figure older than that.
        self._changes: int | None = None
        self._behind = False

    async def page(self, key: Hashable, make: Callable[[], str], *, live: bool = False) -> Body:
        """What `make` returns, or lately did. A `live` page changes even while the store does not.

        Raises Overloaded, and whatever `make` does.
        """
        entry = self._pages.get(key)
        if not (entry and entry.fresh):
            with trio.move_on_after(_WAIT_WITH_COPY if entry else _WAIT):
                async with self._lock:
                    # Of many that ask for one page, the first makes it.
                    entry = self._pages.get(key, entry)
                    if not (entry and entry.fresh):
                        await self._rest()
                        with trio.CancelScope(shield=True):
                            made = await self._run(lambda: self._renew(entry, lambda: Body.of(make()), live))
                        self._keep(key, entry := made)
        if entry is None:
            raise Overloaded
        body: Body = entry.value
        return body

    def figure(self, key: Hashable, make: Callable[[], T]) -> T:
        """For use inside a page's `make`: a costly result that several pages share."""
        entry = self._figures.pop(key, None)
        if not (entry and entry.fresh):
            entry = self._renew(entry, make, False)
        self._figures[key] = entry
        if len(self._figures) > _CACHED_FIGURES:
            self._figures.popitem(last=False)
        self._behind |= entry.changes != self._changes
        value: T = entry.value
        return value

    async def stored(self) -> int | None:
        """How many matches are stored; None if the store can't be read. It never queues behind pages."""
        with trio.move_on_after(_COUNT_WITHIN):
            async with self._counter:
                return await trio.to_thread.run_sync(self._count, abandon_on_cancel=True)
        return None

    def _count(self) -> int | None:
        # An earlier count that was given up on may still be waiting for the database.
        if not self._counting.acquire(timeout=_COUNT_WITHIN):
            return None
        try:
            count = self.store.second_reader().count()
            self._trouble = False
            return count
        except StoreError as error:
            self._report(error)
            return None
        finally:
            self._counting.release()

    async def _rest(self) -> None:
        if self._busy():
            await trio.sleep(max(0.0, self._rested_at - _BURST - monotonic()))
        else:
            self._rested_at = 0.0

    async def _run(self, job: Callable[[], T]) -> T:
        return await trio.to_thread.run_sync(self._work, job)

    def _work(self, job: Callable[[], T]) -> T:
        began, spent = monotonic(), thread_time()
        try:
            self._look()
            return job()
        finally:
            self._rested_at = max(self._rested_at, began) + (thread_time() - spent) / _SHARE

    def _look(self) -> None:
        """A job goes on if this fails: a running match can be shown without the store."""
        self._behind = False
        try:
            self._changes, self._trouble = self.store.changes(), False
        except StoreError as error:
            self._changes = None
            self._report(error)

    def _report(self, error: StoreError) -> None:
        if not self._trouble:
            log.error("the web pages can't read the store: %s", error)
        self._trouble = True

    def _renew(self, entry: _Entry | None, make: Callable[[], object], live: bool) -> _Entry:
        if entry and entry.changes is not None and entry.changes == self._changes:
            entry.since = monotonic()
            return entry
        behind, self._behind = self._behind, False
        began = thread_time()
        value = make()
        lasts = min(_KEEP * (thread_time() - began), _STALEST)
        changes = None if live or self._behind else self._changes
        self._behind |= behind
        return _Entry(value, changes, lasts, monotonic())

    def _keep(self, key: Hashable, entry: _Entry) -> None:
        if old := self._pages.pop(key, None):
            self._bytes -= _size(old)
        self._pages[key] = entry
        self._bytes += _size(entry)
        while self._bytes > CACHE_BYTES:
            self._bytes -= _size(self._pages.popitem(last=False)[1])


def _size(page: _Entry) -> int:
    return len(page.value.data) + len(page.value.gzipped) + 1024
