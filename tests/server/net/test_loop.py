"""The embedded server under Trio, with each way of waiting for sockets."""

import time
from random import Random

import pytest
import trio

from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_server.core.open_queue import OpenQueue
from fishpond_server.core.settings import Settings
from fishpond_server.net import loop, poller
from fishpond_server.net.clock import Clock
from fishpond_server.server import open_server
from fishpond_server.store import open_store
from tests.rig.client import Client, move_for


@pytest.fixture(params=["Poller", "SelectorPoller", "SelectPoller"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "Poller", getattr(poller, request.param))
    with open_store(str(tmp_path / "fishpond.db"), create=True) as store:
        yield store


def seated(port, **settings):
    ann, bob = Client(port, "ann"), Client(port, "bob")
    ann.send("join", table="t", **settings)
    ann.expect("table")
    bob.send("join", table="t")
    return ann, bob, ann.until("turn")


async def test_leaving_the_block_aborts_stores_and_tells(store):
    async with open_server(store, Settings(move_ms=0), OpenQueue(Random(), HOUSE_NAMES)) as server:
        ann, bob, _ = await trio.to_thread.run_sync(seated, server.port)
    with ann, bob:
        end = ann.expect("end", reason="aborted")
        assert not store.record(end["match"]).rated and bob.until("error")["code"] == "refused"


async def test_a_move_that_waits_unread_behind_much_else_is_not_flagged(store, monkeypatch):
    # With no time left off the clock for a stall, only reading first can save the seat.
    monkeypatch.setattr("fishpond_server.net.clock._STALL", 1e9)
    async with open_server(store, Settings(), OpenQueue(Random(), HOUSE_NAMES)) as server:
        ann, bob, turn = await trio.to_thread.run_sync(lambda: seated(server.port, move_ms=1500))
        with ann, bob:
            ann.send("ping", pad="x" * 50_000)
            ann.send(**move_for(turn))
            time.sleep(1.6)
            position = server._matches.running[turn["match"]].position
            await server.wait_until(lambda: position.moves or position.reason)
            assert (len(position.moves), position.forfeits) == (1, ())


def test_the_clock_leaves_out_stalls_but_not_planned_waits_or_work(monkeypatch):
    real, worked = [50.0], [0.0]
    monkeypatch.setattr("fishpond_server.net.clock.perf_counter", lambda: real[0])
    monkeypatch.setattr("fishpond_server.net.clock.thread_time", lambda: worked[0])
    clock = Clock()

    def counted(seconds, working=0):
        before = clock.now()
        real[0] += seconds
        worked[0] += working
        return round(clock.now() - before, 6)

    assert (counted(0.05), counted(3), counted(3, working=2)) == (0.05, 0, 2)
    clock.plan_to_wait(0.25)
    assert (counted(0.3), counted(0.7)) == (0.3, 0)
