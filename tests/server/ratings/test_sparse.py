"""A large ladder's fit gives what the dense one does, whatever shape its pairings have."""

import pytest

from fishpond_bots.arrays import np
from fishpond_server.ratings import fit as fitting
from fishpond_server.ratings import sparse
from tests.rig.ladders import all_errors

BOTS = 200


def pairings(shape, dice):
    a = dice.integers(BOTS, size=4000)
    if shape == "mixed":
        return a, dice.integers(BOTS, size=len(a))
    if shape == "chain":
        return a, (a + 1).clip(max=BOTS - 1)
    if shape == "groups":
        return a, (a // 7 * 7 + dice.integers(7, size=len(a))).clip(max=BOTS - 2)
    # Two halves, and one pair between them.
    return np.append(a, 0), np.append(a // 100 * 100 + dice.integers(100, size=len(a)), BOTS - 1)


@pytest.mark.parametrize("factorise", [True, False])
@pytest.mark.parametrize("anchor", [None, 3])
@pytest.mark.parametrize("shape", ["mixed", "chain", "groups", "halves"])
def test_sparse_and_dense_agree(monkeypatch, shape, anchor, factorise):
    dice = np.random.default_rng(1)
    a, b = pairings(shape, dice)
    truth, games = dice.normal(size=BOTS), dice.choice([1, 3, 500], size=len(a))
    games[-1] = 1
    wins = dice.binomial(games, 1 / (1 + np.exp(truth[b] - truth[a])))
    pairs = np.column_stack([a, b, wins, dice.integers(2, size=len(a)), games - wins])
    dense = fitting.fit(BOTS, pairs, anchor=anchor)
    errors, gaps = all_errors(dense)
    monkeypatch.setattr(fitting, "DENSE_BOTS", 0)
    if not factorise:
        monkeypatch.setattr(sparse, "_MOST_FILL", 0)
    large = fitting.fit(BOTS, pairs, anchor=anchor)
    assert large.ratings == pytest.approx(dense.ratings, abs=0.005)
    assert large.groups.tolist() == dense.groups.tolist()
    for found, expected in zip(all_errors(large), (errors, gaps), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=0.005)
    few = large.errors(chosen := [150, 3, 7])
    np.testing.assert_allclose(few.own, errors[chosen], rtol=1e-3, atol=0.005)
    np.testing.assert_allclose(few.gaps(0), gaps[150, chosen], rtol=1e-3, atol=0.005)


def test_a_fractional_score_enters_with_its_own_scatter():
    scores = np.array([0.7, 0.2, 0.9, 1.3, -0.1, 0.6])
    ties = 4 * scores * (1 - scores)
    rows = [
        (1, 0, score - tie / 2, tie, 1 - score - tie / 2) for score, tie in zip(scores, ties, strict=True)
    ]
    fitted, mean = fitting.fit(2, rows, anchor=0, prior=0), scores.mean()
    assert fitted.ratings[1] == pytest.approx(fitting.ELO * np.log(mean / (1 - mean)))
    expected = fitting.ELO * scores.std() / len(scores) ** 0.5 / (mean * (1 - mean))
    assert fitted.errors([1]).own[0] == pytest.approx(expected)
