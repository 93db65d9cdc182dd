"""`fishpond ladder --against` and `--anonymous`, judged by the bytes that each process was sent."""

import json
from collections import Counter, defaultdict

import msgpack
import pytest

from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader
from tests.e2e.test_ladder import enter, export, here, ladder, own  # noqa: F401
from tests.rig import faulty_bots
from tests.rig.command import fishpond
from tests.rig.processes import running

# It keeps all that it is sent in a file for each process, and with `nosy` it asks about everything.
_WITNESS = """
import os, socket, time, msgpack
name, token = os.environ["FISHPOND_NAME"], os.environ["FISHPOND_TOKEN"]
sock = socket.create_connection((os.environ["FISHPOND_HOST"], int(os.environ["FISHPOND_PORT"])))
sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
stream = sock.makefile("rb")
kept = open(f"{{os.environ['TEST_HEARD']}}/{{name}}.{{os.getpid()}}", "wb", 0)
def send(**message):
    body = msgpack.packb(message)
    sock.sendall(len(body).to_bytes(4, "big") + body)
def crash_once():
    try:
        os.mkdir(__file__ + ".crashed")
    except FileExistsError:
        return
    os._exit(1)
send(type="hello", protocol=1, name=name, token=token)
send(type="queue", concurrency=4)
turns = ends = 0
while head := stream.read(4):
    body = stream.read(int.from_bytes(head, "big"))
    kept.write(head + body)
    message = msgpack.unpackb(body)
    if message["type"] == "turn":
        turns += 1
        {turn}
        move = message["legal"][message["turn"] * 7 % len(message["legal"])]
        held = dict(type="move", match=message["match"], turn=message["turn"], move=move)
        if {nosy} and ends == 2:
            ends += 1
            for other in ("random", "greedy", "memory", "shark"):
                send(type="watch", name=other)
                send(type="join", table="t", invite=[other])
            send(type="list")
            send(type="standings")
            later = held
        else:
            send(**held)
    elif message["type"] == "ladder":
        send(**later)
    elif message["type"] == "listing":
        for match in message["running"]:
            send(type="watch", match=match["match"])
    elif message["type"] == "end" and ends != 2:
        ends += 1
"""


def witness(turn="pass", nosy=False):
    return _WITNESS.format(turn=turn, nosy=nosy)


@pytest.fixture
def heard(tmp_path, monkeypatch):
    """Gives, by name, the messages of each process."""
    (tmp_path / "heard").mkdir()
    monkeypatch.setenv("TEST_HEARD", str(tmp_path / "heard"))

    def read():
        found = defaultdict(list)
        for file in (tmp_path / "heard").iterdir():
            found[file.stem].append(
                list(map(msgpack.unpackb, FrameReader(SERVER_FRAME).feed(file.read_bytes())))
            )
        return found

    return read


def of_type(kind, messages):
    return [message for message in messages if message["type"] == kind]


def tables_of(entrant, matches):
    """What it was dealt: each deck, with its seeds and who sat where."""
    return sorted(
        (match["deck"], match["seeds"], ["me" if name == entrant else name for name in match["names"]])
        for match in matches
        if entrant in match["names"]
    )


def check_secrecy(heard, matches, entrants):
    by_id = {match["match"]: match for match in matches}
    assert len({match["salt"] for match in matches}) == len(matches)
    assert all(len(set(match["names"]) & set(entrants)) == 1 for match in matches)
    for messages in (messages for processes in heard.values() for messages in processes):
        played = [by_id[start["match"]] for start in of_type("start", messages)]
        assert len({tuple(match["deck"]) for match in played}) == len(played)
        assert len({name for match in played for name in match["names"] if name in entrants}) <= 1
        assert {end["match"] for end in of_type("end", messages)} <= {match["match"] for match in played}


