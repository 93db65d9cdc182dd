"""Any legal move."""

from fishpond_bots import Move, Turn


def choose(turn: Turn) -> Move:
    return turn.random.choice(turn.legal)
