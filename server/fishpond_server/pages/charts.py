"""The geometry of the drawings, in per cent of their width and height."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ..ratings import Point, Standing
from ..store import Pair


class Scale:
    """An axis that covers every rating, and their intervals but for any far wider than the rest."""

    def __init__(self, rows: Sequence[Standing] | Sequence[Point]) -> None:
        ratings = [row.rating for row in rows]
        reach = max(
            2.5 * median(row.high - row.rating for row in rows), (max(ratings) - min(ratings)) / 2, 10
        )
        low = max(min(row.low for row in rows), min(ratings) - reach)
        high = min(max(row.high for row in rows), max(ratings) + reach)
        margin = max((high - low) * 0.06, 5)
        self._low, self._span = low - margin, high - low + 2 * margin
        power = 10 ** math.floor(math.log10(self._span / 5))
        self.step = step = next(power * times for times in (1, 2, 5, 10) if power * times >= self._span / 5)
        first, last = math.ceil(self._low / step), math.floor((self._low + self._span) / step)
        self.ticks = [tick * step for tick in range(first, last + 1)]

    def __call__(self, rating: float) -> float:
        return round(min(100, max(0, 100 * (rating - self._low) / self._span)), 2)


class Curve:
    """A rating over time. The store keeps early moments closer together, so they are spaced evenly here."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.scale = scale = Scale(points)
        self.points = [(round(100 * at / (len(points) - 1), 2), point) for at, point in enumerate(points)]
        self.line = " ".join(f"{x},{100 - scale(point.rating):.2f}" for x, point in self.points)
        self.band = " ".join(
            [f"{x},{100 - scale(point.high):.2f}" for x, point in self.points]
            + [f"{x},{100 - scale(point.low):.2f}" for x, point in reversed(self.points)]
        )


class Meeting(NamedTuple):
    """One bot's results against another."""

    wins: int
    ties: int
    losses: int

    @property
    def matches(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def share(self) -> float:
        return (self.wins + self.ties / 2) / self.matches

    @property
    def whole_percent(self) -> int:
        """Divided last, so that an exact half stays one and rounds as it does in the terminal."""
        return round(100 * (self.wins + self.ties / 2) / self.matches)

    @property
    def shade(self) -> str:
        """A class of the style sheet."""
        depth = sum(abs(self.share - 0.5) >= edge for edge in (0.02, 0.06, 0.12, 0.22))
        return f"{'up' if self.share > 0.5 else 'down'}{depth}" if depth else "even"


def grid(pairs: Sequence[Pair]) -> dict[tuple[int, int], Meeting]:
    """By the ranks of row and column."""
    cells = {}
    for a, b, wins, ties, losses in pairs:
        cells[a, b], cells[b, a] = Meeting(wins, ties, losses), Meeting(losses, ties, wins)
    return cells
