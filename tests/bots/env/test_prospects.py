from random import Random

import pytest

from fishpond_bots import play_match, play_out
from fishpond_bots.arrays import np
from fishpond_bots.env import prospects
from fishpond_protocol import CARDS, Position
from fishpond_protocol.games.go_fish.variants import GAMES


def part_played(game, players, seed, share=0.5):
    end = play_match(["memory"] * players, game, seed)
    position = Position(game, players, end.deck)
    for move in end.moves[: int(share * len(end.moves))]:
        position.play(move)
    return position, end


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("game", GAMES)
def test_late_prospects_foretell_the_result_better_than_an_even_guess(game, players):
    positions, ends = zip(*(part_played(game, players, seed, 0.9) for seed in range(60)), strict=True)
    expected, results = prospects(positions), prospects(ends)
    assert ((expected - results) ** 2).mean() < 0.9 * ((0.5 - results) ** 2).mean()
    assert expected.sum(axis=1) == pytest.approx(players / 2, abs=1e-4)


def test_a_position_has_the_same_prospects_alone_and_whatever_the_order_of_its_pond():
    position, other = part_played("go-fish", 3, 1)[0], part_played("go-fish", 3, 2)[1]
    drawn = 52 - position.pond
    twin = Position("go-fish", 3, position.deck[:drawn] + position.deck[drawn:][::-1])
    for move in position.moves:
        twin.play(move)
    assert position.pond > 5 and np.allclose(prospects(iter([other, twin]))[1], prospects([position])[0])


def test_a_match_that_is_over_has_its_result_and_a_forfeit_is_last():
    position = Position("jambo", 3, Random(1).sample(CARDS, 52))
    position.forfeit(1, "timeout")
    assert prospects([position])[0, 1] == 0
    assert play_out(position).places() == (1, 3, 1)
    assert prospects([position]).tolist() == [[0.75, 0, 0.75]]


def test_what_is_not_a_list_of_like_positions_is_named():
    two, three = (Position("go-fish", players, CARDS) for players in (2, 3))
    for wrong, said in (
        (two, "a list"),
        ([3], "not an int"),
        ([], "one position or"),
        ([two, three], "size"),
    ):
        with pytest.raises((TypeError, ValueError), match=said):
            prospects(wrong)
