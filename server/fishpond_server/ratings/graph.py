"""Who has met whom, and the linear algebra on that graph which a fit needs."""

from typing import Protocol

from fishpond_bots.arrays import Floats, Ints, np


class Laplacian(Protocol):
    """The matrix with minus a weight for each two bots that have met, and rows that sum to 0."""

    def times(self, columns: Floats) -> Floats: ...

    def solve(self, columns: Floats) -> Floats:
        """For columns that sum to 0 in each group. The answer is fixed only up to a constant in each."""


class Graph:
    """Bots `a[i]` and `b[i]` have met. This one uses dense matrices, which suit a few hundred bots."""

    def __init__(self, bots: int, a: Ints, b: Ints) -> None:
        self.bots, self.a, self.b = bots, a, b
        #: For each bot, the lowest number among those that a chain of matches links it to.
        self.roots = _roots(bots, a, b)

    def totals(self, for_a: Floats, for_b: Floats) -> Floats:
        """For each bot, the sum over its pairs."""
        sums = np.bincount(self.a, for_a, self.bots) + np.bincount(self.b, for_b, self.bots)
        return sums.astype(np.float64)

    def group_sums(self, values: Floats) -> Floats:
        """For each bot, the sum over its group."""
        return np.bincount(self.roots, values, self.bots).astype(np.float64)[self.roots]

    def laplacian(self, weights: Floats) -> Laplacian:
        return _Dense(self, weights)


class _Dense:
    def __init__(self, graph: Graph, weights: Floats) -> None:
        self._matrix = np.diag(graph.totals(weights, weights))
        self._matrix[graph.a, graph.b] = self._matrix[graph.b, graph.a] = -weights
        self._roots = graph.roots

    def times(self, columns: Floats) -> Floats:
        return self._matrix @ columns

    def solve(self, columns: Floats) -> Floats:
        # Moving a whole group alike changes nothing; the added constant rules that move out.
        same_group = self._roots[:, None] == self._roots
        pinned = self._matrix + same_group / same_group.sum(axis=1)
        return np.linalg.solve(pinned, columns).astype(np.float64, copy=False)


def _roots(bots: int, a: Ints, b: Ints) -> Ints:
    """Union-find, on all pairs at once. scipy has this, but a small ladder should not wait for scipy."""
    roots = np.arange(bots, dtype=np.int32)
    while (apart := roots[a] != roots[b]).any():
        a, b = roots[a[apart]], roots[b[apart]]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots
