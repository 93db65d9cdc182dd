"""`fishpond serve` through real sockets: bad input, limits and TLS."""

import json
import os
import re
import signal
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress

import msgpack
import pytest
import trustme

from fishpond_bots.kit.address import parse_address
from fishpond_bots.kit.client import Client as KitClient
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader
from tests.rig.client import Client, frame, move_for
from tests.rig.command import FISHPOND, fishpond, serve
from tests.rig.processes import until

HELLO = {"type": "hello", "protocol": 1, "name": "minnow"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("serve"), "--move-ms", 60_000) as served:
        yield served


def closing_words(client):
    error = client.until("error")
    assert error["fatal"] and client.receive() is None
    return error["code"], error["message"]


def test_bad_input_gets_its_error_and_harms_no_match(server):
    with Client(server.port, "bystander") as bystander:
        bystander.send("queue", matches=1)
        turn = bystander.until("turn")
        for data, code, word in [
            (b"GET / HTTP/1.1\r\nHost: x\r\n\r\n" + bytes(200_000), "bad_frame", "HTTP"),
            (json.dumps(HELLO).encode(), "bad_frame", "JSON"),
            (msgpack.packb(HELLO), "bad_frame", "unframed"),
            (frame(HELLO) + frame({"type": "ping", "pad": "x" * 70_000}), "bad_frame", "too long"),
            (frame(HELLO) + frame({"type": "ping", 1: 2}), "bad_frame", "key"),
            (frame({"type": "queue"}), "bad_message", "hello"),
            (frame({**HELLO, "protocol": 2}), "bad_protocol", "protocol 1"),
            (frame({**HELLO, "name": "two words"}), "bad_name", "ASCII"),
            (frame({**HELLO, "name": "Memory"}), "bad_token", "house"),
            (frame({**HELLO, "resume": "nothing"}), "bad_session", "resume"),
        ]:
            with Client(server.port) as client:
                client.socket.sendall(data)
                found, message = closing_words(client)
                assert found == code and word in message
        bystander.send(**move_for(turn))
        assert bystander.until("end", play=True)["forfeits"] == []


def test_a_client_may_send_a_byte_at_a_time_or_everything_and_then_close_its_half(server):
    data = frame(HELLO) + frame({"type": "ping", "pad": "x" * 300})
    with Client(server.port) as client:
        for byte in data:
            client.socket.sendall(bytes([byte]))
        assert client.until("pong")
    with Client(server.port) as client:
        client.socket.sendall(data)
        client.socket.shutdown(socket.SHUT_WR)
        assert client.until("pong") and client.receive() is None


def test_many_matches_on_one_connection_are_all_stored_before_their_end(server, tmp_path):
    with Client(server.port, "many") as client:
        client.send("queue", game="jambo", players=6, concurrency=20, matches=40)
        client.until("done", play=True)
        client.send("standings", game="jambo", players=6)
        ladder = client.expect("ladder", matches=40)
    assert {row["name"]: row["matches"] for row in ladder["rows"]}["many"] == 40


def test_a_flood_is_cut_off_while_another_client_plays_on(server):
    def flood():
        with Client(server.port, "flood") as client:
            threading.Thread(target=pour, args=[client.socket]).start()
            while client.receive():
                pass
        codes.extend(error["code"] for error in client.all("error"))

    def pour(sock):
        with suppress(OSError):
            sock.sendall(frame({"type": "ping"}) * 100_000)

    codes = []
    (flooder := threading.Thread(target=flood)).start()
    with Client(server.port, "calm") as calm:
        calm.send("queue", matches=3)
        calm.until("done", play=True)
    flooder.join()
    assert codes[0] == "over_limit" and codes[-1] == "refused" and len(codes) < 20_000


def test_a_client_that_never_reads_loses_on_time(server):
    with Client(server.port, "deaf") as deaf, Client(server.port, "keen") as keen:
        deaf.send("join", table="deaf", move_ms=300)
        deaf.expect("table")
        keen.send("join", table="deaf")
        assert keen.until("end")["forfeits"] == [{"seat": 0, "why": "timeout", "turn": 0}]


