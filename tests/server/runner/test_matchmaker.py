"""The ladder's matchmaker in a real lobby, with bots that are only a time per move."""

from collections import Counter
from random import Random
from secrets import token_hex
from types import SimpleNamespace

import pytest

from fishpond_protocol.game.ruleset import Source
from fishpond_protocol.games.built_in import GAMES, built_in
from fishpond_server.contests.schedule import round_robin
from fishpond_server.core.games import Games
from fishpond_server.core.identity import Identity
from fishpond_server.core.lobby import Lobby
from fishpond_server.core.queue_entry import QueueRequest
from fishpond_server.core.session import Session
from fishpond_server.core.settings import Environment, Settings
from fishpond_server.projects.resolving import resolve
from fishpond_server.runner.entrant import Entrant
from fishpond_server.runner.fixtures import Fixture, Rules
from fishpond_server.runner.matchmaker import FixtureMatchmaker


class Machine:
    def __init__(self, move_ms, jobs, cores, **ms_per_move):
        self.results = []
        self.matchmaker = FixtureMatchmaker(
            Rules(Source("jambo"), 2, move_ms, seed=0), jobs, cores, self.results.append
        )
        environment = Environment(
            lambda: self.now, str, token_hex, Random(0), Games(GAMES, built_in, GAMES["jambo"])
        )
        self.lobby = Lobby(Settings(move_ms=move_ms), environment, self.matchmaker)
        self.ms_per_move = ms_per_move
        self.now = 0.0
        self.most_at_once = 0
        self.entrants = {name: Entrant(resolve(f"{name}=random"), move_ms) for name in ms_per_move}
        self.matchmaker.entrants.update(self.entrants.values())
        for name in ms_per_move:
            self.connect(name)

    def connect(self, name):
        session = Session(token_hex(8), Identity(name, None, b""))
        self.entrants[name].copies.append(SimpleNamespace(token=session.secret, resume=lambda: None))
        session.attach(SimpleNamespace(send=lambda message: None, address=None), live=False)
        self.lobby.arrive(session)
        self.lobby.queue(session, QueueRequest(GAMES["jambo"], 2, 64, None, False), False)

    def load(self, matches):
        bots = list(self.entrants.values())
        for number, lineup in enumerate(round_robin(len(bots), 2, matches)):
            seats = [bots[bot] for bot in lineup]
            self.matchmaker.waiting.append(
                (Fixture(token_hex(8), [bot.name for bot in seats], number), seats)
            )
        self.lobby.step(self.now)

    def play(self, matches):
        self.load(matches)
        while self.matchmaker.waiting or self.matchmaker.running:
            self.most_at_once = max(self.most_at_once, len(self.lobby.matches.running))
            for match in list(self.lobby.matches.running.values()):
                while match.mover:
                    match.asked_at = self.now
                    self.now += self.ms_per_move[match.mover.identity.name] / 1000
                    match.move(match.mover, match.position.legal()[match.turn % 2 - 1], self.now)
            self.lobby.step(self.now)
            for name, entrant in self.entrants.items():
                if entrant.wanted_copies > len(entrant.entries):
                    self.connect(name)
            self.lobby.step(self.now)
        return self

    def copies(self):
        return [len(entrant.entries) for entrant in self.entrants.values()]

    def forfeit_all(self, name, why):
        for match in list(self.lobby.matches.running.values()):
            match.forfeit(match.sessions[match.referee.names.index(name)], why)
        self.lobby.step(self.now)


def test_quick_bots_play_many_matches_in_one_process():
    machine = Machine(5000, 4, 4, a=0.05, b=0.05).play(100)
    assert (machine.most_at_once, machine.copies()) == (64, [1, 1])


def test_a_quick_bot_that_keeps_a_core_busy_gets_copies_up_to_the_cores():
    assert Machine(5000, 8, 2, busy=0.6, b=0.05, c=0.05).play(400).copies() == [2, 1, 1]


def test_a_pause_of_the_machine_earns_a_quick_bot_no_copy():
    machine = Machine(5000, 8, 2, a=0.05, b=0.05).play(600)
    machine.ms_per_move["a"] = 0.9
    assert machine.play(200).copies() == [1, 1]


def test_a_slow_bot_meets_everyone_as_often_as_a_quick_one():
    machine = Machine(5000, 2, 2, slow=50, a=0.05, b=0.05, c=0.05).play(120)
    assert set(Counter(record.names for record in machine.results).values()) == {10}
    assert machine.copies() == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("move_ms", "jobs", "at_once"),
    [(5000, 1, 1), (5000, 8, 8), (0, 8, 8), (1050, 8, 4), (100, 8, 2)],
    ids=["one job", "time to spare", "no clock", "some time to spare", "near the clock"],
)
def test_jobs_pass_the_cores_only_as_far_as_the_clock_allows(move_ms, jobs, at_once):
    machine = Machine(move_ms, jobs, 2, a=45, b=45).play(60)
    assert at_once <= machine.most_at_once <= at_once + (move_ms == 1050)
    assert max(machine.copies()) == machine.most_at_once


def test_many_bots_near_their_clocks_get_a_core_each():
    machine = Machine(100, 16, 2, **{f"b{bot}": 60 for bot in range(10)}, c=0.05, d=0.05).play(24)
    assert (machine.most_at_once, set(machine.copies())) == (2, {1})


def test_one_stall_is_one_strike_however_many_matches_it_loses():
    machine = Machine(5000, 2, 2, a=0.05, b=0.05).play(10)
    machine.load(1000)
    assert len(machine.lobby.matches.running) == 64
    bot = machine.entrants["a"]
    for strikes in range(1, 6):
        assert bot.fault is None
        machine.forfeit_all("a", "illegal")
        assert bot.strikes == strikes
    assert "illegal moves" in bot.fault and not machine.lobby.matches.running


def test_rare_failures_are_forgiven():
    machine = Machine(5000, 1, 2, a=5, b=5)
    for _ in range(12):
        machine.play(4).load(1)
        machine.forfeit_all("a", "illegal")
    assert machine.entrants["a"].fault is None
