"""The small nets that give each ask a worth. bots/training/train_shark.py makes their weights."""

import os
from functools import cache
from operator import getitem

from .features import ASK_SIZES, TURN_SIZES, Features

WEIGHTS = os.path.join(os.path.dirname(__file__), "shark.weights")
# The file's order: each game at two seats, and then at more.
NETS = [
    (game, crowded)
    for game in ("go-fish", "go-fish-pairs", "go-fish-suits", "jambo")
    for crowded in (False, True)
]
LANES = 32
NET_BYTES = (sum(TURN_SIZES) + sum(ASK_SIZES)) * LANES

# The hidden layer is one integer with 16 bits for each unit, so one addition adds a whole row of weights.
# A unit holds its value plus 0x4000, and so that bit is set unless the value is negative.
_ONES = sum(1 << 16 * lane for lane in range(LANES))
_HALF = 8 * LANES
_LOW_HALF = (1 << _HALF) - 1
# Each weight is stored plus 128.
_ZERO = (0x4000 - 128 * (len(TURN_SIZES) + len(ASK_SIZES))) * _ONES


class Net:
    """A row of weights for each value of each feature. The rows of an ask are summed, negative units are
    dropped, and its worth is the first half of the units less the second."""

    def __init__(self, weights: bytes) -> None:
        wide = bytearray(2 * len(weights))
        wide[::2] = weights
        rows = (int.from_bytes(wide[at : at + 2 * LANES], "little") for at in range(0, len(wide), 2 * LANES))
        self._turn_rows = [[next(rows) for _ in range(size)] for size in TURN_SIZES]
        self._ask_rows = [[next(rows) for _ in range(size)] for size in ASK_SIZES]

    def worths(self, turn: Features, asks: list[Features]) -> list[int]:
        start: int = sum(map(getitem, self._turn_rows, turn), _ZERO)
        worths = []
        for ask in asks:
            units: int = sum(map(getitem, self._ask_rows, ask), start)
            units &= (units >> 14 & _ONES) * 0x3FFF
            # As with casting out nines, the remainder is the sum of the 16-bit digits.
            worths.append((units & _LOW_HALF) % 0xFFFF - (units >> _HALF) % 0xFFFF)
        return worths


@cache
def net_for(game: str, crowded: bool) -> Net:
    with open(WEIGHTS, "rb") as file:
        file.seek(NETS.index((game, crowded)) * NET_BYTES)
        return Net(file.read(NET_BYTES))
