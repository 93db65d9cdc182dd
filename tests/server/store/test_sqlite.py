"""What can be wrong with a file, before and while it is used."""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from fishpond_server.store import StoreError, open_store
from fishpond_server.store.sqlite import Sqlite
from tests.rig.mixed_records import mixed_records
from tests.rig.records import played


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a pond?#%20é.db"
    with open_store(path, create=True) as store:
        store.add(mixed_records(30))
    return path


def files(folder):
    """A -shm file is SQLite's scratch space for locks, so only its being there matters."""
    return {file.name: file.name.endswith("-shm") or file.read_bytes() for file in folder.iterdir()}


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def sql_then_crash(path, script):
    program = (
        "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.executescript(sys.argv[2]); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, path, script], check=True)


def foreign(path, mode, run=sql):
    path.unlink()
    run(path, f"PRAGMA journal_mode = {mode}; CREATE TABLE recipes (name); INSERT INTO recipes VALUES (1)")


def overwrite(path, start, data):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)


SPOILERS = {
    "missing pages": (lambda path: os.truncate(path, 8192), "damaged"),
    "missing bytes": (lambda path: os.truncate(path, path.stat().st_size - 10), "damaged"),
    "a zeroed page": (lambda path: overwrite(path, path.stat().st_size - 4096, bytes(4096)), "damaged"),
    "a spoilt header": (lambda path: overwrite(path, 0, b"x" * 20), "damaged"),
    "text": (lambda path: path.write_text("name,score\n" * 500), "not a fishpond store"),
    "one byte": (lambda path: path.write_text("\n"), "not a fishpond store"),
    "foreign": (lambda path: foreign(path, "DELETE"), "another program"),
    "foreign, with a log": (lambda path: foreign(path, "WAL"), "another program"),
    "newer": (lambda path: sql(path, "UPDATE fishpond SET format = 99"), "format 99.*Upgrade"),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_file_that_cannot_be_used_is_left_as_it_was(path, kind):
    spoil, cause = SPOILERS[kind]
    spoil(path)
    before = files(path.parent)
    for create in (False, True):
        with pytest.raises(StoreError, match=cause):
            open_store(path, create=create)
        assert files(path.parent) == before


def test_the_log_of_a_program_that_crashed_is_left_as_it_was(path):
    foreign(path, "WAL", sql_then_crash)
    before = files(path.parent)
    with pytest.raises(StoreError, match="another program"):
        open_store(path, create=True)
    assert files(path.parent) == before


def test_a_missing_store_is_not_made_by_reading(tmp_path):
    for where, create, cause in [
        (tmp_path / "no.db", False, "does not exist"),
        (tmp_path / "no" / "no.db", True, "folder does not exist"),
        (tmp_path, True, "is a folder"),
        ("host=nowhere password=secret", True, "DATABASE$"),
        ("", True, "needs the name"),
        ("mysql://me:secret@nowhere/db", True, r"not mysql://\.\.\.$"),
    ]:
        with pytest.raises(StoreError, match=cause):
            open_store(where, create=create)
    assert files(tmp_path) == {}


def test_an_empty_file_becomes_a_store_only_for_a_writer(tmp_path):
    (path := tmp_path / "empty.db").touch()
    with pytest.raises(StoreError, match="empty"):
        open_store(path)
    with open_store(path, create=True) as store:
        assert store._db.run("PRAGMA journal_mode") + store._db.run("PRAGMA synchronous") == [("wal",), (2,)]


def test_reading_changes_nothing(path):
    before = files(path.parent)
    with open_store(path) as store:
        assert list(store.records()) == mixed_records(30)
    assert files(path.parent) == before == {path.name: before[path.name]}


def test_a_flipped_bit_in_a_match_is_noticed(path):
    record = mixed_records(30)[3]
    overwrite(path, path.read_bytes().index(record.salt.encode()), b"x")
    with open_store(path) as store, pytest.raises(StoreError, match="checksum"):
        store.record(record.match)


@contextmanager
def without_leave_to_write(folder):
    for file in [*folder.iterdir(), folder]:
        file.chmod(0o555)
    root = os.getuid() == 0
    if root:
        os.setreuid(65534, 0)
        os.seteuid(65534)
    try:
        yield
    finally:
        if root:
            os.seteuid(0)
            os.setreuid(0, 0)
        for file in [folder, *folder.iterdir()]:
            file.chmod(0o755)


@pytest.mark.parametrize("beside", [[], ["-wal"], ["-wal", "-shm"]])
def test_a_store_in_a_read_only_folder_can_be_read(path, beside):
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name, "pond.db")
        with open_store(path, write=True) as store:
            store.add(mixed_records(35))
            for suffix in ["", *beside]:
                shutil.copy(f"{path}{suffix}", f"{copy}{suffix}")
        before = files(copy.parent)
        with without_leave_to_write(copy.parent):
            with pytest.raises(StoreError, match="read-only"):
                open_store(copy, create=True)
            reader = open_store(copy)
            assert list(reader.records()) == mixed_records(35 if beside else 30)
        assert files(copy.parent) == before
        with reader:
            if "-shm" not in beside:
                with open_store(copy, write=True) as writer:
                    writer.add(mixed_records(36))
                    assert reader.count() == 36


