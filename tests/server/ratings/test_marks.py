import numpy as np
import pytest

from fishpond_server.ratings import shares, surprises
from tests.rig.ladders import as_played, synthetic

NAMES = list(map(str, range(10)))


def season(players, seed, matches=3000):
    return synthetic(np.linspace(0, 200, 10), players)[1](np.random.default_rng(seed), matches)


def test_a_share_is_points_less_luck_and_a_benched_bot_loses_the_rest():
    tables, places = np.array([[0, 1], [1, 0]] * 2), np.array([[1, 2], [1, 2], [1, 1], [1, 1]])
    luck = np.zeros((4, 2, 2))
    luck[0, 0, 1], luck[1, 0, 1] = 0.3, 0.1
    played = as_played(2, tables, places, luck)
    [share] = shares(played, ["0"], 8)
    assert share.share == pytest.approx((2 - 0.3 + 0.1) / 4) and share.low < 0.2 and share.high > 0.7
    played[0][0].standings[0].benched = True
    assert next(shares(as_played(2, tables, places), ["0"], 8)).share == 0.5
    assert next(shares(played, ["0"], 8)).share == pytest.approx(0.23, abs=0.005)


def test_one_that_lost_every_match_is_not_sure_to_lose_the_next():
    [share] = shares(as_played(2, np.array([[0, 1]] * 100), np.array([[2, 1]] * 100)), ["0"], 0)
    assert (share.share, share.low) == (0, 0) and 0.02 < share.high < 0.04


@pytest.mark.parametrize("players", [2, 4])
def test_honest_ladders_seldom_have_a_surprise(players):
    assert sum(bool(surprises(as_played(10, *season(players, seed)), NAMES)) for seed in range(40)) <= 2


def test_one_that_gives_way_to_another_is_listed_once():
    tables, places = season(2, 0)
    together = np.isin(tables, [3, 7]).all(axis=1)
    places[together] = tables[together] == 7
    [found] = surprises(as_played(10, tables, places), NAMES)
    assert found[:3] == ("3", "7", False) and (found.matches, found.share) == (together.sum(), 1)
    assert not surprises(as_played(10, tables, places), NAMES[:5])


def test_one_that_does_well_beside_another_is_listed():
    tables, places = season(4, 0)
    places -= 2 * ((tables == 3) & (tables == 7).any(axis=1, keepdims=True))
    assert ("3", "7", True) in [each[:3] for each in surprises(as_played(10, tables, places), NAMES)[:2]]
