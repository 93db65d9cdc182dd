"""Decoding what strangers send."""

import os
import subprocess
import sys
from itertools import permutations, product

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_protocol import CARDS, RANKS
from fishpond_protocol.wire.codecs import decode, move_decoder
from fishpond_protocol.wire.messages import validate

MATCH = "0123456789abcdef0123"
MOVE = {"type": "move", "match": MATCH, "turn": 300, "move": (1, "QH")}
decode_move = move_decoder()


def test_every_plain_move_takes_the_short_way():
    for move in product(range(6), (*RANKS, *CARDS)):
        assert decode_move(msgpack.packb(MOVE | {"move": move})) == (MATCH, 300, move)
    for keys in permutations(MOVE):
        assert decode_move(msgpack.packb({key: MOVE[key] for key in keys})) == (MATCH, 300, (1, "QH"))
    wide = msgpack.packb(MOVE).replace(b"\xcd\x01\x2c", b"\xd3" + (300).to_bytes(8))
    assert decode_move(wide) == (MATCH, 300, (1, "QH"))


def test_a_move_with_a_key_twice_and_one_missing_does_not():
    assert decode_move(msgpack.packb(MOVE).replace(b"\xa4type\xa4move", b"\xa4turn\x01")) is None


def test_whatever_takes_the_short_way_means_the_same_the_long_way():
    body, taken = msgpack.packb(MOVE), 0
    for at in range(len(body)):
        for byte in range(256):
            changed = body[:at] + bytes([byte]) + body[at + 1 :]
            if (found := decode_move(changed)) and found[0].isascii():
                taken += 1
                short = dict(zip(MOVE, ("move", *found), strict=True))
                assert validate(decode(changed)) == short | {"note": None, "usage": None}
    assert taken > 500


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.text()
    | st.binary()
    | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=20) | st.dictionaries(st.text(), inner, max_size=20),
    max_leaves=8,
)


@given(st.dictionaries(st.text(), VALUES, max_size=3))
def test_it_agrees_with_msgpack(message):
    body = msgpack.packb(message)
    assert decode(body) == msgpack.unpackb(body, use_list=False)


def test_keys_are_not_interned_since_python_3_12_would_never_free_them():
    interned = sys.intern("".join(["a key ", "of its own"]))
    ((outer, inner),) = decode(msgpack.packb({interned: [{interned: 1}]})).items()
    assert outer == interned and outer is not interned and next(iter(inner[0])) is not interned


@pytest.mark.parametrize("function", ["decode", "decode_trusted"])
def test_deep_nesting_is_a_bad_frame_with_pure_python_msgpack_too(function):
    script = (
        "from fishpond_protocol.wire import codecs\n"
        "assert 'fallback' in codecs.msgpack.Unpacker.__module__\n"
        f"try: codecs.{function}(b'\\x81\\xa1x' + b'\\x91' * 60000 + b'\\x01')\n"
        "except codecs.PeerError as error: print(error.code)"
    )
    env = os.environ | {"MSGPACK_PUREPYTHON": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "bad_frame\n"
