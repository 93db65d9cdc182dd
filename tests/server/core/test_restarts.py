"""A supervised bot that dies loses one match, and its next process plays the others."""

import json

import pytest

from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.view import events_for
from tests.rig.client import move_for
from tests.rig.simulation import Simulation


class Supervised:
    def __init__(self, players=2):
        self.sim, self.players = Simulation(), players
        self.token = self.sim.login.issue("ann", "1", False, restarts=True)
        self.ann = self.start(concurrency=4)
        self.others = [self.sim.connect(name) for name in ("bob", "cat")[: players - 1]]
        for other in self.others:
            other.send("queue", players=players, concurrency=4, matches=4)
        self.sim.play(rounds=5)
        self.until_all_wait_for_ann()
        self.open = list(self.ann.turns)
        assert len(self.open) == 4

    def until_all_wait_for_ann(self):
        while movers := [other for other in self.others if other.turns]:
            movers[0].move()

    def start(self, **settings):
        ann = self.sim.connect("ann", token=self.token)
        assert ann.news() == ["welcome"]
        ann.send("queue", players=self.players, **settings)
        return ann

    def die(self):
        self.ann.turns = {}
        for session in self.sim.login.sessions_of(self.token):
            self.sim.lobby.await_restart(session)
        self.sim.settle()

    def lost(self):
        records = self.sim.store.records.values()
        return {
            record.match: [forfeit["why"] for forfeit in record.forfeits]
            for record in records
            if record.forfeits
        }


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("closes_first", [True, False])
def test_it_loses_its_oldest_unanswered_turn_and_the_rest_go_on_with_their_whole_history(
    players, closes_first
):
    run = Supervised(players)
    run.ann.send(**move_for(run.ann.turns.pop(run.open[0])))
    if closes_first:
        run.ann.cut()
    run.die()
    run.until_all_wait_for_ann()
    run.sim.wait(25)
    ann = run.start()
    assert set(ann.news()) == {"queued", "start", "turn"}
    assert {start["match"] for start in ann.all("start")} == set(run.open) - {run.open[1]}
    assert {turn["time_ms"] for turn in ann.all("turn")} == {5000}
    run.sim.play()
    assert run.lost() == {run.open[1]: ["disconnect"]} and set(run.sim.store.records) == set(run.open)
    for start in ann.all("start"):
        whole = events_for(replay(run.sim.store.records[start["match"]]), start["seat"])
        assert ann.history(start["match"]) == json.loads(json.dumps(whole))


@pytest.mark.parametrize("named", [2, None], ids=["an open match", "one that is over"])
def test_a_match_that_the_bot_names_is_the_only_one_lost(named):
    run = Supervised()
    run.ann.send("resign", match=run.open[named] if named else "over", why="disconnect")
    run.die()
    run.start()
    run.sim.play()
    assert run.lost() == ({run.open[named]: ["disconnect"]} if named else {})


def test_a_clock_goes_on_from_where_it_stopped_and_stops_only_once():
    run = Supervised()
    run.sim.wait(2)
    run.die()
    run.sim.wait(10)
    run.ann = run.start()
    assert [turn["time_ms"] for turn in run.ann.all("turn")] == pytest.approx([3000] * 3, abs=1)
    run.die()
    run.sim.wait(0.1)
    assert list(run.lost()) == run.open[:2]
    run.sim.wait(3.1)
    assert set(run.lost()) == set(run.open)


def test_dropping_the_connection_and_resuming_buys_no_time():
    run = Supervised()
    run.ann.cut()
    run.sim.wait(4)
    ann = run.ann.resume()
    assert [turn["time_ms"] for turn in ann.all("turn")] == pytest.approx([1000] * 4, abs=1)
    run.sim.wait(1.1)
    assert run.lost() == {match: ["timeout"] for match in run.open}


def test_a_bot_that_is_not_restarted_loses_them_all():
    run = Supervised()
    run.die()
    run.sim.login.revoke(run.token)
    run.sim.settle()
    assert run.lost() == {match: ["disconnect"] for match in run.open}


def test_bye_after_a_failure_is_recorded_as_one():
    run = Supervised()
    run.ann.send("resign", match=run.open[0], why="disconnect")
    run.ann.send("bye")
    assert run.lost() == {match: ["disconnect"] for match in run.open}
