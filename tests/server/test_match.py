"""Refereeing: turns, clocks, faults and forfeits."""

import json

import pytest

from fishpond_protocol import Position
from fishpond_protocol.games import GAMES
from fishpond_protocol.record import messages_for, replay
from fishpond_protocol.view import SPECTATOR, events_for
from tests.rig.client import move_for
from tests.rig.pond import Pond


def as_sent(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize("game", GAMES)
def test_seats_and_spectators_get_their_whole_history_once_and_the_record_tells_the_same(game):
    pond = Pond()
    plain, other, live = pond.connect("a"), pond.connect("b"), pond.connect("c", live=True)
    spectator = pond.connect("d")
    spectator.send("watch", name="A")
    for peer in (plain, other, live):
        peer.send("join", table="t", game=game, players=3)
    pond.play()
    (record,) = pond.shelf.records.values()
    for viewer, peer in ((0, plain), (2, live), (SPECTATOR, spectator)):
        assert peer.history(record.match) == as_sent(events_for(replay(record), viewer))
    sent = [message for message in plain.seen if "match" in message]
    assert [{**sent[0], "table": None}, *sent[1:]] == as_sent(list(messages_for(record, 0)))
    assert live.all("events") and all(message["events"] for message in live.all("events"))
    assert {hand for message in spectator.all("events") for hand in message["hands"]} == {None}
    assert spectator.news()[:3] == ["welcome", "watching", "events"]


def test_end_waits_for_the_store():
    pond = Pond()
    ann, _ = pond.table("ann", "bob")
    pond.shelf.held = True
    pond.play()
    assert not pond.lobby.running and not ann.all("end")
    pond.shelf.held = False
    pond.settle()
    assert ann.last("end")["match"] in pond.shelf.records and ann.news()[-2:] == ["end", "done"]


def test_an_illegal_move_repeats_the_turn_with_the_clock_running_and_the_third_forfeits():
    pond = Pond()
    ann, bob = pond.table("ann", "bob")
    first = ann.last("turn")
    for left in (4000, 3000):
        pond.wait(1)
        ann.news()
        ann.move([0, "A"])
        assert ann.news() == ["illegal_move", "turn"]
        assert ann.last("turn") == {**first, "events": [], "time_ms": left}
    ann.move([9, "A"])
    assert ann.news() == ["illegal_move", "end", "done"]
    assert bob.last("end")["forfeits"] == [{"seat": 0, "why": "illegal", "turn": 0}]


def test_an_illegal_move_does_not_restart_the_clock():
    pond = Pond()
    ann, _ = pond.table("ann", "bob")
    pond.wait(4.9)
    ann.move([0, "A"])
    assert not ann.all("end")
    pond.wait(0.11)
    end = ann.last("end")
    assert (end["reason"], end["places"], end["forfeits"][0]["why"]) == ("forfeit", [2, 1], "timeout")


def test_each_move_has_the_whole_clock_and_no_clock_has_no_end():
    pond = Pond()
    ann, bob = pond.table("ann", "bob")
    cat, _ = pond.table("cat", "dan", table="u", move_ms=0)
    for _ in range(10):
        pond.wait(4.9)
        (ann if ann.turns else bob).move()
    assert len(pond.lobby.running) == 2
    assert cat.last("start")["move_ms"] is cat.last("turn")["time_ms"] is None


def test_stale_and_malformed_moves_change_nothing():
    pond = Pond()
    ann, bob = pond.table("ann", "bob")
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
    assert pond.lobby.running[move["match"]].position.moves == [tuple(move["move"])]


def test_the_referee_plays_on_for_a_forfeited_seat_whose_end_comes_with_the_others():
    pond = Pond()
    ann, bob, _ = pond.table("ann", "bob", "cat")
    ann.news()
    ann.send("resign", match=ann.last("start")["match"])
    ann.move()
    ann.send("resign", match=ann.last("start")["match"])
    assert ann.news() == ["stale_move", "stale_move"]
    pond.play()
    assert ann.news() == ["end", "done"] and ann.last("end")["places"][0] == 3
    (record,) = pond.shelf.records.values()
    assert replay(record).reason == "finished"
    assert {"type": "forfeit", "seat": 0, "why": "resign"} in bob.history(record.match)


def test_time_with_several_turns_open_is_counted_once():
    pond = Pond()
    ann, bob = pond.connect("ann"), pond.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", concurrency=4, matches=4)
    while len(pond.shelf.records) < 4:
        pond.wait(0.1)
        ann.move(), bob.move()
    spent = sum(record.think_ms[record.names.index("ann")] for record in pond.shelf.records.values())
    assert 500 < spent <= pond.reception.now * 1000 + 1


def test_a_bug_in_one_match_aborts_that_match_alone_and_it_is_played_again(monkeypatch):
    pond = Pond()
    ann, bob = pond.connect("ann"), pond.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", concurrency=3, matches=3)
    cursed = next(iter(pond.lobby.running.values())).position
    play = Position.play

    def faulty(position, move):
        play(position, move)
        if position is cursed and len(position.moves) == 7:
            raise KeyError("a bug")

    monkeypatch.setattr(Position, "play", faulty)
    pond.play()
    records = list(pond.shelf.records.values())
    assert [(r.reason, r.rated) for r in records] == [("aborted", False), *[("finished", True)] * 3]
    assert len(replay(records[0]).moves) == 6 and ann.news()[-1] == "done"


def test_a_failing_store_stops_the_dealing_and_loses_nothing():
    pond = Pond()
    ann, bob = pond.connect("ann"), pond.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", matches=3)
    pond.shelf.broken = True
    pond.play()
    assert [kind for kind in ann.news() if kind != "turn"] == ["welcome", "queued", "start", "paused"]
    assert pond.connect("cat").news() == ["refused"]
    pond.shelf.broken = False
    pond.wait(1)
    pond.play()
    assert [end["match"] for end in ann.all("end")] == list(pond.shelf.records) and len(
        pond.shelf.records
    ) == 3


def test_a_store_that_hangs_is_reported_too():
    pond = Pond()
    ann, _ = pond.table("ann", "bob", matches=2)
    pond.shelf.held = True
    pond.play()
    pond.wait(10)
    assert ann.news()[-1] == "paused" and not pond.lobby.can_deal
    pond.shelf.held = False
    pond.play()
    assert len(ann.all("end")) == 2
