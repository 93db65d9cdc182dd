from collections import Counter
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_server.contests.schedule import (
    against,
    by_quota,
    round_robin,
    share_out,
    shuffled,
    uncertainties,
)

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


@given(sizes, st.integers(1, 3))
def test_a_gauntlet_gives_the_entrant_and_each_opponent_every_seat_equally(size, cycles):
    bots, players = size
    lineups = list(against(bots - 1, players, cycles * (bots - 1) * players))
    assert all(len(set(lineup)) == players for lineup in lineups)
    assert [lineup.index(0) for lineup in lineups] == [match % players for match in range(len(lineups))]
    assert {count for bot in range(1, bots) for count in seats_of(bot, lineups, players)} == {
        cycles * (players - 1)
    }
    on_its_left = Counter(lineup[(lineup.index(0) + 1) % players] for lineup in lineups)
    assert len(on_its_left) == bots - 1 and spread(on_its_left.values()) == 0


def test_shuffling_keeps_every_lineup_and_does_not_wait_for_the_last():
    lineups = list(round_robin(5, 2, 30_000))
    mixed = list(shuffled(lineups, Random(0)))
    assert sorted(mixed) == sorted(lineups)
    # In order, every lineup comes again 20 matches later. By chance, one in 20 does.
    assert lineups[20:] == lineups[:-20]
    assert sum(one == other for one, other in zip(mixed, mixed[20:], strict=False)) < 0.06 * len(mixed)
    assert next(shuffled(round_robin(5, 2, 2**31), Random(0))) in lineups
