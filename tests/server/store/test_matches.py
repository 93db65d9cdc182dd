"""Matches going in and coming out, on both kinds of database."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from fishpond_protocol.errors import UserError
from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_server.store import StoreError, open_store
from tests.rig.mixed_records import aborted, mixed_records
from tests.rig.records import played


def test_every_field_comes_back(store):
    records = [
        *mixed_records(40),
        played(100, versions=("", "naïve '\"%s? 🐟"), move_ms=None, think_ms=(0, 1234.56789), rated=False),
        played(101, forfeit=(0, "resign", 0), ended="2026-02-01T00:00:00.123456+00:00"),
    ]
    assert store.add(records) == len(records)
    assert repr(list(store.records())) == repr(records)


def test_a_match_is_stored_and_counted_once(store):
    first, second = played(1), played(2)
    assert store.add([first, first]) == 1
    changes = store.changes()
    assert (store.add([first]), store.add([]), store.changes()) == (0, 0, changes)
    assert store.add([second, first]) == 1
    assert store.changes() != changes
    [counts] = store.counts()
    assert (store.count(), counts.matches, sum(counts.pairs[0][2:])) == (2, 2, 2)


def test_a_batch_that_fails_leaves_nothing(store):
    with pytest.raises(KeyError):
        store.add([played(1, ("new", "newer")), played(2, deck=("no", "cards"))])
    assert (store.count(), store.bot_names()) == (0, [])
    store.add([played(3, ("other", "newer"))])
    assert [bot.name for bot in store.counts()[0].bots] == ["other", "newer"]


def test_records_come_oldest_first_whenever_they_were_added(store):
    model = played(0)
    records = [
        model._replace(match=f"m{n}", ended=f"2026-01-01T00:00:{n // 40:02}.000Z") for n in range(1100)
    ]
    store.add(records[400:])
    store.add(records[:400])
    reading = store.records()
    first = next(reading)
    store.add([played(5000)])
    assert [first, *reading] == records


def test_the_counts_agree_with_the_matches(store):
    records = mixed_records(90)
    for start in range(0, len(records), 7):
        store.add(records[start : start + 7])
    want_pairs, want = Counter(), Counter()
    for record in (record for record in records if record.rated):
        bots = [
            (record.game, len(record.names), *who) for who in zip(record.names, record.versions, strict=True)
        ]
        for (a, a_place), (b, b_place) in combinations(zip(bots, record.places, strict=True), 2):
            want_pairs[a, b] += a_place <= b_place
            want_pairs[b, a] += b_place <= a_place
        for seat, bot in enumerate(bots):
            want[bot, seat, "matches"] += 1
            want[bot, seat, "wins" if record.places.count(1) == 1 else "shared"] += record.places[seat] == 1
            want[bot, seat, "think_ms"] += record.think_ms[seat]
            left = [one["turn"] for one in record.forfeits if one["seat"] == seat]
            turns = [message["turn"] for message in messages_for(record, seat) if message["type"] == "turn"]
            want[bot, seat, "moves"] += sum(turn < min([*left, len(record.moves)]) for turn in turns)
        for forfeit in record.forfeits:
            want[bots[forfeit["seat"]], forfeit["seat"], forfeit["why"]] += 1
    got_pairs, got = Counter(), Counter()
    for ladder in store.counts():
        bots = {bot.id: (bot.game, bot.players, bot.name, bot.version) for bot in ladder.bots}
        for a, b, wins, ties, losses in ladder.pairs:
            got_pairs[bots[a], bots[b]], got_pairs[bots[b], bots[a]] = wins + ties, losses + ties
        for bot in ladder.bots:
            assert bot.total.matches == sum(results.matches for results in bot.by_seat)
            for seat, results in enumerate(bot.by_seat):
                for key in ("matches", "wins", "shared", "think_ms", "moves"):
                    got[bots[bot.id], seat, key] = getattr(results, key)
                got.update({(bots[bot.id], seat, why): count for why, count in results.forfeits.items()})
    assert (got_pairs, got) == (want_pairs, want)


def test_the_moves_of_each_seat_can_be_given(store):
    store.add([played(1, ("a", "b", "c"), think_ms=(10, 10, 10))], [(1, 2, 0)])
    assert [bot.total.ms_per_move for bot in store.counts()[0].bots] == [10, 5, None]


def test_unrated_and_aborted_matches_are_kept_but_not_rated(store):
    store.add([played(1, rated=False), aborted(2), aborted(3)._replace(rated=True)])
    assert (store.count(), store.counts(), len(store.matches("ann").matches)) == (3, [], 3)


def test_names_that_differ_in_case_are_one_bot_but_versions_are_apart(store):
    store.add([played(1, ("Ann", "bob")), played(2, ("aNN", "bob"))])
    store.add(
        [played(4, ("ANN", "bob"), versions=("b", None)), played(3, ("ann", "bob"), versions=("", None))]
    )
    found = [(bot.version, bot.total.matches, bot.latest) for bot in store.versions("anN")]
    assert found == [("b", 1, True), ("", 1, False), (None, 2, False)]
    store.add([played(5)])
    assert [bot.version for bot in store.versions("ann") if bot.latest] == [None]


def test_a_match_is_found_by_the_start_of_its_id(store):
    ids = ["ab", "abc1", "abc2", "b_x", "Z9"]
    store.add([played(number, match=match) for number, match in enumerate(ids)])
    found = [store.record(start).match for start in ("ab", "abc2", "b", " ABC1\n", "Z")]
    assert found == ["ab", "abc2", "b_x", "abc1", "Z9"]
    with pytest.raises(UserError, match=r"several .* abc1, abc2"):
        store.record("abc")
    for start in ("", "c", "%", "_", "a\0", "\udcff"):
        with pytest.raises(UserError, match="no match"):
            store.record(start)


def test_pages_hold_each_wanted_match_once_newest_first(store):
    records = [record._replace(ended=record.ended[:18] + "0.000Z") for record in mixed_records(70)]
    records.append(played(99, ("ann", "ANN"), rated=False))
    store.add(records)

    def seats(record):
        return [seat for seat, name in enumerate(record.names) if name.lower() == "ann"]

    def lost(record):
        return record.reason != "aborted" and any(record.places[seat] > 1 for seat in seats(record))

    cases = [
        ({}, lambda record: True),
        ({"game": "jambo"}, lambda record: record.game == "jambo"),
        ({"only": "forfeits"}, lambda record: record.forfeits),
        ({"name": "Ann"}, seats),
        ({"name": "ann", "only": "losses"}, lost),
        ({"name": "ann", "only": "forfeits"}, lambda one: {f["seat"] for f in one.forfeits} & {*seats(one)}),
        ({"name": "ann", "version": "2"}, lambda one: "2" in [one.versions[seat] for seat in seats(one)]),
        ({"name": "ann", "players": 2}, lambda one: seats(one) and len(one.names) == 2),
    ]
    for filters, wanted in cases:
        page = store.matches(limit=3, **filters)
        listed = page.matches
        while page.older:
            page = store.matches(limit=3, before=page.older, **filters)
            listed += page.matches
        assert [one.record for one in listed] == [*filter(wanted, records)][::-1] != [], filters
        assert all(one.seat in seats(one.record) for one in listed if "name" in filters)
    assert store.matches("no\0body") == store.matches("ann", version="\0") == ([], None)
    with pytest.raises(UserError, match="not a place"):
        store.matches(before="1 OR 1")


def test_a_seeds_decks_are_given_out_once(store):
    asks = [(7, "jambo", 2, 10), (7, "jambo", 2, 5), (7, "jambo", 3, 1), (-(2**63), "jambo", 2, 1)]
    assert [store.reserve_decks(*ask) for ask in [*asks, asks[0]]] == [0, 10, 0, 0, 15]


def test_writers_can_make_and_share_a_store_while_it_is_read(db):
    records = mixed_records(60)

    def write(seed):
        mine = random.Random(seed).sample(records, len(records))
        with open_store(db, create=True) as store, open_store(db) as reader:
            claim = store.admit("prize", f"token-of-writer-{seed}", True)
            new, decks = 0, []
            for start in range(0, len(mine), 6):
                new += store.add(mine[start : start + 6])
                decks.append(store.reserve_decks(1, "jambo", 2, 1))
                for counts in reader.counts():
                    assert sum(bot.total.matches for bot in counts.bots) == counts.matches * counts.players
            return claim, new, decks

    with ThreadPoolExecutor(3) as threads:
        claims, new, decks = zip(*threads.map(write, range(3)), strict=True)
    assert sorted(claims) == ["claimed", "wrong_token", "wrong_token"]
    assert sum(new) == len(records)
    assert sorted(index for some in decks for index in some) == list(range(30))
    with open_store(db) as store:
        assert list(store.records()) == records
        assert sum(counts.matches for counts in store.counts()) == sum(record.rated for record in records)


def test_a_store_opened_for_reading_cannot_write(db, store):
    with open_store(db) as reader, pytest.raises(StoreError):
        reader.add([played(1)])
    assert store.count() == 0


def test_a_locked_store_gives_up_and_then_recovers(impatient, db, store):
    with open_store(db, write=True) as other, other._db.transaction(write=True):
        with pytest.raises(StoreError, match="locked"):
            store.add([played(1)])
        assert store.admit("ann", None, True) == "unclaimed"
    assert store.add([played(1)]) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE fishpond SET format = 99", "newer"),
        ("DROP TABLE pairs", "damaged"),
        ("DROP TABLE fishpond", "not a"),
    ],
)
def test_a_store_that_this_version_cannot_use_is_refused(db, store, change, cause):
    with store._db.transaction(write=True):
        store._db.run(change)
    for create in (False, True):
        with pytest.raises(StoreError, match=cause):
            open_store(db, create=create)
