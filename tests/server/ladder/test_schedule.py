from collections import Counter
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_server.ladder.schedule import by_quota, round_robin, share_out, uncertainties

sizes = st.integers(2, 6).flatmap(lambda players: st.tuples(st.integers(players, 14), st.just(players)))


def spread(counts):
    counts = list(counts)
    return max(counts) - min(counts)


def seats_of(bot, lineups, players):
    return [sum(lineup[seat] == bot for lineup in lineups) for seat in range(players)]


def meetings(lineups, bots):
    met = Counter(pair for lineup in lineups for pair in combinations(sorted(lineup), 2))
    return [met[pair] for pair in combinations(range(bots), 2)]


@given(sizes, st.integers(1, 200))
def test_a_round_robin_balances_matches_and_seats(size, matches):
    bots, players = size
    lineups = list(round_robin(bots, players, matches))
    assert len(lineups) == matches and all(len(set(lineup)) == players for lineup in lineups)
    seats = [seats_of(bot, lineups, players) for bot in range(bots)]
    assert spread(map(sum, seats)) <= 1
    assert max(map(spread, seats)) <= 1


@pytest.mark.parametrize("bots", range(2, 12))
@pytest.mark.parametrize("rounds", [1, 2, 4])
def test_two_player_rounds_meet_everyone_equally_often(bots, rounds):
    lineups = list(round_robin(bots, 2, rounds * bots * (bots - 1) // 2))
    assert set(meetings(lineups, bots)) == {rounds}
    assert set(Counter(lineups).values()) == {max(1, rounds // 2)}


@pytest.mark.parametrize(("bots", "players"), [(4, 3), (6, 6), (7, 4), (12, 6), (20, 4)])
def test_larger_tables_mix_opponents_and_neighbours(bots, players):
    lineups = list(round_robin(bots, players, 2000))
    met = meetings(lineups, bots)
    assert min(met) > 0.85 * max(met)
    left = Counter((lineup[seat - 1], lineup[seat]) for lineup in lineups for seat in range(players))
    assert len(left) == bots * (bots - 1) and min(left.values()) > 0.6 * max(left.values())


@given(sizes, st.integers(1, 300), st.randoms())
def test_weighted_schedules_keep_their_quotas_and_balance_seats(size, matches, dice):
    bots, players = size
    quotas = share_out([dice.random() ** 4 + 1e-6 for _ in range(bots)], players, matches)
    lineups = list(by_quota(quotas, players, Random(0), [[0] * players for _ in range(bots)]))
    assert len(lineups) == matches and all(len(set(lineup)) == players for lineup in lineups)
    seats = [seats_of(bot, lineups, players) for bot in range(bots)]
    assert list(map(sum, seats)) == quotas
    assert max(map(spread, seats)) <= 4


def test_quotas_that_no_schedule_fits_are_topped_up():
    lineups = list(by_quota([4, 1, 0], 2, Random(0), [[0, 0] for _ in range(3)]))
    assert Counter(bot for lineup in lineups for bot in lineup) == {0: 4, 1: 3, 2: 1}


def test_a_newcomer_and_close_rivals_are_in_most_doubt():
    new = uncertainties([0, 100, 200, 0], [1000, 1000, 1000, 0], 2)
    assert new[3] > 10 * max(new[:3])
    close = uncertainties([0, 100, 103, 300], [1000] * 4, 2)
    assert min(close[1:3]) > 2 * max(close[0], close[3])
