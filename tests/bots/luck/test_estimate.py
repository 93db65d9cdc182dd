from random import Random

import pytest

from fishpond_bots import play_match
from fishpond_bots.arrays import np
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.luck.estimate import card_luck, luck_of
from fishpond_bots.go_fish.luck.states import History, states_of
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.records import played
from tests.rig.styles import careless, resigned
from tests.rig.turns import HOUSE_TABLES, TABLES


def state_before_card(record, deck, card):
    """With the record's moves and forfeits, up to where that card of the deck comes."""
    position = Position(record.game, len(record.names), deck)
    while len(deck) - position.pond <= card:
        for forfeit in record.forfeits:
            if forfeit["turn"] == len(position.moves):
                position.forfeit(forfeit["seat"], forfeit["why"])
        position.play(record.moves[len(position.moves)])
    return states_of([History(position)], position.players)[card]


@pytest.mark.parametrize(("game", "players"), TABLES + HOUSE_TABLES)
def test_the_luck_of_a_card_sums_to_zero_over_the_pond(game, players):
    record = played(players, "abcdef"[:players], game, (1, "resign", 3) if players == 4 else None)
    drawn = len(record.deck) - replay(record).pond
    dice, sizes = Random(game), []
    for card in (0, players + 1, *range(drawn - 2, min(12, drawn // 2), -4)):
        states = []
        for other in record.deck[card:]:
            rest = [each for each in record.deck[card:] if each != other]
            dice.shuffle(rest)
            states.append(state_before_card(record, (*record.deck[:card], other, *rest), card))
        states = np.array(states)
        luck = card_luck(game.partition(":")[0], states)
        assert abs(luck.above.sum(axis=0)).max() < 1e-5 and abs(luck.margin.sum(axis=0)).max() < 1e-4
        sizes.append(abs(luck.shares).max())
        states["came"] = 0
        assert (states == states[0]).all(), "a state tells of the pond's order"
    assert max(sizes) > 0.01


@pytest.mark.parametrize(("game", "players"), [("go-fish-suits", 2), ("jambo", 5)])
def test_one_seats_luck_is_the_others_loss_whatever_is_in_the_batch(game, players):
    ends = [play_match(["random"] * players, game, seed) for seed in range(20)]
    luck = luck_of(ends)
    assert luck.above == pytest.approx(-luck.above.transpose(0, 2, 1), abs=1e-5)
    assert luck.margin.sum(axis=1) == pytest.approx(0, abs=1e-4)
    assert luck_of(ends[17:18]).above[0] == pytest.approx(luck.above[17], abs=1e-4)


def test_a_seat_keeps_its_luck_when_it_forfeits_and_gets_no_more():
    whole = replay(played(4, "abc", forfeit=(2, "resign", 12)))
    early = Position("go-fish", 3, whole.deck)
    for move in whole.moves[:12]:
        early.play(move)
    after, before = luck_of([whole, early]).above
    assert after[2] == pytest.approx(before[2], abs=1e-5) and abs(after[2]).max() > 0.001
    assert after[0, 1] != pytest.approx(before[0, 1], abs=0.001)


def shares_of(ends):
    return np.array([0.5 + np.sign(end.places()[1] - end.places()[0]) / 2 for end in ends])


@pytest.mark.parametrize(
    ("game", "most"), [("go-fish", 0.2), ("go-fish-pairs", 0.2), ("go-fish-suits", 0.5), ("jambo", 0.25)]
)
def test_it_takes_most_of_the_scatter_out_of_shark_against_memory(game, most):
    ends = [play_match(["shark", "memory"], game, seed) for seed in range(80)]
    assert (shares_of(ends) - luck_of(ends).shares[:, 0]).var() < most * shares_of(ends).var()


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_careless_and_resigning_bots_have_no_luck_on_average(game):
    ends = [play_match([careless(Memory, 0.5), "memory"], game, seed) for seed in range(400)]
    given_up = [resigned(end, 0) for end in ends]
    assert sum(end.reason == "forfeit" for end in given_up) > 100
    for luck in (luck_of(ends).shares[:, 0], luck_of(given_up).shares[:, 0]):
        assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
