"""The kit comes back from every kind of lost connection."""

import itertools
import json
import threading
from random import Random

import pytest

from fishpond_bots import run
from fishpond_protocol.games.go_fish.replay import messages_for, replay
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_server.store import open_store
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.processes import until
from tests.rig.proxy import Proxy


@pytest.fixture(scope="module")
def pond(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resume")
    with serve(folder, "--move-ms", 60_000, "--game", "go-fish-pairs") as served:
        yield folder, served


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr("fishpond_protocol.wire.client._FIRST_DELAY", 0.0)


def keeping(results):
    class Bot:
        def choose(self, turn):
            return turn.random.choice(turn.legal)

        def end(self, result):
            results.append(result)

    return Bot


def check_whole(folder, results, matches):
    assert len({result.match for result in results}) == len(results) == matches
    with open_store(str(folder / "fishpond.db")) as store:
        for result in results:
            assert (result.reason, result.forfeits) == ("finished", ())
            assert result.history == events_for(replay(store.record(result.match)), result.seat)


@pytest.mark.parametrize("direction", ["up", "down"])
def test_every_frame_of_a_match_is_lost_once(pond, direction):
    folder, served = pond
    lost, results = set(), []

    def cut(way, message):
        which = message["type"], message.get("match"), message.get("turn")
        if way == direction and which not in lost:
            lost.add(which)
            return "close"

    with Proxy(served.port, cut) as proxy:
        run(keeping(results), server=proxy.address, name=f"cut-{direction}", matches=3)
    check_whole(folder, results, 3)
    expected = (
        {"hello", "queue", "move"}
        if direction == "up"
        else {"welcome", "queued", "start", "turn", "end", "done"}
    )
    assert expected <= {kind for kind, _, _ in lost}


def test_a_table_outlasts_its_lost_join_end_and_done(pond):
    folder, served = pond
    lost, results = set(), []

    def cut(way, message):
        if message["type"] in {"join", "table", "end", "done"} - lost:
            lost.add(message["type"])
            return "close"

    with Client(served.port, "friend") as friend, Proxy(served.port, cut) as proxy:
        friend.send("join", table="t", matches=2)
        friend.expect("table")
        (other := threading.Thread(target=friend.until, args=["done", True])).start()
        run(keeping(results), server=proxy.address, name="guest", table="t")
        other.join()
    check_whole(folder, results, 2)
    assert len(lost) == 4


@pytest.mark.slow
def test_a_connection_that_goes_silent_is_noticed(pond):
    folder, served = pond
    frames, results = itertools.count(), []
    with Proxy(served.port, lambda way, message: "silence" if next(frames) == 12 else None) as proxy:
        run(keeping(results), server=proxy.address, name="silenced", matches=1)
    check_whole(folder, results, 1)


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_the_kit_plays_on_through_a_restart_and_keeps_its_name(tmp_path, stop, monkeypatch):
    monkeypatch.setattr("fishpond_protocol.wire.client._FIRST_DELAY", 0.05)
    results, stopped = [], threading.Event()

    class Bot(keeping(results)):
        def choose(self, turn):
            if len(results) >= 5:
                stopped.wait()
            return super().choose(turn)

    with serve(tmp_path, "--move-ms", 60_000, "--limit", "shutdown_s=0") as first:
        settings = {"server": first.address, "name": "steady", "matches": 30}
        (bot := threading.Thread(target=run, args=[Bot], kwargs=settings, daemon=True)).start()
        until(lambda: len(results) >= 5)
        getattr(first.process, stop)()
        first.process.wait()
    stopped.set()
    with serve(tmp_path, port=first.port):
        bot.join()
    played = [result.match for result in results if result.reason != "aborted"]
    stored = {json.loads(line)["match"] for line in fishpond("export", cwd=tmp_path).stdout.splitlines()}
    assert len(played) == 30 and set(played) <= stored


def test_a_bot_does_not_notice_a_cut(pond):
    folder, served = pond
    made, asked, rolls, events, lost = [], [], [], [], set()

    class Bot:
        def __init__(self):
            made.append(self)

        def choose(self, turn):
            asked.append(turn.number)
            rolls.append(turn.random.random())
            events.extend(turn.events)
            return turn.legal[turn.number % len(turn.legal)]

    def cut(way, message):
        if message["type"] in ("move", "turn") and (which := (way, message["turn"])) not in lost:
            lost.add(which)
            return "close"

    with Proxy(served.port, cut) as proxy:
        run(Bot, server=proxy.address, name="unaware", matches=1)
    with open_store(str(folder / "fishpond.db")) as store:
        ((record, seat, _),) = store.matches("unaware").matches
    dice, (_, *turns, _) = Random(record.seeds[seat]), messages_for(record, seat)
    assert len(made) == 1 and len(lost) == 2 * len(turns) and asked == [turn["turn"] for turn in turns]
    assert rolls == [dice.random() for _ in turns]
    assert events == [event for turn in turns for event in turn["events"]]
