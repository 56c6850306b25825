"""A square matrix of rationals, as a list of its nonzero entries."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.numerics.arrays import Integers, Matrix
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.exact import Rationals, nearest_floats, rationals
from verifiedml.numerics.sparse_balls import sparse_ball


@dataclass(frozen=True, eq=False)
class SparseRationals:
    """`values[k]` stands at (`rows[k]`, `columns[k]`). No place is listed twice."""

    size: int
    rows: Integers
    columns: Integers
    values: Rationals

    @classmethod
    def symmetric_part(cls, matrix: Matrix) -> SparseRationals:
        """(M + Mᵀ)/2 exactly, for a dense or CSR matrix M."""
        is_nonzero = matrix != 0
        rows, columns = (is_nonzero + is_nonzero.T).nonzero()
        entries = rationals(matrix[rows, columns], "an entry")
        # The places are symmetric, so sorting them by column and by row pairs each with its mirror.
        by_row, by_column = np.lexsort((columns, rows)), np.lexsort((rows, columns))
        values = (entries[by_row] + entries[by_column]) / 2
        kept = values != 0
        return cls(matrix.shape[0], rows[by_row][kept], columns[by_row][kept], values[kept])

    @cached_property
    def ball(self) -> Ball:
        """The matrix in doubles, sparse."""
        entries = Ball.rounded(nearest_floats(self.values))
        return sparse_ball(self.size, self.rows, self.columns, entries)

    def times(self, vector: Rationals) -> Rationals:
        """matrix·vector."""
        product = np.full(self.size, fmpq(0))
        np.add.at(product, self.rows, self.values * vector[self.columns])
        return product

    def block(self, indices: Integers) -> SparseRationals:
        """The principal submatrix on these distinct indices, in their order."""
        position = np.full(self.size, -1)
        position[indices] = np.arange(len(indices))
        rows, columns = position[self.rows], position[self.columns]
        kept = (rows >= 0) & (columns >= 0)
        return SparseRationals(len(indices), rows[kept], columns[kept], self.values[kept])

    def toarray(self) -> Rationals:
        """The matrix with its zeros."""
        matrix = np.full((self.size, self.size), fmpq(0))
        matrix[self.rows, self.columns] = self.values
        return matrix
