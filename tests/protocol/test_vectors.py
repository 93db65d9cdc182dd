import json
import runpy
from hashlib import sha256

import msgpack
import pytest

from fishpond_protocol.errors import PeerError
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_protocol.wire.codecs import decode
from fishpond_protocol.wire.frames import CLIENT_FRAME, FrameReader
from fishpond_protocol.wire.messages import SERVER_MESSAGES, validate
from fishpond_protocol.wire.states import State, receive
from tests.rig.command import ROOT

FOLDER = ROOT / "protocol/vectors"
MATCHES = sorted(FOLDER.glob("matches/*.jsonl"))


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_files_are_what_the_script_makes():
    kept = {path.relative_to(FOLDER).as_posix(): path.read_text() for path in FOLDER.rglob("*.jsonl")}
    assert kept == runpy.run_path(str(FOLDER / "make.py"))["vectors"](), "run protocol/vectors/make.py"


@pytest.mark.parametrize("path", [FOLDER / "frames.jsonl", *MATCHES], ids=lambda path: path.stem)
def test_each_frame_holds_its_message_and_each_message_its_fields(path):
    for line in lines(path):
        data, message = bytes.fromhex(line["hex"]), line["message"]
        assert int.from_bytes(data[:4], "big") == len(data) - 4
        assert msgpack.unpackb(data[4:]) == message
        if line["from"] == "client":
            validate(decode(data[4:]))
        elif message["type"] != "weather":
            fields = {
                field.rstrip("?")
                for field in SERVER_MESSAGES[message["type"]]
                if field[-1] != "?" or field[:-1] in message
            }
            assert set(message) == {"type", *fields}


def test_each_bad_frame_gets_its_error():
    for line in lines(FOLDER / "bad-frames.jsonl"):
        with pytest.raises(PeerError) as raised:
            (body,) = FrameReader(CLIENT_FRAME).feed(bytes.fromhex(line["hex"]))
            receive(State.GREETING, decode(body))
        assert (raised.value.code, raised.value.fatal) == (line["code"], True), line["meaning"]


@pytest.mark.parametrize("path", MATCHES, ids=lambda path: path.stem)
def test_a_match_follows_from_its_deck_and_asks(path):
    start, *middle, end = [line["message"] for line in lines(path)]
    assert sha256(f"{end['salt']}:{''.join(end['deck'])}".encode()).hexdigest() == start["commitment"]
    events = [event for message in (*middle, end) for event in message.get("events", ())]
    position = Position(start["game"], len(start["names"]), end["deck"])
    for event in events:
        if event["type"] == "ask":
            position.play((event["target"], event["what"]))
        elif event["type"] == "forfeit":
            position.forfeit(event["seat"], event["why"])
    assert json.loads(json.dumps(events_for(position, start["seat"]))) == events
    assert (position.reason, list(position.scores)) == (end["reason"], end["scores"])
    for move in middle[1::2]:
        assert position.moves[move["turn"]] == tuple(move["move"])
