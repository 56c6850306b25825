"""Approximate solvers for positive definite systems. They never fail; callers judge the result."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from verifiedml.numerics.arrays import Floats

LinearMap: TypeAlias = Callable[[Floats], Floats]

# Makes a singular matrix solvable, at the size of its rounding errors.
_JITTER = 1e-15
_TOLERANCE = 1e-7
_ITERATIONS = 1000
# The largest matrix that is formed when conjugate gradients stall.
MAX_RESCUE_SIZE = 4000


def direct_inverse(matrix: Floats) -> LinearMap:
    """Overwrites the matrix. Uses numpy's solver: scipy's BLAS threads would compete with it."""
    scale = 1 / np.sqrt(matrix.diagonal())
    matrix *= scale
    matrix *= scale[:, None]
    matrix.flat[:: len(matrix) + 1] += _JITTER

    def inverse(vector: Floats) -> Floats:
        try:
            return np.asarray(scale * np.linalg.solve(matrix, scale * vector))
        except np.linalg.LinAlgError:
            return np.zeros_like(vector)

    return inverse


def iterative_inverse(
    times: LinearMap, diagonal: Floats, matrix: Callable[[], Floats]
) -> LinearMap:
    """Conjugate gradients. Only if they stall is the matrix formed."""
    from scipy.sparse import linalg

    scale, size = 1 / np.sqrt(diagonal), len(diagonal)
    make_operator: Any = linalg.LinearOperator
    operator = make_operator((size, size), lambda v: scale * times(scale * v), dtype=float)
    rescue = cache(lambda: direct_inverse(matrix()))
    can_rescue = size <= MAX_RESCUE_SIZE
    iterations = _ITERATIONS if can_rescue else 10 * _ITERATIONS

    def inverse(vector: Floats) -> Floats:
        if not rescue.cache_info().currsize:
            solution, stalled = linalg.cg(
                operator, scale * vector, rtol=_TOLERANCE, maxiter=iterations
            )
            if not (stalled and can_rescue):
                return np.asarray(scale * solution)
        return rescue()(vector)

    return inverse
