"""Real servers and ladders on one store, with the operator's commands beside them."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fishpond_server.store import open_store
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.postgres import PASSWORD, postgres, postgres_url  # noqa: F401

pytestmark = pytest.mark.slow


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    return str(tmp_path / "pond.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


def test_two_ladders_at_once_share_the_standings_and_a_seeds_decks(db, tmp_path):
    def ladder(folder):
        (tmp_path / folder).mkdir()
        bots = ["--no-house", "--bot", "random", "--bot", "greedy", "--jobs", 1]
        return fishpond("ladder", *bots, "--matches", 100, "--seed", 7, "--db", db, cwd=tmp_path / folder)

    with ThreadPoolExecutor(2) as threads:
        for done in threads.map(ladder, "ab"):
            assert PASSWORD not in done.stdout + done.stderr
    [standings] = json.loads(fishpond("standings", "--json", "--db", db).stdout)["ladders"]
    assert [row["matches"] for row in standings["standings"]] == [200, 200]
    with open_store(db) as store:
        assert len({record.deck for record in store.records()}) == 200


def play(server, name, matches, **hello):
    """The ids of the matches whose `end` this name was told, playing a guest of its own."""
    with Client(server.port, name, **hello) as one, Client(server.port, f"{name}-guest") as other:

        def queue(client):
            client.send("queue", matches=matches, concurrency=4)
            client.until("done", play=True)

        with ThreadPoolExecutor(2) as threads:
            list(threads.map(queue, (one, other)))
        return {end["match"] for end in one.all("end")}


def refusal(server, name, token):
    with Client(server.port) as client:
        client.send("hello", protocol=1, name=name, token=token)
        return client.expect("error")["code"]


def test_two_servers_share_names_and_matches_and_a_backup_carries_them_on(db, tmp_path):
    token = fishpond("names", "issue", "ann", "--db", db).stdout.split()[1]
    options = ("--no-house", "--db", db)
    with serve(tmp_path, *options) as first, serve(tmp_path, *options) as second:
        with ThreadPoolExecutor(2) as threads:
            told = set().union(*threads.map(lambda at: play(at, "ann", 20, token=token), (first, second)))
        with Client(first.port, "rude", token="r" * 16) as rude:
            assert refusal(second, "rude", "x" * 16) == "bad_token"
            fishpond("names", "ban", "rude", "--db", db)
            rude.expect("error", code="banned")
        fishpond("backup", "copy.db", "--db", db, cwd=tmp_path)
    fishpond("restore", "copy.db", cwd=tmp_path)
    with serve(tmp_path, "--no-house") as third:
        assert [refusal(third, name, "r" * 16) for name in ("ann", "rude")] == ["bad_token", "banned"]
        told |= play(third, "ann", 1, token=token)
        exported = fishpond("export", cwd=tmp_path).stdout.splitlines()
    assert sorted(json.loads(line)["match"] for line in exported) == sorted(told)
    assert len(told) == 41
    assert not any(secret in third.log() for secret in (token, PASSWORD))


def test_a_server_waits_out_a_crash_of_its_database(postgres, postgres_url, tmp_path):  # noqa: F811
    with (
        serve(tmp_path, "--no-house", "--db", postgres_url) as server,
        Client(server.port, "ann") as ann,
        Client(server.port, "bob") as bob,
        ThreadPoolExecutor(2) as threads,
    ):
        postgres.stop("immediate")
        for client in (ann, bob):
            client.send("queue", matches=3)
        playing = [threads.submit(client.until, "done", play=True) for client in (ann, bob)]
        give_up = time.monotonic() + 60
        while "can't store" not in server.log():
            assert time.monotonic() < give_up, server.log()
            time.sleep(0.05)
        assert not ann.all("end")
        postgres.start()
        for one in playing:
            one.result()
    with open_store(postgres_url) as store:
        assert [record.match for record in store.records()] == [end["match"] for end in ann.all("end")]
        assert store.count() == 3
    assert PASSWORD not in server.log()
