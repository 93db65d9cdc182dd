from fishpond_server.store import moments, open_store
from tests.rig.records import played


def test_a_moment_is_copied_a_part_at_a_time(store, monkeypatch, tmp_path):
    monkeypatch.setattr(moments, "_PART", 4)
    run, fetched = store._db.run, []

    def spy(*statement):
        fetched.append(len(rows := run(*statement)))
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(store._db, "run", spy)
        store.add([played(number, ("ann", f"new-{number}")) for number in range(22)])
    assert max(fetched) == 4
    [then] = store.counts()
    store.add([played(100)])
    store.back_up(str(tmp_path / "copy.db"))
    with open_store(tmp_path / "copy.db") as copy:
        for one in (store, copy):
            first, now = one.moments(one.versions("ann")[0])
            assert (first.matches, first.pairs, len(now.pairs)) == (22, then.pairs, 23)
