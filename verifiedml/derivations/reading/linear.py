"""Whole numbers such as n − i + 1, which are more than one index with an offset."""

from __future__ import annotations

from dataclasses import dataclass

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import number
from verifiedml.derivations.terms import SCALAR, Index, IndexVariable, Term


@dataclass(frozen=True)
class LinearIndex:
    """`constant` plus whole multiples, none of them 0, of some sizes and indices."""

    multiples: dict[IndexVariable, int]
    constant: int = 0

    @staticmethod
    def of(index: Index) -> LinearIndex:
        return LinearIndex({index.variable: 1} if index.variable else {}, index.offset)

    def __add__(self, other: LinearIndex) -> LinearIndex:
        names = self.multiples | other.multiples
        sums = {v: self.multiples.get(v, 0) + other.multiples.get(v, 0) for v in names}
        return LinearIndex({v: n for v, n in sums.items() if n}, self.constant + other.constant)

    def __sub__(self, other: LinearIndex) -> LinearIndex:
        return self + other * -1

    def __mul__(self, factor: int) -> LinearIndex:
        multiples = {v: n * factor for v, n in self.multiples.items() if factor}
        return LinearIndex(multiples, self.constant * factor)

    @property
    def index(self) -> Index | None:
        """The same number, if it has at most one variable, once."""
        if list(self.multiples.values()) not in ([], [1]):
            return None
        return Index(next(iter(self.multiples), None), self.constant)

    @property
    def term(self) -> Term:
        if not self.multiples:
            return number(self.constant)
        if self.index:
            return t.IndexValue(SCALAR, self.index)
        summands: list[tuple[int, Term]] = [
            (n, t.Binary(SCALAR, "*", number(abs(n)), own) if abs(n) > 1 else own)
            for variable, n in self.multiples.items()
            for own in [t.IndexValue(SCALAR, Index(variable))]
        ]
        summands += [(self.constant, number(abs(self.constant)))] if self.constant else []
        (sign, total), *others = sorted(summands, key=lambda summand: summand[0] < 0)
        total = total if sign > 0 else t.Unary(SCALAR, "-", total)
        for sign, summand in others:
            total = t.Binary(SCALAR, "+" if sign > 0 else "-", total, summand)
        return total


def as_linear(term: Term) -> LinearIndex | None:
    if index := t.as_index(term):
        return LinearIndex.of(index)
    match term:
        case t.Unary(operator="-"):
            inner = as_linear(term.argument)
            return inner and inner * -1
        case t.Binary(operator="+" | "-" | "*"):
            left, right = as_linear(term.left), as_linear(term.right)
            if not (left and right):
                return None
            if term.operator != "*":
                return left + right if term.operator == "+" else left - right
            return None if left.multiples else right * left.constant
    return None
