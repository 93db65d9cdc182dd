"""Refereeing: turns, clocks, faults and forfeits."""

import json

import pytest

from fishpond_protocol import Position
from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.games.go_fish.replay import messages_for, replay
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for
from tests.rig.client import move_for
from tests.rig.simulation import Simulation


def as_sent(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize("game", GAMES)
def test_seats_and_spectators_get_their_whole_history_once_and_the_record_tells_the_same(game):
    sim = Simulation()
    plain, other, live = sim.connect("a"), sim.connect("b"), sim.connect("c", live=True)
    spectator = sim.connect("d")
    spectator.send("watch", name="A")
    for peer in (plain, other, live):
        peer.send("join", table="t", game=game, players=3)
    sim.play()
    (record,) = sim.store.records.values()
    for viewer, peer in ((0, plain), (2, live), (SPECTATOR, spectator)):
        assert peer.history(record.match) == as_sent(events_for(replay(record), viewer))
    sent = [message for message in plain.seen if "match" in message]
    assert [{**sent[0], "table": None}, *sent[1:]] == as_sent(list(messages_for(record, 0)))
    assert live.all("events") and all(message["events"] for message in live.all("events"))
    assert {hand for message in spectator.all("events") for hand in message["hands"]} == {None}
    assert spectator.news()[:3] == ["welcome", "watching", "events"]


def test_end_waits_for_the_store():
    sim = Simulation()
    ann, _ = sim.table("ann", "bob")
    sim.store.held = True
    sim.play()
    assert not sim.lobby.matches.running and not ann.all("end")
    sim.store.held = False
    sim.settle()
    assert ann.last("end")["match"] in sim.store.records and ann.news()[-2:] == ["end", "done"]


def test_an_illegal_move_repeats_the_turn_with_the_clock_running_and_the_third_forfeits():
    sim = Simulation()
    ann, bob = sim.table("ann", "bob")
    first = ann.last("turn")
    for left in (4000, 3000):
        sim.wait(1)
        ann.news()
        ann.move([0, "A"])
        assert ann.news() == ["illegal_move", "turn"]
        assert ann.last("turn") == {**first, "events": [], "time_ms": left}
    ann.move([9, "A"])
    assert ann.news() == ["illegal_move", "end", "done"]
    assert bob.last("end")["forfeits"] == [{"seat": 0, "why": "illegal", "turn": 0}]


def test_an_illegal_move_does_not_restart_the_clock():
    sim = Simulation()
    ann, _ = sim.table("ann", "bob")
    sim.wait(4.9)
    ann.move([0, "A"])
    assert not ann.all("end")
    sim.wait(0.11)
    end = ann.last("end")
    assert (end["reason"], end["places"], end["forfeits"][0]["why"]) == ("forfeit", [2, 1], "timeout")


def test_each_move_has_the_whole_clock_and_no_clock_has_no_end():
    sim = Simulation()
    ann, bob = sim.table("ann", "bob")
    cat, _ = sim.table("cat", "dan", table="u", move_ms=0)
    for _ in range(10):
        sim.wait(4.9)
        (ann if ann.turns else bob).move()
    assert len(sim.lobby.matches.running) == 2
    assert cat.last("start")["move_ms"] is cat.last("turn")["time_ms"] is None


def test_stale_and_malformed_moves_change_nothing():
    sim = Simulation()
    ann, bob = sim.table("ann", "bob")
    move = move_for(ann.last("turn"))
    ann.news(), bob.news()
    for _ in range(3):
        bob.send(**move)
        ann.send(**{**move, "turn": 1})
        ann.send(**{**move, "match": "other"})
        ann.send(**{**move, "turn": False})
        ann.send(**{**move, "move": [True, move["move"][1]]})
    assert bob.news() == ["stale_move"] * 3
    assert ann.news() == ["stale_move", "stale_move", "bad_message", "bad_message"] * 3
    ann.send(**{**move, "turn": 0.0, "move": [1.0, move["move"][1]], "later": {"a": b""}})
    assert sim.lobby.matches.running[move["match"]].position.moves == [tuple(move["move"])]


def test_the_referee_plays_on_for_a_forfeited_seat_whose_end_comes_with_the_others():
    sim = Simulation()
    ann, bob, _ = sim.table("ann", "bob", "cat")
    ann.news()
    ann.send("resign", match=ann.last("start")["match"])
    ann.move()
    ann.send("resign", match=ann.last("start")["match"])
    assert ann.news() == ["stale_move", "stale_move"]
    sim.play()
    assert ann.news() == ["end", "done"] and ann.last("end")["places"][0] == 3
    (record,) = sim.store.records.values()
    assert replay(record).reason == "finished"
    assert {"type": "forfeit", "seat": 0, "why": "resign"} in bob.history(record.match)


def test_time_with_several_turns_open_is_counted_once():
    sim = Simulation()
    ann, bob = sim.connect("ann"), sim.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", concurrency=4, matches=4)
    while len(sim.store.records) < 4:
        sim.wait(0.1)
        ann.move(), bob.move()
    spent = sum(record.think_ms[record.names.index("ann")] for record in sim.store.records.values())
    assert 500 < spent <= sim.lobby.now * 1000 + 1


def test_a_bug_in_one_match_aborts_that_match_alone_and_it_is_played_again(monkeypatch):
    sim = Simulation()
    ann, bob = sim.connect("ann"), sim.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", concurrency=3, matches=3)
    cursed = next(iter(sim.lobby.matches.running.values())).position
    play = Position.play

    def faulty(position, move):
        play(position, move)
        if position is cursed and len(position.moves) == 7:
            raise KeyError("a bug")

    monkeypatch.setattr(Position, "play", faulty)
    sim.play()
    records = list(sim.store.records.values())
    assert [(r.reason, r.rated) for r in records] == [("aborted", False), *[("finished", True)] * 3]
    assert len(replay(records[0]).moves) == 6 and ann.news()[-1] == "done"


def test_a_failing_store_stops_the_dealing_and_loses_nothing():
    sim = Simulation()
    ann, bob = sim.connect("ann"), sim.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", matches=3)
    sim.store.broken = True
    sim.play()
    assert [kind for kind in ann.news() if kind != "turn"] == ["welcome", "queued", "start", "paused"]
    assert sim.connect("cat").news() == ["refused"]
    sim.store.broken = False
    sim.wait(1)
    sim.play()
    assert [end["match"] for end in ann.all("end")] == list(sim.store.records) and len(sim.store.records) == 3


def test_a_store_that_hangs_is_reported_too():
    sim = Simulation()
    ann, _ = sim.table("ann", "bob", matches=2)
    sim.store.held = True
    sim.play()
    sim.wait(10)
    assert ann.news()[-1] == "paused" and not sim.lobby.can_start
    sim.store.held = False
    sim.play()
    assert len(ann.all("end")) == 2
