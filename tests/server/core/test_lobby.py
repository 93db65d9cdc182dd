"""The queue, named tables, and what onlookers can ask."""

from collections import Counter
from itertools import combinations

import pytest

from tests.rig.simulation import Simulation


def queued(sim, names, **settings):
    peers = [sim.connect(name) for name in names]
    for peer in peers:
        peer.send("queue", **settings)
    return peers


@pytest.mark.parametrize(
    ("bots", "players", "concurrency"), [(3, 2, 1), (4, 2, 1), (4, 2, 8), (6, 3, 1), (7, 6, 2)]
)
def test_opponents_are_mixed_and_seats_balanced(bots, players, concurrency):
    sim, names = Simulation(), "abcdefg"[:bots]
    queued(sim, names, players=players, concurrency=concurrency, game="go-fish-pairs")
    sim.play(lambda: len(sim.store.records) >= 120)
    tables = [record.names for record in sim.store.records.values()]
    met = Counter(pair for table in tables for pair in combinations(sorted(table), 2))
    assert len(met) == bots * (bots - 1) // 2 and min(met.values()) > 0.25 * max(met.values())
    for name in names:
        seats = Counter(table.index(name) for table in tables if name in table)
        assert len(seats) == players and max(seats.values()) - min(seats.values()) <= 8


def test_concurrency_and_the_count_are_kept():
    sim = Simulation()
    queued(sim, "bc", concurrency=6)
    (ann,) = queued(sim, "a", concurrency=3, matches=7)
    sim.play(lambda: ann.all("done"))
    open_now = most = 0
    for kind in ann.news():
        open_now += (kind == "start") - (kind == "end")
        most = max(most, open_now)
    assert (most, len(ann.all("end")), ann.seen[-1]) == (3, 7, {"type": "done", "table": None})


def test_queueing_again_restarts_the_count_unless_asked_not_to():
    sim = Simulation()
    ann, _ = queued(sim, "ab")
    ann.send("queue", matches=2)
    ann.send("queue", matches=2, same_count=True)
    sim.play(lambda: len(ann.all("start")) == 2)
    ann.send("queue", matches=2, concurrency=5, same_count=True)
    sim.play()
    ann.send("queue", matches=2, same_count=True)
    assert (len(ann.all("end")), len(ann.all("done"))) == (3, 1)
    ann.send("queue")
    ann.send("queue", matches=0)
    assert len(ann.all("done")) == 1
    sim.play()
    assert (len(ann.all("end")), len(ann.all("done"))) == (4, 2)


def test_a_name_never_meets_itself_and_ladders_are_apart():
    sim = Simulation()
    queued(sim, ["ann", "ANN"])
    queued(sim, ["bob"], game="jambo")
    sim.wait(2)
    assert not sim.lobby.matches.running


def test_house_bots_fill_any_table_and_never_play_only_each_other():
    sim = Simulation()
    sim.house("random", "greedy")
    sim.wait(2)
    assert not sim.lobby.matches.running
    (ann,) = queued(sim, ["ann"], players=6, game="jambo", matches=6)
    sim.play()
    assert len({start["seat"] for start in ann.all("start")}) >= 4 and len(sim.store.records) == 6
    assert all(len(set(start["names"])) == 6 for start in ann.all("start"))


def test_bots_meet_each_other_though_the_house_is_always_free():
    sim = Simulation()
    sim.house("random", "greedy", "memory", "shark")
    queued(sim, ["ann", "bob"])
    sim.play(lambda: len(sim.store.records) >= 100)
    assert sum(set(record.names) == {"ann", "bob"} for record in sim.store.records.values()) >= 8


def test_a_table_rotates_its_seats_is_unrated_and_closes():
    sim = Simulation()
    ann, *_ = sim.table("ann", "bob", "cat", matches=3)
    assert [table["names"] for table in ann.all("table")] == [["ann"], ["ann", "bob"], ["ann", "bob", "cat"]]
    sim.play()
    assert sorted(start["seat"] for start in ann.all("start")) == [0, 1, 2]
    assert ann.seen[-1] == {"type": "done", "table": "t"} and not sim.lobby.tables.by_name
    assert not any(record.rated for record in sim.store.records.values())


@pytest.mark.parametrize(
    ("join", "code"),
    [
        ({"game": "jambo"}, "bad_table"),
        ({"players": 2}, "bad_table"),
        ({"move_ms": 0}, "bad_table"),
        ({"matches": 2}, "bad_table"),
        ({"invite": ["memory", "memory"]}, "bad_table"),
        ({"invite": ["ann"]}, "not_found"),
        ({"table": "new", "matches": 0}, "bad_message"),
        ({"table": "new", "existing": True}, "not_found"),
        ({"table": "new", "invite": ["nobody"]}, "not_found"),
    ],
)
def test_a_refused_join_changes_nothing(join, code):
    sim = Simulation()
    sim.house()
    (ann,) = sim.table("ann", players=3)
    bob = sim.connect("bob")
    bob.send("join", **{"table": "t", **join})
    assert bob.news() == ["welcome", code] and bob.last("error")["table"] == join.get("table", "t")
    assert len(ann.all("table")) == 1 and list(sim.lobby.tables.by_name) == ["t"]


