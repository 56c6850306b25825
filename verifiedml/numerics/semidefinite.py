"""Decides exactly whether a symmetric matrix A is positive semidefinite, and finds its rank.

Each method encloses A between two matrices, A⁻ ⪯ A ⪯ A⁺, whose ranks it can find. If A⁺ has a
negative eigenvalue, so has A. If both are semidefinite and of one rank, so is A.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from flint import fmpq

from verifiedml.errors import TooLarge
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.elimination import MAX_WORK, Elimination
from verifiedml.numerics.exact import (
    Rationals,
    exact_matrix,
    exact_product,
    nearest_floats,
    pivot_columns,
    rationals,
)
from verifiedml.numerics.factors import band_order
from verifiedml.numerics.null_spaces import dependent_indices, extensions
from verifiedml.numerics.sparse_rationals import SparseRationals

# The ranks of A⁻ and A⁺. None stands for a matrix with a negative eigenvalue.
Ranks: TypeAlias = tuple[int | None, int | None]

MAX_DENSE_SIZE = 300
_FIRST_BITS = 256
# An elimination with fewer updates than this is quicker than deflation.
_FEW_UPDATES = 200_000


def semidefinite_rank(matrix: SparseRationals) -> int | None:
    """The exact rank of a symmetric matrix, or None if it has a negative eigenvalue.

    Raises:
        TooLarge: if deflation fails and elimination would take too long.
    """
    if matrix.size <= MAX_DENSE_SIZE:
        return _small_rank(matrix)
    from scipy.sparse.csgraph import connected_components

    count, component = connected_components(matrix.ball.rad, directed=False)
    total = 0
    for label in range(count):
        block = matrix.block(np.flatnonzero(component == label))
        rank = _small_rank(block) if block.size <= MAX_DENSE_SIZE else _enclosed_rank(block)
        if rank is None:
            return None
        total += rank
    return total


def _small_rank(matrix: SparseRationals) -> int | None:
    entries = matrix.toarray()
    basis = np.array(pivot_columns(exact_matrix(entries)), dtype=np.intp)
    # A symmetric matrix is congruent to this block, padded with zeros.
    block = entries[np.ix_(basis, basis)]
    if not len(basis) or diagonal_floor(Ball.rounded(nearest_floats(block))) is not None:
        return len(basis)
    return _enclosed_rank(matrix.block(basis))


def _enclosed_rank(matrix: SparseRationals) -> int | None:
    return next(upper for lower, upper in _enclosures(matrix) if upper is None or lower == upper)


def _enclosures(matrix: SparseRationals) -> Iterator[Ranks]:
    """Ever tighter ones, the cheapest first. This ends only by raising `TooLarge`."""
    order, updates = band_order(matrix.ball.rad)
    by_elimination = _by_elimination(Elimination(matrix.block(order)))
    if updates <= _FEW_UPDATES:
        yield next(by_elimination)
    yield from _by_deflation(matrix)
    if updates > MAX_WORK:
        raise TooLarge("its band is too wide for exact elimination")
    yield from by_elimination


def _by_elimination(elimination: Elimination) -> Iterator[Ranks]:
    bits = _FIRST_BITS
    while True:
        lower = elimination.rank(-1, bits)
        is_decided = elimination.is_exact or lower == elimination.matrix.size
        yield lower, lower if is_decided else elimination.rank(1, bits)
        bits *= 4


def _by_deflation(matrix: SparseRationals) -> Iterator[Ranks]:
    """Proves all but a few rows definite in doubles, and encloses their Schur complement S.

    Let B ⪰ diag(f) ≻ 0 be the block that is kept, and Z any matrix that is the identity on the
    other rows. With R the kept rows of AZ, S = ZᵀAZ − RᵀB⁻¹R. For a good Z, R is small or zero.
    """
    ball, dependent = matrix.ball, dependent_indices(matrix.ball.mid)
    if dependent is None:
        return
    kept = np.setdiff1d(np.arange(matrix.size), dependent)
    others = np.setdiff1d(np.arange(matrix.size), kept)
    floor = diagonal_floor(Ball(ball.mid[kept][:, kept], ball.rad[kept][:, kept]))
    if floor is None:
        return
    if not len(others):
        yield matrix.size, matrix.size
        return

    def rank_with(complement: Rationals) -> int | None:
        rank = semidefinite_rank(SparseRationals.symmetric_part(complement))
        return None if rank is None else len(kept) + rank

    # These hold Zᵀ, (AZ)ᵀ and Rᵀ.
    vectors = np.full((len(others), matrix.size), fmpq(0))
    vectors[np.arange(len(others)), others] = fmpq(1)
    for extension in extensions(matrix, kept, others):
        vectors[:, kept] = extension
        images = np.array([matrix.times(vector) for vector in vectors])
        residuals = images[:, kept]
        upper = exact_product(vectors, images.T)
        lower = upper - exact_product(residuals / rationals(floor, "a floor"), residuals.T)
        yield rank_with(lower), rank_with(upper)
