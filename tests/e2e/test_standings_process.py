"""The process that works out a real server's answers to `standings`."""

import os
import signal
import subprocess
import time

import pytest

from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.mixed_records import results
from tests.rig.pages import fill
from tests.rig.processes import until

pytestmark = pytest.mark.slow


def ps(*options):
    return subprocess.run(["ps", "-ww", *map(str, options)], capture_output=True, text=True).stdout


def has_ended(pid):
    return ps("-o", "stat=", "-p", pid).strip()[:1] in ("", "Z")


@pytest.fixture
def asked(tmp_path):
    """A server that has answered once, its client, and the id of its child."""
    fill(tmp_path, results("ann", "random", 30, 0, 10))
    # Or the server would start a second child, for that.
    fishpond("luck", cwd=tmp_path)
    with serve(tmp_path, "--no-house", "--db", tmp_path / "fishpond.db") as server:
        with Client(server.port, "asker") as client:
            client.send("standings")
            assert [row["name"] for row in client.expect("ladder")["leaderboard"]] == ["ann", "random"]
            listing = [line.split(None, 2) for line in ps("-Ao", "ppid=,pid=,args=").splitlines()]
            [(child, command)] = [row[1:] for row in listing if row[0] == str(server.process.pid)]
            assert "fishpond.db" not in command
            yield server, client, int(child)


def test_a_frozen_fit_delays_no_end_and_no_stop(asked):
    server, client, child = asked
    os.kill(child, signal.SIGSTOP)
    client.send("standings", game="jambo")
    with Client(server.port, "other") as other:
        for each in (client, other):
            each.send("join", table="t")
        other.send("resign", match=other.until("start")["match"])
        assert client.until("end")["reason"] == "forfeit"
    server.process.terminate()
    assert server.process.wait(60) == 0 and has_ended(child)
    assert len(client.all("ladder")) == 1


def test_it_ends_with_a_killed_server(asked):
    server, _, child = asked
    server.process.kill()
    assert until(lambda: has_ended(child))


def test_it_is_started_again_and_sees_new_matches(asked, tmp_path):
    _, client, child = asked
    os.kill(child, signal.SIGKILL)
    until(lambda: has_ended(child))
    client.send("standings", game="jambo")
    assert client.expect("ladder")["leaderboard"] == []
    fill(tmp_path, results("bob", "cy", 2, 0, 1, game="jambo"))

    def matches():
        # Asking much faster than this would meet the limit on messages.
        time.sleep(0.2)
        client.send("standings", game="jambo")
        return client.expect("ladder")["matches"]

    assert until(matches) == 3
