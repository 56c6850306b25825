"""Sums and maxima over a range of indices, and matrices given entry by entry."""

from collections.abc import Callable
from dataclasses import dataclass

from verifiedml.derivations.core.expressions import (
    Add,
    Expression,
    Literal,
    MatrixFunction,
    Maximum,
    Sum,
)
from verifiedml.derivations.core.indices import Indices, short_range
from verifiedml.derivations.core.polynomials import FIRST, Place, Span, shifted


@dataclass(frozen=True)
class Axis:
    """The rows or columns of a matrix, or the range of a sum."""

    indices: Indices
    span: Span

    def values(self) -> list[Place]:
        """Each value of a short constant range, or else one generic value, counted from 1."""
        low, high = self.span
        if (listed := short_range(self.span)) or (not low[0] and not high[0] and high < low):
            return listed
        shift = 0 if low[0] else low[1] - 1
        name = self.indices.new((shifted(low, -shift), shifted(high, -shift)), generic=True)
        return [(name, shift)]

    def generic(self) -> Place:
        """One index that stands for all values."""
        is_single = self.span == (FIRST, FIRST)
        return FIRST if is_single else (self.indices.new(self.span, generic=True), 0)

    def sum(self, body: Callable[[Place], Expression]) -> Expression:
        result: Expression = Literal(0)
        for k in self.values():
            result = Sum(k[0], body(k)) if k[0] else Add(result, body(k))
        return result

    def maximum(
        self, body: Callable[[Place], Expression], weight: Callable[[Place], Expression]
    ) -> Expression:
        name = self.indices.new(self.span, generic=True)
        return Maximum(name, body((name, 0)), weight((name, 0)))


@dataclass(frozen=True)
class Matrix:
    rows: Axis
    columns: Axis
    entry: Callable[[Place, Place], Expression]

    def function(self, kind: str, *places: Place) -> Expression:
        """That function of the whole matrix, or with `places` an entry of it."""
        row, column = (
            axis.indices.new(axis.span, generic=True) for axis in (self.rows, self.columns)
        )
        i = FIRST if self.rows.span == (FIRST, FIRST) else (row, 0)
        j = FIRST if self.columns.span == (FIRST, FIRST) else (column, 0)
        return MatrixFunction(kind, row, column, self.entry(i, j), places)

    def sum(self, each: Callable[[Expression], Expression] = lambda entry: entry) -> Expression:
        """Of a function of each entry. It is defined only where the whole matrix is."""
        return self.rows.sum(lambda i: self.columns.sum(lambda j: each(self.entry(i, j))))
