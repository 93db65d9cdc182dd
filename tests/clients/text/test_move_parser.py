"""What is typed, and the move or the explanation that it leads to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_clients.text.narration import board_for
from fishpond_protocol.game.typed_moves import UnclearMove
from fishpond_protocol.games.go_fish.cards import mask_of
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.move_parser import completions, example, parse_move
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import turn_for

HANDS = ("AC 2D 6H TD QC QD", "3C 7D 9H", "3D 8S KH", "")


def table(game, names, hands=HANDS, pond=10):
    position = Position(game, len(names), seeded_deal(1, game, len(names), 0).deck)
    position.masks = [mask_of(hand.split()) for hand in hands[: len(names)]]
    position.seat, position.pond = 0, pond
    turn = turn_for(position, "m")
    return board_for({"game": game, "names": names, "seat": 0}).as_in(turn), turn["legal"]


TWO = table("go-fish", ("ann", "memory"))
SUITS = table("go-fish-suits", ("ann", "memory"))
FOUR = table("go-fish", ("ann", "memory", "memory-2", "shark"))
JAMBO = table("jambo", ("ann", "memory", "shark"))


@pytest.mark.parametrize(
    ("at", "move", "spellings"),
    [
        (TWO, (1, "Q"), "q|Q|queen|queens|QUEENS!|qs|Q's|memory q|ask memory for queens|q memory|mem q"),
        (TWO, (1, "Q"), 'Memory, do you have any queens?|a queen| \tq |\ufeffq|ｑ|queens.|"q"'),
        (TWO, (1, "T"), "10|t|T|ten|tens|10s|10’s"),
        (TWO, (1, "6"), "6|6s|six|sixes"),
        (TWO, (1, "A"), "a|as|ace|aces|an ace|ask for a|memory a"),
        (SUITS, (1, "QH"), "qh|QH|Q♥|q ♥️|Q♡|queen of hearts|the queen of hearts|q h|ask memory for the Q♥"),
        (SUITS, (1, "TH"), "10h|th|ten of hearts|10♥"),
        (SUITS, (1, "6S"), "6s|six of spades"),
        (SUITS, (1, "AS"), "as|a s|ace of spades|a♠"),
        (FOUR, (1, "2"), "memory 2|1 2|seat 1 twos"),
        (FOUR, (2, "Q"), "memory-2 q|2 q|q 2|memory- queens|ask MEMORY-2 for queens"),
        (FOUR, (3, "Q"), "s q|q s|shark: queens?|queens from shark"),
        (JAMBO, (1, "7"), "7|Do I have any 7s?|memory 7"),
        (JAMBO, (2, "3"), "shark 3s|shark, do I have a 3?"),
        (table("go-fish", ("ann", "q")), (1, "Q"), "q|q q"),
        (table("go-fish", ("ann", "ask", "2")), (2, "A"), "2 a|ask 2 for aces"),
        (table("go-fish", ("ann", "Bob", "bob")), (2, "Q"), "bob#2 q|2 q"),
        (table("go-fish", ("ann", "bob", "cy"), ("QC", "", "QD"), pond=0), (2, "Q"), "q"),
        (table("go-fish-suits", ("ann", "bob"), ("QC QD QS", "QH")), (1, "QH"), "q|queens"),
    ],
)
def test_spellings(at, move, spellings):
    for text in spellings.split("|"):
        assert parse_move(text, *at) == move, text


@pytest.mark.parametrize(
    ("at", "text", "explanation"),
    [
        (TWO, "7", "You hold no 7s. Ask for a rank that you hold: A 2 6 10 Q."),
        (TWO, "qh", "you ask for a rank, whatever the suit: type queens"),
        (TWO, "queem", "Did you mean 'queen'?"),
        (TWO, "hnit", "Did you mean 'hint'?"),
        (TWO, "memory", "Name one rank"),
        (TWO, "q 6", "Name one rank"),
        (TWO, "11", "'11' is not a rank"),
        (TWO, "ann q", "You can't ask yourself. Ask memory."),
        (TWO, "zed q", "'zed' is not a rank, a player"),
        (FOUR, "q", "Ask whom: memory, memory-2 or shark? For example: memory queens"),
        (FOUR, "mem q", "That could be memory or memory-2."),
        (SUITS, "queens", "you lack Q♥ or Q♠"),
        (SUITS, "qc", "You hold the Q♣ yourself. Of the queens, you lack Q♥ Q♠."),
        (SUITS, "kh", "You hold no kings."),
        (JAMBO, "3", "Ask whom: memory or shark?"),
        (JAMBO, "memory k", "memory holds no kings. Name a rank that you can see in their hand: 3 7 9."),
        (JAMBO, "q", "Nobody else holds any queens."),
        (table("go-fish", ("ann", "bob", "cy"), ("QC", "", "QD"), pond=0), "bob q", "bob is out of cards."),
    ],
)
def test_explanations(at, text, explanation):
    with pytest.raises(UnclearMove) as unclear:
        parse_move(text, *at, commands=["hint"])
    assert explanation in str(unclear.value)


@pytest.mark.parametrize("game", GAMES)
def test_what_is_suggested_is_understood(game):
    board, legal = table(game, ("ann", "memory", "memory-2"))
    for move in legal:
        assert parse_move(example(board, [move]), board, legal) == move
    words = completions(board, legal)
    lines = [name + what for name in words if name.endswith(" ") for what in words if not what.endswith(" ")]
    understood = set()
    for line in lines:
        try:
            understood.add(parse_move(line, board, legal))
        except UnclearMove:
            assert game == "jambo"
    assert understood == set(legal)


@given(st.sampled_from([TWO, SUITS, FOUR, JAMBO]), st.text() | st.text("aqs2 10♥m\x1b", max_size=8))
def test_anything_is_a_legal_move_or_explained(at, text):
    try:
        assert parse_move(text, *at) in at[1]
    except UnclearMove as unclear:
        assert str(unclear).isprintable()
