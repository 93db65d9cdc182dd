"""Slow, silent and stalling bots in the open queue, beside honest ones."""

from collections import Counter

import pytest

from tests.rig.client import frame, move_for
from tests.rig.simulation import Simulation

STEP = 0.02


class Ladder:
    """Bots that each take a set time for every turn, however many are open."""

    def __init__(self, players=2, move_ms=5000):
        self.sim, self.players, self.bots = Simulation(move_ms), players, {}

    def add(self, name, seconds=0, concurrency=1):
        """`seconds` may be a function of the turn."""
        peer = self.sim.connect(name)
        peer.send("queue", game="jambo", players=self.players, concurrency=concurrency)
        self.bots[peer] = seconds if callable(seconds) else lambda turn: seconds
        return peer

    def run(self, seconds):
        """Returns how many matches each name finished."""
        sim, before = self.sim, len(self.sim.store.records)
        for _ in range(round(seconds / STEP)):
            sim.wait(STEP)
            now = sim.lobby.now
            for peer, think in self.bots.items():
                due = [
                    turn for turn in peer.turns.values() if turn.setdefault("due", now + think(turn)) <= now
                ]
                if due:
                    peer.write(b"".join(frame(move_for(peer.turns.pop(turn["match"]))) for turn in due))
        return Counter(name for record in list(sim.store.records.values())[before:] for name in record.names)

    def open(self, name):
        return sum(name in match.referee.names for match in self.sim.lobby.matches.running.values())


QUICK = [f"quick{number}" for number in range(8)]


@pytest.mark.parametrize(
    ("players", "concurrency", "arrives"),
    [
        (2, 1, "first"),
        (2, 8, "first"),
        (2, 1000, "last"),
        (2, 1000, "turning slow"),
        (3, 8, "first"),
        (6, 8, "last"),
    ],
)
def test_quick_bots_keep_half_their_rate_beside_a_slow_one_which_still_plays(players, concurrency, arrives):
    alone, beside = Ladder(players, 1000), Ladder(players, 1000)
    if arrives == "first":
        beside.add("slow", 0.9, concurrency)
    for name in QUICK:
        alone.add(name), beside.add(name)
    if arrives != "first":
        turns_at = beside.sim.lobby.now + 3 * (arrives == "turning slow")
        beside.add("slow", lambda turn: 0.9 * (beside.sim.lobby.now > turns_at), concurrency)
        beside.run(3)
    usual, finished = alone.run(5), beside.run(40)
    assert sum(finished[name] for name in QUICK) / 40 > 0.5 * usual.total() / 5
    assert finished["slow"] >= 1 and not any(record.forfeits for record in beside.sim.store.records.values())


def test_many_slow_and_silent_bots_together_take_no_more():
    alone, beside = Ladder(move_ms=1000), Ladder(move_ms=1000)
    for name in QUICK:
        alone.add(name), beside.add(name)
    beside.run(1)
    for number in range(30):
        beside.add(f"slow{number}", 0.9 if number % 2 else 1e9, concurrency=2)
    usual, finished = alone.run(5), beside.run(15)
    assert sum(finished[name] for name in QUICK) / 15 > 0.5 * usual.total() / 5


def test_a_newcomer_gets_in_while_a_slow_bot_has_its_share():
    ladder = Ladder()
    ladder.add("slow", 4.5, concurrency=8)
    for name in QUICK:
        ladder.add(name)
    ladder.run(6)
    ladder.add("new")
    assert ladder.run(3)["new"] >= 2 and ladder.open("slow") == 1


def test_slow_bots_play_each_other_and_the_house_freely():
    ladder = Ladder()
    ladder.add("ann", 0.2, concurrency=4), ladder.add("bob", 0.2, concurrency=4)
    ladder.run(2)
    assert ladder.open("ann") == 4
    ladder.sim.house("random", "greedy", "memory", "shark")
    ladder.add("cat", 4, concurrency=10)
    assert ladder.open("cat") == 10


def test_the_matches_open_between_two_bots_grow_with_those_finished_and_shrink_with_their_pace():
    ladder, seconds = Ladder(), 0
    ladder.add("ann", lambda turn: seconds, concurrency=1000), ladder.add("bob", concurrency=1000)
    assert ladder.open("ann") == 4
    while ladder.open("ann") < 64:
        ladder.run(STEP)
        assert ladder.open("ann") <= 4 + len(ladder.sim.store.records) / 4
    ladder.run(1)
    assert 48 < ladder.open("ann") <= 64
    seconds = 4.5
    ladder.run(200)
    assert ladder.open("ann") == 3


def test_a_bot_that_stalls_when_it_is_behind_holds_few_matches_back():
    def stall(turn):
        return 4.5 * (turn["scores"][turn["seat"]] < max(turn["scores"]))

    ladder = Ladder()
    ladder.add("staller", stall, concurrency=1000), ladder.add("honest", concurrency=1000)
    ladder.run(10)
    assert 0 < ladder.open("staller") <= 4


def test_a_silent_bot_loses_what_was_open_then_a_trial_at_doubling_waits_until_it_answers():
    ladder, frozen = Ladder(), False
    sim = ladder.sim
    ann = ladder.add("ann", lambda turn: 1e9 * frozen, concurrency=16)
    ladder.add("bob", concurrency=16)
    ladder.run(4)
    frozen, began, starts = True, sim.lobby.now, []
    assert ladder.open("ann") == 16
    ladder.run(5.1)
    assert sum(bool(record.forfeits) for record in sim.store.records.values()) in range(14, 17)
    ann.news()
    while len(starts) < 3:
        sim.wait(0.25), ann.send("ping")
        next(peer for peer in ladder.bots if peer is not ann).move()
        starts += [sim.lobby.now - began] * ann.news().count("start")
    assert starts == pytest.approx([35, 100, 225], abs=2)
    sim.wait(6), sim.wait(6)
    assert ladder.open("ann") == 0
    frozen = False
    ann.send(**move_for(ann.last("turn")))
    assert ladder.run(10)["ann"] > 20


def test_a_silent_bot_that_resumes_gets_its_trial_at_once():
    sim = Simulation()
    ann, bob = sim.connect("ann"), sim.connect("bob")
    ann.send("queue", concurrency=4), bob.send("queue", concurrency=4)
    bob.move(), bob.move(), bob.move()
    sim.wait(4), bob.move(), sim.wait(5.1), bob.send("queue", concurrency=4)
    assert not sim.lobby.matches.running
    ann = ann.resume()
    sim.wait(0.25)
    assert len(ann.all("start")) == 1
