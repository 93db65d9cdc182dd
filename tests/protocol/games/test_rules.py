"""Each ruling of SPEC.md, as a position, an ask and the events that follow."""

import pytest

from fishpond_protocol import CARDS, IllegalMove, Position
from fishpond_protocol.games.go_fish.cards import mask_of
from fishpond_protocol.games.go_fish.rules import STALL


def dealt(game, *hands, pond=""):
    """A real deal that gives these hands, with `pond` on top of the other cards."""
    top = [card for cards in zip(*map(str.split, hands), strict=True) for card in cards] + pond.split()
    return Position(game, len(hands), top + [card for card in CARDS if card not in top])


def late(game, *hands, pond=""):
    """Late in a match, when all other cards are in sets. Seat 0 is to move."""
    position = Position(game, len(hands), CARDS)
    position.deck = (*position.deck[len(pond.split()) :], *pond.split())
    position.pond = len(pond.split())
    position.masks = [mask_of(hand.split()) for hand in hands]
    position.sets, position.scores, position.seat = ((),) * len(hands), (0,) * len(hands), 0
    position.events.clear()
    return position


def told(events):
    words = [[" ".join(v) if isinstance(v, tuple) else str(v) for v in event.values()] for event in events]
    return [" ".join(filter(None, line)).removesuffix(" False") for line in words]


def ask(position, target, what):
    before = len(position.events)
    position.play((target, what))
    return told(position.events[before:])


@pytest.mark.parametrize(
    ("game", "sizes"),
    [("go-fish", "77555"), ("go-fish-pairs", "77555"), ("go-fish-suits", "77555"), ("jambo", "77777")],
)
def test_cards_are_dealt_one_at_a_time_from_seat_0(game, sizes):
    for players, size in enumerate(map(int, sizes), 2):
        position = Position(game, players, CARDS)
        deals = position.events[:players]
        assert [(e["type"], e["seat"], e["count"]) for e in deals] == [
            ("deal", s, size) for s in range(players)
        ]
        assert [e["cards"] for e in deals] == [CARDS[s : size * players : players] for s in range(players)]
        assert (position.pond, position.seat) == (52 - size * players, 0)


def test_the_go_fish_example():
    position = dealt(
        "go-fish", "9C 9D 2C 3C 4C 5C 6C", "9H 2D 3D 4D 5D 6D 7D", "2H 3H 4H 5H 6H 7H 8H", pond="9S"
    )
    assert ask(position, 1, "9") == ["ask 0 1 9 9H"]
    assert ask(position, 2, "9") == ["ask 0 2 9", "draw 0 9S True", "set 0 0 9C 9D 9H 9S"]
    assert (position.seat, position.scores, position.sets[0]) == (0, (1, 0, 0), ("9",))


def test_the_jambo_example():
    position = late("jambo", "AC 5C 9C JC QC", "2C 6C TC", pond="2D KC KD")
    assert ask(position, 1, "2") == ["ask 0 1 2", "draw 0 2D"]
    assert ask(position, 0, "2") == ["ask 1 0 2 2D", "set 1 1 2C 2D"]
    assert (position.seat, position.scores) == (0, (0, 1))


def test_dealt_sets_are_laid_by_seat_and_then_by_rank():
    position = dealt("go-fish-pairs", "KS KC 3S 3H 3C 5C 6C", "AC AD AH AS 7C 8C 9C")
    assert told(position.events[2:]) == ["set 0 0 3C 3H", "set 0 0 KC KS", "set 1 1 AC AD", "set 1 1 AH AS"]
    assert position.hand(0) == ("3S", "5C", "6C")
    assert position.scores == (2, 2)


def test_a_dealt_book_is_laid():
    assert told(dealt("go-fish", "2C 3C 4C 5C 6C 7C 8C", "AC AD AH AS 7D 8D 9D").events[2:]) == [
        "set 1 1 AC AD AH AS"
    ]


