"""A proof that a symmetric matrix is positive definite."""

import numpy as np

from verifiedml.numerics.arrays import Floats, Matrix, is_sparse, row_lengths, shifted
from verifiedml.numerics.balls import UNIT, Ball, above, below, blas_gamma, power_of_two_above
from verifiedml.numerics.factors import cholesky, least_eigenvalue

# More than all underflows can add to a row sum, in a matrix with a diagonal of about 1.
_UNDERFLOW = 2.0**-400


@np.errstate(all="ignore")
def diagonal_floor(matrix: Ball) -> Floats | None:
    """A vector f > 0 with H ⪰ diag(f) for every symmetric H in a dense or sparse ball, or None.

    A shift s and a factor L are only proposed. The proof is that H − sI − LLᵀ is small: no
    eigenvalue of a matrix exceeds its largest sum of absolute values in a row.
    """
    scale = power_of_two_above(np.sqrt(np.abs(matrix.mid.diagonal())))
    mid, rad = (part * (1 / scale) * (1 / scale[:, None]) for part in (matrix.mid, matrix.rad))
    errors = _row_sums(rad)
    if not np.isfinite(_row_sums(abs(mid)) + errors).all():
        return None
    mid = mid.tocsr() if is_sparse(mid) else mid
    shift = 0.75 * least_eigenvalue(mid)
    lowered = shifted(mid, -shift)
    factor = cholesky(lowered) if shift > 0 else None
    if factor is None:
        return None
    root, root_size = factor.root, abs(factor.root)
    # Row i of LLᵀ errs by at most γ·|L|·|L|ᵀ, for as many terms as row i of L has.
    products = _row_sums(root_size * _row_sums(root_size.T))
    errors += blas_gamma(row_lengths(root)) * products + UNIT * np.abs(lowered.diagonal())
    misfit = above(_row_sums(abs(lowered - root @ root.T)) + errors + _UNDERFLOW).max()
    floor: Floats = below(below(below(shift - misfit) * scale) * scale)
    return floor if (floor > 0).all() else None


def _row_sums(sizes: Matrix) -> Floats:
    """Upper bounds on the row sums of nonnegative numbers, each of which was rounded once."""
    sums: Floats = above(sizes.sum(axis=1) * (1 + blas_gamma(sizes.shape[1])))
    return sums
