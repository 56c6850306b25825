"""Approximate Cholesky factors of dense or sparse matrices. Not trusted: callers check them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from verifiedml.numerics.arrays import Floats, Integers, Matrix, dense, is_sparse

# Up to this size, an eigenvalue solver costs less than inverse iteration.
_SMALL = 300
_INVERSE_ITERATIONS = 20
# A multiplication in a sparse factorisation costs about as much as this many in a dense one.
_SPARSE_COST = 30


@dataclass(frozen=True, eq=False)
class Factor:
    """A matrix L with L·Lᵀ near the factorised matrix, and the map b ↦ (L·Lᵀ)⁻¹b."""

    root: Matrix
    solve: Callable[[Floats], Floats]


def band_order(matrix: Matrix) -> tuple[Integers, int]:
    """An order that keeps a symmetric CSR matrix near its diagonal, and what eliminating costs.

    The cost bounds the number of entries updated. Crowded rows, such as an intercept's, go last.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size = matrix.shape[0]
    is_crowded = np.diff(matrix.indptr) > 10 * math.sqrt(size)
    order = np.flatnonzero(~is_crowded)
    if len(order):
        order = order[reverse_cuthill_mckee(matrix[order][:, order], symmetric_mode=True)]
    order = np.append(order, np.flatnonzero(is_crowded))
    rows, columns = (np.argsort(order)[indices] for indices in matrix.nonzero())
    first_column = np.arange(size)
    np.minimum.at(first_column, rows, columns)
    # Row i can fill in from its first column to the diagonal.
    heights = np.cumsum(np.bincount(first_column, minlength=size)) - np.arange(size)
    return order, int(heights @ (heights + 1)) // 2


def narrow_order(matrix: Matrix) -> Integers | None:
    """`band_order`, or None if a dense factorisation would be faster."""
    order, updates = band_order(matrix)
    return order if _SPARSE_COST * updates < len(order) ** 3 / 6 else None


def cholesky(matrix: Matrix) -> Factor | None:
    """The factor of a symmetric matrix, or None if a pivot is not positive."""
    order = narrow_order(matrix) if is_sparse(matrix) else None
    return _dense_factor(dense(matrix)) if order is None else _sparse_factor(matrix, order)


def least_eigenvalue(matrix: Matrix) -> float:
    """An estimate for a positive definite matrix, and at most 0 for any other."""
    size = matrix.shape[0]
    if size <= _SMALL:
        try:
            return float(np.linalg.eigvalsh(dense(matrix))[0])
        except np.linalg.LinAlgError:
            return 0.0
    factor = cholesky(matrix)
    if factor is None:
        return 0.0
    vector = np.random.default_rng(0).normal(size=size)
    for _ in range(_INVERSE_ITERATIONS):
        vector = factor.solve(vector / np.linalg.norm(vector))
    return float(1 / np.linalg.norm(vector))


def _dense_factor(matrix: Floats) -> Factor | None:
    try:
        root = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None

    def solve(right: Floats) -> Floats:
        from scipy.linalg import cho_solve

        return np.asarray(cho_solve((root.T, False), right, check_finite=False))

    return Factor(root, solve)


def _sparse_factor(matrix: Matrix, order: Integers) -> Factor | None:
    """SuperLU without row exchanges gives L·U with U = D·Lᵀ, so L·√D is the factor."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import splu

    try:
        lu = splu(matrix[order][:, order].tocsc(), "NATURAL", 0.0, options={"SymmetricMode": True})
    except RuntimeError:  # a pivot is exactly zero
        return None
    pivots, position = lu.U.diagonal(), np.argsort(order)
    if not ((pivots > 0).all() and np.array_equal(lu.perm_r, lu.perm_c)):
        return None
    root = csr_array(csr_array(lu.L) * np.sqrt(pivots))[lu.perm_r[position]]
    return Factor(root, lambda right: np.asarray(lu.solve(right[order])[position], dtype=float))