def test_jambo_gives_dealt_pairs_to_the_left_and_scores_both_pairs_of_a_rank_as_four():
    position = dealt("jambo", "KS KC 3S 3H 3C 5C 6C", "AC AD AH AS 7C 8C 9C")
    assert told(position.events[2:]) == ["set 1 0 3C 3H", "set 1 0 KC KS", "set 0 1 AC AD", "set 0 1 AH AS"]
    assert position.scores == (4, 2)


# The game, the hands, the pond; seat 0's ask; what happens; and who moves next.
RULINGS = {
    "a hit takes every card of the rank": (
        "go-fish", ["2C 3C", "2D 2H 4C"], "5C", (1, "2"), ["ask 0 1 2 2D 2H"], 0),
    "a miss draws and passes left": (
        "go-fish", ["2C", "3C", "4C"], "5C 6C", (2, "2"), ["ask 0 2 2", "draw 0 5C"], 1),
    "a draw that completes another rank is not lucky": (
        "go-fish", ["2C 3C 3D 3H", "4C"], "3S 6C", (1, "2"),
        ["ask 0 1 2", "draw 0 3S", "set 0 0 3C 3D 3H 3S"], 1),
    "a miss with an empty pond just passes": (
        "go-fish", ["2C", "3C", "2D"], "", (1, "2"), ["ask 0 1 2"], 1),
    "an empty hand can be asked, and is refilled only when it is to move": (
        "go-fish", ["2C", "3C", ""], "5C 6C", (2, "2"), ["ask 0 2 2", "draw 0 5C"], 1),
    "a hand emptied in the middle of a run is refilled at once": (
        "go-fish", ["2C 2D 2H", "2S 3C"], "4C 5C 6C 7C 8C 9C TC JC", (1, "2"),
        ["ask 0 1 2 2S", "set 0 0 2C 2D 2H 2S", "deal 0 7 4C 5C 6C 7C 8C 9C TC"], 0),
    "a refill is five cards at four seats": (
        "go-fish", ["2C", "", "3C", "4C"], "KC 5C 6C 7C 8C 9C TC", (2, "2"),
        ["ask 0 2 2", "draw 0 KC", "deal 1 5 5C 6C 7C 8C 9C"], 1),
    "a refill takes what is left, and its sets are laid": (
        "go-fish-pairs", ["2C", "", "2D 3D"], "3C 5C 5D", (1, "2"),
        ["ask 0 1 2", "draw 0 3C", "deal 1 2 5C 5D", "set 1 1 5C 5D", "out 1"], 2),
    "the last draw puts empty hands out, in seat order": (
        "go-fish", ["2C", "", "3C", ""], "5C", (2, "2"), ["ask 0 2 2", "draw 0 5C", "out 1", "out 3"], 2),
    "out comes after the set": (
        "go-fish-pairs", ["2C", "3C", "2D", "3D"], "", (2, "2"),
        ["ask 0 2 2 2D", "set 0 0 2C 2D", "out 0", "out 2"], 1),
    "a lucky pair": (
        "go-fish-pairs", ["2C 4C", "3C"], "2D 5C", (1, "2"),
        ["ask 0 1 2", "draw 0 2D True", "set 0 0 2C 2D"], 0),
    "by suit, a hit takes one card": (
        "go-fish-suits", ["2C", "2D 2H"], "5C", (1, "2H"), ["ask 0 1 2H 2H"], 0),
    "by suit, the right rank is a miss and is not lucky": (
        "go-fish-suits", ["2C", "2D"], "2S 5C", (1, "2H"), ["ask 0 1 2H", "draw 0 2S"], 1),
    "by suit, the very card is lucky": (
        "go-fish-suits", ["2C", "2D"], "2H 5C", (1, "2H"), ["ask 0 1 2H", "draw 0 2H True"], 0),
    "in Jambo the turn passes after a hit, and hands are not refilled": (
        "jambo", ["2C", "2D", "3C"], "5C 6C", (1, "2"), ["ask 0 1 2 2D", "set 0 0 2C 2D"], 1),
    "in Jambo a drawn pair goes to the seat that was asked": (
        "jambo", ["5D 7C", "4C", "3C"], "5C 6C", (2, "3"), ["ask 0 2 3", "draw 0 5C", "set 2 0 5C 5D"], 1),
    "in Jambo an empty hand asks, misses and draws": (
        "jambo", ["", "3C"], "3D 6C", (1, "3"), ["ask 0 1 3", "draw 0 3D"], 1),
    "in Jambo the referee draws for a seat with nobody to ask": (
        "jambo", ["2C", "2D 5D 7C", ""], "5C 6C", (1, "2"),
        ["ask 0 1 2 2D", "set 0 0 2C 2D", "draw 1 5C", "set 2 1 5C 5D"], 2),
}  # fmt: skip


