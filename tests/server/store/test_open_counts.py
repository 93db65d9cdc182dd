import pytest

from fishpond_server.store import StoreError, open_store
from fishpond_server.store.open_counts import open_counts
from tests.rig.records import played

ANN, BOB = ("go-fish", 2, "ann", None), ("go-fish", 2, "bob", None)


def counts(store, ladder=None):
    with store._db.transaction():
        names = dict(store._db.run("SELECT id, name FROM bots"))
        return {names[bot]: count for bot, count in open_counts(store._db, ladder).items()}


def test_counts_add_up_over_servers_and_outlast_one_that_never_finished(db, store):
    with open_store(db, write=True) as other:
        other.add([played(1)], None, {ANN: 5, BOB: 0})
    store.add([played(2, ("Ann", "bob"))], None, {ANN: 3, BOB: 2})
    store.add([played(3, ("cy", "di"), "jambo", versions=("1", "2"))], None, {("jambo", 2, "cy", "1"): 7})
    assert (counts(store), counts(store, 2)) == ({"ann": 8, "bob": 2, "cy": 7}, {"cy": 7})
    store.add([played(4)], None, {ANN: 0, BOB: 0})
    assert counts(store, 1) == {"ann": 5}


def test_a_count_that_is_unchanged_or_zero_costs_no_statement(store, monkeypatch):
    store.add([played(1)], None, {ANN: 4, BOB: 0})
    run, statements = store._db.run, []
    monkeypatch.setattr(store._db, "run", lambda sql, *values: statements.append(sql) or run(sql, *values))
    store.add([played(2)], None, {ANN: 4, BOB: 0})
    assert statements and not any("open_counts" in sql for sql in statements)


@pytest.mark.parametrize("committed", [False, True])
def test_counts_are_right_after_a_write_is_repeated(store, monkeypatch, committed):
    store.add([played(1)], None, {ANN: 4, BOB: 0})
    commit = store._db._commit

    def fail():
        if committed:
            commit()
        raise StoreError("no answer")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(store._db, "_commit", fail)
        store.add([played(2)], None, {ANN: 0, BOB: 3})
    store.add([played(2)], None, {ANN: 0, BOB: 0})
    assert counts(store) == {}