def test_a_full_table_takes_nobody():
    sim = Simulation()
    sim.table("ann", "bob")
    assert sim.table("cat", players=2)[0].news() == ["welcome", "bad_table"]


def test_house_bots_come_when_invited_and_inviting_twice_seats_once():
    sim = Simulation()
    sim.house("memory")
    (ann,) = sim.table("ann", players=4, invite=["memory", "Memory"])
    ann.send("join", table="t", invite=["memory", "memory"])
    assert ann.last("table")["names"] == ["ann", "memory", "memory-2"]
    ann.send("join", table="t", invite=["greedy"])
    sim.play()
    assert ann.last("end")["reason"] == "finished"


def test_a_guest_comes_when_it_has_room_and_its_count_is_untouched():
    sim = Simulation()
    guest, _ = queued(sim, ["guest", "other"], invitable=True, matches=2)
    (ann,) = sim.table("ann", players=2, game="jambo", invite=["guest"])
    assert not ann.all("start")
    sim.play()
    assert [start["table"] for start in guest.all("start")] == [None, "t", None]
    assert guest.all("done") == [{"type": "done", "table": None}] and not guest.all("table")


def test_leaving_before_play_frees_the_seat_and_after_it_closes_the_table():
    sim = Simulation()
    ann, bob = sim.table("ann", "bob", players=3, matches=5)
    bob.send("leave", table="t")
    bob.send("leave", table="t")
    assert bob.news()[-2:] == ["done", "not_found"] and ann.last("table")["names"] == ["ann"]
    cat, _ = sim.table("cat", "dan", players=3)
    cat.send("bye")
    sim.play()
    assert ann.last("end")["forfeits"] == [{"seat": 1, "why": "resign", "turn": 0}]
    assert (len(ann.all("end")), ann.news()[-1], cat.connection.closed) == (1, "done", True)


def test_someone_who_lost_their_session_gets_their_waiting_seat_back():
    sim = Simulation()
    ann, bob = sim.table("ann", "bob", players=3)
    bob.cut()
    (namesake,) = sim.table("BOB", players=3, distinct=True)
    assert namesake.news() == ["welcome", "name_taken"]
    namesake.cut()
    sim.table("Bob", players=3)
    ann.send("join", table="t", distinct=True, existing=True)
    assert ann.last("table")["names"] == ["ann", "Bob"] and not ann.all("error")
    sim.connect("cat")
    ann.send("list", names=["bob", "cat", "dan"])
    assert ann.last("listing")["idle"] == ["cat"]


def test_listing_and_watching():
    sim = Simulation()
    ann, _ = queued(sim, ["ann", "bob"], matches=1)
    (cat,) = sim.table("cat", players=2)
    cat.send("list")
    listing, match = cat.last("listing"), ann.last("start")["match"]
    assert [bot["name"] for bot in listing["bots"]] == ["ann", "bob"]
    assert (listing["tables"][0]["names"], listing["running"][0]["match"]) == (["cat"], match)
    cat.news(), ann.news()
    for watch in ({}, {"match": "none"}, {"name": "nobody"}, {"match": match}):
        cat.send("watch", **watch)
    assert cat.news() == ["bad_message", "not_found", "not_found", "watching", "events"]
    ann.send("watch", match=match)
    assert ann.news() == ["not_found"]
    cat.send("unwatch")
    sim.play()
    assert cat.news() == []


@pytest.mark.parametrize(("bots", "players", "concurrency"), [(3, 2, 1), (3, 2, 3), (5, 2, 2), (4, 3, 1)])
def test_with_no_house_everyone_gets_the_matches_that_they_asked_for(bots, players, concurrency):
    for seed in range(5):
        sim = Simulation(seed=seed)
        peers = queued(sim, "abcde"[:bots], game="jambo", players=players, concurrency=concurrency, matches=6)
        sim.play()
        assert [peer.news()[-1] for peer in peers] == ["done"] * bots


def test_a_guest_may_withdraw_or_become_a_member():
    sim = Simulation()
    shy, keen = queued(sim, ["shy", "keen"], invitable=True, matches=0)
    (ann,) = sim.table("ann", players=3, invite=["shy", "keen"], matches=20)
    shy.send("queue", matches=0)
    keen.send("join", table="t")
    sim.play()
    assert [end["forfeits"] for end in ann.all("end")] == [[]]
    assert keen.all("table") and keen.seen[-1] == ann.seen[-1] == {"type": "done", "table": "t"}
    assert not any(session.queue.playing for session in sim.lobby.sessions.by_secret.values())


def test_live_clients_hear_who_at_their_table_is_away_and_for_how_long():
    sim = Simulation(move_ms=0)
    ann, bob, bot = sim.connect("ann", live=True), sim.connect("bob", live=True), sim.connect("bot")
    for peer in (bot, bob):
        peer.send("join", table="t", players=3)
    bob.cut()
    sim.wait(100)
    ann.send("join", table="t")
    assert ann.last("presence") == {
        "type": "presence",
        "table": "t",
        "name": "bob",
        "connected": False,
        "time_ms": 200_000,
    }
    bob = bob.resume()
    assert (ann.last("presence")["connected"], ann.last("presence")["time_ms"]) == (True, None)
    bob.cut()
    ann.cut()
    assert [told["name"] for told in ann.resume().all("presence")] == ["bob"]
    assert not bot.all("presence") and not bob.all("presence")
