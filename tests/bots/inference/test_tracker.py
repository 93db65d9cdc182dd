import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishpond_bots import Tracker
from fishpond_protocol import CARDS, RANKS
from tests.rig.turns import HOUSE_TABLES, TABLES, turn_after, turns

ANN, BOB, CY = "AC AD 2C 3C 4C 5C 6C", "AH 2D 7C 8C 9C TC JC", "AS 3D 7D 8D 9D QC KC"


def answers(tracker, seat):
    return (
        tracker.known(seat),
        tracker.possible(seat),
        [tracker.bounds(seat, rank) for rank in RANKS],
        [tracker.chance(seat, what) for what in (*RANKS, *CARDS)],
    )


@pytest.mark.parametrize(("game", "players"), TABLES + HOUSE_TABLES)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**30))
def test_the_truth_is_never_ruled_out(game, players, seed):
    trackers = [Tracker() for _ in range(players)]
    for position, turn in turns(game, players, seed):
        tracker = trackers[turn.seat]
        tracker.update(turn)
        # One hidden seat a turn, in rotation, keeps this quick.
        seat = turn.seat if "jambo" in game else (turn.seat + 1 + turn.number % (players - 1)) % players
        hand = set(position.hand(seat))
        assert set(tracker.known(seat)) <= hand <= set(tracker.possible(seat))
        for rank in RANKS:
            held = sum(card[0] == rank for card in hand)
            least, most = tracker.bounds(seat, rank)
            assert tracker.shown(seat, rank) <= least <= held <= most
            assert 0 < tracker.chance(seat, rank) <= 1 if held else 0 <= tracker.chance(seat, rank) < 1
        for card in CARDS[turn.number % 4 :: 4]:
            assert (
                0 < tracker.chance(seat, card) <= 1 if card in hand else 0 <= tracker.chance(seat, card) < 1
            )


@pytest.mark.parametrize("game", ["go-fish", "go-fish-pairs", "go-fish-suits", "jambo"])
def test_one_that_joins_late_or_comes_from_another_match_agrees_with_one_that_followed(game):
    follower = Tracker()
    for seed in range(2):
        for _, turn in turns(game, 3, seed):
            if turn.seat == 0:
                follower.update(turn)
                seat = turn.hands.index(None)
                assert answers(follower, seat) == answers(Tracker(turn), seat)


@pytest.mark.parametrize("game", ["go-fish", "go-fish-pairs", "go-fish-suits", "jambo"])
def test_chances_match_how_often_asks_hit(game):
    forecasts = [[] for _ in range(3)]
    for seed in range(60):
        trackers = [Tracker(), Tracker()]
        for position, turn in turns(game, 2, seed, bots=[lambda turn: turn.random.choice(turn.legal)] * 2):
            trackers[turn.seat].update(turn)
            seat = turn.hands.index(None)
            for _, what in turn.legal:
                chance = trackers[turn.seat].chance(seat, what)
                if 0 < chance < 1:
                    hit = any(card.startswith(what) for card in position.hand(seat))
                    forecasts[(chance > 0.1) + (chance > 0.25)].append(hit - chance)
    for errors in forecasts:
        assert len(errors) > 300
        assert abs(sum(errors) / len(errors)) < 0.06


def test_an_ask_shows_a_rank_and_a_hit_shows_the_cards():
    tracker = Tracker(turn_after("go-fish", [ANN, BOB, CY], [(1, "A"), (1, "3")], pond="KD"))
    assert tracker.known(0) == ("AH",)
    assert (tracker.bounds(0, "A"), tracker.bounds(0, "3")) == ((2, 3), (1, 3))
    assert (tracker.shown(0, "A"), tracker.chance(0, "3")) == (2, 1)
    assert (tracker.room(1, "3"), tracker.room(1, "4")) == (0, 6)


def test_a_miss_rules_a_rank_out_until_the_next_draw():
    tracker = Tracker(turn_after("go-fish", [ANN, BOB, CY], [(1, "4")], pond="KD KH"))
    assert tracker.room(1, "4") == 0
    tracker = Tracker(turn_after("go-fish", [ANN, BOB, CY], [(1, "4"), (0, "J")], pond="KD KH"))
    assert tracker.bounds(1, "4") == (0, 1)
    assert 0 < tracker.chance(1, "4") < tracker.chance(1, "5")


def test_by_suit_the_last_card_that_an_asker_can_hold_is_known():
    hands = ["AC 2C 3C 4C 5C 6C 7C", "AH AS 8C 9C TC JC QC"]
    tracker = Tracker(turn_after("go-fish-suits", hands, [(1, "AD")], pond="KD"))
    assert tracker.known(0) == ("AC",)
    assert (tracker.chance(0, "AC"), tracker.chance(0, "AD"), tracker.in_pond("A")) == (1, 0, 1)


def test_in_jambo_being_asked_tells_you_what_you_hold():
    hands = ["AC 2C 3C 4C 5C 6C 7C", "AH 8C 9C TC JC QC KC"]
    tracker = Tracker(turn_after("jambo", hands, [(1, "8")], pond="9D"))
    assert tracker.bounds(1, "8") == (1, 1)
    assert tracker.known(0) == (*hands[0].split(), "9D")


def test_answers_stand_until_the_next_update():
    match = turns("go-fish", 2, 0)
    _, turn = next(match)
    tracker, then = Tracker(turn), answers(Tracker(turn), 1)
    for _ in range(20):
        next(match)
    assert answers(tracker, 1) == then
    with pytest.raises(AttributeError, match=r"call update\(turn\)"):
        Tracker().chance(1, "A")


def test_a_misspelt_rank_or_card_is_named():
    tracker = Tracker(turn_after("go-fish", [ANN, BOB]))
    with pytest.raises(ValueError, match="'10' is not a rank, one of A23456789TJQK, or a card"):
        tracker.chance(1, "10")
    with pytest.raises(ValueError, match="'QH' is not a rank"):
        tracker.bounds(1, "QH")
