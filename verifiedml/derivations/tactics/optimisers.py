"""Formulas that may be the optimiser of a problem. A wrong one can only lose a proof."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Literal

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import constant, has_symbol, subterms
from verifiedml.derivations.core.problems import ball_of, some_member
from verifiedml.derivations.terms import SCALAR, Term


def _join(left: Term, operator: Literal["+", "-", "*", "/", "^"], right: Term) -> Term:
    if operator == "*" and SCALAR not in (left.shape, right.shape):
        return t.Binary((left.shape[0], right.shape[1]), "*", left, right)
    return t.Binary(right.shape if left.shape == SCALAR else left.shape, operator, left, right)


def _apply(name: str, argument: Term) -> Term:
    return t.Unary(SCALAR if name == "norm" else argument.shape, name, argument)


def _derivatives(body: Term, symbol: t.Symbol, at: Fraction) -> tuple[Term, Term]:
    x, point = t.Variable(symbol.shape, symbol), constant(at, symbol.shape)
    first = t.Derivative(symbol.shape, body, x)
    second = t.Derivative((symbol.shape[0], symbol.shape[0]), first, x)
    return t.At(first.shape, first, symbol, point), t.At(second.shape, second, symbol, point)


def _objective(body: Term, symbol: t.Symbol) -> Term:
    """Without an exponential around it, which moves no optimiser."""
    match body:
        case t.Unary(operator="exp"):
            return body.argument
        case t.Binary(operator="*" | "/") if not has_symbol(body.right, (symbol,)):
            return _objective(body.left, symbol) if body.left.shape == SCALAR else body
        case t.Binary(operator="*") if not has_symbol(body.left, (symbol,)):
            return _objective(body.right, symbol) if body.right.shape == SCALAR else body
    return body


def stationary_points(optimum: t.Optimum) -> Iterator[Term]:
    """For each of a few families of bodies, the stationary point, by two derivatives at a point."""
    symbol = optimum.symbol
    body = _objective(optimum.body, symbol)
    inside = list(subterms(body))
    if symbol.shape[1] != t.ONE or any(isinstance(part, t.Optimum) for part in inside):
        return
    slope, curvature = _derivatives(body, symbol, Fraction(0))
    if symbol.shape != SCALAR:  # quadratics, round ones first
        yield _join(_apply("-", slope), "/", t.Entry(SCALAR, curvature, t.ONE, t.ONE))
        if optimum.operator == "inf":
            yield _join(_apply("inverse", curvature), "*", _apply("-", slope))
        else:
            yield _join(_apply("inverse", _apply("-", curvature)), "*", slope)
        return
    used = {part.operator for part in inside if isinstance(part, t.Unary | t.Binary)}
    newton, one = _join(slope, "/", curvature), constant(1)
    if "log" not in used:
        yield _apply("-", newton)  # ax² + bx
    if "exp" in used:
        yield _apply("log", _join(one, "-", newton))  # a·eˣ + bx
    slope, curvature = _derivatives(body, symbol, Fraction(1))
    newton = _join(slope, "/", curvature)
    if used & {"/", "^"}:  # a/x + bx
        ratio = _join(curvature, "/", _join(curvature, "+", _join(constant(2), "*", slope)))
        yield _join(ratio, "^", constant(Fraction(1, 2)))
    if "log" in used:
        yield _join(curvature, "/", _join(curvature, "+", slope))  # a·log x + bx
        yield _apply("exp", _apply("-", newton))  # a·x·log x + bx
        both = _join(curvature, "+", slope)
        yield _join(both, "/", _join(both, "+", slope))  # a·log x + b/x
        slope, curvature = _derivatives(body, symbol, Fraction(1, 2))  # a·log x + b·log(1 − x)
        yield _join(constant(Fraction(1, 2)), "-", _join(slope, "/", curvature))


def plain_members(optimum: t.Optimum) -> Iterator[Term]:
    """The ends of an interval, 0, 1 and a unit vector."""
    if member := some_member(optimum):
        yield member
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    for condition in optimum.conditions:
        if x in (condition.left, condition.right) and condition.operator in ("≤", "≥"):
            yield condition.right if condition.left == x else condition.left
    yield constant(0, x.shape)
    yield constant(1, x.shape)
    if x.shape != SCALAR and x.shape[1] == t.ONE:
        yield t.Entry(x.shape, t.Identity((x.shape[0], x.shape[0])), None, t.ONE)


def rescaled(optimum: t.Optimum, points: list[Term]) -> Iterator[Term]:
    """The first point, taken from the unit ball to the problem's."""
    if points and (ball := ball_of(optimum)):
        yield _join(ball[1], "*", points[0])


def slope(optimum: t.Optimum) -> tuple[Term, Term] | None:
    """A scale and a direction whose product is the gradient, if the body may be linear."""
    x = t.Variable(optimum.symbol.shape, optimum.symbol)
    if x.shape[1] != t.ONE:
        return None

    def factored(body: Term) -> tuple[Term, Term]:
        match body:
            case t.Binary(operator="*" | "/" as operator, left=left, right=right):
                if right.shape == SCALAR and not has_symbol(right, (x.symbol,)):
                    scale, direction = factored(left)
                    return _join(scale, operator, right), direction
                if operator == "*" and left.shape == SCALAR and not has_symbol(left, (x.symbol,)):
                    scale, direction = factored(right)
                    return _join(scale, "*", left), direction
        return constant(1), _derivatives(body, x.symbol, Fraction(0))[0]

    return factored(optimum.body)
