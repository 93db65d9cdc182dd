"""Simulated ladders whose true ratings are known.

A world is those ratings, with bot 0 at 0, and a function that draws the tables and places of some matches.
"""

from itertools import combinations

from fishpond_server.ratings.fit import ELO, Z95, fit

# isort: split
import numpy as np


def synthetic(ratings, players):
    """Ranking by strength plus Gumbel noise gives each two bots exactly their Bradley-Terry chances."""
    truth = np.array(ratings, dtype=float)

    def draw(dice, matches):
        tables = dice.random((matches, len(truth))).argsort(axis=1)[:, :players]
        return tables, -(truth[tables] / ELO + dice.gumbel(size=tables.shape))

    return truth, draw


def drawn_from(pool):
    """The world in which every match is one of these (table, places)."""
    tables, places = map(np.array, zip(*pool, strict=True))

    def draw(dice, matches):
        chosen = dice.integers(len(pool), size=matches)
        return tables[chosen], places[chosen]

    return rate(tables.max() + 1, tables, places, prior=0).ratings, draw


def rate(bots, tables, places, **options):
    players = tables.shape[1]
    counts = np.zeros((bots, bots, 3), dtype=int)
    for a, b in combinations(range(players), 2):
        np.add.at(
            counts, (tables[:, a], tables[:, b], 1 + np.sign(places[:, a] - places[:, b]).astype(int)), 1
        )
    pairs = [(a, b, *counts[a, b]) for a in range(bots) for b in range(bots)]
    return fit(bots, pairs, players, anchor=0, **options)


def all_errors(fitted):
    """The standard error of each rating, and of the difference of each two."""
    bots = range(len(fitted.ratings))
    errors = fitted.errors(bots)
    return errors.own, np.array([errors.gaps(bot) for bot in bots])


def coverage(truth, draw, matches, ladders):
    """The shares of 95% intervals that hold the truth: of the ratings, and of their differences."""
    dice = np.random.default_rng(matches)
    pairs = np.triu_indices(len(truth), 1)
    own, gaps = [], []
    for _ in range(ladders):
        fitted = rate(len(truth), *draw(dice, matches))
        off = fitted.ratings - truth
        errors, gap_errors = all_errors(fitted)
        own.append((np.abs(off) <= Z95 * errors)[1:])
        gaps.append((np.abs(off[:, None] - off) <= Z95 * gap_errors)[pairs])
    return np.mean(own), np.mean(gaps)
