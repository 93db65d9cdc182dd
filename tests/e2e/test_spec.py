"""SPEC.md says what the code does."""

import json
import os
import re
import subprocess
import sys
import time

import msgpack
import pytest

from fishpond_bots.kit.house import HOUSE_VERSIONS
from fishpond_protocol.errors import ERROR_CODES
from fishpond_protocol.game.record import FORFEIT_CAUSES, REASONS
from fishpond_protocol.games.go_fish import events
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.wire.codecs import decode, encode
from fishpond_protocol.wire.messages import CLIENT_MESSAGES, SERVER_MESSAGES, validate
from fishpond_server.core.limits import Limits
from tests.rig.client import Client
from tests.rig.command import ROOT, fishpond, serve

SPEC = (ROOT / "SPEC.md").read_text(encoding="utf-8")
MESSAGES = CLIENT_MESSAGES | SERVER_MESSAGES
TYPES = {"integer": int, "string": str, "boolean": bool, "array": list, "map": dict}


def section(title):
    return re.search(rf"^(#+) {re.escape(title)}\n(.*?)(?=^#{{2,4}} |\Z)", SPEC, re.M | re.S)[2]


def rows(text):
    return [
        [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in re.findall(r"^\| \[?`.*", text, re.M)
    ]


def blocks(language, text=SPEC):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def check_message(message):
    """Its keys are those of its section, with the types given there."""
    fields = {row[0]: TYPES[row[1]] for row in rows(section(f"`{message['type']}`"))}
    assert {key for key in fields if key[-1] != "?"} <= set(message)
    for key, value in message.items():
        assert key == "type" or type(value) in (fields.get(key) or fields[f"{key}?"], type(None)), (
            key,
            message,
        )


def test_every_message_is_listed_with_its_sender():
    listed = {re.search(r"\w+", row[0])[0]: row[1] for row in rows(section("Messages"))}
    assert listed == {kind: "client" if kind in CLIENT_MESSAGES else "server" for kind in MESSAGES}
    assert re.findall(r"^#### `(\w+)`", SPEC, re.M) == list(MESSAGES)


@pytest.mark.parametrize("kind", MESSAGES)
def test_a_message_has_its_fields_and_a_right_example(kind):
    text = section(f"`{kind}`")
    assert tuple(row[0] for row in rows(text)) == MESSAGES[kind]
    (example,) = map(json.loads, blocks("json", text))
    assert example["type"] == kind
    check_message(example)
    if kind in CLIENT_MESSAGES:
        validate(decode(msgpack.packb(example)))


def test_the_events_errors_limits_and_games():
    shapes = [shape.__annotations__ for shape in events.Event.__args__]
    told = {row[0]: row[1].split("`, `") for row in rows(section("Events"))}
    assert told == {shape["type"].__args__[0]: list(shape)[1:] for shape in shapes}
    goes_on, closes = section("Errors").split("the server closes it")
    assert {row[0]: False for row in rows(goes_on)} | {row[0]: True for row in rows(closes)} == ERROR_CODES
    assert {row[0]: int(row[1]) for row in rows(section("Limits"))} == vars(Limits())
    assert [row[0] for row in rows(section("All games"))] == list(GAMES)
    for word in (*REASONS, *FORFEIT_CAUSES, *HOUSE_VERSIONS):
        assert f"`{word}`" in SPEC


def test_the_bytes_are_right():
    pairs = re.findall(r"^.. ([0-9a-f ]+)\n +(\{.*)", blocks("hex")[0], re.M)
    assert len(pairs) == 3
    for data, meaning in pairs:
        assert encode(json.loads(meaning)).hex(" ") == data


def check_types(value, kinds):
    assert type(value) in (type(None), bool, int, str, list, dict)
    assert type(value) is not int or abs(value) < 2**31
    for key, item in value.items() if isinstance(value, dict) else ():
        assert item is None or kinds.setdefault(key, type(item)) is type(item), key
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        check_types(item, kinds)


def test_a_key_has_one_type_in_all_the_examples():
    kinds = {}
    check_types([json.loads(blocks("json", section(f"`{kind}`"))[0]) for kind in SERVER_MESSAGES], kinds)
    assert (kinds["forfeits"], kinds["forfeited"]) == (list, int)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("spec"), "--move-ms", 60_000) as served:
        yield served


def test_a_real_server_sends_every_message_as_specified(server):
    with Client(server.port, "all", live=True) as client, Client(server.port, "onlooker") as onlooker:
        onlooker.send("watch", name="all")
        onlooker.send("ping")
        onlooker.until("pong")
        with Client(server.port, "leaver") as leaver:
            for each in (leaver, client):
                each.send("join", table="unfilled", players=3)
                each.until("table")
        client.until("presence")
        client.send("queue", matches=1, game="jambo")
        client.send("join", table="t", invite=["greedy"])
        for kind in ("list", "standings", "leave", "resign"):
            client.send(kind)
        client.until("done", play=True), client.until("done", play=True), onlooker.until("end")
        # The answer may be a second old.
        while not client.seen[-1].get("rows"):
            time.sleep(0.1)
            client.send("standings", game="jambo")
            client.until("ladder")
    seen = client.seen + onlooker.seen
    assert {message["type"] for message in seen} == set(SERVER_MESSAGES)
    for message in seen:
        check_message(message)
    check_types(seen, {})
    exec(blocks("python")[1], names := {})
    examples = {kind: json.loads(blocks("json", section(f"`{kind}`"))[0]) for kind in ("start", "end")}
    starts = {start["match"]: start for start in [*client.all("start"), examples["start"]]}
    assert all(
        names["deal_was_fair"](starts[end["match"]], end) for end in [*client.all("end"), examples["end"]]
    )


@pytest.mark.parametrize("title", ["A whole bot", "WebSocket"])
def test_the_whole_bot_plays_alone_and_on_a_ladder(server, tmp_path, title):
    (source,) = blocks("python", section(title))
    assert len(source.splitlines()) <= 22 and "fishpond" not in source
    (tmp_path / "minnow.py").write_text(source)
    env = os.environ | {"FISHPOND_PORT": str(server.port)}
    with subprocess.Popen(
        [sys.executable, "-u", "minnow.py"], cwd=tmp_path, env=env, stdout=subprocess.PIPE
    ) as bot:
        lines = [bot.stdout.readline() for _ in range(3)]
        bot.kill()
    assert all(line.startswith((b"scores: [", b"[")) for line in lines)
    done = fishpond("ladder", "--bot", "minnow.py", "--matches", 40, "--json", cwd=tmp_path)
    (row,) = [row for row in json.loads(done.stdout)["ladders"][0]["standings"] if row["name"] == "minnow"]
    assert row["matches"] > 0 and row["forfeits"] == 0
