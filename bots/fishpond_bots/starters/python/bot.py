"""The strategy: ask a seat for a rank that it has asked for itself, or else for anything."""

from fishpond_bots import Move, Turn


class Bot:
    """Made anew for each match, so `self` is the place for a match's memory."""

    def __init__(self) -> None:
        # Pairs of a seat and a rank that we believe it holds.
        self.holds: set[tuple[int, str]] = set()

    def choose(self, turn: Turn) -> Move:
        """Return one of `turn.legal`: a seat and a rank, or in go-fish-suits a seat and a card."""
        if turn.rules["game"] == "jambo":
            # There, an ask says nothing of the asker's hand. Look at turn.hands instead.
            return turn.random.choice(turn.legal)

        for event in turn.events:
            if event["type"] == "ask":
                self.holds.add((event["seat"], event["what"][0]))
                self.holds.discard((event["target"], event["what"][0]))
            elif event["type"] == "set":
                self.holds.discard((event["source"], event["cards"][0][0]))

        likely = [(target, what) for target, what in turn.legal if (target, what[0]) in self.holds]
        return turn.random.choice(likely or turn.legal)
