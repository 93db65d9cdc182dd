"""The linear algebra of a large ladder, at a cost in step with the pairs that have met.

Where bots mix widely, conjugate gradients need a few passes over the pairs. Where each meets only those
of its own time, they need many, but then the matrix has a narrow band and is cheap to factorise.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from fishpond_bots.arrays import Floats, Ints, np, one_thread

from .graph import Graph, Laplacian

with one_thread():
    from scipy.sparse import csr_array, diags_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import LinearOperator, cg, splu

# The residual that is left, as a share of the first. It moves an interval by less than a thousandth.
_TOLERANCE = 1e-4
# Passes over the pairs before factorising is considered.
_PASSES = 12
# The most entries that a triangular factor may have.
_MOST_FILL = 3_000_000


class SparseGraph(Graph):
    """The pairs must be in order of `a`."""

    def laplacian(self, weights: Floats) -> Laplacian:
        return _Sparse(self, weights)

    def one_sided(self, weights: Floats) -> csr_array:
        """The matrix with each weight at row `a` and column `b` only."""
        return csr_array((weights, self.b, self._starts), shape=(self.bots, self.bots))

    @cached_property
    def narrow_order(self) -> Ints | None:
        """An order of the bots in which the factors are small, if one is found."""
        if len(self.a) > _MOST_FILL:
            return None
        # Bots are numbered as they arrive. This order puts those that stay, such as the house bots, last.
        last_met = np.arange(self.bots, dtype=np.int32)
        np.maximum.at(last_met, self.a, self.b)
        order: Ints = np.argsort(last_met, kind="stable")
        if self._fill(order) > _MOST_FILL:
            order = reverse_cuthill_mckee(self.one_sided(np.ones(len(self.a))))
        return order if self._fill(order) <= _MOST_FILL else None

    def _fill(self, order: Ints) -> int:
        """A factor's row has entries only from the first bot that its own has met."""
        position = np.argsort(order).astype(np.int32)
        a, b = position[self.a], position[self.b]
        first = np.arange(self.bots, dtype=np.int32)
        np.minimum.at(first, np.maximum(a, b), np.minimum(a, b))
        return int((np.arange(self.bots) - first).sum())

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.a, np.arange(self.bots + 1)).astype(np.int32)


class _Sparse:
    def __init__(self, graph: SparseGraph, weights: Floats) -> None:
        self._graph = graph
        self._half = graph.one_sided(weights)
        self._diagonal = graph.totals(weights, weights)
        self._direct: Callable[[Floats], Floats] | None = None

    def times(self, columns: Floats) -> Floats:
        return _product(self._diagonal, self._half, columns)

    def solve(self, columns: Floats) -> Floats:
        if self._direct is None:
            # One column is cheap to iterate on, beside a factorisation. Many go twice as fast in float32.
            many = columns.shape[1] > 1
            passes, precision = (_PASSES, np.float32) if many else (20 * _PASSES, np.float64)
            answer, sure = self._iterate(columns, passes, precision)
            if sure:
                return answer
            if (order := self._graph.narrow_order) is None:
                return self._iterate(columns, 10 * self._graph.bots, np.float64)[0]
            self._direct = self._factorise(order)
        return self._direct(columns)

    def _iterate(
        self, columns: Floats, passes: int, precision: type[np.floating[Any]]
    ) -> tuple[Floats, bool]:
        """All columns are solved as one long vector, so that a pass over the pairs serves them all."""
        # With a diagonal of 1 and columns of length 1, the tolerance means the same for every bot.
        scale = 1 / np.sqrt(np.where(self._diagonal > 0, self._diagonal, 1))[:, None]
        lengths = np.linalg.norm(columns * scale, axis=0).clip(min=1e-100)
        diagonal, factor = self._diagonal.astype(precision), scale.astype(precision)
        half = self._graph.one_sided(self._half.data.astype(precision, copy=False))

        def scaled(vector: Floats) -> Floats:
            product = _product(diagonal, half, factor * vector.reshape(columns.shape))
            product *= factor
            return product.ravel()

        flat, unfinished = cg(
            LinearOperator((columns.size, columns.size), scaled, dtype=precision),
            (columns * scale / lengths).astype(precision).ravel(),
            rtol=_TOLERANCE,
            maxiter=passes,
        )
        answer = flat.reshape(columns.shape)
        # Rounding leaves a residual in proportion to the answer, which is large where few matches link bots.
        rounding = np.finfo(precision).eps * np.linalg.norm(answer, axis=0).max()
        return answer * scale * lengths, not unfinished and rounding < _TOLERANCE / 10

    def _factorise(self, order: Ints) -> Callable[[Floats], Floats]:
        # Adding to one bot of each group holds that bot at 0.
        held = self._graph.roots == np.arange(len(order))
        matrix = csr_array(diags_array(self._diagonal + held) - self._half - self._half.T)
        factors = splu(matrix[order][:, order].tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0)
        back = np.argsort(order)
        return lambda columns: factors.solve(columns[order])[back]


def _product(diagonal: Any, half: csr_array, columns: Any) -> Floats:
    """In the precision that it is given."""
    product: Floats = diagonal[:, None] * columns
    product -= half @ columns
    product -= half.T @ columns
    return product
