"""Events and results as sentences."""

import pytest

from fishpond_protocol.game.telling import describe_result
from fishpond_protocol.games.go_fish.narration import describe

NAMES = ("ann", "bob", "cy")


def ask(seat, target, what, *cards):
    return {"type": "ask", "seat": seat, "target": target, "what": what, "cards": cards}


@pytest.mark.parametrize(
    ("game", "event", "sentence"),
    [
        ("go-fish", ask(0, 1, "T", "TC", "TH"), "You ask bob for 10s and get 10♣ 10♥."),
        ("go-fish", ask(1, 0, "Q"), "bob asks you for queens. Go fish!"),
        ("go-fish-suits", ask(1, 2, "QH", "QH"), "bob asks cy for the Q♥ and gets it."),
        ("jambo", ask(0, 1, "2"), 'You ask bob, "Do I have any 2s?" Jambo!'),
        ("jambo", {"type": "draw", "seat": 0, "card": None, "lucky": False}, "You draw a card."),
        ("go-fish", {"type": "draw", "seat": 1, "card": "9S", "lucky": True}, "bob draws 9♠, a lucky catch!"),
        (
            "jambo",
            {"type": "set", "seat": 1, "source": 0, "cards": ("2C", "2D")},
            "bob wins a pair, 2♣ 2♦, from your hand.",
        ),
        ("go-fish", {"type": "forfeit", "seat": 2, "why": "timeout"}, "cy forfeits: out of time."),
        ("go-fish", {"type": "splash"}, None),
    ],
)
def test_events(game, event, sentence):
    assert describe(event, game, NAMES, you=0) == sentence


@pytest.mark.parametrize(
    ("scores", "places", "reason", "sentence"),
    [
        ((3, 9, 1), (2, 1, 3), "finished", "You win with 9 points."),
        ((5, 5, 3), (1, 1, 3), "finished", "You and ann share first place with 5 points."),
        ((4, 4, 0), (2, 2, 1), "forfeit", "cy wins by forfeit."),
        ((0, 0, 0), (1, 1, 1), "aborted", "The server stopped the match. It does not count."),
    ],
)
def test_results(scores, places, reason, sentence):
    assert describe_result(NAMES, scores, places, reason, you=1) == sentence
