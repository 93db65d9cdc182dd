"""Our Go Fish beside OpenSpiel's, until their rules part. docs/strategy.md lists where they do."""

from importlib.util import find_spec
from random import Random

import pytest

from fishpond_protocol import RANKS, Position
from fishpond_protocol.games.go_fish.deck import seeded_deal
from tests.rig.command import lacking


def hands_and_books(position):
    """As OpenSpiel prints them."""
    for seat in range(position.players):
        ranks = [RANKS.index(card[0]) for card in position.hand(seat)]
        hand = "".join(f"{chr(97 + rank)}{ranks.count(rank)}" for rank in sorted(set(ranks)))
        yield f"{hand}:{position.scores[seat]}"


def agree_to_the_end(ours, theirs, dice):
    """Asserts that they agree at each move. False if the match came to where the rules differ."""
    players, ranks, dealt = ours.players, ours.game.ranks, len(ours.deck) - ours.pond
    if any(ours.scores):
        return False
    cards = iter([*(card for seat in range(players) for card in ours.hand(seat)), *ours.deck[dealt:]])
    seat = 0
    while True:
        asks = tuple(move for move in ours.legal() if ours.hand(move[0]))
        gave_its_last = ours.reason and ours.hand(seat)
        if gave_its_last or not (asks or ours.reason):
            return False
        while theirs.is_chance_node():
            theirs.apply_action(RANKS.index(next(cards)[0]))
        assert str(theirs).split("\n")[2 : 2 + players] == list(hands_and_books(ours))
        if ours.reason:
            assert theirs.is_terminal()
            best = max(theirs.returns())
            assert [each == best for each in theirs.returns()] == [place == 1 for place in ours.places()]
            return True
        assert theirs.current_player() == ours.seat
        assert theirs.legal_actions() == [target * ranks + RANKS.index(rank) for target, rank in asks]
        (target, rank), seat = dice.choice(asks), ours.seat
        ours.play((target, rank))
        theirs.apply_action(target * ranks + RANKS.index(rank))


@pytest.mark.parametrize("end", ["sets", "hand"])
@pytest.mark.parametrize("players, hand, ranks", [(2, 7, 13), (3, 4, 8), (4, 5, 13), (6, 5, 13)])
def test_the_same_cards_give_the_same_moves_and_result(players, hand, ranks, end):
    if not find_spec("pyspiel"):
        lacking("open_spiel is not installed")
    import pyspiel

    game = f"go-fish:hand={hand},ranks={ranks},refill=one,end={end}"
    options = {"players": players, "ranks": ranks, "initial_cards": hand, "end_on_first_out": end == "hand"}
    spiel = pyspiel.load_game("go_fish", options)
    whole = sum(
        agree_to_the_end(
            Position(game, players, seeded_deal(0, game, players, number).deck),
            spiel.new_initial_state(),
            Random(number),
        )
        for number in range(100)
    )
    assert whole >= 15, "too few matches were compared to their end"
