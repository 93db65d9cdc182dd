import math
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_server.ratings.fit import ELO, Z95, fit
from fishpond_server.store.luck import LUCK_UNIT
from tests.rig.ladders import all_errors, coverage, drawn_from, play_pool, swinging, synthetic

counts = st.one_of(st.integers(0, 5), st.integers(0, 10**7))
results = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), counts, counts, counts), max_size=12)


def errors(fitted):
    return all_errors(fitted)[0]


def apart(fitted):
    return abs(fitted.ratings[:, None] - fitted.ratings) > Z95 * all_errors(fitted)[1]


def test_the_published_bradley_terry_case():
    """Citations among four journals, from the R package BradleyTerry2."""
    wins = [(0, 730, 498, 221), (33, 0, 68, 17), (320, 813, 0, 142), (284, 276, 325, 0)]
    pairs = [(a, b, wins[a][b], 0, wins[b][a]) for a, b in combinations(range(4), 2)]
    strengths = fit(4, pairs, anchor=0, prior=0).ratings / ELO
    assert strengths.round(3).tolist() == [0, -2.949, -0.480, 0.269]
    assert fit(4, pairs, anchor=0).ratings == pytest.approx(strengths * ELO, abs=1)


def test_two_bots_get_the_published_elo_and_margin():
    """From fastchess's tests, whose margin is taken on the score rather than on the rating."""
    fitted = fit(2, [(1, 0, 136, 111, 96)], anchor=0, prior=0)
    assert fitted.ratings[1] == pytest.approx(40.70, abs=0.005)
    assert Z95 * errors(fitted)[1] == pytest.approx(30.43, abs=0.1)


@pytest.mark.parametrize(("wins", "sure"), [(1, False), (3, False), (10, True), (10**9, True)])
def test_an_unbeaten_bot_has_a_finite_rating(wins, sure):
    fitted = fit(2, [(0, 1, wins, 0, 0)])
    assert fitted.ratings[0] - fitted.ratings[1] == pytest.approx(400 * math.log10(2 * wins + 1))
    assert 100 < all_errors(fitted)[1][0, 1] < 300
    assert apart(fitted)[0, 1] == sure


def test_all_ties_give_equal_ratings_ever_more_surely():
    few, many = (fit(2, [(0, 1, 0, ties, 0)]) for ties in (2, 2000))
    assert few.ratings.tolist() == many.ratings.tolist() == [0, 0]
    assert errors(few)[0] > 50 > 1 > errors(many)[0] > 0
    assert not apart(many).any()


def test_with_no_games_nothing_is_known():
    assert errors(fit(0, [])).size == 0
    fitted = fit(2, [(0, 1, 0, 0, 0)], anchor=0)
    assert (fitted.ratings.tolist(), errors(fitted).tolist()) == ([0, 0], [math.inf] * 2)
    assert not apart(fitted).any()


def test_bots_never_linked_are_not_compared():
    fitted = fit(5, [(0, 1, 900, 0, 100), (1, 2, 5, 0, 5), (3, 4, 100, 0, 900)], anchor=3)
    assert fitted.groups.tolist() == [1, 1, 1, 0, 0]
    assert (fitted.ratings[3], sum(fitted.ratings[:3])) == pytest.approx((0, 0), abs=1e-6)
    assert apart(fitted)[0].tolist() == [False, True, True, False, False]


def test_a_gap_can_be_sure_though_both_ratings_are_not():
    fitted = fit(3, [(1, 0, 3, 0, 2), (1, 2, 5500, 0, 4500)], anchor=0)
    assert min(errors(fitted)[1:]) > 100 > fitted.ratings[1] - fitted.ratings[2]
    assert apart(fitted)[1, 2] and not apart(fitted)[0, 1]


def test_tied_winners_are_equal_and_above_the_bot_they_beat():
    ratings = fit(3, [(0, 1, 0, 1, 0), (0, 2, 1, 0, 0), (2, 1, 0, 0, 1)], players=3).ratings
    assert ratings[0] == pytest.approx(ratings[1])
    assert ratings[1] > ratings[2]


@given(results, st.permutations(range(6)))
def test_any_results_give_finite_ratings_that_do_not_depend_on_order(pairs, number):
    fitted = fit(6, pairs)
    turned = fit(6, [(number[b], number[a], lost, tied, won) for a, b, won, tied, lost in reversed(pairs)])
    assert all(map(math.isfinite, [*fitted.ratings, *fitted.errors(range(6)).covariance.flat]))
    assert turned.ratings[number] == pytest.approx(fitted.ratings, abs=0.01)
    assert errors(turned)[number] == pytest.approx(errors(fitted), rel=1e-3, abs=0.01)


@pytest.mark.parametrize("players", [2, 4, 6])
def test_intervals_hold_the_truth_on_synthetic_matches(players):
    own, gaps = coverage(*synthetic([0, -60, 40, 40, 100, 160, 250, 400], players), matches=500, ladders=400)
    assert 0.93 <= own <= 0.97 and 0.93 <= gaps <= 0.97


@pytest.mark.parametrize("players", [2, 4, 6])
def test_intervals_hold_the_truth_on_played_matches_as_played_and_less_their_luck(players):
    tables, places, luck = play_pool("go-fish-pairs", players, 400)
    for results in ([places], [places, luck]):
        own, gaps = coverage(*drawn_from(tables, *results), matches=300, ladders=300)
        assert 0.93 <= own <= 0.97 and 0.93 <= gaps <= 0.97


def test_luck_moves_a_rating_and_narrows_its_interval():
    """Of 60 wins in 100, the cards gave 0.4 of each win and took 0.35 of each loss."""
    luck = [60 * 0.4 - 40 * 0.35, (60 * 0.4 + 40 * 0.35) / 2, 60 * 0.4**2 + 40 * 0.35**2]
    raw, adjusted = (
        fit(2, [(1, 0, 60, 0, 40, *sums)], anchor=0, prior=0) for sums in ([], [x / LUCK_UNIT for x in luck])
    )
    assert (raw.ratings[1], adjusted.ratings[1]) == pytest.approx((70.4, 0), abs=0.1)
    assert adjusted.luck.tolist() == pytest.approx([-10, 10])
    # Results less their luck are 0.6 and 0.35.
    assert errors(adjusted)[1] == pytest.approx(4 * ELO * math.sqrt(60 * 0.1**2 + 40 * 0.15**2) / 100)


@given(st.lists(st.tuples(st.sampled_from([-0.5, 0, 0.5]), st.floats(-3, 3)), min_size=1, max_size=6))
def test_luck_that_is_more_than_all_a_bots_points_leaves_it_finite(matches):
    rows = [
        (1, 0, lead > 0, lead == 0, lead < 0, *(luck * each / LUCK_UNIT for each in (1, lead, luck)))
        for lead, luck in matches
    ]
    fitted = fit(2, rows, anchor=0)
    assert abs(fitted.ratings[1]) < 1200 and 0 < errors(fitted)[1] < math.inf


@pytest.mark.parametrize("players", [3, 6])
def test_the_interval_of_a_bot_that_comes_first_or_last_holds_too(players):
    own, _ = coverage(*swinging(players), matches=300, ladders=500, bots=slice(1, 2))
    assert 0.93 <= own <= 0.97
