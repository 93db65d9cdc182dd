"""Simulated ladders whose true ratings are known.

A world is those ratings, with bot 0 at 0, and a function that draws the tables and places of some matches.
"""

from itertools import combinations
from random import Random
from types import SimpleNamespace

from fishpond_bots import play_match
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_server.ratings.fit import ELO, Z95, Sample, fit
from fishpond_server.store.luck import LUCK_UNIT

from .styles import FIELD

# isort: split
import numpy as np


def synthetic(ratings, players):
    """Ranking by strength plus Gumbel noise gives each two bots exactly their Bradley-Terry chances."""
    truth = np.array(ratings, dtype=float)

    def draw(dice, matches):
        tables = dice.random((matches, len(truth))).argsort(axis=1)[:, :players]
        return tables, -(truth[tables] / ELO + dice.gumbel(size=tables.shape))

    return truth, draw


def swinging(players):
    """Among equals, bot 1 comes first in half its matches, and last in the rest."""

    def draw(dice, matches):
        tables = dice.random((matches, 8)).argsort(axis=1)[:, :players]
        return tables, dice.random(tables.shape) + (tables == 1) * dice.choice([-1, 1], size=(matches, 1))

    return np.zeros(8), draw


def play_pool(game, players, matches):
    """The tables, places and luck of some matches among the bots of FIELD."""
    tables = [Random(number).sample(range(len(FIELD)), players) for number in range(matches)]
    ends = [play_match([FIELD[bot] for bot in table], game, number) for number, table in enumerate(tables)]
    return np.array(tables), np.array([end.places() for end in ends]), luck_of(ends).above


def drawn_from(tables, *results):
    """The world in which every match is one of these. `results` are their places, and perhaps their luck."""

    def draw(dice, matches):
        chosen = dice.integers(len(tables), size=matches)
        return [each[chosen] for each in (tables, *results)]

    return rate(tables.max() + 1, tables, *results, prior=0).ratings, draw


def rate(bots, tables, places, luck=None, anchor=0, **options):
    players = tables.shape[1]
    a, b = np.array(list(combinations(range(players), 2))).T
    lead = np.sign(places[:, b] - places[:, a]) / 2
    luck = 0 * lead if luck is None else luck[:, a, b]
    sample = Sample(tables, lead + 0.5, luck) if players > 2 else None
    columns = [lead > 0, lead == 0, lead < 0, *(luck * each / LUCK_UNIT for each in (1, lead, luck))]
    pair = (tables[:, a] * bots + tables[:, b]).ravel()
    sums = [np.bincount(pair, column.ravel(), bots * bots) for column in columns]
    return fit(
        bots,
        np.column_stack([*divmod(np.arange(bots * bots), bots), *sums]),
        players,
        anchor,
        sample=sample,
        **options,
    )


def as_played(bots, tables, places, luck=None):
    """What `shares` and `surprises` take. Each bot's name is its number."""
    a, b = np.triu_indices(tables.shape[1], 1)
    lead, fitted = np.sign(places[:, b] - places[:, a]) / 2, rate(bots, tables, places, luck)
    rows = [
        SimpleNamespace(
            name=str(bot), version="1", benched=False, rated=SimpleNamespace(index=bot, fit=fitted)
        )
        for bot in range(bots)
    ]
    ladder = SimpleNamespace(game="go-fish", players=tables.shape[1], standings=rows)
    return [(ladder, Sample(tables, lead + 0.5, 0 * lead if luck is None else luck[:, a, b]))]


def all_errors(fitted):
    """The standard error of each rating, and of the difference of each two."""
    bots = range(len(fitted.ratings))
    errors = fitted.errors(bots)
    return errors.own, np.array([errors.gaps(bot) for bot in bots])


def coverage(truth, draw, matches, ladders, bots=slice(1, None)):
    """The shares of 95% intervals that hold the truth: of the ratings, and of their differences."""
    dice = np.random.default_rng(matches)
    pairs = np.triu_indices(len(truth), 1)
    own, gaps = [], []
    for _ in range(ladders):
        fitted = rate(len(truth), *draw(dice, matches))
        off = fitted.ratings - truth
        errors, gap_errors = all_errors(fitted)
        own.append((np.abs(off) <= Z95 * errors)[bots])
        gaps.append((np.abs(off[:, None] - off) <= Z95 * gap_errors)[pairs])
    return np.mean(own), np.mean(gaps)
