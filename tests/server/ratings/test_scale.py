"""Where the zero is, who has a place, and which bots a figure speaks of."""

from itertools import count

import pytest

from fishpond_server.ratings import Results, ladders
from fishpond_server.store import BENCHED, OPPONENT, open_store
from tests.rig.records import played

MODEL, NUMBERS = played(0), count()


@pytest.fixture
def rated(tmp_path):
    def rated(results, roles=None, shown=None):
        """`results` has the wins and losses of each pair."""
        with open_store(tmp_path / f"{next(NUMBERS)}.db", create=True) as store:
            for names, (wins, losses) in results.items():
                places = [(1, 2)] * wins + [(2, 1)] * losses
                about = {"names": names, "versions": ("1", "1")}
                store.add([MODEL._replace(match=f"m{next(NUMBERS)}", places=p, **about) for p in places])
            store.set_roles("go-fish", 2, {(name, "1"): role for name, role in (roles or {}).items()})
            rows = shown and [("go-fish", 2, name, "1") for name in shown]
            [ladder] = Results(kinds=[("go-fish", 2)], rows=rows).ladders(store) if shown else ladders(store)
        return ladder, {row.name: row for row in ladder.leaderboard}

    return rated


@pytest.mark.parametrize("opponents", [["memory"], ["memory", "shark"]])
def test_in_a_gauntlet_the_zero_is_the_opponents_whoever_else_entered(rated, opponents):
    def gauntlet(others):
        results = {("ann", each): (20, 20) for each in opponents}
        results |= {(f"b{at}", each): (34, 6) for at in range(others) for each in opponents}
        return rated(results, dict.fromkeys(opponents, OPPONENT))

    (_, few), (ladder, many) = gauntlet(1), gauntlet(10)
    assert few["ann"].rating == many["ann"].rating == 0
    assert many["b0"].rating == pytest.approx(few["b0"].rating, abs=8)
    assert not any(row.provisional for row in many.values()) and ladder.leaderboard[0].name == "b0"
    assert all(many[each].low == many[each].high for each in opponents)
    assert {many[each].rank for each in opponents[1:]} <= set(many["memory"].close_to)


def test_a_hidden_or_benched_bot_moves_no_rating_and_widens_no_interval(rated):
    among = {("ann", "bob"): (60, 40), ("bob", "cy"): (60, 40), ("ann", "cy"): (70, 30)}
    _, alone = rated(among)
    more = among | {("dud", "ann"): (0, 5)}
    for _, rows in (rated(more, shown=alone), rated(more, {"dud": BENCHED})):
        for name, row in alone.items():
            assert (rows[name].rating, rows[name].high) == pytest.approx((row.rating, row.high), abs=1)
            assert (rows[name].rank, rows[name].close_to) == (row.rank, row.close_to)


def test_a_lead_is_not_real_while_a_provisional_bot_is_rated_as_high(rated):
    settled = {("shark", "random"): (700, 300)}
    assert rated(settled | {("new", "random"): (1, 9)})[0].lead()[2] == []
    leader, _, rivals = rated(settled | {("new", "random"): (15, 5)})[0].lead()
    assert (leader.name, [row.name for row in rivals]) == ("shark", ["new"])
