"""Symmetric elimination in rationals, with long numbers rounded to one side.

Changing the two entries at (i, j) and (j, i) by e, and adding |e| at (i, i) and (j, j), adds a
semidefinite matrix. So each rounding can be made to raise the matrix, or each to lower it, and the
result is the exact elimination of a matrix A⁺ ⪰ A, or of A⁻ ⪯ A. Short numbers stay exact.
"""

from dataclasses import dataclass
from typing import Literal

from flint import fmpq

from verifiedml.errors import TooLarge
from verifiedml.numerics.exact import binary_exponent
from verifiedml.numerics.sparse_rationals import SparseRationals

# In updates of one entry with short numbers, each of which takes about a microsecond.
MAX_WORK = 12_000_000


@dataclass
class Elimination:
    """Eliminates one symmetric matrix in its given order, within one limit on all the work."""

    matrix: SparseRationals
    work: float = 0.0
    is_exact: bool = True
    """Whether the latest run has rounded nothing."""

    def rank(self, side: Literal[-1, 1], bits: int) -> int | None:
        """The rank of A⁻ or A⁺, or None if that matrix has a negative eigenvalue."""
        matrix, rank, self.is_exact = self.matrix, 0, True
        # upper[i][j] is the entry at (i, j), for j ≥ i.
        upper = [{i: fmpq(0)} for i in range(matrix.size)]
        for i, j, value in zip(
            matrix.rows.tolist(), matrix.columns.tolist(), matrix.values, strict=True
        ):
            if i <= j:
                upper[i][j] = value
        for k, row in enumerate(upper):
            pivot, column = row.pop(k), []
            for i, entry in sorted(row.items()):
                short = self._rounded_down(entry, bits)
                pivot += side * (entry - short)
                upper[i][i] += side * (entry - short)
                if short != 0:
                    column.append((i, short))
            row.clear()
            if pivot < 0 or (pivot == 0 and column):
                return None
            if pivot > 0:
                rank += 1
                # A smaller reciprocal is that of a larger pivot.
                self._subtract(upper, column, side * self._rounded_down(side / pivot, bits))
        return rank

    def _subtract(
        self, upper: list[dict[int, fmpq]], column: list[tuple[int, fmpq]], reciprocal: fmpq
    ) -> None:
        """Subtracts reciprocal·c·cᵀ for the column c."""
        # Rounding the column costs about as much as three more updates for each of its entries.
        updates = (len(column) + 1) * (len(column) + 7) / 2
        self.work += updates * (1 + (reciprocal.height_bits() / 700) ** 1.5)
        if self.work > MAX_WORK:
            raise TooLarge(f"it needs more than {MAX_WORK:,} steps of exact elimination")
        for start, (i, entry) in enumerate(column):
            row, multiplier = upper[i], entry * reciprocal
            for j, other in column[start:]:
                row[j] = row.get(j, 0) - multiplier * other

    def _rounded_down(self, value: fmpq, bits: int) -> fmpq:
        """`value` if it is short, and else a number just below it with about `bits` bits."""
        if value.height_bits() <= bits:
            return value
        self.is_exact = False
        unit = fmpq(2) ** (binary_exponent(value) - bits)
        return (value / unit).floor() * unit