@pytest.mark.slow
def test_silence_and_half_frames_are_timed_out(tmp_path):
    with serve(tmp_path, "--no-house", "--limit", "hello_s=2", "--limit", "frame_s=0.5") as served:
        with (
            Client(served.port) as mute,
            Client(served.port) as half,
            Client(served.port, "idle") as idle,
        ):
            half.socket.sendall(frame(HELLO) + b"\0\0\0\x0f" + frame({"type": "ping"})[4:])
            assert closing_words(mute) == ("refused", "No whole `hello` came within 2 seconds.")
            code, message = closing_words(half)
            assert code == "bad_frame" and "says 15 bytes, and 11 came" in message
            idle.send("ping")
            idle.expect("pong")
            idle.socket.sendall(b"\0\0")
            assert "Only 2 bytes came" in closing_words(idle)[1]


@pytest.mark.parametrize(("limit", "trust"), [("connections", 1), ("address_connections", 0)])
def test_connections_are_limited(tmp_path, limit, trust):
    limits = ["--limit", f"{limit}=3", "--limit", f"trust_loopback={trust}"]
    with serve(tmp_path, *limits) as served, ExitStack() as stack:
        first, *_ = [stack.enter_context(Client(served.port, f"c{number}")) for number in range(3)]
        for number in range(100):
            client = stack.enter_context(Client(served.port))
            # A silent one is given half a second to show whether it is a WebSocket.
            if number:
                client.send(**HELLO)
            code, message = closing_words(client)
            assert code == "refused" and "3 connections" in message
        first.close()

        def admitted():
            with Client(served.port) as client:
                client.send(**HELLO)
                return client.receive()["type"] == "welcome"

        until(admitted)


def test_output_for_a_client_that_does_not_read_is_limited(tmp_path):
    with serve(tmp_path, "--no-house", "--limit", "message_rate=9000000") as served:
        with Client(served.port, "deaf") as deaf:
            while "waiting for you" not in served.log():
                deaf.socket.sendall(frame({"type": "nonsense"}) * 5000)
            while deaf.receive():
                pass
        assert (deaf.seen[-1]["code"], deaf.seen[-1]["fatal"]) == ("refused", True)


def certificate(folder, authority):
    issued = authority.issue_cert("localhost", "127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    return ssl.create_default_context(cafile=folder / "ca.pem")


def test_tls_is_served_verified_and_renewed(tmp_path, server):
    trusting, ca = certificate(tmp_path, trustme.CA()), str(tmp_path / "ca.pem")
    with serve(tmp_path, "--cert", "cert.pem", "--key", "key.pem", "--move-ms", 60_000) as served:
        with Client(served.port, "safe", tls=trusting) as client:
            client.send("queue", matches=30, concurrency=30, pad="x" * 60_000)
            client.until("done", play=True)
            client.socket.sendall(b"oops")
            assert closing_words(client)[0] == "bad_frame"
        with pytest.raises(UserError, match="speaks TLS"):
            KitClient(parse_address(served.address), "plain").start()
        with pytest.raises(UserError, match="not trusted"):
            KitClient(parse_address(f"tls://{served.address}"), "wary").start()
        with pytest.raises(UserError, match="does not speak TLS"):
            KitClient(parse_address(server.address, ca), "hopeful").start()
        certificate(tmp_path, trustme.CA())
        served.process.send_signal(signal.SIGHUP)
        until(lambda: "certificate again" in served.log())
        with KitClient(parse_address(served.address, ca), "renewed").start() as link:
            link.send({"type": "ping"})
            assert link.receive() == [{"type": "pong"}]


def test_mistakes_in_the_command(server, tmp_path):
    (tmp_path / "junk.pem").write_text("junk")
    for args, word in [
        (["--port", server.port], "in use"),
        (["--port", 0, "--cert", "none.pem"], "none.pem"),
        (["--port", 0, "--cert", "junk.pem"], "PEM"),
        (["--key", "junk.pem"], "--cert"),
        (["--game", "jumbo"], "Did you mean 'jambo'"),
        (["--seed", 1], "--seed"),
    ]:
        assert word in fishpond("serve", *args, cwd=tmp_path, status=2).stderr


def test_the_operator_rules_names_without_a_restart_and_no_token_is_kept(tmp_path):
    token = "correct-horse-battery"

    def answer(name, token):
        with Client(served.port) as client:
            client.send("hello", protocol=1, name=name, token=token)
            return client.receive().get("code", "welcome")

    with serve(tmp_path, "--no-house") as served:
        assert answer("ann", token) == "welcome"
    with serve(tmp_path, "--no-house") as served, Client(served.port, "ANN", token=token) as ann:
        assert answer("ann", token + "!") == "bad_token"
        fishpond("names", "ban", "ann", cwd=tmp_path)
        assert closing_words(ann)[0] == answer("ann", token) == "banned"
        fishpond("names", "close", cwd=tmp_path)
        assert answer("bob", token) == "bad_token"
        assert answer("bob", fishpond("names", "issue", "bob", cwd=tmp_path).stdout.split()[-1]) == "welcome"
    for file in tmp_path.iterdir():
        assert (
            token.encode() not in file.read_bytes()
            and ann.welcome["session"].encode() not in file.read_bytes()
        )


@pytest.mark.parametrize("last", [b"", frame({"type": "bye"})], ids=["half-closed", "bye"])
def test_standings_are_answered_after_the_client_has_finished_sending(server, last):
    with Client(server.port) as client:
        client.socket.sendall(frame(HELLO) + frame({"type": "standings", "players": 3 + bool(last)}) + last)
        client.socket.shutdown(socket.SHUT_WR)
        assert client.until("ladder") and client.receive() is None


class TlsByHand:
    """A TLS client whose records the test sends as it likes."""

    def __init__(self, port, context):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname="localhost")
        self.wait_for(self.tls.do_handshake)

    def wait_for(self, call):
        while True:
            try:
                return call()
            except ssl.SSLWantReadError:
                if self.outgoing.pending:
                    self.socket.sendall(self.outgoing.read())
                assert self.incoming.write(self.socket.recv(1 << 16)), "closed with no close_notify"

    def read_all(self):
        data = b""
        with self.socket, suppress(ssl.SSLZeroReturnError):
            while part := self.wait_for(lambda: self.tls.read(1 << 14)):
                data += part
        return [msgpack.unpackb(body) for body in FrameReader(SERVER_FRAME).feed(data)]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