@pytest.mark.parametrize("ruling", RULINGS)
def test_ruling(ruling):
    game, hands, pond, move, events, next_seat = RULINGS[ruling]
    position = late(game, *hands, pond=pond)
    assert ask(position, *move) == events
    assert (position.seat, position.reason) == (next_seat, None)


def test_the_last_set_finishes_the_match_with_no_out():
    position = late("go-fish", "2C 2D", "2H 2S")
    assert ask(position, 1, "2") == ["ask 0 1 2 2H 2S", "set 0 0 2C 2D 2H 2S"]
    assert (position.reason, position.legal(), position.places()) == ("finished", (), (1, 2))


def test_a_match_stalls_on_the_500th_idle_ask():
    position = late("go-fish", "2C 2D", "3C 3D", "2H 2S", "3H 3S")
    for _ in range(STALL):
        assert position.reason is None
        position.play(((position.seat + 1) % 4, position.hand(position.seat)[0][0]))
    assert (position.reason, position.places(), STALL) == ("stalled", (1, 1, 1, 1), 500)


@pytest.mark.parametrize(
    ("game", "move", "why"),
    [
        ("go-fish", (0, "2"), "your own"),
        ("go-fish", (3, "2"), "no seat 3"),
        ("go-fish", (-1, "2"), "no seat -1"),
        ("go-fish", (2, "2"), "seat 2 is out"),
        ("go-fish", (1, "3"), "you hold no 3"),
        ("go-fish", (1, "2D"), "not a rank"),
        ("go-fish", (1, ""), "not a rank"),
        ("go-fish-suits", (1, "2"), "not a card"),
        ("go-fish-suits", (1, "2C"), "hold 2C yourself"),
        ("go-fish-suits", (1, "3D"), "you hold no 3"),
        ("jambo", (1, "2"), "seat 1 holds no 2"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(game, move, why):
    position = late(game, "2C", "3C", "")
    with pytest.raises(IllegalMove, match=why):
        position.play(move)
    assert (position.events, position.moves, position.hand(0), position.seat) == ([], [], ("2C",), 0)


def test_places_are_shared_and_forfeits_come_last():
    position = late("go-fish", "2C", "3C", "4C", "5C", "6C")
    position.scores = (5, 2, 2, 0, 4)
    assert position.places() == (1, 3, 3, 5, 2)
    assert position.forfeit(0, "timeout") and position.forfeit(4, "resign")
    assert (position.places(), position.reason) == ((4, 1, 1, 3, 4), None)


def test_who_cannot_forfeit():
    position = late("go-fish-pairs", "2C 3C", "2D", "3D 4C", "4D")
    position.play((1, "2"))
    assert not position.forfeit(1, "timeout"), "it is out"
    assert position.forfeit(0, "timeout") and not position.forfeit(0, "resign")
    assert position.forfeit(2, "timeout") and position.reason is None
    assert position.forfeit(3, "timeout") and position.reason == "forfeit"
    assert position.places() == (2, 1, 2, 2)


@pytest.mark.parametrize(
    "bad",
    [("poker", 2, CARDS), ("jambo", 7, CARDS), ("jambo", 2, CARDS[1:]), ("jambo", 2, ("2C", *CARDS[1:]))],
)
def test_a_match_that_cannot_be_dealt(bad):
    with pytest.raises(ValueError):
        Position(*bad)
