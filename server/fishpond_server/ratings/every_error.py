"""The covariance of all of a large ladder's ratings at once, which is far quicker than a solve for each."""

from typing import Any

from fishpond_bots.arrays import Floats, np, one_thread

from .graph import Graph

with one_thread():
    from scipy.linalg import get_lapack_funcs

# Single precision takes half the time and memory. It serves while rounding moves no variance by this share.
_ROUNDING = 1e-3


def covariance_of_all(graph: Graph, information: Floats, scatter: Floats) -> Floats:
    """The sandwich estimate from each pair's weights, with the zero of each group at a mean of its bots."""
    totals = graph.totals(information, information)
    scale = 1 / np.sqrt(np.where(totals > 0, totals, 1))
    # Moving a whole group alike changes nothing. Adding this direction rules that move out.
    alike = 1 / scale / np.sqrt(graph.group_sums(scale**-2))

    def laplacian(weights: Floats, precision: type[np.floating[Any]]) -> Floats:
        """Its lower triangle, scaled so that the information has a diagonal of 1."""
        matrix: Floats = np.zeros((graph.bots, graph.bots), precision, order="F")
        matrix[graph.b, graph.a] = -weights * scale[graph.a] * scale[graph.b]
        np.fill_diagonal(matrix, graph.totals(weights, weights) * scale**2)
        return matrix

    for precision in (np.float32, np.float64):
        factor = laplacian(information, precision)
        for bot in range(graph.bots):
            factor[bot:, bot] += alike[bot:] * alike[bot] * (graph.roots[bot:] == graph.roots[bot])
        potrf, pocon, sygst, trtri = get_lapack_funcs(("potrf", "pocon", "sygst", "trtri"), (factor,))
        factor, failed = potrf(factor, lower=True, overwrite_a=True, clean=False)
        if not failed and np.finfo(precision).eps < _ROUNDING * pocon(factor, 2, uplo="L")[0]:
            break
    covariance: Floats = laplacian(scatter, precision)
    covariance = sygst(covariance, factor, itype=1, lower=True, overwrite_a=True)[0]
    factor = trtri(factor, lower=True, overwrite_c=True)[0]
    covariance = sygst(covariance, factor, itype=2, lower=True, overwrite_a=True)[0]
    for bot in range(graph.bots):
        covariance[bot:, bot] *= scale[bot:] * scale[bot]
        covariance[bot, bot:] = covariance[bot:, bot]
    return covariance.T
