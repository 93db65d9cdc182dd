from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishpond_bots import Sampler
from fishpond_bots.go_fish.inference.constraints import Constraints
from fishpond_protocol import CARDS, IllegalMove, Position
from fishpond_protocol.games.go_fish.view import events_for, turn_for
from tests.rig.turns import HOUSE_TABLES, TABLES, turn_after, turns


def replay(position, deck):
    twin = Position(position.game.name, position.players, deck)
    for move in position.moves:
        twin.play(move)
    return twin


@pytest.mark.parametrize(("game", "players"), TABLES + HOUSE_TABLES)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**30))
def test_a_sampled_deal_replays_to_the_same_view(game, players, seed):
    for position, turn in turns(game, players, seed):
        if (turn.number + seed) % 4 == 0 or sum(turn.counts) < 8:
            sample = Sampler(turn).sample(Random(seed))
            assert turn_for(sample, "m") == turn_for(position, "m")
            assert sample.forfeits == position.forfeits


@pytest.mark.parametrize(
    ("game", "players", "happened"),
    [
        ("go-fish-pairs", 4, lambda events: any(event["type"] == "deal" for event in events[4:])),
        ("go-fish", 3, lambda events: any(event["type"] == "forfeit" for event in events)),
        ("jambo", 2, lambda events: "set draw" in " ".join(event["type"] for event in events)),
    ],
    ids=["refill", "forfeit", "referee's draw"],
)
def test_rare_events_are_replayed(game, players, happened):
    rare = (pair for seed in range(300) for pair in turns(game, players, seed) if happened(pair[1].history))
    for _ in range(20):
        position, turn = next(rare)
        assert turn_for(Sampler(turn).sample(), "m") == turn_for(position, "m")


@pytest.mark.parametrize(("game", "players"), TABLES + HOUSE_TABLES)
def test_the_clues_admit_a_deck_exactly_if_it_gives_the_same_view(game, players):
    dice, verdicts = Random(0), set()
    for position, turn in turns(game, players, 0, longest=80):
        if turn.number % 5:
            continue
        constraints, deck = Constraints(position.game, players, turn.history), Sampler(turn).sample().deck
        # The order of a hand that was seen when dealt is fixed, so the cards in it stay put.
        dealt = {card for event in turn.history if event["type"] == "deal" for card in event["cards"] or ()}
        for _ in range(10):
            swapped = list(deck)
            a, b = dice.sample([spot for spot, card in enumerate(deck) if card not in dealt], 2)
            swapped[a], swapped[b] = deck[b], deck[a]
            try:
                same = events_for(replay(position, swapped), turn.seat)
            except IllegalMove:
                same = None
            truth = [event for event in turn.history if event["type"] != "forfeit"]
            spot_of = [1 << [*swapped, *CARDS[len(deck) :]].index(card) for card in CARDS]
            admitted = all(
                spots & spot for spots, spot in zip(constraints.spots, spot_of, strict=True)
            ) and all(any(spots & spot_of[card] for card, spots in clause) for clause in constraints.clauses)
            assert admitted == (same == truth)
            verdicts.add(admitted)
    assert verdicts == {True, False}


def test_samples_have_the_exact_odds_where_those_can_be_counted():
    hands = ["AC 2C 3C 4C 5C 6C 7C", "8C 8D 9C TC JC QC KC"]
    sampler = Sampler(turn_after("go-fish", hands, [(1, "A")], pond="2D"))
    samples = [sampler.sample() for _ in range(600)]
    aces = [sum(card[0] == "A" for card in sample.hand(0)) for sample in samples]
    # Seat 0 was dealt an ace, and drew none. Of the 41 other unseen cards it has C(41, 7-k) * (34+k) ways
    # for k aces, times C(4, k): one ace alone is 78.1% of all.
    assert aces.count(1) / len(aces) == pytest.approx(0.781, abs=0.05)
    assert len({sample.deck for sample in samples}) == len(samples)


def test_the_dice_decide_the_sample_and_a_sampler_outlives_its_turn():
    match = turns("go-fish", 2, 0)
    position, turn = next(match)
    sampler, view = Sampler(turn), turn_for(position, "m")
    for _ in range(20):
        next(match)
    assert sampler.sample(Random(1)).deck == sampler.sample(Random(1)).deck != sampler.sample(Random(2)).deck
    assert turn_for(sampler.sample(), "m") == view


def test_a_history_that_no_deal_explains_is_refused():
    turn = turn_after("go-fish", ["AC 2C 3C 4C 5C 6C 7C", "8C 8D 9C TC JC QC KC"], [(1, "A")], pond="2D")
    turn.history.append({"type": "ask", "seat": 1, "target": 0, "what": "A", "cards": ()})
    with pytest.raises(ValueError, match="no deal agrees"):
        Sampler(turn).sample()
