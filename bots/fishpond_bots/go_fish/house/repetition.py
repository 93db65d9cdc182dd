"""Where a hit passes the turn, two careful players would take one card from each other for ever."""

from collections import Counter
from itertools import takewhile

from fishpond_bots import Move, Turn


def new_moves(turn: Turn) -> tuple[Move, ...]:
    """The legal moves, but for a rank that this seat has lost twice since the last draw or set."""
    if ":" not in turn.game or turn.rules["again"]:
        return turn.legal
    lost = Counter[str]()
    for event in takewhile(lambda event: event["type"] == "ask", reversed(turn.history)):
        if event["type"] == "ask" and event["cards"]:
            lost[event["what"][0]] += event["target"] == turn.seat
    # With three of a rank, a hit makes the book.
    ranks = [card[0] for card in turn.hand]
    return (
        tuple(move for move in turn.legal if lost[move[1][0]] < 2 or ranks.count(move[1][0]) == 3)
        or turn.legal
    )
