from math import isfinite
from random import Random
from statistics import fmean

import pytest

from benchmarks import duel_errors
from fishpond_server.ratings.sequential import (
    MAX_ELO,
    SequentialTest,
    log_likelihood_ratio,
    logistic_estimate,
    logistic_score,
    normalised_score,
)


def moments(counts):
    scores = [step / (len(counts) - 1) for step in range(len(counts))]
    mean = fmean(scores, counts)
    return sum(counts), mean, fmean([(score - mean) ** 2 for score in scores], counts)


@pytest.mark.parametrize(
    ("counts", "normalised", "bounds", "ratio"),
    [
        ((365, 16618, 36229, 16974, 390), True, (0, 2), 2.25),
        ((127, 4883, 10712, 5150, 104), True, (-1.75, 0.25), 3.01),
        ((223, 9863, 21279, 10037, 246), False, (0.5, 2.5), -3.07),
    ],
)
def test_ratios_published_by_fastchess(counts, normalised, bounds, ratio):
    pairs, mean, variance = moments(counts)
    scores = [normalised_score(elo, variance) if normalised else logistic_score(elo) for elo in bounds]
    assert log_likelihood_ratio(pairs, mean, variance, *scores) == pytest.approx(ratio, abs=0.01)


@pytest.mark.parametrize(
    ("counts", "elo", "reach"), [((34, 54, 63, 64, 75), 55.58, 27.65), ((96, 111, 136), 40.70, 30.43)]
)
def test_estimates_published_by_fastchess(counts, elo, reach):
    found = logistic_estimate(*moments(counts))
    assert (found.elo, (found.high - found.low) / 2) == pytest.approx((elo, reach), abs=0.01)


def test_a_running_test_agrees_with_the_published_estimate():
    test = SequentialTest(0.1)
    for step, count in enumerate((34, 54, 63, 64, 75)):
        for _ in range(count):
            test.add(step / 4)
    elo, low, high = test.running_estimate()
    assert elo == pytest.approx(55.58, abs=0.01)
    assert 27.65 < (high - low) / 2 < 28


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize(("score", "verdict"), [(1, "better"), (0, "worse"), (0.5, "equal")])
def test_like_results_reach_a_verdict_but_not_at_once(normalised, score, verdict):
    test = SequentialTest(20, normalised=normalised)
    while test.verdict == "undecided":
        assert 0 < test.pairs_to_go() < 10_000
        test.add(score)
        elo, low, high = test.running_estimate()
        assert -MAX_ELO <= low <= elo <= high <= MAX_ELO and low < high and isfinite(elo)
    _, low, high = test.estimate()
    assert test.verdict == verdict and 8 <= test.pairs < 1500
    assert {"better": low > 0, "worse": high < 0, "equal": -20 <= low < 0 < high <= 20}[verdict]
    pairs = test.pairs
    test.add(1 - score)
    assert (test.pairs, test.verdict, test.pairs_to_go()) == (pairs, verdict, 0)


def test_no_games_say_nothing():
    test = SequentialTest(20)
    assert (test.verdict, test.estimate()) == ("undecided", (0, -MAX_ELO, MAX_ELO))


@pytest.mark.parametrize("model", duel_errors.MODELS, ids=lambda model: model.__name__)
@pytest.mark.parametrize(("elo", "duels"), [(100, 500), (300, 1500)])
def test_error_rates_hold_when_few_pairs_decide(model, elo, duels):
    equal, apart = (duel_errors.simulate(model, elo, truth, duels) for truth in (0, elo))
    assert fmean(test.verdict != "equal" for test in equal) <= 0.05
    assert fmean(test.verdict == "better" for test in apart) >= 0.95


def test_error_rates_hold_at_the_default_gap():
    equal, apart = (duel_errors.simulate(duel_errors.independent, 20, truth, 200) for truth in (0, -20))
    assert fmean(test.verdict != "equal" for test in equal) <= 0.05
    assert fmean(test.verdict == "worse" for test in apart) >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("truth", [50, 100, 250])
def test_the_interval_holds_when_a_duel_stops_and_agrees_with_its_verdict(truth):
    tests = duel_errors.simulate(duel_errors.independent, 100, truth, 400)
    found = [(test.verdict, *test.estimate()) for test in tests]
    assert 0.93 <= fmean(low <= truth <= high for _, _, low, high in found) <= 0.97
    assert 0.43 <= fmean(elo > truth for _, elo, _, _ in found) <= 0.57
    for verdict, _, low, high in found:
        assert {"better": low > 0, "worse": high < 0, "equal": low >= -100 and high <= 100}[verdict]


def test_an_undecided_duels_interval_rules_out_neither_verdict():
    test, dice = SequentialTest(20), Random(1)
    while test.pairs < 20 or test.running_estimate().high >= -5:
        test.add(duel_errors.independent(dice, -50))
    _, low, high = test.estimate()
    assert test.verdict == "undecided" and low <= -20 and high >= 0


def test_the_forecast_of_pairs_to_go_is_about_right():
    dice, forecasts, needed = Random(1), [], []
    for _ in range(300):
        test, truth = SequentialTest(60), dice.uniform(-90, 90)
        for _ in range(40):
            test.add(duel_errors.independent(dice, truth))
        forecasts.append(test.pairs_to_go())
        before = test.pairs
        while test.verdict == "undecided":
            test.add(duel_errors.independent(dice, truth))
        needed.append(test.pairs - before)
    assert fmean(forecasts) == pytest.approx(fmean(needed), rel=0.3)
