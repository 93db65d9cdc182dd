"""On an anonymous server, and on one that shares decks, a bot learns only of itself and its own matches."""

from collections import Counter

import msgpack
import pytest

from fishpond_protocol.wire.messages import CLIENT_MESSAGES, SERVER_MESSAGES
from fishpond_server.core.settings import Settings
from tests.rig.simulation import Simulation

OTHERS = ("walleye", "sturgeon", "grayling", "pickerel", "burbot", "tench", "zander")


class Private:
    """`spy` and some others, in the middle of their matches."""

    def __init__(self, players=2, others=OTHERS, **settings):
        self.sim = Simulation(settings={"private": True, "game": "jambo", "players": players, **settings})
        self.sim.engine._handlers._read_ladder = self.read_ladder
        self.names, self.players = ("spy", *others), players
        self.tokens = {
            name: self.sim.login.issue(name, f"{name}-v", False, restarts=True) for name in self.names
        }
        self.spy, *self.others = map(self.start, self.names)
        self.sim.play(until=lambda: len(self.spy.all("end")) >= 6 and self.spy.turns)

    def start(self, name):
        bot = self.sim.connect(name, token=self.tokens[name], live=True)
        bot.send("queue", game="jambo", players=self.players, concurrency=2, invitable=True)
        return bot

    def read_ladder(self, game, players, then):
        rows = [{"name": name, "version": f"{name}-v"} for name in self.names]
        ladder = {"type": "ladder", "game": game, "players": players, "matches": 9}
        self.sim.store.submit(lambda store: ladder | {"rows": rows, "leaderboard": rows}, then)

    def answers(self, type, **fields):
        before = len(self.spy.seen)
        self.spy.send(type, **fields)
        return self.spy.seen[before:]

    def foreign_match(self):
        return next(
            match for match in self.sim.lobby.matches.running.values() if "spy" not in match.referee.names
        )

    def ask_everything(self):
        """Returns all that the spy's connections were sent."""
        sim, spy, sent = self.sim, self.spy, {"hello", "queue", "bye"}
        second = sim.connect("spy", token=self.tokens["spy"])
        asks = [("list", {}), ("standings", {}), ("standings", {}), ("ping", {}), ("unwatch", {})]
        asks += [("join", {"table": "t"}), ("leave", {"table": "t"}), ("resign", {"match": "none"})]
        for name in self.names[1:]:
            asks += [("watch", {"name": name}), ("join", {"table": "u", "invite": [name]})]
        for match in sim.lobby.matches.running.values():
            asks += [("watch", {"match": match.id})]
            asks += [("move", {"match": match.id, "turn": match.turn, "move": [9, "Z"]})]
        for asker in (spy, second):
            for kind, fields in asks:
                asker.send(kind, **fields)
                sent.add(kind)
        assert sent == set(CLIENT_MESSAGES)
        second.send("bye")
        refused = [
            sim.connect(name, **hello)
            for name in self.names[1:]
            for hello in ({}, {"token": self.tokens["spy"]}, {"resume": spy.last("welcome")["session"]})
        ]
        assert all(each.last("error")["fatal"] for each in refused)
        sim.play(rounds=5)
        spy.cut()
        resumed = spy.resume(open=[start["match"] for start in spy.all("start")])
        assert resumed.all("end")
        for session in sim.login.sessions_of(self.tokens["spy"]):
            sim.lobby.await_restart(session)
        resumed.turns = {}
        restarted = self.start("spy")
        sim.play(until=lambda: restarted.all("end"))
        return [message for peer in (spy, second, *refused, resumed, restarted) for message in peer.seen]


@pytest.mark.parametrize("players", [2, 3, 6])
def test_no_byte_names_another_bot_and_the_store_names_all(players):
    server = Private(players, OTHERS + tuple(f"{name}2" for name in OTHERS), anonymous=True)
    seen = server.ask_everything()
    assert set(SERVER_MESSAGES) - {message["type"] for message in seen} == {
        "table",
        "presence",
        "watching",
        "done",
    }
    data = msgpack.packb(seen)
    assert [name for name in OTHERS if name.encode() in data] == []
    stored = server.sim.store.records.values()
    assert {name for record in stored for name in record.names} <= set(server.names)

    aliases = {}
    for start in (message for message in seen if message["type"] == "start"):
        names = start["names"]
        assert names[start["seat"]] == "spy" and len(set(names)) == players
        # After a resume or a restart they are the same.
        assert aliases.setdefault(start["match"], names) == names
    uses = Counter(name for names in aliases.values() for name in names if name != "spy")
    assert len(aliases) >= 6 and set(uses.values()) == {1}


def test_the_same_questions_get_names_from_any_other_server():
    seen = Private().ask_everything()
    telling = {m["type"] for m in seen if any(name.encode() in msgpack.packb(m) for name in OTHERS)}
    assert telling >= {"start", "table", "listing", "watching", "ladder"}


@pytest.mark.parametrize("setting", ["anonymous", "shared_decks"])
def test_a_bot_hears_of_no_match_but_its_own(setting):
    server = Private(**{setting: True})
    foreign = server.foreign_match().id
    [listing] = server.answers("list")
    starts = {start["match"]: start["names"] for start in server.spy.all("start")}
    assert [bot["name"] for bot in listing["bots"]] == ["spy"] and listing["running"]
    assert all(starts[match["match"]] == match["names"] for match in listing["running"])

    # Nor does a refusal tell what is there from what is not.
    for kind, there, absent in (
        ("watch", {"match": foreign}, {"match": "0" * 20}),
        ("watch", {"name": OTHERS[0]}, {"name": "nobody"}),
        ("join", {"table": "t", "invite": [OTHERS[0]]}, {"table": "t", "invite": ["nobody"]}),
    ):
        [error] = server.answers(kind, **there)
        assert [error] == server.answers(kind, **absent)
        assert (error["code"], error["fatal"]) == ("not_found" if kind == "watch" else "bad_table", False)
    for hello in ({}, {"token": server.tokens["spy"]}):
        assert server.sim.connect(OTHERS[0], **hello).seen == server.sim.connect("nobody", **hello).seen

    seen = server.ask_everything()
    records = server.sim.store.records
    assert all("spy" in records[m["match"]].names for m in seen if m["type"] == "end")
    assert not any(message["type"] in ("watching", "table") for message in seen)


def test_anonymous_standings_have_each_askers_own_rows_also_when_asked_together():
    server = Private(anonymous=True)
    askers = {"spy": server.spy, OTHERS[0]: server.others[0]}
    server.sim.store.held = True
    for asker in askers.values():
        asker.send("standings")
    server.sim.store.held = False
    server.sim.settle()
    for name, asker in askers.items():
        asker.send("standings")
        own = [{"name": name, "version": f"{name}-v"}]
        assert [(each["rows"], each["leaderboard"]) for each in asker.all("ladder")] == [(own, own)] * 2


@pytest.mark.parametrize("setting", ["anonymous", "shared_decks"])
def test_an_open_server_cannot_promise_it(setting):
    with pytest.raises(ValueError, match="private"):
        Settings(**{setting: True})
