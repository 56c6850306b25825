"""Proofs that a symmetric matrix is positive definite or semidefinite."""

import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, below, norm_above, power_of_two_above
from verifiedml.numerics.exact import Rationals, exact_matrix, nearest_floats, pivot_columns


@np.errstate(all="ignore")
def diagonal_floor(matrix: Ball) -> Floats | None:
    """A vector f > 0 with H ⪰ diag(f) for every symmetric H in the ball, or None.

    LAPACK only proposes a shift s and a factor L. The proof is that H − sI − LLᵀ is small.
    """
    scale = power_of_two_above(np.sqrt(np.abs(matrix.mid.diagonal())))
    scaled = matrix * Ball(1 / scale) * Ball(1 / scale[:, None])
    if not np.isfinite(scaled.rad).all():
        return None
    try:
        shift = 0.75 * np.linalg.eigvalsh(scaled.mid)[0]
        shifted = scaled - Ball(shift * np.eye(len(scale)))
        factor = np.linalg.cholesky(shifted.mid)
    except np.linalg.LinAlgError:
        return None
    misfit = norm_above((shifted - Ball(factor) @ Ball(factor.T)).largest)
    floor: Floats = below(below(below(shift - misfit) * scale) * scale)
    return floor if (floor > 0).all() else None


def semidefinite_rank(matrix: Rationals) -> int | None:
    """The exact rank of a symmetric matrix, or None if it has a negative eigenvalue."""
    basis = pivot_columns(exact_matrix(matrix))
    # A symmetric matrix is congruent to this block, padded with zeros.
    block = matrix[np.ix_(basis, basis)]
    if not basis or diagonal_floor(Ball.rounded(nearest_floats(block))) is not None:
        return len(basis)
    # Descartes' rule: the real roots of det(tI + B) are all negative if no coefficient is.
    coefficients = (-exact_matrix(block)).charpoly().coeffs()
    return len(basis) if all(c > 0 for c in coefficients) else None
