"""Seasons' uploads, their tasks and their matches, in both databases."""

import json

import pytest

from fishpond_protocol.errors import UserError
from fishpond_server.ratings.luck import catch_up
from fishpond_server.ratings.season import counts_of
from fishpond_server.ratings.standings import Ladder, ladders
from fishpond_server.store import open_store, tasks
from fishpond_server.store.export import line_of, record_of
from fishpond_server.store.seasons import BURST, Final, Refused, entries_of
from fishpond_server.store.tasks import Finished, new_task
from tests.rig.records import played
from tests.rig.seasons import NOW, SPRING, accept

HOSTED = [played(n, season="spring", stage="hosted") for n in range(10, 16)]


@pytest.fixture
def store(store):
    store.add_season(SPRING)
    return store


@pytest.fixture
def claims_lapse(monkeypatch):
    """As if every worker died as soon as it had a task."""
    monkeypatch.setattr(tasks, "CLAIM_SECONDS", -1)


def test_a_seasons_matches_stay_apart_from_the_open_ladders(store):
    own = [played(n, ("ann", "cy")) for n in range(3)]
    store.add([*own, *HOSTED, played(20, season="spring", stage="final")])
    catch_up(store, 100)
    [ladder] = ladders(store)
    assert (ladder.matches, {row.name for row in ladder.standings}) == (3, {"ann", "cy"})
    assert [each.record for each in store.matches().matches] == own[::-1]
    assert [each.record for each in store.matches("ann").matches] == own[::-1]
    assert (store.games(), store.bot_names(), store.versions("bob")) == (["go-fish"], ["ann", "cy"], [])
    hosted = Ladder(counts_of(store, SPRING, "hosted"))
    assert (hosted.game, hosted.matches, hosted.adjusted) == ("go-fish", 6, True)
    assert counts_of(store, SPRING, "final").matches == 1
    assert list(store.records())[3:9] == HOSTED


def test_only_a_seasons_match_is_exported_with_a_season():
    assert not {"season", "stage"} & json.loads(line_of(played(0))).keys()
    line = json.loads(line_of(HOSTED[0]))
    assert line["season"] == "spring" and record_of(json.dumps(line)) == HOSTED[0]
    del line["stage"]
    assert record_of(json.dumps(line)) == HOSTED[0]
    with pytest.raises(ValueError, match="`season` must be"):
        record_of(json.dumps(line | {"season": "a/b"}))


def test_the_last_good_upload_to_arrive_plays_whichever_is_checked_first(store):
    ids = [store.add_upload("spring", "Ann", "bot.py", bytes([n]), NOW + n) for n in range(3)]
    first = store.claim_task(["spring"])
    assert first.bots == ids[:1] and store.claim_task(["spring"]) is None, "one check at a time for a name"
    store.give_back_task(first, host_fault="the disk is full")
    for version in ("v1", None):
        store.finish_check(store.claim_task(["spring"]), version, "its answer")
    assert store.uploads("spring")[0].state == "waiting", "a fault of the host rejects nothing"
    with store._db.transaction(write=True):
        store._db.run("UPDATE tasks SET due = 0")
    store.finish_check(store.claim_task(["spring"]), "v1", "")
    assert [entry.id for entry in entries_of(store.uploads("spring"))] == [ids[1]]
    assert store.upload_texts(ids[2]) == {"report": "its answer", "log": "", "failure": ""}


def test_an_upload_is_refused_past_a_limit_and_leaves_nothing(store):
    def refusal(name, data, when=NOW):
        with pytest.raises(Refused) as refused:
            store.add_upload("spring", name, "bot.py", data, when)
        return refused.value.why

    store.change_season("spring", storage_mb=1, closes=NOW + 700_000)
    for n in range(BURST):
        store.add_upload("spring", "ann", "bot.py", b"x" * 700_000, NOW + n)
    assert refusal("ANN", b"y", NOW + 599_000) == "rate"
    assert refusal("bob", b"y" * 400_000) == "storage"
    assert refusal("bob", b"y", NOW + 700_000) == "closed"
    assert len(store.uploads("spring")) == len(store.tasks("spring")) == BURST
    store.add_upload("spring", "ann", "bot.py", b"y", NOW + 699_999)


def test_a_banned_name_has_no_uploads_and_a_removed_one_leaves_none_to_its_next_holder(store):
    store.issue(["ann", "bob"])
    accept(store, "ann"), accept(store, "bob")
    store.ban(["ann"]), store.remove(["bob"])
    assert store.uploads("spring") == []
    store.unban(["ann"])
    assert [upload.name for upload in store.uploads("spring")] == ["ann"]


def test_one_attempt_alone_is_stored(store, claims_lapse):
    bots = [accept(store, "ann"), accept(store, "bob")]
    matches = [[0, [0, 1]], [1, [1, 0]]]
    assert store.advance_final(SPRING, Final("k", 2, 0, bots), [new_task("spring", "final", bots, matches)])
    assert not store.advance_final(SPRING, Final("other", 2, 0, bots)), "another worker was quicker"
    lost, held = store.claim_task(["spring"]), store.claim_task(["spring"])
    assert held.id == lost.id and not store.renew_claim(lost) and store.renew_claim(held)
    store.finish_batch(lost, Finished(HOSTED[:2], [], {}, {}))
    assert store.count() == 0
    for _ in range(2):
        store.finish_batch(held, Finished(HOSTED[2:3], matches[1:], {}, {bots[0]: "hello"}))
    assert store.count() == 1 and store.upload_texts(bots[0])["log"] == "hello"
    assert store.claim_task(["spring"]).matches == matches[1:]
    with pytest.raises(UserError, match="has begun"):
        store.change_season("spring", closes=0)


def test_an_entry_at_repeated_deaths_is_run_alone_and_then_benched(store):
    killer, bystander = accept(store, "ann"), accept(store, "bob")
    for _ in range(2):
        task = store.add_claimed_task(new_task("spring", "hosted", [killer, bystander, "memory"], []))
        store.give_back_task(task, died=True)
    ran = []
    while task := store.claim_task(["spring"]):
        ran.append((task.kind, *task.bots))
        if task.bots == [killer]:
            store.give_back_task(task, died=True)
        else:
            store.finish_batch(task, Finished([], [], {}, {}))
    assert sorted(ran) == sorted([("trial", killer)] * 3 + [("trial", bystander)])
    state = {upload.id: (bool(upload.benched), upload.deaths) for upload in store.uploads("spring")}
    assert state == {killer: (True, 5), bystander: (False, 0)}


def test_an_entry_is_benched_only_for_failing_twice_running(store):
    bot = accept(store, "ann")
    for failed, benched in (({bot: "why"}, ""), ({}, ""), ({bot: "why"}, ""), ({bot: "why"}, "why")):
        task = store.add_claimed_task(new_task("spring", "hosted", [bot], []))
        store.finish_batch(task, Finished([], [], failed, {}))
        assert store.uploads("spring")[0].benched == benched


def test_a_backup_carries_everything(store, tmp_path):
    data = bytes(range(256)) * 2000
    accept(store, "ann")
    store.add_upload("spring", "bob", "bot.zip", data, NOW)
    store.add(HOSTED)
    store.back_up(str(tmp_path / "backup.db"))
    with open_store(tmp_path / "backup.db") as copy:
        assert (copy.seasons(), copy.tasks("spring")) == ([SPRING], store.tasks("spring"))
        assert copy.uploads("spring") == store.uploads("spring")
        assert copy.upload_data(copy.uploads("spring", "bob")[0].digest) == data
        assert list(copy.records()) == HOSTED and not ladders(copy)
