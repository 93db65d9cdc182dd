"""The nets and their weights, which bots/training/train_luck.py makes."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from ...arrays import Ints, Singles, np

#: Stored with each match's luck. Raise it with any change to the weights or the features.
VERSION = 1
WEIGHTS = Path(__file__).with_name("weights.npz")
WIDTH = 32
# Weights are whole numbers of these.
_STEP = np.float32(1 / 512)
# OpenBLAS keeps a product this small to one thread. A trainer may have loaded it with many, which spin.
_ROWS_AT_ONCE = 256
# numpy compares with an array several times faster than with a number.
_ZEROS = np.zeros((_ROWS_AT_ONCE, WIDTH), np.float32)

# `values` reads a whole state, and `judge` the asks of one seat from what that seat sees.
Job = Literal["values", "judge"]


class Net:
    """The rows that describe a state are summed, and two layers turn the sum into two outputs."""

    def __init__(self, rows: Ints) -> None:
        self._rows = rows
        self._layer, self._bias = rows[:WIDTH] * _STEP, rows[WIDTH] * _STEP
        self._outputs = rows[WIDTH + 1 : WIDTH + 3].T * _STEP

    def sum(self, rows: Sequence[Ints]) -> Ints:
        total = self._rows.take(rows[0], axis=0)
        for more in rows[1:]:
            total += self._rows.take(more, axis=0)
        return total

    def outputs(self, sums: Ints) -> tuple[Singles, Singles]:
        first = sums.reshape(-1, WIDTH)
        inputs = first.astype(np.float32) * _STEP
        both = inputs[:, :2].copy()
        for start in range(0, len(first), _ROWS_AT_ONCE):
            part = inputs[start : start + _ROWS_AT_ONCE]
            zeros = _ZEROS[: len(part)]
            second = np.maximum(part, zeros, out=part) @ self._layer
            second += self._bias
            both[start : start + _ROWS_AT_ONCE] += np.maximum(second, zeros, out=second) @ self._outputs
        return both[:, 0].reshape(sums.shape[:-1]), both[:, 1].reshape(sums.shape[:-1])


def key_of(job: Job, game: str, players: int) -> str:
    return f"{job} {game} {'2' if players == 2 else '3-6'}"


def net_for(job: Job, game: str, players: int) -> Net:
    return _net(key_of(job, game, players))


@cache
def _net(key: str) -> Net:
    with np.load(WEIGHTS) as weights:
        return Net(weights[key])


def squashed(lead: Singles) -> Singles:
    """From any number to a chance."""
    chance: Singles = 0.5 + 0.5 * lead / np.sqrt(1 + lead * lead)
    return chance
