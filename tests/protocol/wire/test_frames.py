import tracemalloc

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_protocol.errors import PeerError
from fishpond_protocol.wire import states
from fishpond_protocol.wire.codecs import decode, encode
from fishpond_protocol.wire.frames import CLIENT_FRAME, FrameReader
from fishpond_protocol.wire.messages import validate
from fishpond_protocol.wire.states import State
from fishpond_protocol.wording import quote

HELLO = {"type": "hello", "protocol": 1, "name": "minnow"}


def refusal(function, *args):
    with pytest.raises(PeerError) as caught:
        function(*args)
    return caught.value.message()


@given(st.lists(st.text(max_size=300), max_size=6), st.lists(st.integers(1, 200), min_size=1))
def test_frames_survive_any_cutting(texts, sizes):
    messages = [{"type": text} for text in texts]
    stream, reader, found = b"".join(map(encode, messages)), FrameReader(CLIENT_FRAME), []
    for size in sizes * len(stream):
        found += map(decode, reader.feed(stream[:size]))
        if not (stream := stream[size:]):
            break
    assert found == messages and not reader.mid_frame


def test_the_limit_is_exact_and_frames_before_a_bad_length_are_kept():
    reader = FrameReader(CLIENT_FRAME)
    assert reader.feed(b"\0\1\0\0" + bytes(65536) + b"\0\1\0\1") == [bytes(65536)]
    assert "65537 bytes is too long" in refusal(reader.feed, b"")["message"]


@pytest.mark.parametrize(
    ("data", "word"),
    [
        (b"GET / HTTP/1.1\r\n", "HTTP"),
        (b"\x16\x03\x01\x02\x00", "TLS"),
        (b'{"type": "hello"}', "JSON"),
        (msgpack.packb(HELLO), "unframed msgpack"),
        (b"\x22\0\0\0", "little-endian"),
        (b"\x7b\0\0\0", "little-endian"),
        (b"\x83\0\0\0", "little-endian"),
    ],
)
def test_another_protocol_is_named(data, word):
    error = refusal(FrameReader(CLIENT_FRAME).feed, data)
    assert (error["code"], error["fatal"]) == ("bad_frame", True) and word in error["message"]


def nested(depth):
    return b"\x81\xa1x" + b"\x91" * (depth - 1) + b"\x01"


@pytest.mark.parametrize(
    ("body", "word"),
    [
        (b"", "empty"),
        (b'{"type": "ping"}', "JSON"),
        (b"\x93\x01\x02\x03", "not a map"),
        (b"\x80\x80", "goes on"),
        (b"\x82\xa1a\x01", "whole msgpack"),
        (b"\xc1", "whole msgpack"),
        (b"\x81\xa1a\xa1\xff", "UTF-8"),
        (b"\x81\x01\x02", "not a string"),
        (b"\x81\xa1a\x91\x81\x90\x02", "not a string"),
        (b"\x81\xa1a\x81\xc4\x01k\x02", "bin"),
        (nested(33), "32 deep"),
        (nested(1000), "32 deep"),
        (nested(60_000), "32 deep"),
        (b"\x91" * 900 + b"\x01", "not a map"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_body_is_explained(body, word):
    error = refusal(decode, body)
    assert error["code"] == "bad_frame" and word in error["message"]


def test_what_is_within_the_limits_decodes():
    assert decode(nested(32))
    assert len(decode(msgpack.packb({"x": [0] * 60_000}))["x"]) == 60_000
    assert quote(decode(b"\x81\xa1x\xd4\x85\x00")["x"]) == "ext type -123"


def test_lying_array_headers_allocate_little():
    tracemalloc.start()
    refusal(decode, b"\xdc\xff\x00" * 1000 + bytes(62_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


@pytest.mark.parametrize(
    "spelling",
    [
        "02",
        "cc02",
        "cd0002",
        "ce00000002",
        "cf0000000000000002",
        "d002",
        "d10002",
        "d30000000000000002",
        "ca40000000",
        "cb4000000000000000",
    ],
)
def test_every_spelling_of_a_number(spelling):
    players = validate(decode(b"\x82\xa4type\xd9\x05queue\xda\x00\x07players" + bytes.fromhex(spelling)))[
        "players"
    ]
    assert (players, type(players)) == (2, int)


def test_nil_and_unknown_keys_are_dropped():
    clean = validate({**HELLO, "token": None, "open": {}, "later": b"\0"})
    assert clean == {**HELLO, "token": None, "version": None, "live": None, "resume": None, "open": ()}


@pytest.mark.parametrize(
    ("message", "code", "word"),
    [
        ({}, "bad_message", "`type`"),
        ({"type": b"ping"}, "bad_message", "bin"),
        ({"type": "qeue"}, "bad_message", "Did you mean 'queue'"),
        ({"type": "queue", "players": True}, "bad_message", "`players`"),
        ({"type": "queue", "players": 2.5}, "bad_message", "`players`"),
        ({"type": "queue", "players": float("nan")}, "bad_message", "`players`"),
        ({"type": "queue", "matches": 2**31}, "bad_message", "`matches`"),
        ({"type": "queue", "concurrency": 0}, "bad_message", "`concurrency`"),
        ({"type": "queue", "game": ("jambo",)}, "bad_message", "a game's name"),
        ({"type": "queue", "invitable": 1}, "bad_message", "`invitable`"),
        ({"type": "join"}, "bad_message", "`table`"),
        ({"type": "join", "table": "\x1b[2J"}, "bad_message", "printable"),
        ({"type": "move", "match": "m", "turn": 1, "move": (True, "A")}, "bad_message", "`move`"),
        ({"type": "move", "match": "m", "move": (1, "A")}, "bad_message", "`turn`"),
        ({**HELLO, "protocol": 2, "name": None}, "bad_protocol", "protocol 1"),
        ({**HELLO, "name": "a b"}, "bad_name", "ASCII"),
        ({**HELLO, "name": "x" * 60_000}, "bad_name", "ASCII"),
        ({**HELLO, "name": "né"}, "bad_name", "ASCII"),
        ({**HELLO, "name": 3}, "bad_message", "`name`"),
        ({**HELLO, "token": "sesame"}, "bad_token", "16 to 128"),
        ({**HELLO, "version": "a\nb"}, "bad_message", "`version`"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_field_is_named(message, code, word):
    error = refusal(validate, message)
    assert error["code"] == code and word in error["message"]
    assert len(error["message"]) < 250 and error["message"].isprintable() and "sesame" not in error["message"]


def test_who_may_send_what_when():
    assert states.receive(State.GREETING, HELLO)[0] is State.ADMITTING
    assert states.receive(State.OPEN, {"type": "ping"})[0] is State.OPEN
    for first in ({"type": "ping"}, {"type": "hello"}, {}):
        assert refusal(states.receive, State.GREETING, first)["fatal"]
    assert not refusal(states.receive, State.OPEN, HELLO)["fatal"]
