"""Balls of sparse matrices. Both parts are CSR, and an entry without a radius is exactly zero."""

from collections.abc import Callable

import numpy as np

from verifiedml.numerics.arrays import Integers, is_sparse
from verifiedml.numerics.balls import Ball, above


def sparse_ball(size: int, rows: Integers, columns: Integers, entries: Ball) -> Ball:
    """The square matrices with these entries, each at a place of its own, and zeros elsewhere."""
    from scipy.sparse import csr_array

    radii = above(np.broadcast_to(entries.rad, entries.mid.shape))
    mid, rad = (csr_array((part, (rows, columns)), (size, size)) for part in (entries.mid, radii))
    return Ball(mid, rad)


def padded(matrix: Ball) -> Ball:
    """A dense or sparse square matrix with one more row and column, of zeros."""
    if not is_sparse(matrix.mid):
        return Ball(np.pad(matrix.mid, (0, 1)), np.pad(matrix.rad, (0, 1)))
    mid, rad = matrix.mid.copy(), matrix.rad.copy()
    for part in (mid, rad):
        part.resize(part.shape[0] + 1, part.shape[1] + 1)
    return Ball(mid, rad)


def entrywise(operation: Callable[[Ball, Ball], Ball], left: Ball, right: Ball) -> Ball:
    """An operation that takes two zeros to zero, on two dense or two sparse matrices."""
    if not is_sparse(left.mid):
        return operation(left, right)
    at = rows, columns = (left.rad + right.rad).nonzero()
    entries = operation(*(Ball(ball.mid[at], ball.rad[at]) for ball in (left, right)))
    return sparse_ball(left.mid.shape[0], rows, columns, entries)
