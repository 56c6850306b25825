"""Approximate solvers for positive definite systems. They never fail; callers judge the result."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from verifiedml.numerics.arrays import Floats, Matrix, scaled_rows, shifted
from verifiedml.numerics.factors import cholesky

LinearMap: TypeAlias = Callable[[Floats], Floats]

# Makes a singular matrix solvable, at the size of its rounding errors.
_JITTER = 1e-15
# numpy factorises anew for each vector. Below this size, that costs less than to have the threads
# of scipy's own BLAS compete with numpy's.
_WORTH_KEEPING = 1000
TOLERANCE = 1e-7
_ITERATIONS = 1000
# The largest matrix that is formed when conjugate gradients stall.
MAX_RESCUE_SIZE = 4000
# With less of the diagonal left, Woodbury's formula would cancel.
_LEAST_REST = 1e-3


def direct_inverse(matrix: Floats, damping: float = _JITTER) -> LinearMap:
    """Adds `damping` times the diagonal. Overwrites the matrix."""
    scale = 1 / np.sqrt(matrix.diagonal())
    matrix *= scale
    matrix *= scale[:, None]
    matrix.flat[:: len(matrix) + 1] += damping
    if len(matrix) >= _WORTH_KEEPING:
        from scipy.linalg import lapack

        factors, pivots, is_singular = lapack.dgetrf(matrix.T, overwrite_a=True)
        if is_singular:
            return np.zeros_like
        return lambda vector: scale * lapack.dgetrs(factors, pivots, scale * vector)[0]

    def inverse(vector: Floats) -> Floats:
        try:
            return np.asarray(scale * np.linalg.solve(matrix, scale * vector))
        except np.linalg.LinAlgError:
            return np.zeros_like(vector)

    return inverse


def sparse_inverse(matrix: Matrix, damping: float = _JITTER) -> LinearMap:
    """For a vector or columns. Adds `damping` times the diagonal, or more if a pivot needs it."""
    diagonal = matrix.diagonal()
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, diagonal.max()))
    scaled = matrix * scale * scale[:, None]
    attempts = (cholesky(shifted(scaled, damping * 100**power)) for power in range(3))
    factor = next(filter(None, attempts), None)
    if factor is None:
        return np.zeros_like
    return lambda right: (scale * factor.solve((scale * right.T).T).T).T


def conjugate_gradients(
    times: LinearMap, precondition: LinearMap, right: Floats, tolerance: float
) -> Floats:
    """For arrays of any shape. The tolerance is relative, in the preconditioner's norm."""
    solution, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    size = first_size = np.vdot(residual, direction)
    # Without rounding they would end within as many steps as there are unknowns.
    for _ in range(min(_ITERATIONS, 3 * right.size)):
        product = times(direction)
        if not (curvature := np.vdot(direction, product)) > 0:
            break
        solution += size / curvature * direction
        residual -= size / curvature * product
        preconditioned, earlier = precondition(residual), size
        size = np.vdot(residual, preconditioned)
        if not size > tolerance**2 * first_size:
            break
        direction = preconditioned + size / earlier * direction
    return solution


def iterative_inverse(
    times: LinearMap,
    diagonal: Floats,
    matrix: Callable[[], Floats],
    tolerance: float = TOLERANCE,
    columns: Matrix | None = None,
) -> LinearMap:
    """Conjugate gradients. Only if they stall is the matrix formed.

    With a few CSR `columns` U, they are preconditioned for a term UUᵀ of the matrix.
    """
    from scipy.sparse import linalg

    scale, size = 1 / np.sqrt(diagonal), len(diagonal)
    make_operator: Any = linalg.LinearOperator
    operator = make_operator((size, size), lambda v: scale * times(scale * v), dtype=float)
    preconditioner = None
    if columns is not None:
        preconditioner = make_operator((size, size), _woodbury(columns, scale), dtype=float)
    rescue = cache(lambda: direct_inverse(matrix()))
    can_rescue = size <= MAX_RESCUE_SIZE
    iterations = _ITERATIONS if can_rescue else 10 * _ITERATIONS

    def inverse(vector: Floats) -> Floats:
        if not rescue.cache_info().currsize:
            solution, stalled = linalg.cg(
                operator, scale * vector, rtol=tolerance, maxiter=iterations, M=preconditioner
            )
            if not (stalled and can_rescue):
                return np.asarray(scale * solution)
        return rescue()(vector)

    return inverse


def _woodbury(columns: Matrix, scale: Floats) -> LinearMap:
    """The inverse of D + UUᵀ, where U is the columns times `scale` and D makes the diagonal 1."""
    columns = scaled_rows(columns, scale)
    rest = np.maximum(1 - columns.power(2).sum(axis=1), _LEAST_REST)
    transposed = scaled_rows(columns, 1 / rest).T.tocsr()
    inner = (transposed @ columns).toarray()
    inverse, weighted = np.linalg.inv(inner + np.eye(len(inner))), transposed.T
    return lambda vector: vector / rest - weighted @ (inverse @ (transposed @ vector))
