"""Names, tokens, resuming, and the limits that need no socket."""

import gc
import json
import logging

import pytest

from fishpond_protocol.errors import UserError
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_server.core.limits import Limits
from fishpond_server.core.match import Match
from fishpond_server.core.session import Session
from fishpond_server.system.logs import log_to_stderr
from tests.rig.client import frame, move_for
from tests.rig.simulation import Simulation

TOKEN = "a-token-of-some-length"
AWAY = "192.0.2.1"


def test_frames_behind_hello_wait_for_the_store_and_keep_their_order():
    sim = Simulation()
    sim.store.held = True
    peer = sim.connect()
    data = b"".join(
        map(frame, [{"type": "hello", "protocol": 1, "name": "a"}, {"type": "queue"}, {"type": "ping"}])
    )
    peer.write(data[:-3])
    peer.write(data[-3:] + b"GET ")
    assert peer.news() == []
    sim.store.held = False
    sim.settle()
    assert peer.news() == ["welcome", "queued", "pong", "bad_frame"] and peer.connection.closed


def test_the_first_token_claims_a_name_in_any_case():
    sim = Simulation()
    hellos = [
        ("ann", None),
        ("ann", TOKEN),
        ("ANN", TOKEN),
        ("Ann", None),
        ("ann", TOKEN[1:]),
        ("Shark-2", TOKEN),
    ]
    answers = [sim.connect(name, token=token).news()[0] for name, token in hellos]
    assert answers == ["welcome"] * 3 + ["bad_token"] * 3


def test_a_launch_token_sets_the_version_and_claims_nothing():
    sim = Simulation()
    token = sim.login.issue("ann", "abc123", False)
    assert sim.connect("other", token=token).news() == ["bad_name"]
    ann, bob = sim.connect("ann", token=token, version="mine"), sim.connect("bob", version="2")
    ann.send("queue"), bob.send("queue")
    sim.login.revoke(token)
    sim.settle()
    (record,) = sim.store.records.values()
    assert dict(zip(record.names, record.versions, strict=True)) == {"ann": "abc123", "bob": "2"}
    assert (record.forfeits[0]["why"], record.rated, sim.store.tokens) == ("disconnect", True, {})


def test_a_stranger_needs_a_claimed_name_to_queue_but_not_to_join():
    peer = Simulation().connect("ann", AWAY)
    peer.send("queue")
    peer.send("join", table="t")
    assert peer.news() == ["welcome", "needs_token", "table"]


def test_a_ban_ends_sessions_but_an_old_reset_does_not():
    sim = Simulation()
    sim.store.revoked.append((1, "ann", "reset"))
    ann, bob = sim.table("ann", "bob")
    sim.wait(1)
    assert not ann.connection.closed
    sim.store.revoked.append((2, "ann", "banned"))
    sim.wait(1)
    assert ann.news()[-1] == "banned" and bob.last("end")["places"] == [2, 1]
    assert ann.resume().news() == ["bad_session"]


@pytest.mark.parametrize(("move_ms", "kept", "more"), [(5000, 4.9, 0.2), (60_000, 29.9, 0.2), (0, 299, 2)])
def test_how_long_a_lost_session_keeps_its_seat(move_ms, kept, more):
    sim = Simulation(move_ms)
    ann, bob = sim.table("ann", "bob", matches=2)
    ann.cut()
    sim.wait(kept)
    assert not bob.all("end")
    sim.wait(more)
    assert bob.last("end")["forfeits"] == [{"seat": 0, "why": "disconnect", "turn": 0}]
    assert len(bob.all("start")) == 1
    sim.wait(301)
    assert bob.news()[-1] == "done" and ann.resume().news() == ["bad_session"]


def test_resume_takes_over_a_live_connection_but_not_the_clock():
    sim = Simulation()
    ann, bob = sim.connect("ann", token=TOKEN), sim.connect("bob")
    ann.send("join", table="t"), bob.send("join", table="t")
    sim.wait(2)
    assert ann.resume(token=None).news() == ["bad_token"]
    assert ann.resume(name="bob").news() == ["bad_session"]
    again = ann.resume(open=["unheard-of"])
    assert ann.news()[-1] == "replaced" and ann.connection.closed
    assert again.news() == ["welcome", "table", "not_found", "start", "turn"]
    assert again.last("turn") == {**ann.last("turn"), "time_ms": 3000}


