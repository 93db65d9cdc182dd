"""Stores that the released code has made, or still has open."""

import json
import signal
import subprocess
import sys

import pytest

from fishpond_server.store import open_store, schema
from fishpond_server.store.export import line_of
from fishpond_server.store.open_counts import open_counts
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.mixed_records import mixed_records
from tests.rig.pages import get, web
from tests.rig.processes import until
from tests.rig.records import played

RECORDS = [*mixed_records(40), *(played(number) for number in range(100, 130))]
FILL = """
import sys
from fishpond_server.store import open_store
from fishpond_server.store.export import record_of

with open_store(sys.argv[1], create=True) as store:
    for line in sys.stdin:
        store.add([record_of(line)])
    store.admit("ann", "the-token-of-ann", True)
    store.ban(["rude"])
    store.reserve_decks(7, "jambo", 2, 12)
"""
DIE_AFTER_THE_STEPS = """
import os, sys
from fishpond_server.store import open_store, schema

grow = schema.grow
schema.grow = lambda *given: (grow(*given), os.kill(os.getpid(), 9))
open_store(sys.argv[1], write=True)
"""


@pytest.fixture
def old(release, db):
    lines = "\n".join(map(line_of, RECORDS))
    subprocess.run([*release.python, "-c", FILL, db], input=lines, text=True, check=True)
    return db


def format_of(db):
    with open_store(db) as store, store._source.transaction():
        return store._source.run("SELECT format FROM fishpond")[0][0]


def contents(store):
    with store._db.transaction():
        assert open_counts(store._db) == {}
    return (
        list(store.records()),
        sorted(store.counts()),
        [store.moments(bot) for bot in store.versions("bob")],
        store.matches("ann", only="losses"),
        [row[1:] for row in store.revocations(0)],
        [store.admit(name, "the-token-of-ann", False) for name in ("ann", "rude")],
    )


def test_an_old_store_opens_whole_after_a_killed_migration_and_under_a_reader(old, release, capsys):
    with open_store(old) as reader:
        before = contents(reader)
        assert before[0] == RECORDS and max(map(len, before[2])) > 1 and before[-1] == ["known", "banned"]
        assert subprocess.run([sys.executable, "-c", DIE_AFTER_THE_STEPS, old]).returncode == -signal.SIGKILL
        assert (format_of(old), contents(reader)) == (release.format, before)
        for _ in range(2):
            with open_store(old, write=True) as store:
                assert contents(store) == contents(reader) == before
        said = capsys.readouterr().err
        assert said.count(f"(70 matches) from format {release.format} to {schema.FORMAT}") == 1
        with open_store(old, write=True) as store:
            assert store.reserve_decks(7, "jambo", 2, 1) == 12
            assert store.add([played(1000), RECORDS[0]], None, {("go-fish", 2, "ann", None): 2}) == 1
        assert reader.changes() and reader.count() == len(RECORDS) + 1
        with reader._db.transaction():
            assert list(open_counts(reader._db).values()) == [2]


@pytest.mark.slow
def test_commands_that_only_read_never_migrate(old, release, tmp_path):
    for command in (["standings"], ["matches"], ["replay", RECORDS[0].match], ["names", "list"]):
        assert fishpond(*command, "--db", old).stdout
    with web(tmp_path, "--db", old) as site:
        assert [get(site, path).status for path in ("/", "/bots/bob", "/healthz")] == [200] * 3
    fishpond("backup", tmp_path / "backup.db", "--db", old)
    fishpond("restore", old, "--db", tmp_path / "restored.db")
    exported = subprocess.check_output([*release.fishpond, "export", "--db", old], text=True)
    ours = fishpond("export", "--db", old).stdout
    for theirs, line in zip(exported.splitlines(), ours.splitlines(), strict=True):
        assert json.loads(theirs).items() <= json.loads(line).items()
    fishpond("import", "--db", tmp_path / "imported.db", input=exported)
    assert format_of(old) == release.format
    with open_store(old) as store, open_store(tmp_path / "imported.db") as imported:
        assert list(imported.records()) == RECORDS
        for name in ("backup.db", "restored.db"):
            with open_store(tmp_path / name) as copy:
                assert contents(copy) == contents(store)


@pytest.mark.slow
def test_a_released_server_fails_its_next_write(old, release, tmp_path):
    with (
        serve(tmp_path, "--no-house", "--db", old, command=release.fishpond) as served,
        Client(served.port, "cy") as cy,
        Client(served.port, "di") as di,
    ):
        assert "Upgrading" in fishpond("names", "issue", "new", "--db", old).stderr
        with Client(served.port) as claimant:
            claimant.send("hello", protocol=1, name="late", token="t" * 16)
            claimant.expect("error", code="refused")
        for client in (cy, di):
            client.send("queue", matches=1)
        cy.send("resign", match=cy.until("start")["match"])
        cy.until("error")
        assert not cy.all("end") and cy.all("error")[0]["code"] == "paused"
        until(lambda: "upgrade" in served.log().lower().partition("can't store matches")[2])
        served.process.kill()
    with open_store(old) as store:
        assert store.count() == len(RECORDS)
        assert [one.name for one in store.registrations()] == ["ann", "new", "rude"]