def test_tls_may_end_with_close_notify_and_half_a_record_is_timed_out(tmp_path, version):
    trusting = certificate(tmp_path, trustme.CA())
    trusting.maximum_version = version
    with serve(
        tmp_path, "--no-house", "--cert", "cert.pem", "--key", "key.pem", "--limit", "frame_s=0.5"
    ) as served:
        polite = TlsByHand(served.port, trusting)
        polite.tls.write(frame(HELLO) + frame({"type": "standings"}))
        with suppress(ssl.SSLWantReadError):
            polite.tls.unwrap()
        assert [message["type"] for message in polite.read_all()] == ["welcome", "ladder"]

        slow = TlsByHand(served.port, trusting)
        slow.tls.write(frame(HELLO))
        slow.tls.write(frame({"type": "ping"}))
        slow.socket.sendall(slow.outgoing.read()[:-3])
        _, error = slow.read_all()
        assert error["code"] == "bad_frame" and "part of a TLS record" in error["message"]


def test_unbuffered_output_is_written_in_whole_lines(tmp_path):
    # Each write is a packet of its own.
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    command, env = [*FISHPOND, "serve", "--port", "0", "--no-house"], os.environ | {"PYTHONUNBUFFERED": "1"}
    with ours, theirs, subprocess.Popen(command, cwd=tmp_path, env=env, stdout=theirs) as process:
        ours.settimeout(60)
        try:
            assert re.fullmatch(rb"listening on 127.0.0.1:\d+\n", ours.recv(1000))
        finally:
            process.terminate()


def test_a_bot_that_stops_answering_is_dealt_nothing_more_until_it_answers(tmp_path):
    with serve(tmp_path, "--move-ms", 500) as served, Client(served.port, "frozen") as frozen:
        frozen.send("queue", concurrency=8)
        while len(frozen.all("end")) < 8:
            frozen.receive()
        with Client(served.port, "other") as other:
            other.send("queue", matches=5)
            other.until("done", play=True)
        frozen.send("ping")
        frozen.until("pong")
        assert len(frozen.all("start")) == 8
        frozen.send(**move_for(frozen.all("turn")[0]))
        assert frozen.until("start")
