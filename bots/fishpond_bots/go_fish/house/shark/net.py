"""The small nets that give each ask a worth. The scripts in bots/training/ make their weights."""

import os
from functools import cache
from math import exp
from operator import getitem

from .features import ASK_SIZES, TURN_SIZES, Features
from .habits import ALL_ASK_SIZES, ALL_TURN_SIZES

WEIGHTS = os.path.join(os.path.dirname(__file__), "shark.weights")
# The file's order: each game at two seats, and then at more.
NETS = [
    (game, crowded)
    for game in ("go-fish", "go-fish-pairs", "go-fish-suits", "jambo")
    for crowded in (False, True)
]
NET_BYTES = (sum(TURN_SIZES) + sum(ASK_SIZES)) * 32

# Version 2's net for two-seat go-fish.
LEAGUE_WEIGHTS = os.path.join(os.path.dirname(__file__), "league.weights")
LEAGUE_BYTES = (sum(ALL_TURN_SIZES) + sum(ALL_ASK_SIZES)) * 64


class Net:
    """A row of weights for each value of each feature. The rows of an ask are summed, negative units are
    dropped, and its worth is the first half of the units less the second."""

    def __init__(self, weights: bytes, turn_sizes: tuple[int, ...], ask_sizes: tuple[int, ...]) -> None:
        # The hidden layer is one integer with 24 bits for each unit, so one addition adds a whole row.
        # A unit holds its value plus 0x4000, and so that bit is set unless the value is negative.
        lanes = len(weights) // (sum(turn_sizes) + sum(ask_sizes))
        wide = bytearray(3 * len(weights))
        wide[::3] = weights
        rows = (int.from_bytes(wide[at : at + 3 * lanes], "little") for at in range(0, len(wide), 3 * lanes))
        self._turn_rows = [[next(rows) for _ in range(size)] for size in turn_sizes]
        self._ask_rows = [[next(rows) for _ in range(size)] for size in ask_sizes]
        self._ones = sum(1 << 24 * lane for lane in range(lanes))
        self._half = 12 * lanes
        # Each weight is stored plus 128.
        self._zero = (0x4000 - 128 * (len(turn_sizes) + len(ask_sizes))) * self._ones

    def worths(self, turn: Features, asks: list[Features]) -> list[int]:
        start: int = sum(map(getitem, self._turn_rows, turn), self._zero)
        ones, half, low_half = self._ones, self._half, (1 << self._half) - 1
        worths = []
        for ask in asks:
            units: int = sum(map(getitem, self._ask_rows, ask), start)
            units &= (units >> 14 & ones) * 0x3FFF
            # As with casting out nines, the remainder is the sum of the 24-bit digits.
            worths.append((units & low_half) % 0xFFFFFF - (units >> half) % 0xFFFFFF)
        return worths


def odds_of(worths: list[int]) -> list[float]:
    """How likely each ask is to be played, beside the likeliest: the softmax that the net learned with."""
    top = max(worths)
    return [exp((worth - top) / 128) for worth in worths]


def weights_for(game: str, crowded: bool) -> bytes:
    with open(WEIGHTS, "rb") as file:
        file.seek(NETS.index((game, crowded)) * NET_BYTES)
        return file.read(NET_BYTES)


@cache
def net_for(game: str, crowded: bool) -> Net:
    return Net(weights_for(game, crowded), TURN_SIZES, ASK_SIZES)


@cache
def league_net() -> Net:
    with open(LEAGUE_WEIGHTS, "rb") as file:
        return Net(file.read(), ALL_TURN_SIZES, ALL_ASK_SIZES)
