"""A bot with constants to tune. It plays by those in weights.json, which start at 0: the likeliest hit."""

import json
from functools import partial
from pathlib import Path

from fishpond_bots import Tracker

WEIGHTS = Path(__file__).with_name("weights.json")


class Careful:
    def __init__(self, held, secret, in_pond):
        self.held, self.secret, self.in_pond = held, secret, in_pond
        self.tracker = Tracker()

    def choose(self, turn):
        tracker = self.tracker
        tracker.update(turn)

        def worth(move):
            target, rank = move
            return (
                tracker.chance(target, rank)
                + self.held * sum(card[0] == rank for card in turn.hand)
                + self.secret * (tracker.shown(turn.seat, rank) == 0)
                + self.in_pond * tracker.in_pond(rank)
            )

        return max(turn.legal, key=worth)


choose = partial(Careful, **json.loads(WEIGHTS.read_text()))