def test_a_full_disk_is_reported_and_outlived(path):
    batch = mixed_records(60)[30:]
    with open_store(path, write=True) as store:
        store._db.run("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="disk is full"):
            store.add(batch)
        store._db.run("PRAGMA max_page_count = 100000")
        # And as the system says it: a write that stops part of the way.
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
        try:
            with pytest.raises(StoreError, match="full"):
                store.add(batch)
            assert store.count() == 30
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert store.add(batch) == 30
        assert list(store.records()) == mixed_records(60)


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal", "-shm"], ["-wal"], ["-shm"]])
def test_a_store_deleted_while_in_use_loses_nothing(path, suffixes):
    with open_store(path, write=True) as store, open_store(path, write=True) as second:
        store.add(mixed_records(31))
        for suffix in suffixes:
            os.unlink(f"{path}{suffix}")
        for writer, count in [(store, 32), (second, 33)]:
            with pytest.raises(StoreError, match=r"deleted|lost|replaced"):
                writer.add(mixed_records(count))
            assert writer.add(mixed_records(count)[-1:]) == 1
    with open_store(path) as store:
        assert list(store.records()) == mixed_records(33)


def test_a_store_deleted_with_its_folder_returns_with_the_folder(path):
    with open_store(path, write=True) as store:
        shutil.rmtree(path.parent)
        for _ in range(2):
            with pytest.raises(StoreError, match="cannot be put back"):
                store.add(mixed_records(31))
        path.parent.mkdir()
        with pytest.raises(StoreError, match="written again"):
            store.add(mixed_records(31))
        assert (store.add(mixed_records(31)), store.count()) == (1, 31)


def test_a_store_that_is_moved_away_is_written_again_at_its_path(path):
    with open_store(path, write=True) as store:
        store.add(mixed_records(31))
        path.rename(path.with_name("away.db"))
        with pytest.raises(StoreError, match="written again"):
            store.add(mixed_records(32))
        assert store.add(mixed_records(32)) == 1
    with open_store(path) as store:
        assert list(store.records()) == mixed_records(32)


@pytest.mark.parametrize("by_store", [False, True])
def test_a_store_that_is_replaced_is_saved_beside_what_took_its_place(path, by_store):
    with open_store(path, write=True) as store:
        store.add(mixed_records(35))
        with open_store(other := path.with_name("other.db"), create=True) as new:
            new.add([played(200)])
        theirs = other.read_bytes() if by_store else b"mine\n" * 100
        other.write_bytes(theirs)
        other.replace(path)
        with pytest.raises(StoreError, match="was replaced") as told:
            store.check()
    [saved] = path.parent.glob("*rescued*")
    assert saved.name in str(told.value) and path.read_bytes() == theirs
    with open_store(saved) as store:
        assert list(store.records()) == mixed_records(35)


def test_a_file_system_without_a_log_is_refused_but_takes_backups(path, monkeypatch):
    connect, share = Sqlite._new_connection, path.with_name("share.db")
    with open_store(path) as store:
        # This way of locking has no shared memory, as on some network drives.
        monkeypatch.setattr(Sqlite, "_new_connection", lambda db, how: connect(db, f"{how}&vfs=unix-dotfile"))
        with pytest.raises(StoreError, match="does not support SQLite's write-ahead log"):
            open_store(share, create=True)
        assert store.back_up(str(share), replace=True) == 30
    with open_store(share) as backup:
        assert list(backup.records()) == mixed_records(30)


def test_no_checkpoint_runs_while_another_writer_could_commit(path, monkeypatch):
    """That is all that SQLite's WAL-reset bug needs."""
    monkeypatch.setattr("fishpond_server.store.sqlite._CHECKPOINT_ROWS", 60)
    with open_store(path, write=True) as store, closing(sqlite3.connect(path, timeout=0)) as other:
        run, checkpoints = store._db.run, []

        def spy(statement, *values):
            if "wal_checkpoint" in statement:
                checkpoints.append(statement)
                with pytest.raises(sqlite3.OperationalError, match="locked"):
                    other.execute("BEGIN IMMEDIATE")
            return run(statement, *values)

        monkeypatch.setattr(store._db, "run", spy)
        for record in mixed_records(70)[30:]:
            store.add([record])
        assert run("PRAGMA wal_autocheckpoint") == [(0,)]
        assert len(checkpoints) > 3 and os.path.getsize(f"{path}-wal") < 80 * 2048
