"""What follows, at any points, from a class, a subgradient or a least value.

If a convex or Lipschitz function has a kink, then its gradient there stands for a subgradient.
Only `_stationary` could tell the two apart, and it asks for differentiability where it would.

References:
    Nesterov (2004), Introductory Lectures on Convex Optimization: lemma 1.2.3, section 2.1.
    Taylor, Hendrickx and Glineur (2017), Smooth strongly convex interpolation and exact worst-case
    performance of first-order methods: the inequality for functions in both classes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.statements import (
    as_bare_call,
    class_for_all,
    constant_for,
    differentiated,
    functions_in,
    may_have_kinks,
    statement_of,
)
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation, Term

# Each has the name under which a result cites it.
Laws: TypeAlias = Iterator[tuple[str, Relation]]


@dataclass(frozen=True)
class _TwoPoints:
    """The function `symbol ↦ body` at any two points x and y."""

    symbol: t.Symbol
    body: Term
    x: t.Variable
    y: t.Variable

    @classmethod
    def of(cls, symbol: t.Symbol, body: Term) -> "_TwoPoints":
        return cls(symbol, body, *(b.unknown(t.Symbol(name, symbol.shape)) for name in "xy"))

    def value(self, point: t.Variable) -> Term:
        return b.renamed(self.body, self.symbol, point.symbol)

    def gradient(self, point: t.Variable) -> Term:
        return b.gradient(self.value(point), point.symbol)

    @property
    def step(self) -> Term:
        return b.minus(self.y, self.x)

    @property
    def rise(self) -> Term:
        return b.minus(self.value(self.y), self.value(self.x))

    @property
    def turn(self) -> Term:
        return b.minus(self.gradient(self.y), self.gradient(self.x))

    @property
    def above_tangent(self) -> Term:
        return b.minus(self.rise, b.inner(self.gradient(self.x), self.step))

    def hessian_between(self, low: Term | None, high: Term | None) -> Laws:
        square = self.symbol.shape[0], self.symbol.shape[0]
        hessian, unit = t.Derivative(square, self.gradient(self.x), self.x), t.Identity(square)
        pairs = [(hessian, b.scaled(low, unit))] if low else []
        for large, small in pairs + ([(b.scaled(high, unit), hessian)] if high else []):
            claim = Relation(large, "≥" if square == SCALAR else "⪰", small)
            yield "the bound on the Hessian", self.for_all(claim)

    def for_all(self, claim: Relation, *conditions: Relation) -> Relation:
        sides = claim.left, claim.right
        points = [
            p.symbol for p in (self.x, self.y) if any(b.has_symbol(s, (p.symbol,)) for s in sides)
        ]
        return t.asserted(t.ForAll(SCALAR, tuple(points), conditions, claim))


def _half_square(by: Term, vector: Term) -> Term:
    return b.scaled(b.scaled(b.constant(Fraction(1, 2)), by), b.squared(b.norm(vector)))


def _convex(f: _TwoPoints, mu: Term) -> Laws:
    claim = Relation(f.above_tangent, "≥", _half_square(mu, f.step))
    yield "the tangent inequality", f.for_all(claim)
    yield from f.hessian_between(mu, None)


def _concave(f: _TwoPoints, mu: Term) -> Laws:
    return _convex(_TwoPoints(f.symbol, b.negated(f.body), f.x, f.y), mu)


def _smooth(f: _TwoPoints, lipschitz: Term) -> Laws:
    bound = _half_square(lipschitz, f.step)
    yield "the quadratic upper bound", f.for_all(Relation(f.above_tangent, "≤", bound))
    yield "the quadratic lower bound", f.for_all(Relation(f.above_tangent, "≥", b.negated(bound)))
    reach = b.scaled(b.squared(lipschitz), b.squared(b.norm(f.step)))
    yield "the Lipschitz gradient", f.for_all(Relation(b.squared(b.norm(f.turn)), "≤", reach))
    landing = b.at(f.body, f.symbol, b.minus(f.x, b.over(f.gradient(f.x), lipschitz)))
    gain = _half_square(b.over(b.constant(1), lipschitz), f.gradient(f.x))
    yield "the descent lemma", f.for_all(Relation(landing, "≤", b.minus(f.value(f.x), gain)))
    yield from f.hessian_between(b.negated(lipschitz), lipschitz)


def _smooth_and_convex(f: _TwoPoints, lipschitz: Term, mu: Term) -> Laws:
    """With μ = 0 this is cocoercivity."""
    squares = b.plus(
        _half_square(b.constant(1), f.turn), _half_square(b.scaled(mu, lipschitz), f.step)
    )
    bound = b.minus(squares, b.scaled(mu, b.inner(f.turn, f.step)))
    claim = Relation(b.scaled(b.minus(lipschitz, mu), f.above_tangent), "≥", bound)
    yield "the interpolation inequality", f.for_all(claim)
    if mu != b.constant(0):
        yield "μ ≤ L", Relation(mu, "≤", lipschitz)


def _lipschitz(f: _TwoPoints, lipschitz: Term) -> Laws:
    reach = b.scaled(lipschitz, b.norm(f.step))
    yield "the Lipschitz bound", f.for_all(Relation(f.rise, "≤", reach))
    bound = b.scaled(b.squared(lipschitz), b.squared(b.norm(f.step)))
    yield "the Lipschitz bound", f.for_all(Relation(b.squared(f.rise), "≤", bound))
    yield "the bound on the slope", f.for_all(_no_longer(f.gradient(f.x), lipschitz))


def _projection(project: _TwoPoints, _: Term) -> Laws:
    nearest, member = project.value(project.x), project.y
    angle = b.inner(b.minus(project.x, nearest), b.minus(member, nearest))
    is_member = Relation(project.value(member), "=", member)
    symbols = project.x.symbol, project.y.symbol
    is_projected = Relation(member, "=", nearest)
    yield "idempotence", t.asserted(t.ForAll(SCALAR, symbols, (is_projected,), is_member))
    yield "the obtuse angle", project.for_all(Relation(angle, "≤", b.constant(0)), is_member)


_CLASSES: dict[t.FunctionClass, Callable[[_TwoPoints, Term], Laws]] = {
    "convex": _convex,
    "concave": _concave,
    "smooth": _smooth,
    "Lipschitz": _lipschitz,
    "differentiable": lambda f, constant: iter(()),
    "projection": _projection,
}


def _no_longer(vector: Term, length: Term) -> Relation:
    return Relation(b.squared(b.norm(vector)), "≤", b.squared(length))


def consequences(relation: Relation, assumptions: Sequence[Assumption]) -> list[Assumption]:
    """Further assumptions for a proof of the relation, which follow from these."""
    found = []
    for given in assumptions:
        statement = statement_of(given)
        if isinstance(statement, t.InClass):
            laws = _of_class(statement, given, assumptions)
        elif statement and (inner := class_for_all(statement)):
            laws = _for_each(statement, _of_class(inner, given, ()))
        elif statement:
            laws = _of_inequality(statement, given, relation, assumptions)
        else:
            continue
        found += [Assumption(law, f"{given.text} ({name})", given.binders) for name, law in laws]
    return found


def _of_class(statement: t.InClass, given: Assumption, assumptions: Sequence[Assumption]) -> Laws:
    f = _TwoPoints.of(statement.symbol, statement.body)
    yield from _CLASSES[statement.kind](f, statement.constant)
    if statement.kind == "smooth":
        moduli = [*_constants("convex", statement.symbol, statement.body, given, assumptions)]
        for mu in dict.fromkeys([b.constant(0), *moduli] if moduli else []):
            yield from _smooth_and_convex(f, statement.constant, mu)


def _for_each(outer: t.ForAll, laws: Laws) -> Laws:
    for name, law in laws:
        if isinstance(inner := law.left, t.ForAll):
            symbols, conditions = inner.symbols + outer.symbols, inner.conditions + outer.conditions
            yield name, t.asserted(t.ForAll(SCALAR, symbols, conditions, inner.claim))


def _constants(
    kind: t.FunctionClass,
    symbol: t.Symbol,
    body: Term,
    given: Assumption,
    assumptions: Sequence[Assumption],
) -> Iterator[Term]:
    """Those with which the function that `given` speaks of is in that class."""
    call = as_bare_call(body, symbol)
    for other in assumptions:
        statement = statement_of(other)
        if isinstance(statement, t.InClass) and statement.kind == kind:
            if (statement.symbol, statement.body, other.binders) == (symbol, body, given.binders):
                yield statement.constant
            elif call and (constant := constant_for(call, other)):
                yield constant


def _of_inequality(
    statement: t.ForAll, given: Assumption, relation: Relation, assumptions: Sequence[Assumption]
) -> Laws:
    claim, (symbol, *others) = statement.claim, statement.symbols
    if claim.operator not in ("≤", "≥") or claim.left.shape != SCALAR:
        return
    large, small = (claim.left, claim.right)[:: 1 if claim.operator == "≥" else -1]
    if isinstance(small, t.Unary) and small.operator == "norm":
        yield "squared", t.asserted(replace(statement, claim=_no_longer(small.argument, large)))
    if others:
        return
    rough = may_have_kinks(assumptions)
    if statement.subgradient:
        point, slope = statement.subgradient
        for mu in _constants("convex", symbol, claim.left, given, assumptions):
            bound = b.plus(claim.right, _half_square(mu, b.minus(b.unknown(symbol), point)))
            stronger = t.ForAll(SCALAR, (symbol,), (), Relation(claim.left, "≥", bound))
            if mu != b.constant(0):
                yield "strong convexity", t.asserted(stronger)
        for lipschitz in _constants("Lipschitz", symbol, claim.left, given, assumptions):
            yield "the bound on the slope", _no_longer(slope, lipschitz)
    else:
        rough -= differentiated(relation)
    needed = _smooth_for_stationarity(statement, assumptions)
    if rough.isdisjoint(needed):
        names = ", ".join(function.name for function in needed)
        name = f"stationarity, with {names} differentiable" if needed else "stationarity"
        gap = _TwoPoints.of(symbol, b.minus(large, small))
        yield from ((name, law) for law in _stationary(gap, statement.conditions))


def taken_as_smooth(relation: Relation, assumptions: Sequence[Assumption]) -> set[t.Function]:
    """Those whose kinks a proof may rule out only since the relation writes their derivative."""
    written = may_have_kinks(assumptions) & differentiated(relation)
    return {
        function
        for statement in map(statement_of, assumptions if written else ())
        if isinstance(statement, t.ForAll) and not statement.subgradient
        if len(statement.symbols) == 1 and statement.claim.operator in ("≤", "≥")
        for function in _smooth_for_stationarity(statement, assumptions)
        if function in written
    }


def _smooth_for_stationarity(
    inequality: t.ForAll, assumptions: Sequence[Assumption]
) -> list[t.Function]:
    """The functions that must be differentiable for its gap to be stationary where it is tight.

    At the least value of f itself, 0 is a subgradient, and may stand for the gradient. But 0 − 0
    need be none of f − g, so f must be no part of a formula that is in a class.
    """
    [symbol], claim = inequality.symbols, inequality.claim
    moving = [side for side in (claim.left, claim.right) if b.has_symbol(side, (symbol,))]
    call = as_bare_call(moving[0], symbol) if len(moving) == 1 else None
    if call and not inequality.conditions and call.function not in _in_formulas(assumptions):
        return []
    return functions_in(*moving)


def _in_formulas(assumptions: Sequence[Assumption]) -> Iterator[t.Function]:
    for statement in filter(None, map(statement_of, assumptions)):
        inner = class_for_all(statement) if isinstance(statement, t.ForAll) else statement
        if inner and not as_bare_call(inner.body, inner.symbol):
            yield from functions_in(inner.body)


def _stationary(gap: _TwoPoints, conditions: tuple[Relation, ...]) -> Iterator[Relation]:
    """Where a function that is never negative is 0, no direction within its domain descends."""
    is_tight = Relation(gap.value(gap.x), "=", b.constant(0))
    match conditions:
        case ():
            claim = Relation(gap.gradient(gap.x), "=", b.constant(0, gap.x.shape))
            yield gap.for_all(claim, is_tight)
        case (Relation(t.Call(function=t.Projector(), arguments=(inner,)) as nearest, "=", outer),):
            if inner == outer == b.unknown(gap.symbol):
                members = (Relation(b.at(nearest, gap.symbol, p), "=", p) for p in (gap.x, gap.y))
                claim = Relation(b.inner(gap.gradient(gap.x), gap.step), "≥", b.constant(0))
                yield gap.for_all(claim, is_tight, *members)
