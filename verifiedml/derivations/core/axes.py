"""Sums, products and maxima over a range of indices, and matrices given entry by entry."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from verifiedml.derivations.core.expressions import (
    Add,
    Expression,
    Literal,
    MatrixFunction,
    Maximum,
    Multiply,
    PlaceTest,
    Product,
    Sum,
    times,
)
from verifiedml.derivations.core.indices import MAX_UNROLLED, Indices
from verifiedml.derivations.core.polynomials import (
    FIRST,
    MATRIX_POWER,
    OutOfReach,
    Place,
    Span,
    shifted,
)

_Body = Callable[[Place], Expression]


@dataclass(frozen=True)
class Axis:
    """The rows or columns of a matrix, or the range of a sum."""

    indices: Indices
    span: Span

    def values(self) -> list[Place]:
        """Each value of a short or empty range, or else one generic value with a plain start."""
        low, high = self.span
        if low[0] == high[0] and high[1] - low[1] < MAX_UNROLLED:
            return [(low[0], value) for value in range(low[1], high[1] + 1)]
        if self.indices.at_most(shifted(high, 1), low):
            return []
        shift = low[1] if low[0] else low[1] - 1
        name = self.indices.new((shifted(low, -shift), shifted(high, -shift)), generic=True)
        return [(name, shift)]

    def generic(self) -> Place:
        """One index that stands for all values."""
        is_single = self.span == (FIRST, FIRST)
        return FIRST if is_single else (self.indices.new(self.span, generic=True), 0)

    def pieces(self, cuts: Sequence[Place]) -> list["Axis"]:
        """Ranges that make up this one. A new one starts after each cut that is shown to be in."""
        (low, high), at_most = self.span, self.indices.at_most
        for cut in cuts:
            is_inside = at_most(shifted(low, -1), cut) and at_most(cut, high)
            if is_inside and cut not in (shifted(low, -1), high):
                others = [other for other in cuts if other != cut]
                halves = (Axis(self.indices, s) for s in ((low, cut), (shifted(cut, 1), high)))
                return [piece for half in halves for piece in half.pieces(others)]
        return [self]

    def _terms(self) -> Iterator[tuple[str, Place, Expression]]:
        """The values, each with the new index that runs, if any, and a weight of 1 or 0.

        A range that depends on a running index is widened to one that does not.
        """
        indices, (low, high) = self.indices, self.span
        if low[0] == high[0] and high[1] - low[1] < MAX_UNROLLED:
            yield from (("", k, Literal(1)) for k in self.values())
            return
        widest = indices.least(low), indices.greatest(high)
        for k in Axis(indices, widest).values():
            tests = [PlaceTest(shifted(low, -1), "<", k)] if widest[0] != low else []
            tests += [PlaceTest(k, "<", shifted(high, 1))] if widest[1] != high else []
            yield k[0] if k[0] in indices.generic else "", k, times(Literal(1), *tests)

    def sum(self, body: _Body) -> Expression:
        result: Expression = Literal(0)
        for name, k, weight in self._terms():
            term = body(k) if weight == Literal(1) else Multiply(body(k), weight)
            result = Sum(name, term) if name else Add(result, term)
        return result

    def product(self, body: _Body, weight: _Body) -> Expression:
        """Over those values at which `weight` is 1."""
        factors = []
        for name, k, inside in self._terms():
            is_plain = not name and weight(k) == inside == Literal(1)
            factors.append(
                body(k) if is_plain else Product(name, body(k), times(weight(k), inside))
            )
        return times(Literal(1), *factors)

    def maximum(self, body: _Body, weight: _Body) -> Expression:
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

    def power(self, low: Place, high: Place) -> "Matrix":
        """To the power high − low. As many factors as there are sure to be are written out."""
        least = self.rows.indices.gap(low, high)
        if not 0 <= least < MAX_UNROLLED:
            raise OutOfReach("the power of a matrix may be negative, or is too large")

        def entry(i: Place, j: Place) -> Expression:
            if least:
                rest = self.power(low, shifted(high, -1))
                return self.columns.sum(lambda k: times(self.entry(i, k), rest.entry(k, j)))
            if low == high:
                return PlaceTest(i, "=", j)
            row, column = (self.rows.indices.new(self.rows.span, generic=True) for _ in range(2))
            places = i, j, (low[0], 0), shifted(high, -low[1])
            return MatrixFunction(
                MATRIX_POWER, row, column, self.entry((row, 0), (column, 0)), places
            )

        return Matrix(self.rows, self.columns, entry)

    def sum(self, each: Callable[[Expression], Expression] = lambda entry: entry) -> Expression:
        """Of a function of each entry. It is defined only where the whole matrix is."""
        return self.rows.sum(lambda i: self.columns.sum(lambda j: each(self.entry(i, j))))
