import os
import threading

import pytest

from fishpond_server.store import StoreError, open_store
from tests.rig.mixed_records import mixed_records
from tests.rig.records import played, standings_of


@pytest.fixture(params=["to sqlite", "to postgres"])
def target(request, tmp_path):
    if request.param == "to sqlite":
        yield tmp_path / "restored.db"
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield url


def test_a_backup_and_its_restore_keep_everything(store, tmp_path, target):
    store.add(mixed_records(40))
    [token] = store.issue(["ann"])
    store.ban(["rude"])
    store.set_closed(True)
    store.reserve_decks(7, "jambo", 2, 30)
    file = tmp_path / "copies" / "monday.db"
    file.parent.mkdir()
    assert store.back_up(str(file)) == 40
    assert os.listdir(file.parent) == ["monday.db"]
    assert file.stat().st_mode & 0o077 == 0
    with open_store(file) as backup, open_store(target, create=True) as restored:
        assert restored.restore(backup) == 40
        assert list(restored.records()) == mixed_records(40)
        assert standings_of(restored) == standings_of(store)
        verdicts = [restored.admit(name, token, True) for name in ("ann", "rude", "new")]
        assert verdicts == ["known", "banned", "closed"]
        assert restored.reserve_decks(7, "jambo", 2, 1) == 30
        assert restored.add(mixed_records(45)) == 5
        with pytest.raises(StoreError, match="not empty"):
            restored.restore(backup)


def test_a_backup_is_one_moment_of_a_store_being_written(db, store, tmp_path):
    model, stop, wrote = played(1), threading.Event(), threading.Event()

    def write():
        with open_store(db, write=True) as writer:
            while not stop.is_set():
                writer.add([model._replace(match=os.urandom(8).hex())])
                wrote.set()

    thread = threading.Thread(target=write)
    thread.start()
    try:
        for _ in range(3):
            wrote.clear()
            assert wrote.wait(60)
            count = store.back_up(str(tmp_path / "copy.db"), replace=True)
            with open_store(tmp_path / "copy.db") as copy:
                [counts] = copy.counts()
                assert len(list(copy.records())) == sum(counts.pairs[0][2:]) == counts.matches == count
    finally:
        stop.set()
        thread.join()


def test_a_backup_overwrites_nothing_by_mistake(tmp_path):
    path, other = tmp_path / "pond.db", tmp_path / "notes.txt"
    other.write_text("mine")
    (tmp_path / "link.db").symlink_to(path)
    with open_store(path, create=True) as store:
        for target, replace, cause in [
            (other, False, "--force"),
            (path, True, "in use"),
            (tmp_path / "link.db", True, "in use"),
            (tmp_path / "no" / "copy.db", False, "No such file"),
            (tmp_path, True, "not a file"),
        ]:
            with pytest.raises(StoreError, match=cause):
                store.back_up(str(target), replace=replace)
        store.add([played(1)])
        with store._db.transaction(write=True):
            store._db.run("UPDATE matches SET record = ?", [b"spoilt"])
        with pytest.raises(StoreError, match="damaged"):
            store.back_up(str(other), replace=True)
    assert other.read_text() == "mine"
    assert sorted(os.listdir(tmp_path)) == ["link.db", "notes.txt", "pond.db"]