def test_all_get_the_same_tables_and_no_process_a_deck_twice_despite_copies_and_crashes(tmp_path, heard):
    entries = enter(
        tmp_path / "entries",
        nosy=witness(nosy=True),
        slow=witness("time.sleep(0.002)"),
        crash=witness("if turns == 40: crash_once()"),
        pike=witness(),
    )
    enter(tmp_path, perch=witness("if turns == 30: crash_once()"))
    args = (*own(entries), "--against", "perch.py", "--against", entries / "pike.py", "--game", "jambo")
    rows, benched, said = ladder(*args, "--matches", 50, "--jobs", 2, "--move-ms", 60_000)
    entrants, matches, heard = ("nosy", "slow", "crash", "pike"), export(), heard()
    assert not benched and "there are 48 matches" in said and "opponent of that name plays as pike-2" in said
    assert {name: row["matches"] for name, row in rows.items()} == dict.fromkeys(entrants, 12) | {
        "perch": 24,
        "pike-2": 24,
    }
    tables = tables_of("nosy", matches)
    assert all(tables_of(entrant, matches) == tables for entrant in entrants)
    assert set(Counter(tuple(names) for *_, names in tables).values()) == {3}
    check_secrecy(heard, matches, entrants)
    assert len(heard["crash"]) >= 2 and len(heard["perch"]) >= 5
    assert rows["crash"]["forfeits"] == rows["perch"]["forfeits"] == 1
    errors = Counter(error["code"] for messages in heard["nosy"] for error in of_type("error", messages))
    assert errors["not_found"] >= 5 and errors["bad_table"] >= 4
    # Each was left to read its last result.
    assert sum(len(of_type("end", messages)) for messages in heard["pike-2"]) == 24
    assert running(tmp_path) == []


@pytest.mark.slow
def test_a_file_at_several_sizes_gives_an_opponent_a_process_for_each_seat(tmp_path, heard):
    league = enter(tmp_path / "league", ann=witness(), bob=witness(), pike=witness())
    text = 'bots = ["ann.py", "bob.py"]\nagainst = "pike.py"\nanonymous = true\nplayers = [3, 6]\n'
    (league / "g.toml").write_text(text + 'games = "jambo"\nmatches_each = 6\njobs = 1\nmove_ms = 0')
    fishpond("ladder", league / "g.toml")
    matches, heard = export(), heard()
    assert tables_of("ann", matches) == tables_of("bob", matches) and len(matches) == 24
    seats = Counter(seated for m in matches if len(m["names"]) == 6 for seated in enumerate(m["names"]))
    assert len(seats) == 6 * 7 and all(n == (2 if "pike" in name else 1) for (_, name), n in seats.items())
    check_secrecy(heard, matches, ("ann", "bob"))
    assert [len(heard[name]) for name in ("ann", "pike", "pike-2", "pike-3", "pike-5")] == [2, 4, 4, 2, 2]
    assert b"pike" not in msgpack.packb(heard["ann"]) and b"bob" not in msgpack.packb(heard["pike"])


@pytest.mark.slow
def test_a_seed_repeats_the_decks_with_new_salts_and_a_second_run_goes_on():
    args = ("--bot=random", "--bot=twin=random", "--against=greedy", "--matches-each", 10, "--seed", 7)
    rows, _, _ = ladder(*args, "--game", "jambo")
    assert rows["random"]["rating"] == rows["twin"]["rating"]
    ladder(*args, "--game", "jambo", "--db", "again.db", "--jobs", 1)
    first, again = (
        sorted((m["deck"], m["names"], m["moves"]) for m in export(db)) for db in ("fishpond.db", "again.db")
    )
    assert first == again
    ladder(*args, "--game", "jambo")
    decks = Counter(tuple(match["deck"]) for match in export())
    assert decks == {seeded_deal(7, "jambo", 2, index).deck: 2 for index in range(20)}
    assert len({match["salt"] for match in export() + export("again.db")}) == 60


