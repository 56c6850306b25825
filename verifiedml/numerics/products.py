"""Products with a large matrix, at the speed of BLAS and with proven error bounds.

Both factors are cut into slices of so few bits that the slices' products, and their sums in any
order, are exact in doubles. Only a small remainder meets rounding. The idea is from Ozaki, Ogita,
Oishi and Rump's error-free transformation of matrix products.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from verifiedml.numerics.arrays import Floats, Integers, Matrix, dense, is_sparse, row_lengths
from verifiedml.numerics.balls import (
    TINY,
    UNIT,
    Ball,
    above,
    blas_gamma,
    gamma,
    power_of_two_above,
    sum_above,
)
from verifiedml.numerics.sparse_balls import sparse_ball
from verifiedml.numerics.wide import Wide

# Entries that are worked on at once, so that the temporaries stay in the cache.
_BLOCK = 1 << 15
# A Gram matrix is summed over at least this many rows at a time, to keep BLAS busy.
_GRAM_ROWS = 512


class Design:
    """The matrix [X, 1], whose last column is only implied. X is dense or CSR.

    With `rounded`, X stands for every matrix that rounds to it, and the bounds hold for them all.
    """

    def __init__(self, X: Matrix, *, rounded: bool = False) -> None:
        self.X, self.rounded = X, rounded
        self.rows, self.features = int(X.shape[0]), int(X.shape[1])
        if is_sparse(X):
            entries = max(2 * _BLOCK, 2 * self.features)
            self._block_rows = max(1, entries * self.rows // max(int(X.nnz), 1))
        else:
            self._block_rows = max(8, _BLOCK // max(self.features, 1))

    @cached_property
    def scale(self) -> Floats:
        """For each column, the last included, a power of two that no entry exceeds in size."""
        largest = np.zeros(self.features)
        for _, block in self._blocks():
            if is_sparse(block):
                np.maximum.at(largest, block.indices, np.abs(block.data))
            else:
                np.maximum(largest, np.abs(block).max(axis=0), out=largest)
        return np.append(power_of_two_above(largest), 1.0)

    def times(self, point: Ball) -> Ball:
        """[X, 1]·point, to working precision."""
        size, rounding = np.abs(point.mid), gamma if is_sparse(self.X) else blas_gamma
        spread = above(rounding(self.features + 2) * size + point.rad)
        # BLAS may take a subnormal entry of X as zero, or round an overflow down to a finite sum.
        error = sum_above(above(self.scale * spread + TINY * size))
        if not sum_above(self.scale * size) < math.inf:
            error = math.inf
        return Ball(self.X @ point.mid[:-1] + point.mid[-1], error)

    def times_accurately(self, point: Wide, depth: int, rows: Integers | None = None) -> Wide:
        """[X, 1]·point, on the given rows. Each unit of `depth` gains about 25 bits."""
        cut = _Cut(point.hi * self.scale, point.lo * self.scale, depth)
        terms = int(np.max(row_lengths(self.X), initial=0)) + 1
        error = above(cut.error(terms, self.rounded) * cut.unit)
        error = above(error + 2 * len(point.hi) * TINY)
        total = np.empty((3, self.rows if rows is None else len(rows)))
        waiting, start = [], 0
        for at, block in self._blocks(rows):
            waiting.append(cut.multiply(self._slices(block, cut), slice(-1), transposed=True))
            # Several blocks' parts are summed at once, for speed, but not all, for memory.
            if at.stop - start >= _BLOCK // 4 or at.stop >= total.shape[1]:
                parts = np.hstack(waiting)
                parts[: len(cut.slices) - 1] += cut.slices[:-1, -1:]  # exact: 1 is a first slice
                parts[-1] += cut.slices[-1, -1]
                parts *= cut.unit
                summed = Wide(parts[0], 0.0, error).plus(*parts[1:])
                total[:, start : at.stop] = summed.hi, summed.lo, summed.rad
                waiting, start = [], at.stop
        return Wide(*total)

    def transposed_times(self, vector: Wide, depth: int) -> Wide:
        """[X, 1]ᵀ·vector."""
        cut = _Cut(vector.hi, vector.lo, depth)
        parts = np.zeros((cut.parts, self.features + 1))
        for at, block in self._blocks():
            parts[:, :-1] += cut.multiply(self._slices(block, cut), at, transposed=False)
            sums = cut.slices[:, at].sum(axis=1)
            parts[: len(sums) - 1, -1] += sums[:-1]
            parts[-1, -1] += sums[-1]
        unit = cut.unit * self.scale
        error = above(cut.error(self._longest_sum, self.rounded) * unit)
        parts *= unit
        error = above(error + cut.parts * self.rows * TINY)
        return Wide(parts[0], 0.0, error).plus(*parts[1:])

    def mean_sizes(self, weights: Floats) -> Floats:
        """For each row of weights ≥ 0, bounds the entries of X's weighted mean row, or is NaN."""
        sums = weights.sum(axis=1, keepdims=True)
        shares = weights / np.where(sums < math.inf, sums, math.nan)
        # Half is for the product; the other half covers the shares' errors and a rounded X.
        error = 2 * blas_gamma(self.rows + 4) * self.scale[:-1] + 4 * self.rows * TINY
        return np.asarray(above(np.abs(shares @ self.X) + error))

    def gram(self, roots: Floats) -> Floats:
        """[X, 1]ᵀ·diag(roots²)·[X, 1]."""
        total = np.zeros((self.features + 1, self.features + 1))
        for at, block in self._blocks(rows_at_least=min(self.features, _GRAM_ROWS)):
            weighted = block * roots[at, None]
            total[:-1, :-1] += dense(weighted.T @ weighted)
            total[-1, :-1] += roots[at] @ weighted
            total[-1, -1] += roots[at] @ roots[at]
        total[:-1, -1] = total[-1, :-1]
        return total

    def gram_ball(self, roots: Floats) -> Ball:
        """`gram`, with Cauchy–Schwarz to bound the sums of absolute values."""
        total = self.gram(roots)
        norms = self._column_norms(total, roots)
        terms = self._longest_sum + min(self.features, _GRAM_ROWS) + 8
        return Ball(total, above(np.outer(blas_gamma(terms) * norms, norms)))

    def sparse_gram(self, roots: Floats) -> Matrix:
        """`gram` as a CSR matrix, for a sparse X."""
        weighted = (self._with_ones * roots[:, None]).tocsr()
        return (weighted.T @ weighted).tocsr()

    def sparse_gram_ball(self, roots: Floats) -> Ball:
        """`gram_ball` as a sparse ball, for a sparse X that is not rounded."""
        total, terms = self.sparse_gram(roots), self.overlaps.tocoo()
        norms, (rows, columns) = self._column_norms(total, roots), terms.coords
        error = above(blas_gamma(terms.data + 2) * norms[rows] * norms[columns])
        sums = np.ravel(dense(total[rows, columns]))  # scipy keeps an empty selection sparse
        return sparse_ball(self.features + 1, rows, columns, Ball(sums, error))

    @cached_property
    def overlaps(self) -> Matrix:
        """For each two columns of a sparse [X, 1], the number of rows in which neither is zero."""
        pattern = (self._with_ones != 0).astype(float)
        return (pattern.T @ pattern).tocsr()

    @cached_property
    def _with_ones(self) -> Matrix:
        from scipy.sparse import csr_array, hstack

        return hstack([self.X, csr_array(np.ones((self.rows, 1)))], format="csr")

    def _column_norms(self, gram: Matrix, roots: Floats) -> Floats:
        # The added term covers whatever underflows, in X, in the products and in the sums.
        floor = (self.rows + 1) * 2.0**-900 * max(1.0, roots.max(initial=0.0)) ** 2
        return np.asarray(np.sqrt(1.01 * gram.diagonal() + floor))

    @property
    def _longest_sum(self) -> int:
        """The most additions that a term passes through, when blocks are summed in turn."""
        return min(self.rows, self._block_rows) + self.rows // self._block_rows + 1

    def _blocks(
        self, rows: Integers | None = None, rows_at_least: int = 0
    ) -> Iterator[tuple[slice, Matrix]]:
        step = max(self._block_rows, rows_at_least)
        for start in range(0, self.rows if rows is None else len(rows), step):
            at = slice(start, start + step)
            is_whole = rows is None and step >= self.rows
            yield at, self.X if is_whole else self.X[at if rows is None else rows[at]]

    def _slices(self, block: Matrix, cut: "_Cut") -> Iterator[Matrix]:
        """The block over `scale`, as `depth` slices and a remainder."""
        if not is_sparse(block):
            yield from _peel(block * (1 / self.scale[:-1]), cut.matrix_bits, cut.depth)
            return
        for data in _peel(block.data / self.scale[block.indices], cut.matrix_bits, cut.depth):
            yield type(block)((data, block.indices, block.indptr), block.shape)


