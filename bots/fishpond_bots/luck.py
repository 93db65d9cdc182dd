"""The luck of matches, which is an optional part of a game. Importing this loads numpy."""

from collections.abc import Sequence
from contextlib import suppress

from fishpond_protocol.game.record import Record
from fishpond_protocol.games.go_fish.replay import replay

from .arrays import np
from .go_fish.luck import estimate
from .go_fish.luck.net import VERSION

__all__ = ["VERSION", "luck_of"]


def luck_of(records: Sequence[Record]) -> estimate.Figures:
    """Of one ladder's matches. It is zero for one that does not replay, and in a game that has none."""
    positions, players = {}, len(records[0].names)
    for index, record in enumerate(records):
        with suppress(ValueError):
            positions[index] = replay(record)
    luck = estimate.Figures(np.zeros((len(records), players, players)), np.zeros((len(records), players)))
    if positions:
        luck.above[list(positions)], luck.margin[list(positions)] = estimate.luck_of(list(positions.values()))
    return luck
