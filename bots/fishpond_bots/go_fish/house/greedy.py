"""Asks for the rank it holds most of; in Jambo, for the rank it sees least of."""

from fishpond_bots import Move, Turn


def choose(turn: Turn) -> Move:
    in_hands = "".join(card[0] for hand in turn.hands for card in hand or ())
    if turn.hands[turn.seat] is None:
        seen = in_hands + 2 * "".join(rank for sets in turn.sets for rank in sets)
        worth = [-seen.count(what) for _, what in turn.legal]
    else:
        worth = [in_hands.count(what[0]) for _, what in turn.legal]
    best = max(worth)
    return turn.random.choice([move for move, its in zip(turn.legal, worth, strict=True) if its == best])
