"""The client session against a whole server, with no socket between them."""

import pytest

from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_protocol.wire.client import ClientSession, Lost, Refused
from fishpond_protocol.wire.codecs import encode
from tests.rig.client import move_for
from tests.rig.simulation import Simulation


class Driver:
    def __init__(self, sim, **options):
        self.session, self.sim, self.news = ClientSession("the pond", "ann", **options), sim, []
        self.connect()

    def connect(self):
        self.peer = self.sim.connect()
        self.peer.hear = lambda data: self.news.extend(self.session.receive(data, 0))
        self.session.open(0)
        self.flush()

    def flush(self):
        while data := bytes(self.session.outgoing):
            self.session.outgoing.clear()
            self.peer.write(data)

    def send(self, type, **fields):
        self.session.send({"type": type, **fields})
        self.flush()

    def cut(self):
        self.session.lose(ConnectionResetError(), 0)
        self.peer.cut()

    def all(self, type):
        return [message for message in self.news if message["type"] == type]

    def history(self):
        return [event for message in self.news for event in message.get("events", ())]


@pytest.mark.parametrize("live", [False, True])
def test_a_cut_before_every_move_shows_nothing_twice_and_loses_nothing(live):
    sim = Simulation()
    ann = Driver(sim, live=live)
    ann.send("join", table="t")
    (bob,) = sim.table("bob", players=2)
    while not ann.all("end"):
        ann.cut()
        if bob.turns:
            bob.move()
        else:
            ann.send(**move_for(ann.all("turn")[-1]))
        ann.connect()
    (record,) = sim.store.records.values()
    turns = [turn["turn"] for turn in ann.all("turn")]
    assert record.reason == "finished" and ann.history() == events_for(replay(record), 0)
    assert (len(ann.all("start")), len(ann.all("done")), ann.all("error")) == (1, 1, [])
    assert turns == sorted(set(turns))


def test_a_spectator_is_put_back_and_sees_each_event_once():
    sim = Simulation()
    bob, _ = sim.table("bob", "cat")
    ann = Driver(sim)
    ann.send("watch", match=bob.last("start")["match"])
    for _ in range(5):
        ann.cut()
        sim.play(rounds=2)
        ann.connect()
    sim.play()
    (record,) = sim.store.records.values()
    assert len(ann.all("watching")) == 1 and ann.history() == events_for(replay(record), SPECTATOR)


def test_a_restarted_server_is_asked_for_what_is_still_owed():
    notices, first = [], Simulation()
    ann = Driver(first, notify=notices.append)
    first.house("random")
    ann.send("queue", matches=3)
    ann.send("resign", match=ann.all("start")[0]["match"])
    ann.cut()
    ann.sim = Simulation()
    ann.connect()
    assert not ann.session.connected and ann.session.wake_at <= 1
    ann.connect()
    assert [end["reason"] for end in ann.all("end")] == ["forfeit", "aborted"] and "afresh" in notices[-1]
    (session,) = ann.sim.lobby.sessions.by_secret.values()
    assert session.queue.remaining == 2


def test_silence_brings_a_ping_and_then_a_new_connection_until_patience_ends():
    session = Driver(Simulation(), patience=30).session
    session.check_silence(session.wake_at)
    assert session.outgoing == encode({"type": "ping"}) and session.wake_at == 20
    session.check_silence(20)
    tries = []
    while not session.failure:
        tries.append(session.wake_at)
        session.lose(ConnectionRefusedError(), tries[-1])
    assert isinstance(session.failure, Lost) and tries[0] == 20 and 50 < tries[-1] <= 55 and len(tries) < 25


def test_what_came_before_a_fatal_error_is_still_delivered():
    session = Driver(Simulation()).session
    ban = {"type": "error", "code": "banned", "message": "No.", "fatal": True}
    assert session.receive(encode({"type": "pong"}) + encode(ban), 0) == [{"type": "pong"}]
    assert isinstance(session.failure, Refused) and not session.connected
