"""`fishpond bot` between a bot that knows nothing of TLS or resuming, and a real server."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select

import pytest
import trustme

from fishpond_bots import run
from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_server.projects.resolving import resolve
from fishpond_server.store import open_store
from tests.rig.client import Client, move_for
from tests.rig.command import FISHPOND, fishpond, serve
from tests.rig.processes import running, until
from tests.rig.raw_bots import LEAST, flawed

PLAIN = flawed("none")
CLOCK = ("--move-ms", 60000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serve(folder, *CLOCK) as served:
        served.db = str(folder / "fishpond.db")
        yield served


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """A function that gives the messages of some types that the bot has been sent so far."""
    path = tmp_path / "notes"
    path.touch()
    monkeypatch.setenv("NOTES", str(path))
    return lambda *kinds: [
        m for m in map(json.loads, path.read_text().split("\n")[:-1]) if m["type"] in kinds
    ]


@contextmanager
def relay(*args):
    command = [*FISHPOND, "bot", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def cutting(port, lives):
    """A port that leads to `port`. Each connection breaks after the next of `lives` bytes from the server."""

    def carry(near, left):
        with near, socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
            while left > 0:
                for source in select([near, far], [], [])[0]:
                    data = source.recv(min(left, 2**16) if source is far else 2**16)
                    if not data:
                        return
                    (near if source is far else far).sendall(data)
                    left -= len(data) * (source is far)

    def accept():
        with suppress(OSError):
            for left in (*lives, *[2**40] * 9):
                threading.Thread(target=carry, args=(listener.accept()[0], left), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_it_plays_under_a_name_token_and_version_that_the_bot_never_sees(server, notes):
    args = ("--server", server.address, "--name", "pike", "--game", "jambo", "--players", 3, "--matches", 5)
    done = fishpond("bot", flawed("after-a-stranger"), *args, "--trace")
    assert done.stdout.startswith("pike played 5 matches: ")
    assert "the stranger got bad_token" in done.stderr
    assert "<- turn {match: " in done.stderr
    assert "So far, 1 match: " in done.stderr
    (welcome,) = notes("welcome")
    assert welcome["supervised"]
    with open_store(server.db) as store:
        records = [store.record(end["match"]) for end in notes("end")]
    assert [(record.game, len(record.names)) for record in records] == [("jambo", 3)] * 5
    assert records[0].versions[records[0].names.index("pike")] == resolve(flawed("after-a-stranger")).version
    assert (
        f"{sum(r.places.count(1) == 1 and r.names[r.places.index(1)] == 'pike' for r in records)} won"
        in done.stdout
    )

    token = next(Path(os.environ["FISHPOND_HOME"]).glob("tokens/pike*")).read_text().strip()
    assert token not in done.stdout + done.stderr + json.dumps(welcome)
    Client(server.port, "pike", token=token).close()
    with Client(server.port) as client:
        client.send("hello", protocol=1, name="pike", token=token, resume=welcome["session"])
        client.expect("error", code="bad_session")
    refused = fishpond("bot", PLAIN, *args, status=2, env=os.environ | {"FISHPOND_TOKEN": "w" * 16})
    assert "bad_token" in refused.stderr and "The name sent was pike. A name goes in --name" in refused.stderr


@pytest.mark.slow
def test_cut_connections_cost_nothing_and_the_bot_sees_none_of_them(server, notes):
    with cutting(server.port, [700, 2500, 4001, 9000, 14000, 22222, 30000]) as address:
        done = fishpond("bot", PLAIN, "--server", address, "--name", "eel", "--matches", 20)
    assert done.stderr.count("Connected again.") >= 6
    assert done.stdout.startswith("eel played 20 matches")
    told = notes("start", "turn", "events", "end", "error")
    with open_store(server.db) as store:
        for start in notes("start"):
            record = store.record(start["match"])
            assert not record.forfeits
            mine = [message for message in told if message["match"] == record.match]
            due = json.loads(json.dumps(list(messages_for(record, start["seat"]))))
            assert [{**m, "time_ms": 0} for m in mine] == [{**m, "time_ms": 0} for m in due]


@pytest.mark.slow
def test_it_goes_on_over_tls_through_a_server_restart(tmp_path, notes):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    options = ("--cert", "cert.pem", "--key", "key.pem", *CLOCK)
    with serve(tmp_path, *options) as first:
        assert "not trusted" in fishpond("bot", PLAIN, "--server", f"tls://{first.address}", status=2).stderr
        with relay(PLAIN, "--server", first.address, "--ca", tmp_path / "ca.pem") as process:
            until(lambda: notes("end"))
            first.process.kill()
            first.process.wait()
            with serve(tmp_path, *options, port=first.port):
                until(lambda: [end for end in notes("end") if end["reason"] == "aborted"])
                before = len(notes("end"))
                until(lambda: len(notes("end")) > before + 8)
                process.terminate()
                said, progress = process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM
    assert "play starts afresh" in progress
    assert "more stopped by the server" in said
    assert len(notes("welcome")) == 2, "one for the untrusted try, and none for the restart"


def test_ctrl_c_finishes_the_open_matches_and_a_second_leaves_them(server, notes):
    for presses, forfeits in ((1, 0), (2, 1)):
        ladder = ("--name", f"ray{presses}", "--matches", 0, "--invitable")
        with (
            relay(PLAIN, "--server", server.address, *ladder) as process,
            Client(server.port, "host") as host,
        ):
            assert any("Waiting for invitations" in line for line in process.stderr)
            host.send("join", table=f"ray{presses}", invite=[f"ray{presses}"], move_ms=0)
            turn = host.until("turn")
            until(lambda presses=presses: len(notes("start")) == presses)
            process.send_signal(signal.SIGINT)
            assert any("Finishing the open matches (1)" in line for line in process.stderr)
            if presses == 2:
                process.send_signal(signal.SIGINT)
            else:
                host.send(**move_for(turn))
            end = host.until("end", play=True)
            assert len(end["forfeits"]) == forfeits
            assert process.wait(60) == 130


def test_at_a_table_it_plays_the_table_s_matches(server):
    with Client(server.port, "host") as host:
        host.send("join", table="friday", game="jambo", matches=2)
        host.until("table")
        refused = fishpond(
            "bot", PLAIN, "--server", server.address, "--table", "friday", "--players", 5, status=2
        )
        assert "the server says" in refused.stderr
        with relay("random", "--server", server.address, "--table", "friday") as process:
            host.until("done", play=True)
            said, progress = process.communicate(timeout=60)
    assert process.returncode == 0
    assert said.startswith("my-random played 2 matches")
    assert "At table friday, 2 of 2: " in progress


def test_a_crash_is_reported_and_gives_up_the_open_matches(server, tmp_path):
    done = fishpond(
        "bot", f"{flawed('crashes')} {tmp_path}", "--server", server.address, "--name", "cod", status=1
    )
    assert "RuntimeError: a hook in the gills" in done.stderr
    assert "cod crashed or broke the protocol" in done.stderr
    assert "Open matches that it forfeits by leaving: " in done.stderr
    assert not running(tmp_path)


@pytest.mark.parametrize("how", ["a raw bot", "a kit bot", "run"])
def test_a_crash_is_stored_as_a_disconnect(tmp_path, how):
    (tmp_path / "kit.py").write_text("def choose(turn):\n    return 1 / 0\n")
    with serve(tmp_path) as served:
        if how == "run":
            with pytest.raises(SystemExit, match="1"):
                run(lambda turn: 1 / 0, server=served.address, name="cod")
        else:
            bot = flawed("crashes") if how == "a raw bot" else "kit.py"
            fishpond("bot", bot, "--server", served.address, "--name", "cod", cwd=tmp_path, status=1)
    outcomes = json.loads(fishpond("matches", "cod", "--json", cwd=tmp_path).stdout)["matches"]
    assert {match["outcome"] for match in outcomes} == {"disconnect"}


def test_a_bot_that_ignores_its_token_is_told_so(server):
    said = fishpond("bot", LEAST, "--server", server.address, status=1).stderr
    assert "FISHPOND_TOKEN as its `token`" in " ".join(said.split())


def test_no_server_is_a_plain_message():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = fishpond("bot", PLAIN, "--server", f"127.0.0.1:{unused.getsockname()[1]}", status=2)
    assert "can't reach a server" in done.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("--matches", 0), "would play nothing"),
        (("--table", "t", "--invitable"), "Leave out either"),
        (("--name", "memory"), "belongs to a house bot"),
    ],
)
def test_mistakes(server, args, words):
    assert words in fishpond("bot", PLAIN, "--server", server.address, *args, status=2).stderr
