"""From an integral to the normal form.

An integral is a sum whose index runs over a *continuum*: the points of (0, 1), of (0, ∞) or of a
whole space or a named set. Every interval is mapped to one of these. The rules for sums that remain
on a continuum (linearity, order of summation, monotonicity) hold for integrals, if those exist.
`Algebra` and `Indices` withhold the others, which count or pick terms. A sum over a discrete
support is an ordinary one, of an unknown number of terms.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.differentiation import Differentiation
from verifiedml.derivations.core.expressions import Expression, minus, times
from verifiedml.derivations.core.intervals import ADDITIVITY, Intervals
from verifiedml.derivations.core.known_integrals import KnownIntegrals, depends_on
from verifiedml.derivations.core.polynomials import (
    FIRST,
    ONE,
    ZERO,
    OutOfReach,
    Polynomial,
    Span,
    total,
)

if TYPE_CHECKING:
    from verifiedml.derivations.core.lowering import Judge, Lowering

EXISTENCE = "that the integrals exist"
POSITIVE_MEASURE = "that a set of integration has positive measure"
EXCHANGE = "that a derivative and an integral commute"
FUNDAMENTAL_THEOREM = "the fundamental theorem of calculus"

# Functions, each with a constant. Their combination may be an antiderivative.
Combination: TypeAlias = list[tuple[Polynomial, Expression]]
# A function's derivative at the point in question. Raises unless it is smooth between the ends.
Slope: TypeAlias = Callable[[Expression], Polynomial]


class Integration:
    def __init__(self, algebra: Algebra, lowering: Lowering, judge: Judge) -> None:
        self._algebra, self._lower, self._judge = algebra, lowering, judge
        self._known = KnownIntegrals(algebra, lowering, judge)
        self._intervals = Intervals(algebra, lowering, judge)
        self._points: dict[object, tuple[Span, t.Symbol]] = {}
        self._values: dict[int, tuple[e.ScalarIntegral, Polynomial]] = {}

    def __call__(self, node: e.ScalarIntegral) -> Polynomial:
        if id(node) not in self._values:  # A derivative holds many copies of one integral.
            self._values[id(node)] = node, self._whole_or_in_pieces(node)
            self._intervals.note(*self._values[id(node)])
        return self._values[id(node)][1]

    def _whole_or_in_pieces(self, node: e.ScalarIntegral) -> Polynomial:
        """At a jump or a kink it is cut in two. Unless that evaluates it, both forms are kept."""
        cut = next(self._cuts(node), None)
        if cut is None:
            return self._integral(node)
        pieces = self(replace(node, high=cut)) + self(replace(node, low=cut))
        self._judge.uses.add(ADDITIVITY)
        if any(atom.kind == "sum" for atom in pieces.atoms):
            with suppress(OutOfReach):
                whole = self._integral(node)
                self._judge.add_fact(whole - pieces, "=", ADDITIVITY)
                return whole
        return pieces

    def _cuts(self, node: e.ScalarIntegral) -> Iterator[Expression]:
        """Points, proved to be between the ends, where a linear test may change its sign."""
        # A test under a binder may depend on what that binds, and an end must not.
        for part in _parts(node.body, _binds_nothing) if node.space == ("", t.SCALAR) else ():
            if isinstance(part, e.IfElse):
                test: Expression = e.Add(part.left, minus(part.right))
            elif isinstance(part, e.Apply) and part.name == "abs":
                test = part.argument
            else:
                continue
            with suppress(OutOfReach):
                at_0, at_1, at_2 = (self._set(node, test, e.Literal(n)) for n in range(3))
                slope = e.Add(at_1, minus(at_0))
                if self._lower(at_2) - self._lower(at_1) != self._lower(slope):
                    continue
                cut = minus(times(at_0, e.power(slope, -1)))
                sides = (cut, node.low), (node.high, cut)
                gaps = [self._lower(e.Add(a, minus(b))) for a, b in sides if a and b]
                self._lower(cut)
                if all(gap.terms and self._judge.holds(gap, "≥", needed=False) for gap in gaps):
                    yield cut

    def _integral(self, node: e.ScalarIntegral) -> Polynomial:
        algebra, low, high = self._algebra, node.low, node.high
        if node.is_differentiated:
            self._judge.uses.add(EXCHANGE)
        if isinstance(node.space, tuple) and node.space[0]:
            self._judge.uses.add(POSITIVE_MEASURE)
        domain = "unit" if low and high else "positive" if low or high else node.space
        index, symbol = self._point_of(domain)
        point = e.SymbolEntry(symbol, ((index, 0), FIRST, FIRST))
        width = self._lower(e.Add(high, minus(low))) if low and high else ONE

        def value(*places: tuple[str, int]) -> Expression:
            if low and high:
                return e.Add(low, times(e.Add(high, minus(low)), point))
            if low or high:
                return e.Add(low, point) if low else e.Add(high or point, minus(point))
            return e.SymbolEntry(symbol, ((index, 0), *places))

        with self._lower.deciding_tests():
            body = self._lower(e.substituted(node.body, node.variable, value, algebra.spend))
        body = self._lower.cancelled(body) if algebra.positive else body
        if isinstance(domain, t.Support):
            return algebra.sum([index], body)
        terms = [Polynomial({monomial: factor}) for monomial, factor in body.terms.items()]
        x = self._lower(point).atoms[0]
        values = [self._known.value(term, x, index, domain) for term in terms]
        if all(each is not None for each in values):
            return algebra.times(width, total([each for each in values if each is not None]))
        if low and high and (found := self._by_antiderivative(node, low, high)):
            difference, derivatives, is_whole = found
            if is_whole:
                self._judge.uses.add(FUNDAMENTAL_THEOREM)
                return difference
            # It is that of another function, as in an integration by parts.
            slopes = [algebra.times(c, self._at(node, each, value())) for c, each in derivatives]
            integral = algebra.times(width, algebra.sum([index], total(slopes)))
            self._judge.add_fact(integral - difference, "=", FUNDAMENTAL_THEOREM)
        self._judge.uses.add(EXISTENCE)
        # The integral stays whole, so that it can be compared with others term by term.
        for term, known in zip(terms, values, strict=True):
            if known is not None:
                self._known.state(term, x, index, domain)
            else:
                self._known.refuse_if_divergent(term, x, index, domain)
        return algebra.times(width, algebra.sum([index], body))

    def _at(self, node: e.ScalarIntegral, function: Expression, x: Expression) -> Polynomial:
        return self._lower(self._set(node, function, x))

    def _set(self, node: e.ScalarIntegral, function: Expression, x: Expression) -> Expression:
        return e.substituted(function, node.variable, lambda *_: x, self._algebra.spend)

    def _point_of(self, domain: object) -> tuple[str, t.Symbol]:
        """A new generic index of the domain, and the symbol whose members are its points."""
        indices = self._algebra.indices
        if domain not in self._points:
            size, symbol = indices.new(None, generic=False), t.Symbol("point", t.SCALAR)
            if not isinstance(domain, t.Support):
                indices.continua[domain] = size
            self._points[domain] = (FIRST, (size, 0)), symbol
            point = self._lower(
                e.SymbolEntry(symbol, ((self._point_of(domain)[0], 0), FIRST, FIRST))
            )
            for margin in {"unit": [point, ONE - point], "positive": [point]}.get(str(domain), []):
                self._judge.add_fact(margin, ">", "the range of an integral")
        span, symbol = self._points[domain]
        return indices.new(span, generic=True), symbol

    def _by_antiderivative(
        self, node: e.ScalarIntegral, low: Expression, high: Expression
    ) -> tuple[Polynomial, Combination, bool] | None:
        """For the F that the tactics propose: F(high) − F(low), F′, and whether that is the body.

        F is proved to be smooth between the ends, and at them.
        """
        algebra, lower = self._algebra, self._lower
        a, b = lower(low), lower(high)
        # Of this new symbol nothing is known but that it lies between the ends, which it can.
        generic = sorted((a.free | b.free) & algebra.indices.generic)
        between = e.SymbolEntry(t.Symbol("between", t.SCALAR), tuple((n, 0) for n in generic))
        x, variable = lower(between), e.SymbolEntry(node.variable, (FIRST, FIRST))
        self._judge.add_fact(algebra.times(x - a, b - x), "≥", "the range of an integral")
        parts = {id(part): part for part in _parts(node.body)}

        at = partial(self._at, node)

        def derivative(function: Expression) -> Expression:
            _require_made_of(function, parts, variable)
            return e.Guard(
                function, Differentiation(algebra, variable).of(function) or e.Literal(0)
            )

        def slope(function: Expression) -> Polynomial:
            return at(derivative(function), between)

        with suppress(OutOfReach):
            rest, value = at(node.body, between), ZERO
            proposal = self._judge.antiderivative(node, rest, x.atoms[0], slope)
            for factor, function in proposal:
                if depends_on(factor, x.atoms[0]):
                    return None
                rest -= algebra.times(factor, slope(function))
                value += algebra.times(factor, at(function, high) - at(function, low))
            if proposal:
                return value, [(c, derivative(each)) for c, each in proposal], not rest.terms
        algebra.spend(0)  # raises again if the cause was the work limit
        return None


def _binds_nothing(node: Expression) -> bool:
    if isinstance(node, e.FunctionValue):
        return all(shape == t.SCALAR for shape in node.function.arguments)
    return isinstance(
        node, e.Add | e.Multiply | e.Power | e.Root | e.Apply | e.Guard | e.InRange | e.IfElse
    )


def _parts(
    node: Expression, is_entered: Callable[[Expression], bool] = lambda _: True
) -> Iterator[Expression]:
    seen, waiting = {id(node)}, [node]
    for part in waiting:
        yield part
        children = e.children(part) if is_entered(part) else []
        new = [child for child in children if id(child) not in seen]
        seen.update(map(id, new))
        waiting += new


def _require_made_of(
    function: Expression, parts: dict[int, Expression], variable: Expression
) -> None:
    """A tactic may only join parts of the body by operations that prove their own domain."""
    match function:
        case _ if parts.get(id(function)) is function or function == variable:
            pass
        case e.Literal() | e.Add() | e.Multiply() | e.Power() | e.Apply():
            for child in e.children(function):
                _require_made_of(child, parts, variable)
        case e.FunctionValue() if any(
            isinstance(part, e.FunctionValue)
            and part.arguments is function.arguments
            and replace(part, partials=part.partials[:-1]) == function
            for part in parts.values()
        ):
            pass
        case _:
            raise OutOfReach("an antiderivative is not made of the parts of the integrand")
