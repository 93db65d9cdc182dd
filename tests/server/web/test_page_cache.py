"""The cache of pages, and the thread that fills it."""

import threading
import time

import pytest
import trio

from fishpond_server.store import open_store
from fishpond_server.web import page_cache as module
from fishpond_server.web.page_cache import Overloaded, PageCache
from tests.rig.records import played


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Nothing is fresh for a while, unless a test says so: only the store's changes count."""
    monkeypatch.setattr(module, "_KEEP", 0)
    with open_store(tmp_path / "fishpond.db", create=True) as store:
        yield store


def always_fresh(monkeypatch):
    monkeypatch.setattr(module, "_KEEP", 1e12)
    monkeypatch.setattr(module, "_STALEST", 1e6)


async def test_a_page_is_made_once_for_a_crowd_and_again_when_the_store_changes(store):
    cache, threads = PageCache(store), []

    def make():
        threads.append(threading.current_thread())
        return str(store.count())

    async with trio.open_nursery() as nursery:
        for _ in range(20):
            nursery.start_soon(cache.page, "count", make)
    assert len(threads) == 1 and threads[0] is not threading.current_thread()
    store.add([played(1)])
    assert (await cache.page("count", make)).data == b"1"


async def test_a_page_made_from_an_old_figure_does_not_stay_behind(store, monkeypatch):
    cache = PageCache(store)

    def make():
        return str(cache.figure("count", store.count))

    await cache.page("first", make)
    store.add([played(1)])
    cache._figures["count"].lasts = 1e6
    assert (await cache.page("second", make)).data == b"0"
    cache._figures["count"].lasts = 0
    assert (await cache.page("second", make)).data == b"1"


async def test_a_fresh_page_costs_no_job(store, monkeypatch):
    always_fresh(monkeypatch)
    cache = PageCache(store)
    await cache.page("page", lambda: "first" * 100_000, live=True)
    assert (await cache.page("page", lambda: "second", live=True)).data.startswith(b"first")


async def test_the_cache_is_bounded_and_drops_the_least_used(store, monkeypatch):
    monkeypatch.setattr(module, "CACHE_BYTES", 50_000)
    cache = PageCache(store)
    for number in range(20):
        await cache.page(number, lambda: "x" * 10_000)
        assert (await cache.page(0, lambda: "again")).data != b"again"
    assert (await cache.page(1, lambda: "again")).data == b"again"
    assert sum(len(page.value.data) for page in cache._pages.values()) <= 50_000


async def test_behind_a_long_job_comes_an_old_copy_or_a_refusal(store, monkeypatch):
    cache, begun, release = PageCache(store), threading.Event(), threading.Event()
    await cache.page("known", lambda: "old", live=True)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(cache.page, "slow", lambda: str(begun.set() or release.wait(60)))
        await trio.to_thread.run_sync(begun.wait)
        monkeypatch.setattr(module, "_WAIT", 0.01)
        monkeypatch.setattr(module, "_WAIT_WITH_COPY", 0.01)
        assert (await cache.page("known", lambda: "new", live=True)).data == b"old"
        assert await cache.stored() == 0
        with pytest.raises(Overloaded):
            await cache.page("unknown", lambda: "new")
        release.set()


@pytest.mark.parametrize("busy", [True, False])
async def test_jobs_rest_only_while_matches_run(store, monkeypatch, busy):
    rests = []

    async def rest(seconds):
        rests.append(seconds)

    spent = iter(range(0, 10_000, 100))
    monkeypatch.setattr(module, "thread_time", lambda: next(spent))
    monkeypatch.setattr(trio, "sleep", rest)
    cache = PageCache(store, lambda: busy)
    for key in range(2):
        await cache.page(key, time.ctime)
    assert (max(rests, default=0) > 1000) == busy
