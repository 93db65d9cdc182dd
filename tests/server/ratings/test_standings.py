import math

import pytest

from fishpond_server.ratings.standings import history, ladders
from fishpond_server.store import open_store
from tests.rig.mixed_records import mixed_records, results
from tests.rig.records import played, standings_of


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "pond.db", create=True) as store:
        yield store


def test_a_ladder_has_the_figures_of_its_matches(store):
    store.add(results("ann", "Random", 150, 20, 30))
    store.add([played(1, ("ann", "Random"), forfeit=(1, "illegal", 0), think_ms=(0, 0))])
    [ladder] = ladders(store)
    ann, random = ladder.standings
    assert (ladder.matches, ladder.anchor) == (201, "random")
    assert ladder.head_to_head(ladder.standings) == [(1, 2, 151, 20, 30)]
    assert ladder.opponents(random) == [(2, 1, 30, 20, 151)]
    assert (random.rating, random.low, random.high) == (0, 0, 0)
    assert ann.rating == round(400 * math.log10(161.5 / 40.5), 2)
    assert ann.low < ann.rating < ann.high
    assert (ann.matches, ann.wins, ann.shared_wins, ann.win_rate) == (201, 151, 20, round(161 / 201, 4))
    assert ann.ms_per_move == round(1.5 / sum(target == 1 for target, _ in played(0).moves), 3)
    assert (ann.forfeits, random.forfeits, ann.close_to) == (0, 1, [])
    assert random.forfeits_by_cause == {"timeout": 0, "illegal": 1, "disconnect": 0, "resign": 0}


def test_without_random_the_mean_is_zero_and_groups_are_marked(store):
    store.add(results("a", "b", 6, 0, 4) + results("b", "c", 5, 0, 5) + results("x", "y", 90, 0, 10))
    [ladder] = ladders(store)
    rows = [(row.name, row.group, row.close_to) for row in ladder.standings]
    assert rows == [("x", 2, []), ("a", 1, [3, 4]), ("b", 1, []), ("c", 1, [2, 3]), ("y", 2, [])]
    assert ladder.anchor is None
    # `a` and `c` have too few matches for a place, so they don't move the zero.
    ratings = {row.name: row.rating for row in ladder.standings}
    assert (ratings["b"], ratings["x"] + ratings["y"]) == pytest.approx((0, 0), abs=0.02)


def test_the_order_of_the_matches_does_not_matter(store, tmp_path):
    store.add(mixed_records(60))
    with open_store(tmp_path / "other.db", create=True) as other:
        for record in reversed(mixed_records(60)):
            other.add([record])
        assert standings_of(other) == standings_of(store)


def test_ladders_can_be_chosen(store):
    assert ladders(store) == []
    store.add(mixed_records(60))
    assert [ladder.players for ladder in ladders(store, "jambo")] == [2, 3, 6]
    assert [ladder.game for ladder in ladders(store, players=6)][::3] == ["go-fish", "jambo"]


def test_a_rating_over_time_starts_when_the_bot_did_and_ends_now(store):
    records = results("old", "random", 100, 0, 100) + results("ann", "random", 0, 0, 100)
    records += results("ann", "random", 900, 0, 0, start=300)
    records = [
        record._replace(ended=f"2026-01-01T00:00:{n / 100:06.3f}Z") for n, record in enumerate(records)
    ]
    for start in range(0, len(records), 10):
        store.add(records[start : start + 10])
    ann = ladders(store)[0].standings[0]
    points = history(store, ann.bot, 8)
    assert len(points) == 8
    assert 200 < points[0].matches <= 230 and points[0].high < 0
    assert [point.rating for point in points[1:]] == sorted({point.rating for point in points[1:]})
    assert points[-1] == (records[-1].ended, 1200, ann.rating, ann.low, ann.high)