@pytest.mark.slow
def test_with_no_entrant_named_the_house_enters_and_decks_are_new_each_time():
    for _ in range(2):
        rows, _, _ = ladder("--against", "greedy", "--matches", 1, "--game", "jambo")
    assert {name: row["matches"] for name, row in rows.items()} == {
        "greedy": 6,
        "random": 2,
        "memory": 2,
        "shark": 2,
    }
    assert sorted(Counter(tuple(match["deck"]) for match in export()).values()) == [3, 3]


@pytest.mark.slow
def test_a_benched_entrant_costs_the_others_nothing(tmp_path):
    entries = enter(
        tmp_path / "entries",
        absent="raise SystemExit(3)",
        bad=faulty_bots.ILLEGAL,
        good=faulty_bots.raw_bot(),
    )
    rows, benched, _ = ladder(
        "--bots", entries, "--against", "random", "--matches-each", 30, "--game", "jambo"
    )
    assert set(benched) == {"absent", "bad"} and "illegal moves" in benched["bad"]
    assert rows["good"]["matches"] == 30 > rows["bad"]["matches"] and not rows["random"]["forfeits"]
    assert running(tmp_path) == []


@pytest.mark.slow
def test_a_benched_opponent_plays_nobody_more_and_ends_the_run_if_it_is_the_last(tmp_path):
    enter(tmp_path, bad=faulty_bots.ILLEGAL)
    args = (
        "--bot=random",
        "--bot=memory",
        "--against=bad.py",
        "--matches-each=40",
        "--jobs=1",
        "--game=jambo",
    )
    _, benched, said = ladder(*args, "--against", "greedy")
    tables = Counter(frozenset(match["names"]) for match in export())
    assert list(benched) == ["bad"] and "with some entrants are missing" in said
    assert tables[frozenset(("random", "greedy"))] == tables[frozenset(("memory", "greedy"))] == 20
    assert frozenset(("memory", "bad")) not in tables

    _, benched, said = ladder(*args, "--db", "alone.db", status=2)
    assert "illegal moves" in benched["bad"] and "before it had played" in benched["memory"]
    assert "needs an opponent that was benched" in said


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--against", "memroy"), "Did you mean 'memory'"),
        (("--against", "memory", "--no-house"), "the gauntlet has no entrants"),
        (("--against", "memory", "shark", "greedy"), "Each opponent goes after an --against"),
        (("--against=random",) * 33, "at most 32 opponents"),
    ],
)
def test_a_mistake_is_told_before_anything_is_made(tmp_path, args, message):
    assert message in fishpond("ladder", *args, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_an_anonymous_ladder_names_nobody_and_its_order_tells_nothing(tmp_path, heard):
    enter(tmp_path, nosy=witness(nosy=True))
    house = ("--no-house", "--bot=random", "--bot=greedy", "--bot=memory")
    args = (
        "--anonymous",
        "--matches-each",
        36,
        "--game",
        "jambo",
        "--jobs",
        1,
        "--move-ms",
        60_000,
        "--seed",
        1,
    )
    done = fishpond("ladder", *house, "--bot=nosy.py", *args, "--json")
    [messages] = heard()["nosy"]
    data = msgpack.packb(messages)
    assert [name for name in (b"random", b"greedy", b"memory", b"shark") if name in data] == []
    [standings], [listing] = of_type("ladder", messages), of_type("listing", messages)
    assert [row["name"] for row in standings["rows"] + standings["leaderboard"] + listing["bots"]] == [
        "nosy"
    ] * 3

    matches = export()
    assert set(Counter(tuple(match["names"]) for match in matches).values()) == {6}
    assert len(json.loads(done.stdout)["ladders"][0]["standings"]) == 4
    number = {seeded_deal(1, "jambo", 2, index).deck: index for index in range(72)}
    met = [
        m["names"] for m in sorted(matches, key=lambda m: number[tuple(m["deck"])]) if "nosy" in m["names"]
    ]
    assert all(met[period:] != met[:-period] for period in range(1, 19))
