"""A server that is killed, stopped or suspended, or whose store fails."""

import json
import os
import random
import resource
import signal
import sqlite3
import threading
import time
from contextlib import closing, suppress

import pytest

from fishpond_server.store import open_store
from tests.rig.client import Client, move_for
from tests.rig.command import fishpond, serve
from tests.rig.pages import get
from tests.rig.postgres import postgres, postgres_url  # noqa: F401
from tests.rig.processes import until

pytestmark = pytest.mark.slow


def exported(folder):
    return [json.loads(line) for line in fishpond("export", cwd=folder).stdout.splitlines()]


class Busy:
    """Two clients that play each other, 32 matches at once, until the server closes."""

    def __init__(self, port, matches=None):
        self._matches = matches
        self.clients = [Client(port, name) for name in ("ann", "bob")]
        self.threads = [threading.Thread(target=self._play, args=[client]) for client in self.clients]
        for thread in self.threads:
            thread.start()

    def _play(self, client):
        # A killed server may stop in the middle of a frame.
        with client, suppress(OSError, ValueError):
            client.send("queue", concurrency=32, matches=self._matches)
            while message := client.receive():
                if message["type"] == "turn":
                    with suppress(OSError):
                        client.send(**move_for(message))

    def all(self, type):
        return [message for client in self.clients for message in client.all(type)]

    def wait_for_ends(self, more):
        before = len(self.all("end"))
        until(lambda: len(self.all("end")) >= before + more)

    def join(self):
        for thread in self.threads:
            thread.join()


def test_after_kill_9_every_match_that_was_told_is_stored_once(tmp_path):
    told, dice = set(), random.Random(0)
    for _ in range(4):
        with serve(tmp_path, "--no-house", "--move-ms", 60_000) as served:
            busy = Busy(served.port)
            busy.wait_for_ends(dice.randrange(1, 120))
            served.process.kill()
            busy.join()
        told |= {end["match"] for end in busy.all("end")}
    stored = [record["match"] for record in exported(tmp_path)]
    assert told <= set(stored) and len(stored) == len(set(stored))
    (ladder,) = json.loads(fishpond("standings", "--json", cwd=tmp_path).stdout)["ladders"]
    assert ladder["matches"] == len(stored)


def test_sigterm_lets_matches_finish_and_aborts_the_rest_unrated(tmp_path):
    with serve(tmp_path, "--move-ms", 60_000, "--limit", "shutdown_s=3") as served:
        with Client(served.port, "quick") as quick, Client(served.port, "slow") as slow:
            quick.send("queue"), slow.send("queue", game="jambo")
            turn, _ = quick.until("turn"), slow.until("turn")
            served.process.terminate()
            until(lambda: "stopping" in served.log())
            quick.send(**move_for(turn))
            assert quick.until("end", play=True)["reason"] == "finished"
            quick.expect("error", code="refused", fatal=True)
            slow.expect("end", reason="aborted", forfeits=[])
        assert served.process.wait() == 0
    assert [(record["reason"], record["rated"]) for record in exported(tmp_path)] == [
        ("finished", True),
        ("aborted", False),
    ]


def test_nobody_is_flagged_when_the_server_is_suspended_for_three_clocks(tmp_path):
    with serve(tmp_path, "--no-house", "--move-ms", 1500) as served:
        busy = Busy(served.port)
        busy.wait_for_ends(40)
        served.process.send_signal(signal.SIGSTOP)
        time.sleep(4.5)
        served.process.send_signal(signal.SIGCONT)
        busy.wait_for_ends(150)
    busy.join()
    records = exported(tmp_path)
    assert not any(record["forfeits"] for record in records)
    assert max(sum(record["think_ms"]) for record in records) < 4000


def locked(folder, pid):
    with closing(sqlite3.connect(folder / "fishpond.db", timeout=60, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def full(folder, pid):
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit the file sizes of a running process")
    # Small enough that the database can't grow, and large enough for the log.
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (8192, resource.RLIM_INFINITY))
    yield
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def moved(folder, pid):
    os.rename(folder / "data", folder / "elsewhere")
    yield
    os.rename(folder / "elsewhere", folder / "data")


@pytest.mark.parametrize("trouble", [locked, full, moved])
def test_a_failing_store_pauses_the_server_which_recovers_by_itself(tmp_path, trouble):
    (home := tmp_path / "data").mkdir()
    with serve(tmp_path, "--no-house", "--move-ms", 60_000, "--db", home / "fishpond.db") as served:
        busy = Busy(served.port)
        busy.wait_for_ends(10)
        for _ in trouble(tmp_path if trouble is moved else home, served.process.pid):
            until(lambda: len(busy.all("error")) == 2 and "can't store matches" in served.log())
            assert {error["code"] for error in busy.all("error")} == {"paused"}
        busy.wait_for_ends(150)
        assert "works again" in served.log()
    busy.join()
    assert {start["match"] for start in busy.all("start")} == {record["match"] for record in exported(home)}


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal", "-shm"]])
def test_a_store_deleted_under_an_idle_server_is_saved_beside_a_new_one(tmp_path, suffixes):
    with serve(tmp_path, "--no-house", "--move-ms", 60_000) as served:
        busy = Busy(served.port, matches=20)
        until(lambda: len(busy.all("end")) == 40)
        # Or it would put the store back before the new one is made.
        served.process.send_signal(signal.SIGSTOP)
        for suffix in suffixes:
            os.unlink(tmp_path / f"fishpond.db{suffix}")
        token = fishpond("names", "issue", "cy", cwd=tmp_path).stdout.split()[1]
        served.process.send_signal(signal.SIGCONT)
        until(lambda: "was replaced" in served.log())
        served.process.kill()
    busy.join()
    [saved] = tmp_path.glob("*rescued*")
    fishpond("import", cwd=tmp_path, input=fishpond("export", "--db", saved).stdout)
    assert {record["match"] for record in exported(tmp_path)} == {end["match"] for end in busy.all("end")}
    with open_store(tmp_path / "fishpond.db") as store:
        assert store.admit("cy", token, True) == "known"


def test_a_store_deleted_under_a_server_with_no_clients_comes_back(tmp_path):
    token = fishpond("names", "issue", "cy", cwd=tmp_path).stdout.split()[1]
    with serve(tmp_path, "--no-house") as served:
        os.unlink(tmp_path / "fishpond.db")
        until(lambda: "was deleted" in served.log())
        with Client(served.port, "cy", token=token), open_store(tmp_path / "fishpond.db") as store:
            assert [registration.name for registration in store.registrations()] == ["cy"]


def test_a_frozen_database_fails_the_health_check_and_cannot_hold_up_a_stop(postgres, postgres_url, tmp_path):  # noqa: F811
    with serve(tmp_path, "--no-house", "--http", 0, "--db", postgres_url) as served:
        assert get(served.web, "/healthz").status == 200
        with postgres.frozen():
            assert get(served.web, "/healthz").status == 503
        until(lambda: get(served.web, "/healthz").status == 200)
        with postgres.frozen():
            until(lambda: "did not answer" in served.log().partition("can't store matches")[2])
            assert get(served.web, "/healthz").status == 503
            served.process.terminate()
            assert served.process.wait(60) == 0
