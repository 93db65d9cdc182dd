"""The strategy. So far it moves at random, in any game.

In Go Fish, try this first: a seat that asks for a rank holds one. Note each `ask` among turn.events,
and prefer a move that asks that seat for that rank. In another game, start from turn.view or turn.text.
"""

from fishpond_bots import Move, Turn


class Bot:
    """Made anew for each match, so `self` is the place for a match's memory."""

    def choose(self, turn: Turn) -> Move:
        """Return one of `turn.legal`: in Go Fish a seat and a rank, and elsewhere a number and a text."""
        # These dice are seeded, which lets `fishpond replay` repeat your play.
        return turn.random.choice(turn.legal)
