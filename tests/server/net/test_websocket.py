"""The WebSocket transport, under input that no library would send."""

import socket
from random import Random

import trio

from fishpond_protocol.wire.codecs import encode
from fishpond_protocol.wire.frames import CLIENT_FRAME, FrameReader
from fishpond_server.core.limits import TokenBucket
from fishpond_server.net.websocket import Handshake
from fishpond_server.server import Limits, Matchmaker, Settings, open_server
from tests.rig.websocket import UPGRADE, masked

PING = b'{"type": "ping", "x": [1.5, "\\u00e9", {}]}'
FRAMES = [
    masked(0x81, PING),
    masked(0x01, PING[:9]) + masked(0x89, b"?") + masked(0x80, PING[9:]),
    masked(0x82, encode({"type": "ping"})[4:]),
    masked(0x88, b"\x03\xe8done"),
]
HEADERS = (
    b"Origin: http://a\r\nExpect: 100-continue\r\nContent-Length: 0\r\nSec-WebSocket-Protocol: a, b\r\n\r\n"
)


def test_mangled_bytes_give_whole_frames_or_a_fault_and_never_an_exception():
    dice, outcomes = Random(0), set()
    for _ in range(3000):
        data = bytearray(dice.choice((UPGRADE, UPGRADE[:-2] + HEADERS)) + b"".join(dice.choices(FRAMES, k=4)))
        for _ in range(dice.randrange(4)):
            at = dice.randrange(len(data))
            data[at : at + dice.randrange(3)] = dice.choice(
                (dice.randbytes(1), b"0", b"\r\n", b"\0", b"\xff")
            )
        handshake = Handshake()
        handshake.held = bytes(data)
        websocket = None if handshake.undecided else handshake.upgrade(TokenBucket(200, 0))
        if websocket is None:
            outcomes.add("no upgrade")
            continue
        if dice.random() < 0.1:
            websocket.forbid("no")
            assert b" 403 " in websocket.write(encode({"type": "pong"}), last=True)
            continue
        websocket.accept()
        reader, cut = FrameReader(CLIENT_FRAME), dice.randrange(len(handshake.held) + 1)
        for part in (handshake.held[:cut], handshake.held[cut:]):
            reader.feed(websocket.read(part, 0))
            assert not reader.mid_frame
            websocket.ping()
        outcomes.add("fault" if websocket.fault else "ended" if websocket.ended else "open")
        assert b" 101 " in websocket.write(encode({"type": "pong"}), last=True)
    assert outcomes == {"no upgrade", "fault", "ended", "open"}


async def test_a_websocket_that_answers_no_ping_is_closed(monkeypatch):
    monkeypatch.setattr("fishpond_server.net.loop._UNANSWERED", 0.2)

    def all_that_comes(port):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as sock, sock.makefile("rb") as stream:
            sock.sendall(UPGRADE)
            return stream.read()

    settings = Settings(limits=Limits(ping_s=0.1, hello_s=600))
    async with open_server(None, settings, Matchmaker()) as server:
        assert b"No WebSocket ping was answered" in await trio.to_thread.run_sync(all_that_comes, server.port)