@pytest.mark.parametrize("request_", [{"type": "queue", "matches": 1}, {"type": "join", "table": "t"}])
def test_resuming_at_every_point_of_a_match_gives_the_whole_history(request_):
    sim = Simulation()
    ann, bob = sim.connect("ann"), sim.connect("bob")
    ann.send(**request_), bob.send(**request_)
    start = ann.last("start")
    position = sim.lobby.matches.running[start["match"]].position
    while True:
        ann.cut()
        ann = ann.resume(open=[start["match"]])
        assert ann.all("start") == [start]
        assert ann.history(start["match"]) == json.loads(json.dumps(events_for(position, start["seat"])))
        if position.reason:
            break
        assert ann.news()[-1] == ("turn" if position.seat == start["seat"] else "events")
        (ann if ann.turns else bob).move()
    assert ann.news()[-2:] == ["end", "done"] and replay(sim.store.records[start["match"]]).forfeits == ()


def test_ends_lost_to_a_dead_connection_are_kept_however_many_follow():
    sim = Simulation(message_rate=1000)
    ann, bob = sim.connect("ann"), sim.connect("bob")
    for peer in (ann, bob):
        peer.send("queue", concurrency=20)
    sim.play(lambda: len(sim.lobby.matches.running) == 20)
    believed, stored = list(sim.lobby.matches.running), len(sim.store.records)
    while len(sim.store.records) < stored + 400:
        for match in list(sim.lobby.matches.running):
            bob.send("resign", match=match)
        sim.wait(0.2)
    assert [end["match"] for end in ann.resume(open=believed).all("end")] == believed


def test_a_lost_session_is_dealt_nothing_and_its_queue_goes_on():
    sim = Simulation()
    ann, bob = sim.connect("ann"), sim.connect("bob")
    ann.send("queue", matches=2)
    ann.cut()
    bob.send("queue")
    sim.wait(100)
    assert not sim.lobby.matches.running
    ann = ann.resume()
    sim.play()
    assert (len(ann.all("end")), ann.news()[-1]) == (2, "done")


def test_nothing_is_kept_of_those_who_have_gone():
    sim = Simulation()
    for number in range(10):
        peers = [*sim.table("ann", "bob", table=f"t{number}"), sim.connect("cat"), sim.connect("dan")]
        peers[2].send("queue"), peers[3].send("queue"), peers[0].send("watch", name="cat")
        sim.play(rounds=20 * number)
        for peer in peers:
            peer.cut()
    sim.wait(301)
    sim.peers.clear()
    del peer, peers
    gc.collect()
    mine = [thing for thing in gc.get_objects() if isinstance(thing, Session | Match)]
    assert (
        not sim.lobby.sessions.by_secret and not sim.lobby.sessions.by_name and not sim.lobby.tables.by_name
    )
    assert not [
        thing
        for thing in mine
        if "dan" in (thing.referee.names if isinstance(thing, Match) else thing.identity.name)
    ]


def test_other_messages_are_limited_with_an_error_each_but_moves_never():
    sim = Simulation(message_rate=2)
    ann, bob = sim.table("ann", "bob")
    ann.news()
    for _ in range(25):
        ann.send("ping")
    assert ann.news() == ["pong"] * 19 + ["over_limit"] * 6
    while ann.turns or bob.turns:
        ann.move(), bob.move()
    assert ann.last("end")["reason"] == "finished" and "over_limit" not in ann.news()
    ann.write(frame({"type": "nonsense"}) * 100)
    assert ann.news()[-2:] == ["over_limit", "refused"] and ann.connection.closed


