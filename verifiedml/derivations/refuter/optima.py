"""Suprema at one point of the unknowns: exactly by a formula, or else within bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce

from flint import arb, fmpq

from verifiedml.derivations import terms
from verifiedml.derivations.building import has_symbol
from verifiedml.derivations.refuter import bisection, matrices, spectra
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import ORDERS
from verifiedml.derivations.refuter.intervals import End, Interval, is_real
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators.norm import norm
from verifiedml.derivations.refuter.polynomials import CellPolynomial, Monomial, Ring
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    known_sign,
    maximum,
    sign,
    subtract,
)
from verifiedml.derivations.terms import SCALAR, Relation, Term

_MAX_ENTRIES = 12
# How much more an operation costs on intervals than on numbers.
_INTERVAL_COST = 8
_SCALES = [fmpq(way * p, q) for p, q in [(1, 1), (1, 2), (1, 16), (8, 1)] for way in (1, -1)]


class OnlyBounded(Indeterminate):
    """An optimum has no formula here, or is infinite."""


@dataclass(frozen=True)
class OptimumValue:
    """`value` may be an `Interval`. `point`, if there is one, is an optimiser or encloses one."""

    value: Scalar
    point: Entries | None = None


class Maximisation:
    """An infimum is found as minus the supremum of the negative.

    Args:
        evaluate: a term with the variable at a point. It raises `Indeterminate` if there is no
            value.
        members: all points of a finite set that holds the problem's set, if there is one.
    """

    def __init__(
        self,
        optimum: terms.Optimum,
        size: int,
        evaluate: Callable[[Term, Entries], Entries],
        members: Sequence[Entries] | None,
        budget: Budget,
    ) -> None:
        self._optimum, self._size, self._evaluate = optimum, size, evaluate
        self._members, self._budget = members, budget
        self._way = UNIT if optimum.operator == "sup" else -UNIT
        self._conditions = optimum.conditions

    def solve(self, hints: Callable[[], Sequence[Entries]] | None) -> OptimumValue:
        """With `hints`, which are points worth trying, bounds will do."""
        found = self._exactly() or (self._within_bounds(hints()) if hints else None)
        if found is None or (isinstance(found.value, Interval) and not hints):
            raise OnlyBounded
        return OptimumValue(found.value * self._way, found.point)

    def _objective(self, point: Entries) -> Scalar:
        return self._evaluate(self._optimum.body, point)[0] * self._way

    def _gaps(self, condition: Relation, point: Entries) -> list[Scalar]:
        left, right = (self._evaluate(side, point) for side in (condition.left, condition.right))
        return [subtract(a, b) for a, b in zip(left, right, strict=True)]

    def contains(self, point: Entries) -> bool:
        for condition in self._conditions:
            if condition.operator not in ORDERS:
                raise Indeterminate
            holds = (ORDERS[condition.operator](sign(x), 0) for x in self._gaps(condition, point))
            if not (any if condition.operator == "≠" else all)(holds):
                return False
        return True

    def _best_of(self, points: Sequence[Entries]) -> OptimumValue:
        values = [self._objective(point) for point in points]
        if not values:
            raise Indeterminate
        if any(isinstance(value, Interval) for value in values):
            bounds = list(map(Interval.around, values))
            return OptimumValue(Interval(max(x.low for x in bounds), max(x.high for x in bounds)))
        with suppress(Indeterminate):
            return OptimumValue(reduce(maximum, values), points[place_of_largest(values)])
        return OptimumValue(reduce(maximum, values))

    def _exactly(self) -> OptimumValue | None:
        if self._members is not None:
            return self._best_of([point for point in self._members if self.contains(point)])
        with suppress(Indeterminate):
            body = self._polynomials(lambda x: [self._objective(x)])[0]
            if body.degree <= 1 and (corners := self._corners(body)):
                return self._best_of(corners)
            is_form = all(len(monomial) in (0, 2) for monomial in body.terms)
            if is_form and (ball := self._ball()) and ball[0] == "norm":
                with suppress(Indeterminate):
                    return self._rayleigh(body, ball[1])
            if body.degree <= 2:
                return self._quadratic(body)
        return None

    def _polynomials(self, function: Callable[[Entries], Entries]) -> list[CellPolynomial]:
        # First at a point, to see that no other unknown is symbolic.
        if self._size > _MAX_ENTRIES or not all(map(is_real, function([UNIT] * self._size))):
            raise Indeterminate
        ring = Ring(self._size, self._budget)
        found = function([ring.variable(j) for j in range(self._size)])
        polynomials = [ring.lift(x) for x in found]
        # A logarithm limits the set even if its coefficient is 0.
        if ring.definitions or not all(is_real(x) for p in polynomials for x in p.terms.values()):
            raise Indeterminate
        return polynomials

    def _linear_conditions(self) -> Iterator[tuple[CellPolynomial, str]]:
        """Each as p = 0, p ≥ 0 or p > 0. Raises unless all are such."""
        for condition in self._conditions:
            order = {"≤": "≥", "<": ">"}.get(condition.operator, condition.operator)
            for gap in self._polynomials(partial(self._gaps, condition)):
                if gap.degree > 1 or order not in ("=", "≥", ">"):
                    raise Indeterminate
                yield gap if order == condition.operator else -gap, order

    def _ball(self) -> tuple[str, Scalar] | None:
        """The norm and the radius, if the set is ‖x‖ ≤ r or ‖x‖ = r with r ≥ 0."""
        x = terms.Variable(self._optimum.symbol.shape, self._optimum.symbol)
        match self._conditions:
            case [Relation(terms.Unary(operator=kind, argument=inside), "≤" | "=", right)]:
                if (
                    inside == x
                    and right.shape == SCALAR
                    and kind in ("norm", "norm1", "norm∞", "abs")
                ):
                    [radius] = self._polynomials(lambda point: self._evaluate(right, point))
                    if radius.degree == 0 and sign(radius.coefficient()) >= 0:
                        return kind, radius.coefficient()
        return None

    def _box(self) -> list[tuple[Scalar, Scalar]]:
        """The ends of each entry, or None for no end. Raises unless that is the set's closure."""
        if (ball := self._ball()) and ball[0] in ("abs", "norm∞") and self._is_solid:
            return [(-ball[1], ball[1])] * self._size
        lows: list[Scalar] = [None] * self._size
        highs: list[Scalar] = [None] * self._size
        for gap, order in self._linear_conditions():
            if order == "=" or len(gap.variables) != 1:
                raise Indeterminate
            [j] = gap.variables
            end, way = -gap.coefficient() / gap.coefficient(j), sign(gap.coefficient(j))
            ends = lows if way > 0 else highs
            if ends[j] is None or sign(subtract(end, ends[j])) == way:
                ends[j] = end
        box = list(zip(lows, highs, strict=True))
        if any(low is not None and high is not None and sign(high - low) <= 0 for low, high in box):
            raise Indeterminate
        return box

    @property
    def _is_solid(self) -> bool:
        return all(condition.operator != "=" for condition in self._conditions)

    @property
    def _is_nested(self) -> bool:
        waiting = [self._optimum.body]
        for part in waiting:
            self._budget.spend(1)
            waiting += terms.children(part)
        return any(isinstance(part, terms.Optimum) for part in waiting)

    def _corners(self, body: CellPolynomial) -> list[Entries]:
        """Points of the set, of which one maximises this linear function. Empty if unknown."""
        slope = [body.coefficient(j) for j in range(self._size)]
        units = matrices.split_rows(matrices.identity(self._size), self._size)
        if ball := self._ball():
            kind, radius = ball
            if kind == "norm" and sign(length := norm(slope)):
                return [[x * radius / length for x in slope]]
            if kind == "norm∞":
                return [[radius if sign(x) > 0 else -radius for x in slope]]
            return [[x * end for x in unit] for unit in units for end in (radius, -radius)]
        conditions = {(frozenset(p.terms.items()), o) for p, o in self._rational_conditions()}
        entries: list[tuple[Monomial, Scalar]] = [((j,), UNIT) for j in range(self._size)]
        simplex = {(frozenset([entry]), "≥") for entry in entries}
        simplex.add((frozenset([((), -UNIT), *entries]), "="))
        return list(units) if conditions == simplex else []

    def _rational_conditions(self) -> list[tuple[CellPolynomial, str]]:
        found = list(self._linear_conditions())
        return found if all(type(x) is fmpq for p, _ in found for x in p.terms.values()) else []

    def _rayleigh(self, form: CellPolynomial, radius: Scalar) -> OptimumValue:
        """A constant plus a quadratic form, on a Euclidean sphere or ball."""
        size = self._size
        matrix = [
            form.coefficient(*sorted((i, j))) * (UNIT if i == j else HALF)
            for i in range(size)
            for j in range(size)
        ]
        self._budget.spend(spectra.work(matrix, size))
        top = spectra.largest_eigenvalue(matrix, size)
        if self._is_solid and sign(top) <= 0:
            return OptimumValue(form.coefficient(), [ZERO] * size)
        return OptimumValue(form.coefficient() + top * radius * radius)

    def _quadratic(self, body: CellPolynomial) -> OptimumValue:
        with suppress(Indeterminate):
            if all(len(set(monomial)) <= 1 for monomial in body.terms):
                return self._separable(body, self._box())
        ring = body.ring
        point: list[Scalar] = [ring.variable(j) for j in range(self._size)]

        def eliminate(zero: CellPolynomial, j: int) -> None:
            rest = CellPolynomial(ring, {m: c for m, c in zero.terms.items() if m != (j,)})
            values = [ring.variable(k) for k in range(self._size)]
            values[j] = rest * (-1 / zero.coefficient(j))
            point[:] = [ring.lift(x.at(values)) for x in point]

        is_affine = all(condition.operator == "=" for condition in self._conditions)
        for gap, _ in self._linear_conditions() if is_affine else ():
            if (left := ring.lift(gap.at(point))).terms:
                pivots = [j for j in left.variables if known_sign(left.coefficient(j))]
                if not pivots:
                    raise Indeterminate
                eliminate(left, pivots[0])
        for j in range(self._size):
            rest = ring.lift(body.at(point))
            if j in rest.variables and sign(rest.coefficient(j, j)) < 0:
                slope = {_without(m, j): c * m.count(j) for m, c in rest.terms.items() if j in m}
                eliminate(CellPolynomial(ring, slope), j)
            elif j in rest.variables:
                if is_affine and any(known_sign(c) for m, c in rest.terms.items() if j in m):
                    return OptimumValue(Interval(math.inf, math.inf))
                raise Indeterminate
        best = [x.coefficient() for x in point]
        if not (is_affine or self.contains(best)):
            raise Indeterminate
        return OptimumValue(body.at(best), best)

    def _separable(self, body: CellPolynomial, box: list[tuple[Scalar, Scalar]]) -> OptimumValue:
        """A sum of quadratics, each in one entry."""
        best = []
        for j, (low, high) in enumerate(box):
            a, b = body.coefficient(j, j), body.coefficient(j)
            for end, way in (low, -1), (high, 1):
                if end is None and (sign(a) or way * sign(b)) > 0:
                    return OptimumValue(Interval(math.inf, math.inf))
            places = [end for end in (low, high) if end is not None]
            top = -b * HALF / a if sign(a) < 0 else ZERO
            if (low is None or sign(top - low) > 0) and (high is None or sign(high - top) > 0):
                places.append(top)
            best.append(places[place_of_largest([(a * x + b) * x for x in places])])
        return OptimumValue(body.at(best), best if self.contains(best) else None)

    def _within_bounds(self, hints: Sequence[Entries]) -> OptimumValue:
        high: End = math.inf
        with suppress(Indeterminate):
            ball = self._ball()
            is_interval = self._size == 1 and (not ball or self._is_solid) and not self._is_nested
            box = [(-ball[1], ball[1])] * self._size if ball else self._box()
            ends = [
                (-math.inf if low is None else arb(low), math.inf if top is None else arb(top))
                for low, top in box
            ]
            if is_interval and all(type(x) is not arb for x in box[0]) and ends[0][0] < ends[0][1]:
                outer = Interval(*ends[0])
                value, point = bisection.supremum(self._along_line, outer.low, outer.high)
                return OptimumValue(value, point and [point])
            high = Interval.around(
                self._objective([Interval(*e, is_range=True) for e in ends])
            ).high
        values = []
        for guess in self._guesses(hints):
            with suppress(Indeterminate):
                if self.contains(guess):
                    values.append(Interval.around(self._objective(guess)).low)
        if not values:  # The set may be empty.
            raise Indeterminate
        return OptimumValue(Interval(max(values), high))

    def _along_line(self, x: Scalar) -> Scalar:
        before = self._budget.left
        try:
            return self._objective([x])
        finally:
            self._budget.spend(0 if is_real(x) else _INTERVAL_COST * (before - self._budget.left))

    def _guesses(self, hints: Sequence[Entries]) -> Iterator[Entries]:
        yield [ZERO] * self._size
        yield from hints
        for scale in _SCALES:
            yield [scale] * self._size
            yield [scale] + [ZERO] * (self._size - 1)


