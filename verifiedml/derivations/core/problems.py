"""The places of optima in a relation, their sets, and their bodies at a point."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import has_symbol, substituted, substituted_in, subterms
from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.core.induction import free_variables
from verifiedml.derivations.core.moves import Path
from verifiedml.derivations.core.polynomials import OutOfReach
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation, Term

POINT = "an arbitrary point of the set"
DUAL = {"norm": "norm", "norm1": "norm∞", "norm∞": "norm1", "abs": "abs"}
_ON_A_PATH = Relation | t.Binary | t.Unary | t.Reduction | t.At | t.Expectation | t.Average
ZERO, _ONE = t.Number(SCALAR, Fraction(0)), t.Number(SCALAR, Fraction(1))


def trail_of(relation: Relation, path: Path) -> list[Term]:
    """The terms from a side of the relation down to the part, of which none binds a real point."""
    trail: list[Any] = [relation]
    for field in path:
        require(isinstance(trail[-1], _ON_A_PATH))
        require(field in ("left", "right", "argument", "body") and hasattr(trail[-1], field))
        trail.append(getattr(trail[-1], field))
    require(bool(path))
    return trail[1:]


def optimum_at(relation: Relation, path: Path) -> t.Optimum:
    term = trail_of(relation, path)[-1]
    if not isinstance(term, t.Optimum):
        raise OutOfReach("there is no optimum at that place")
    return term


def with_part(relation: Relation, path: Path, part: Term) -> Relation:
    new: Any = part
    holders: list[Any] = [relation, *trail_of(relation, path)[:-1]]
    for holder, field in zip(reversed(holders), reversed(path), strict=True):
        new = replace(holder, **{field: new})
    assert isinstance(new, Relation)
    return new


def inside(around: list[Term], relation: Relation) -> Relation:
    """The relation as it reads within these terms. The indices of their sums stay free."""
    for term in reversed(around):
        if isinstance(term, t.At):
            relation = substituted_in(relation, term.symbol, term.value)
    return relation


def binders_of(around: list[Term]) -> tuple[t.Binder, ...]:
    return tuple(term.binder for term in around if isinstance(term, t.Reduction))


def arbitrary(problem: t.Problem, around: list[Term]) -> tuple[Term, list[Assumption]]:
    """A new point, with one member for each term of the sums around, and its conditions."""
    binders = binders_of(around)
    point: Term
    if isinstance(problem, t.Reduction):
        point = t.IndexValue(SCALAR, t.Index(replace(problem.binder.variable)))
    else:
        family = tuple(b.variable.range for b in binders if b.variable.range)
        ends = [end for span in family for end in (span.low, span.high)]
        require(not any(end == t.ENDLESS or (end.variable and end.variable.range) for end in ends))
        varies = is_random(inside(around, Relation(problem, "=", problem)))
        kind: t.SymbolKind = "random" if varies else "fixed"
        symbol = t.Symbol(problem.symbol.name, problem.symbol.shape, family, kind)
        point = t.Variable(symbol.shape, symbol, tuple(t.Index(b.variable) for b in binders))
    conditions = (inside(around, each) for each in conditions_at(problem, point))
    return point, [Assumption(condition, POINT, binders) for condition in conditions]


def value_at(problem: t.Problem, point: Term) -> Term:
    if isinstance(problem, t.Optimum):
        require(point.shape == problem.symbol.shape)
        if any(t.random_variables(point)):  # An expectation within would average over it too.
            require(not any(isinstance(part, t.Expectation) for part in subterms(problem)))
        return substituted(problem.body, problem.symbol, point)
    if not isinstance(point, t.IndexValue):
        raise OutOfReach("the point is no index")
    is_there = t.IndexCondition(t.Index(problem.binder.variable), "=", point.index)
    return t.Reduction(
        SCALAR, "sum", problem.binder, times(t.Indicator(SCALAR, is_there), problem.body)
    )


def conditions_at(problem: t.Problem, point: Term) -> list[Relation]:
    if isinstance(problem, t.Reduction):
        return [Relation(value_at(replace(problem, body=_ONE), point), "=", _ONE)]
    require(point.shape == problem.symbol.shape)
    return [substituted_in(condition, problem.symbol, point) for condition in problem.conditions]


def solution(relation: Relation) -> tuple[t.Problem, Term]:
    """The problem and the point of `point = optimisers`."""
    for one, other in (relation.left, relation.right), (relation.right, relation.left):
        is_point = relation.operator == "=" and not isinstance(other, t.Optimisers)
        if isinstance(one, t.Optimisers) and is_point:
            return one.problem, other
    raise OutOfReach("it does not name an optimiser")


def names_optimisers(relation: Relation) -> bool:
    return isinstance(relation.left, t.Optimisers) or isinstance(relation.right, t.Optimisers)


def no_worse(problem: t.Problem, value: Term, other: Term) -> Relation:
    return Relation(value, "≥" if problem.operator in ("sup", "max") else "≤", other)


def is_box(optimum: t.Optimum, orders: tuple[t.Order, ...]) -> bool:
    """Whether each condition is such a bound on the variable itself."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    return all(
        c.operator in orders
        and x in (c.left, c.right)
        and not (has_symbol(c.left, (x.symbol,)) and has_symbol(c.right, (x.symbol,)))
        for c in optimum.conditions
    )


def gradient(optimum: t.Optimum) -> Term:
    shape = optimum.symbol.shape
    return t.Derivative(shape, optimum.body, t.Variable(shape, optimum.symbol))


def has_zero_gradient(optimum: t.Optimum, point: Term) -> Relation:
    zero = t.Number(point.shape, Fraction(0))
    return Relation(t.At(point.shape, gradient(optimum), optimum.symbol, point), "=", zero)


def some_member(optimum: t.Optimum) -> Term | None:
    """One that needs no proof, if the set is the whole space or a declared set."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    zero = t.Number(x.shape, Fraction(0))
    match optimum.conditions:
        case [Relation(t.Call(function=t.DeclaredSet()) as onto, "=", right)]:
            return replace(onto, arguments=(zero,)) if onto.arguments == (x,) == (right,) else None
    return None if optimum.conditions else zero


def ball_of(optimum: t.Optimum) -> tuple[str, Term] | None:
    """The norm and the radius, if the set is ‖x‖ ≤ r or ‖x‖ = r."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    match optimum.conditions:
        case [Relation(t.Unary(operator=norm, argument=argument), "≤" | "=", radius)]:
            is_ball = norm in DUAL and argument == x and radius.shape == SCALAR
            if is_ball and not has_symbol(radius, (x.symbol,)):
                return norm, radius
    return None


def total_of_simplex(optimum: t.Optimum) -> Term:
    """The s of the conditions x ≥ 0 and s = 1."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    match optimum.conditions:
        case [Relation(left, "≥", t.Number(value=0)), Relation(total, "=", one)] if left == x:
            require(one == _ONE)
            return total
    raise OutOfReach("the set is no ball and no simplex")


def times(left: Term, right: Term) -> Term:
    return t.Binary(SCALAR, "*", left, right)


def is_random(relation: Relation) -> bool:
    return any(any(t.random_variables(side)) for side in (relation.left, relation.right))


def free_indices(relation: Relation) -> set[t.IndexVariable]:
    return {variable for variable in free_variables(relation) if variable.range}


def fixed_indices(given: Assumption) -> set[t.IndexVariable]:
    """Those of which it speaks at one value only."""
    return free_indices(given.relation) - {binder.variable for binder in given.binders}
