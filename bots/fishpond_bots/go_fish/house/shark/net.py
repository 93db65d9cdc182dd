"""The small nets that give each ask a worth. bots/training/train_shark.py makes their weights."""

import os
from functools import cache
from math import exp
from operator import getitem

from fishpond_bots import Move

from .features import ASK_SIZES, TABLE_SIZES, Choices

WEIGHTS = os.path.join(os.path.dirname(__file__), "shark.weights")
# The file's order: each game at two seats, and then at more.
NETS = [
    (game, crowded)
    for game in ("go-fish", "go-fish-pairs", "go-fish-suits", "jambo")
    for crowded in (False, True)
]
LANES = 64
NET_BYTES = (sum(TABLE_SIZES) + sum(ASK_SIZES)) * LANES

# The hidden layer is one integer with 16 bits for each unit, so one addition adds a whole row. A unit holds
# its value plus 0x4000, and so that bit is set unless the value is negative. Each weight is stored plus 128.
_ONES = sum(1 << 16 * lane for lane in range(LANES))
_ZERO = (0x4000 - 128 * (len(TABLE_SIZES) + len(ASK_SIZES))) * _ONES
_HALF = 8 * LANES
_LOW_HALF = (1 << _HALF) - 1


class Net:
    """A row of weights for each value of each feature. The rows of an ask are summed, negative units are
    dropped, and its worth is the first half of the units less the second."""

    def __init__(self, weights: bytes) -> None:
        wide = bytearray(2 * len(weights))
        wide[::2] = weights
        rows = (int.from_bytes(wide[at : at + 2 * LANES], "little") for at in range(0, len(wide), 2 * LANES))
        self._table_rows = [[next(rows) for _ in range(size)] for size in TABLE_SIZES]
        self._ask_rows = [[next(rows) for _ in range(size)] for size in ASK_SIZES]

    def weigh(self, choices: Choices) -> tuple[list[list[Move]], list[float]]:
        """Groups of equal asks, and how likely each group is to be played, in proportion."""
        groups, odds, ask_rows = [], [], self._ask_rows
        for table, asks in choices:
            start: int = sum(map(getitem, self._table_rows, table), _ZERO)
            for moves, features in asks:
                units: int = sum(map(getitem, ask_rows, features), start)
                units &= (units >> 14 & _ONES) * 0x3FFF
                # As with casting out nines, the remainder is the sum of the 16-bit digits, if that fits one.
                worth = (units & _LOW_HALF) % 0xFFFF - (units >> _HALF) % 0xFFFF
                groups.append(moves)
                odds.append(exp(worth / 128))
        return groups, odds


def weights_for(game: str, crowded: bool) -> bytes:
    with open(WEIGHTS, "rb") as file:
        file.seek(NETS.index((game, crowded)) * NET_BYTES)
        return file.read(NET_BYTES)


@cache
def net_for(game: str, crowded: bool) -> Net:
    return Net(weights_for(game.partition(":")[0], crowded))
