import shutil
from pathlib import Path

from fishpond_server.store import open_store
from fishpond_server.store.runs import HeldName

ANN, BOB = HeldName("Ann", "file:李.py", ""), HeldName("bob", "canvas:7", "pike")


def names_in(store):
    found = []
    store.give_names(lambda held: found.extend(held) or [])
    return found


def test_names_and_the_last_run_are_kept_and_survive_a_backup(store, tmp_path):
    assert store.last_run() is None and names_in(store) == []
    store.give_names(lambda held: [ANN._replace(asked="old"), BOB])
    store.give_names(lambda held: [ANN])
    for account in ({"first": 1}, {"reason": "\0 \udcff →"}):
        store.save_run(account)
    store.back_up(str(tmp_path / "copy.db"))
    with open_store(tmp_path / "copy.db", write=True) as copy:
        for each in (store, copy):
            assert names_in(each) == [BOB, ANN] and each.last_run() == account


def test_a_released_store_has_no_last_run(tmp_path):
    with open_store(shutil.copy(Path(__file__).parents[1] / "fixtures/format-1.db", tmp_path)) as store:
        assert store.last_run() is None