def logarithm(body: Term, symbol: terms.Symbol) -> Term | None:
    """That of a product of exponentials and constants. It is undefined if a constant is not > 0."""

    def of_factor(factor: Term) -> Term | None:
        is_constant = factor.shape == SCALAR and not has_symbol(factor, (symbol,))
        return terms.Unary(SCALAR, "log", factor) if is_constant else logarithm(factor, symbol)

    match body:
        case terms.Unary(operator="exp"):
            return body.argument
        case terms.At() if inner := logarithm(body.body, symbol):
            return replace(body, body=inner)
        case terms.Reduction(operator="product") if inner := logarithm(body.body, symbol):
            return replace(body, operator="sum", body=inner)
        case terms.Binary(operator="*" | "/") if has_symbol(body, (symbol,)):
            if (left := of_factor(body.left)) and (right := of_factor(body.right)):
                return terms.Binary(SCALAR, "+" if body.operator == "*" else "-", left, right)
    return None


def place_of_largest(values: Sequence[Scalar]) -> int:
    if not values:
        raise Indeterminate
    best = 0
    for place, value in enumerate(values):
        best = place if sign(subtract(value, values[best])) > 0 else best
    return best


def _without(monomial: Monomial, j: int) -> Monomial:
    place = monomial.index(j)
    return monomial[:place] + monomial[place + 1 :]