class _Cut:
    """A vector over `unit`, as rows: slices that multiply exactly, and then a remainder."""

    def __init__(self, hi: Floats, lo: Any, depth: int) -> None:
        spare_bits = 53 - len(hi).bit_length()
        self.depth, self.matrix_bits = depth, 2 * spare_bits // 3
        bits = spare_bits - self.matrix_bits
        count = math.ceil(depth * self.matrix_bits / bits)
        self.parts = depth * count + 1
        lo = np.broadcast_to(lo, hi.shape)
        self.unit = float(power_of_two_above(np.maximum(np.abs(hi), np.abs(lo)).max(initial=0.0)))
        self._hi, self._lo = hi / self.unit, lo / self.unit
        self.slices = np.empty((count + 1, len(hi)))
        for row, part in zip(self.slices, _peel(self._hi.copy(), bits, count), strict=True):
            row[:] = part
        self.slices[-1] += self._lo

    def multiply(self, matrices: Iterator[Matrix], at: slice, *, transposed: bool) -> Floats:
        """Rows that add up to vector[at]·matrix. All are exact but the last."""
        parts, rest = [], 0.0
        for level, matrix in enumerate(matrices):
            factor = matrix.T if transposed else matrix
            if level < self.depth:
                products = self.slices[:, at] @ factor
                parts.append(products[:-1])
                rest = rest + products[-1]
            else:
                rest = rest + self._hi[at] @ factor
        return np.vstack([*parts, rest])

    def error(self, additions: int, matrix_is_rounded: bool) -> float:
        """Bounds the error of the last row, for a matrix with entries of size at most 1."""
        hi, lo = sum_above(np.abs(self._hi)), sum_above(np.abs(self._lo))
        left_over = 2.0 ** (-self.depth * self.matrix_bits)
        inexact = 2 * sum_above(np.abs(self.slices[-1])) + left_over * hi
        dropped = left_over * lo + matrix_is_rounded * 2 * UNIT * (hi + lo)
        underflow = 8 * (self.depth + 1) * len(self._hi) * TINY
        return above(blas_gamma(additions + self.depth + 3) * inexact + dropped + underflow)


def _peel(rest: Floats, bits: int, count: int) -> Iterator[Floats]:
    """Splits entries of size at most 1 into `count` slices of `bits` bits, and what is left."""
    for level in range(1, count + 1):
        # Adding this leaves no room for the lower bits, and subtracting it again is exact.
        shift = 1.5 * 2.0 ** (52 - level * bits)
        top = rest + shift
        top -= shift
        rest -= top
        yield top
    yield rest
