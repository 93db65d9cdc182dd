import pytest

from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_bots.go_fish.luck.net import VERSION
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_server.ratings import luck
from fishpond_server.ratings.standings import luck_reminder
from fishpond_server.store import open_store
from tests.rig.command import fishpond
from tests.rig.mixed_records import mixed_records
from tests.rig.records import played, standings_of


def sums(store):
    return [list(ladder.pairs.flat) for ladder in store.counts()]


def test_matches_count_as_played_until_their_luck_is_stored(store):
    records = [played(number, ("ann", "bob")[:: (-1) ** number]) for number in range(30)]
    store.add(records)
    before = standings_of(store)
    assert luck_reminder(store) == "The luck is still in 30 matches. To take it out, run: fishpond luck"
    assert luck.catch_up(store, 1000) == 30 and luck_reminder(store) is None
    assert standings_of(store, raw=True) == before and not before[0]["adjusted"]
    [after] = standings_of(store)
    assert after["adjusted"] and after["head_to_head"][0]["ties"] == before[0]["head_to_head"][0]["ties"]
    old, new = ({row["name"]: row for row in ladder["standings"]} for ladder in (before[0], after))
    assert [old["ann"][key] for key in ("wins", "matches")] == [
        new["ann"][key] for key in ("wins", "matches")
    ]
    shares = luck_of(list(map(replay, records))).shares
    assert new["ann"]["luck"] == pytest.approx(shares[::2, 0].sum() + shares[1::2, 1].sum(), abs=0.1)
    with store._db.transaction():
        assert store._db.run("SELECT DISTINCT version FROM luck") == [(VERSION,)]


def test_the_sums_do_not_depend_on_the_batches_or_on_what_came_between(store, tmp_path, monkeypatch):
    records = mixed_records(60)
    with open_store(tmp_path / "whole.db", create=True) as whole:
        for start in range(0, 60, 20):
            whole.add(records[start : start + 20])
        luck.catch_up(whole, 60)
        monkeypatch.setattr(luck, "BATCH", 7)
        for start in range(0, 60, 20):
            store.add(records[start : start + 20])
            assert luck.catch_up(store, 1) == 7
        assert store.count_luck_due() == 39
        assert luck.catch_up(store, 1000) == 39
        # A figure's last digit can depend on what else numpy was multiplying.
        for ours, theirs in zip(sums(store), sums(whole), strict=True):
            assert ours == pytest.approx(theirs, abs=5)


def test_of_two_writers_with_one_batch_only_the_first_counts(db, store):
    store.add(mixed_records(10))
    with open_store(db, write=True) as other:
        ours, theirs = luck.next_batch(store), luck.next_batch(other)
        store.add(mixed_records(15))
        assert store.add_luck(ours)
        once = sums(store)
        assert not other.add_luck(theirs) and sums(store) == once
    assert store.count_luck_due() == 5


def test_a_batch_from_another_store_is_not_taken(store, tmp_path):
    with open_store(tmp_path / "other.db", create=True) as other:
        for each in (store, other):
            each.add(mixed_records(5))
        assert not store.add_luck(luck.next_batch(other))


def test_matches_that_are_unrated_or_do_not_replay_get_none(store):
    broken = played(2)._replace(moves=((0, "A"),))
    store.add([played(1, rated=False), broken, played(3)._replace(game="snap")])
    assert luck.catch_up(store, 10) == 3 and store.count_luck_due() == 0
    assert [ladder["adjusted"] for ladder in standings_of(store)] == [False]


def test_a_backup_keeps_the_luck_and_an_import_works_it_out_again(db, store, tmp_path):
    store.add(mixed_records(20))
    luck.catch_up(store, 20)
    fishpond("backup", tmp_path / "copy.db", "--db", db)
    exported = fishpond("export", "--db", db).stdout
    assert "luck" not in exported
    fishpond("import", "--db", tmp_path / "new.db", input=exported.replace("{", '{"luck": [9.0], ', 1))
    with open_store(tmp_path / "copy.db") as copy, open_store(tmp_path / "new.db") as new:
        assert sums(copy) == sums(store) and copy.count_luck_due() == 0
        assert standings_of(new) == standings_of(store, raw=True) != standings_of(store)
        assert "run: fishpond luck" in fishpond("standings", "--db", tmp_path / "new.db").stderr
        assert fishpond("luck", "--db", tmp_path / "new.db").stdout == "Worked out the luck of 20 matches.\n"
        assert standings_of(new) == standings_of(store)