def test_limits_on_names_versions_and_wrong_tokens_spare_loopback():
    sim = Simulation(new_names=2, new_versions=2, failed_tokens=2)

    def answers(address, hellos):
        return [sim.connect(name, address, token=token, version=v).news()[0] for name, token, v in hellos]

    assert answers(AWAY, [(name, TOKEN, None) for name in "aabca"]) == ["welcome"] * 3 + [
        "refused",
        "welcome",
    ]
    assert answers(AWAY, [("a", TOKEN, version) for version in "1231"]) == ["welcome"] * 2 + [
        "refused",
        "welcome",
    ]
    assert answers(AWAY, [("a", TOKEN * 2, None)] * 3) == ["bad_token"] * 2 + ["refused"]
    assert answers(AWAY, [("a", TOKEN, None), ("b", TOKEN, None)]) == ["refused", "welcome"]
    assert answers(None, [(name, TOKEN, name * 2) for name in "adefg"]) == ["welcome"] * 5
    sim.wait(3601)
    assert answers(AWAY, [("c", TOKEN, None), ("a", TOKEN, "3")]) == ["welcome"] * 2


def test_limits_on_tables_and_matches():
    sim = Simulation(tables=3, session_tables=2, matches=3, concurrency=5)
    ann, bob, cat = map(sim.connect, ("ann", "bob", "cat"))
    for peer, table in zip((ann, ann, ann, bob, bob), "abcde", strict=True):
        peer.send("join", table=table)
    assert (ann.news()[1:], bob.news()[1:]) == (["table", "table", "over_limit"], ["table", "over_limit"])
    ann.send("queue", concurrency=99), bob.send("queue", concurrency=99), cat.send("queue", matches=1)
    assert (ann.last("queued")["concurrency"], len(sim.lobby.matches.running)) == (5, 3)
    assert cat.news() == ["welcome", "queued", "paused"]
    sim.play(lambda: cat.all("done"))
    assert cat.all("end")


def test_one_address_cannot_push_out_the_lost_sessions_of_others():
    sim = Simulation(lost_sessions=4, address_connections=2)
    peers = [sim.connect(f"p{number}", address) for number, address in enumerate([None] + [AWAY] * 6)]
    for peer in peers:
        peer.cut()
    assert [peer.resume().news()[0] for peer in peers] == ["welcome"] + ["bad_session"] * 4 + ["welcome"] * 2
    for peer in [sim.connect(f"q{number}") for number in range(9)]:
        peer.cut()
    assert sum(session.peer is None for session in sim.lobby.sessions.by_secret.values()) == 4


@pytest.mark.parametrize(
    ("setting", "word"),
    [
        ("tabels=3", "'tables'"),
        ("tables=0", "above 0"),
        ("tables=1.5", "whole"),
        ("hello_s=nan", "number"),
        ("tables", "whole"),
    ],
)
def test_a_wrong_limit_is_explained(setting, word):
    with pytest.raises(UserError, match=word):
        Limits().adjusted(setting)


def test_honest_answers_to_an_opponent_that_keeps_quitting_are_not_limited():
    sim = Simulation(message_rate=1)
    ann = sim.connect("ann")
    ann.send("queue", concurrency=20)
    for _ in range(40):
        quitter = sim.connect("quitter")
        quitter.send("queue", concurrency=20)
        sim.wait(0.06)
        answers = [move_for(turn) for turn in ann.turns.values()]
        quitter.send("bye")
        ann.write(b"".join(map(frame, answers)))
    codes = [error["code"] for error in ann.all("error")]
    assert len(codes) > 50 and set(codes) == {"stale_move"}


def test_resumes_are_limited_by_the_session_not_the_connection():
    sim = Simulation(message_rate=10)
    ann = sim.connect("ann")
    assert [ann.resume(open=list("x" * 49)).news()[0] for _ in range(3)] == ["welcome", "welcome", "refused"]
    sim.wait(2)
    assert ann.resume().news() == ["welcome"]


def test_a_name_needs_its_token_once_claimed_also_in_an_earlier_session():
    sim = Simulation()
    earlier = sim.connect("ann")
    sim.connect("ann", token=TOKEN)
    earlier.send("queue")
    assert earlier.news() == ["welcome", "needs_token"] and earlier.resume().news() == ["bad_token"]


def test_a_flood_of_routine_lines_hides_no_warning(capfd):
    with log_to_stderr():
        for number in range(1000):
            logging.getLogger("fishpond").info("line %d", number)
        logging.getLogger("fishpond").warning("the disk is full")
    lines = capfd.readouterr().err.splitlines()
    assert len(lines) < 1000 and "the disk is full (" in lines[-1]
