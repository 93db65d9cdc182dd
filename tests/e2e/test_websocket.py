"""The game's port over WebSocket."""

import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import msgpack
import pytest
import trustme
from websockets.exceptions import InvalidStatus

from tests.rig.client import Client, frame
from tests.rig.command import fishpond, serve
from tests.rig.websocket import UPGRADE, WebSocketClient, masked

HELLO = b'{"type":"hello","protocol":1,"name":"raw"}'
TEXT, CLOSE, PING, PONG = 0x81, 0x88, 0x89, 0x8A


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    options = ["--no-house", "--http", "0", "--move-ms", "0", "--limit", "frame_s=1", "--limit", "ping_s=0.5"]
    with serve(tmp_path_factory.mktemp("ws"), *options, "--allow-origin", "https://pond.example/") as served:
        yield served


@contextmanager
def raw(port, *writes):
    """Gives the server's frames, each as its first byte and its payload."""

    def frames():
        while header := stream.read(2):
            yield header[0], stream.read(header[1] if header[1] < 126 else int.from_bytes(stream.read(2)))

    with socket.create_connection(("127.0.0.1", port), timeout=60) as sock, sock.makefile("rb") as stream:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for data in writes:
            sock.sendall(data)
        assert b" 101 " in stream.readline()
        while stream.readline().strip():
            pass
        yield frames()


def test_json_msgpack_and_tcp_share_a_table_and_each_sees_only_its_own_hand(served):
    clients = [
        WebSocketClient(served.port, "ann"),
        WebSocketClient(served.port, "bob", binary=True),
        Client(served.port, "cy"),
    ]
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        for client in map(stack.enter_context, clients):
            client.send("join", table="three", players=3)
        ends = list(pool.map(lambda client: client.until("end", play=True), clients))
    assert {(end["reason"], sum(end["scores"])) for end in ends} == {("finished", 13)}
    for client in clients:
        for turn in client.all("turn"):
            assert [seat for seat, hand in enumerate(turn["hands"]) if hand is not None] == [turn["seat"]]


def test_a_session_is_resumed_over_the_other_transport(served):
    with WebSocketClient(served.port, "dot") as first:
        first.send("join", table="waiting")
        first.expect("table")
        with Client(served.port, "dot", resume=first.welcome["session"]) as second:
            second.expect("table", names=["dot"])
            first.expect("error", code="replaced")
            assert first.receive() is None


def test_the_answer_keeps_the_encoding_of_the_hello_and_unknown_keys_hold_anything(served):
    with WebSocketClient(served.port, "eve") as client:
        client.socket.send(msgpack.packb({"type": "ping"}))
        client.socket.send(['{"type": "pi', 'ng", "x": [1e999, ', "9" * 5000 + "]}"])
        client.send("queue", players=9)
        assert [client.receive()["type"] for _ in range(3)] == ["pong", "pong", "error"]
        client.send("bye")
        assert client.receive() is None


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("{'type': 'ping'}", "not JSON"),
        ("", "not JSON"),
        ("[1]", "not an object"),
        ('{"type": "ping", "x": "\\ud800"}', "not valid Unicode"),
        ('{"x": ' + "[" * 40 + "]" * 40 + "}", "32 deep"),
        ('{"x": ' + "[" * 30_000 + "]" * 30_000 + "}", "32 deep"),
        (" " * 70_000, "too long"),
        (b'{"type": "ping"}', "looks like JSON"),
        (frame({"type": "ping"}), "begins with its length"),
    ],
    ids=range(9),
)
def test_a_bad_message_is_named(served, message, words):
    with WebSocketClient(served.port, "flo") as client:
        client.socket.send(message)
        text = client.expect("error", code="bad_frame", fatal=True)["message"]
        assert words in text and "4-byte" not in text
        assert client.receive() is None


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (bytes([TEXT, 2]) + b"{}", "bad_frame", "unmasked"),
        (masked(TEXT, b"\xff"), "bad_frame", "no WebSocket frame"),
        (masked(TEXT, HELLO)[:-3], "bad_frame", "part of a WebSocket message"),
        (masked(PONG, b"") * 4000, "refused", "Too many"),
    ],
    ids=range(4),
)
def test_a_bad_frame_is_named_before_the_close(served, data, code, words):
    with raw(served.port, UPGRADE, data) as frames:
        (_, error), (last, _) = (each for each in frames if each[0] != PING)
    assert (json.loads(error)["code"], last) == (code, CLOSE) and words in json.loads(error)["message"]


def test_it_may_come_a_byte_at_a_time_and_both_sides_ping(served):
    data = UPGRADE + masked(PING, b"there?")
    with raw(served.port, *(data[at : at + 1] for at in range(len(data))), masked(TEXT, HELLO)) as frames:
        assert next(each for each in frames if each[0] != PING) == (PONG, b"there?")
        assert b"welcome" in next(payload for kind, payload in frames if kind == TEXT)
        assert [next(frames)[0], next(frames)[0]] == [PING, PING]


def test_other_sites_are_refused_even_if_their_name_leads_here(served):
    port = served.web.rpartition(":")[2]
    for origin in (served.web, f"http://localhost:{port}", "https://pond.example"):
        WebSocketClient(served.port, "gil", origin=origin).close()
    for origin in (
        "null",
        "http://127.0.0.1:1",
        f"http://evil.example:{port}",
        f"http://evil.example:{served.port}",
    ):
        with pytest.raises(InvalidStatus) as refusal:
            WebSocketClient(served.port, origin=origin, authority="evil.example")
        assert refusal.value.response.status_code == 403
        assert b"--allow-origin" in refusal.value.response.body
    assert "one site" in fishpond("serve", "--port", 0, "--allow-origin", "*", status=2).stderr


@pytest.mark.parametrize(
    "request_", [b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", b"GET / HT", UPGRADE.replace(b"13", b"8")]
)
def test_http_that_is_no_upgrade_is_still_a_bad_frame(served, request_):
    with Client(served.port) as client:
        client.socket.sendall(request_)
        client.socket.shutdown(socket.SHUT_WR)
        assert "looks like HTTP" in client.expect("error", code="bad_frame")["message"]


def test_it_has_the_ports_tls_and_limits(tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("localhost", "pond.example").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "cert.pem"
    )
    authority.configure_trust(trusting)
    with serve(
        tmp_path, "--no-house", "--http", 0, "--cert", "cert.pem", "--limit", "connections=1"
    ) as served:
        origin = served.web.replace("127.0.0.1", "pond.example")
        with WebSocketClient(served.port, "ann", trusting, origin=origin):
            with WebSocketClient(served.port, tls=trusting) as late:
                late.send("hello", protocol=1, name="bob")
                assert "1 connections" in late.expect("error", code="refused")["message"]
