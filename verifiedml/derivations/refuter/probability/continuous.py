"""Exact expectations under normal and uniform laws, as terms that the evaluator can compute.

The mean of a polynomial is a finite sum of its derivatives at the centre.
"""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import (
    at,
    constant,
    gradient,
    inner,
    minus,
    negated,
    over,
    plus,
    scaled,
    squared,
    unknown,
)
from verifiedml.derivations.terms import ONE, SCALAR, Term

# Independent variables, each with its law.
Laws: TypeAlias = Mapping[t.Symbol, t.Law]
_Degrees: TypeAlias = Mapping[t.Symbol, float]

# The degree of what is continuous everywhere but no polynomial. That of anything else is infinite.
_NO_POLYNOMIAL = 1e6
_MAX_DEGREE = 8
_LINEAR = ("-", "transpose", "trace", "diag")
_CONTINUOUS = ("exp", "abs", "norm", "norm1", "norm∞", "sin", "cos")
_HALF = constant(Fraction(1, 2))


def degree(term: Term, symbols: Mapping[t.Symbol, object]) -> float:
    """At least that of the term as a polynomial in the symbols. It is 0 only if it has none."""
    return _degree(term, dict.fromkeys(symbols, 1), {}) if symbols else 0


def _degree(term: Term, degrees: _Degrees, seen: dict[int, float]) -> float:
    if id(term) not in seen:
        if isinstance(term, t.At):
            inside = {**degrees, term.symbol: _degree(term.value, degrees, seen)}
            seen[id(term)] = max(_degree(term.body, inside, {}), inside[term.symbol])
        elif isinstance(term, t.Average | t.Integral):
            outer = {symbol: each for symbol, each in degrees.items() if symbol is not term.symbol}
            ends = [
                _degree(child, degrees, seen)
                for child in t.children(term)
                if child is not term.body
            ]
            seen[id(term)] = math.inf if any(ends) or _degree(term.body, outer, {}) else 0
        elif isinstance(term, t.Variable):
            seen[id(term)] = degrees.get(term.symbol, 0)
        else:
            parts = [_degree(child, degrees, seen) for child in t.children(term)]
            seen[id(term)] = _combined(term, parts, degrees, seen) if any(parts) else 0
    return seen[id(term)]


def _combined(term: Term, parts: list[float], degrees: _Degrees, seen: dict[int, float]) -> float:
    match term:
        case t.Binary(operator="+" | "-") | t.Entry() | t.Reduction(operator="sum"):
            return max(parts)
        case t.Derivative() if max(parts) < _NO_POLYNOMIAL or isinstance(term.body, t.Call):
            return max(parts)
        case t.Binary(operator="*" | "⊙"):
            return sum(parts)
        case t.Binary(operator="/") if not parts[1]:
            return parts[0]
        case t.Binary(operator="^", right=t.Number(value=n)) if n >= 1 and n.denominator == 1:
            if n % 2 == 0 and isinstance(term.left, t.Unary) and term.left.operator == "norm":
                return int(n) * _degree(term.left.argument, degrees, seen)
            return int(n) * parts[0]
        case t.Unary() if term.operator in _LINEAR:
            return parts[0]
        case t.Unary() if term.operator in _CONTINUOUS:
            return max(_NO_POLYNOMIAL, *parts)
        case t.Call() | t.Binary(operator="max" | "min"):
            return max(_NO_POLYNOMIAL, *parts)
        case t.Cases() if not any(
            parts[3 * k + s] for k in range(len(term.branches)) for s in (0, 1)
        ):
            return max(parts)
    return math.inf


def mean(term: Term, laws: Laws) -> Term:
    """If there is no formula, a part of the result is left as an `Average`, which has no value."""
    laws = {symbol: law for symbol, law in laws.items() if degree(term, {symbol: law})}
    if not laws:
        return term
    if degree(term, laws) <= _MAX_DEGREE:
        return _of_polynomial(term, laws)
    match term:
        case t.Binary(operator="+" | "-"):
            return t.Binary(
                term.shape, term.operator, mean(term.left, laws), mean(term.right, laws)
            )
        case t.Binary(operator="/") if not degree(term.right, laws):
            return over(mean(term.left, laws), term.right)
        case t.Binary(operator="*") if not degree(term.left, laws):
            return t.Binary(term.shape, "*", term.left, mean(term.right, laws))
        case t.Unary(operator="-"):
            return negated(mean(term.argument, laws))
        case t.Reduction(operator="sum"):
            return t.Reduction(term.shape, "sum", term.binder, mean(term.body, laws))
    are_normal = all(law.name == "normal" for law in laws.values())
    found = (_tilted(term, laws) or _tail(term, laws)) if are_normal else None
    return found or _by_integral(term, laws)


def _by_integral(term: Term, laws: Laws) -> Term:
    (symbol, law), *others = laws.items()
    if others or law.name != "uniform":
        return reduce(lambda body, each: t.Average(term.shape, body, *each), laws.items(), term)
    low, high = law.parameters
    return over(t.Integral(term.shape, symbol, term, low, high), minus(high, low))


def _of_polynomial(term: Term, laws: Laws) -> Term:
    """Σₖ (½ tr S∇²)ᵏp/k! for normal laws, and Σₖ h²ᵏp⁽²ᵏ⁾/(2k + 1)! for one of half-width h."""
    normal = {symbol: law for symbol, law in laws.items() if law.name == "normal"}
    for symbol, law in laws.items():
        if law.name == "uniform":
            low, high = law.parameters
            half_width, terms = scaled(_HALF, minus(high, low)), [term]
            for k in range(1, int(degree(term, {symbol: law})) // 2 + 1):
                step = scaled(squared(half_width), _second(terms[-1], symbol, None, None))
                terms.append(over(step, constant(2 * k * (2 * k + 1))))
            term = at(reduce(plus, terms), symbol, plus(low, half_width))
    terms = [term]
    for k in range(1, int(degree(term, normal)) // 2 + 1):
        traces = [_weighted_second(terms[-1], x, law.parameters[1]) for x, law in normal.items()]
        terms.append(over(reduce(plus, traces), constant(2 * k)))
    return _at_means(reduce(plus, terms), normal)


def _at_means(term: Term, laws: Laws) -> Term:
    return reduce(lambda body, x: at(body, x, laws[x].parameters[0]), laws, term)


def _second(term: Term, symbol: t.Symbol, a: t.Index | None, b: t.Index | None) -> Term:
    for row in (a, b):
        term = t.Derivative(term.shape, term, unknown(symbol), (row, ONE) if row else None)
    return term


def _weighted_second(term: Term, symbol: t.Symbol, covariance: Term) -> Term:
    if symbol.shape == SCALAR:
        return scaled(covariance, _second(term, symbol, None, None))
    rows = [t.IndexVariable(name, t.Range(ONE, symbol.shape[0])) for name in "ab"]
    a, b = map(t.Index, rows)
    total = scaled(t.Entry(SCALAR, covariance, a, b), _second(term, symbol, a, b))
    return reduce(
        lambda body, row: t.Reduction(term.shape, "sum", t.Binder(row), body), rows, total
    )


def _factors(term: Term) -> Iterator[Term]:
    """Scalars, and at most one other term, whose product it is."""
    if isinstance(term, t.Binary) and term.operator == "*" and term.left.shape == SCALAR:
        yield from (*_factors(term.left), *_factors(term.right))
    elif isinstance(term, t.Binary) and term.operator == "*" and term.right.shape == SCALAR:
        yield from (*_factors(term.right), *_factors(term.left))
    else:
        yield term


def _spread(affine: Term, laws: Laws) -> tuple[dict[t.Symbol, Term], Term]:
    """For aᵀX + b: the covariance Sa of each variable with it, and its variance."""
    slopes = {x: _at_means(gradient(affine, x), laws) for x in laws}
    shifts = {x: t.Binary(x.shape, "*", laws[x].parameters[1], slopes[x]) for x in laws}
    return dict(shifts), reduce(plus, (inner(slopes[x], shifts[x]) for x in laws))


def _tilted(term: Term, laws: Laws) -> Term | None:
    """E[e^{aᵀX + b}·g(X)] = e^{aᵀm + b + aᵀSa/2}·E g(X + Sa)."""
    exponents, others = [], [constant(1)]
    for factor in _factors(term):
        match factor:
            case t.Unary(t.SCALAR, "exp", argument) if degree(argument, laws) == 1:
                exponents.append(argument)
            case _:
                others.append(factor)
    if not exponents:
        return None
    exponent = reduce(plus, exponents)
    shifts, variance = _spread(exponent, laws)
    moved = {
        x: t.Law("normal", (plus(law.parameters[0], shifts[x]), law.parameters[1]))
        for x, law in laws.items()
    }
    scale = t.Unary(SCALAR, "exp", plus(_at_means(exponent, laws), scaled(_HALF, variance)))
    return scaled(scale, mean(reduce(scaled, others), moved))


def _tail(term: Term, laws: Laws) -> Term | None:
    """The mean of two constant cases, told apart by a bound on aᵀX + b or its absolute value."""
    if not (isinstance(term, t.Cases) and len(term.branches) == 1 and term.otherwise):
        return None
    [(test, then)] = term.branches
    side, bound, is_above = minus(test.left, test.right), None, test.operator in (">", "≥")
    if isinstance(test.left, t.Unary) and test.left.operator == "abs":
        side, bound = test.left.argument, test.right
    fixed = [then, term.otherwise, *filter(None, [bound])]
    if test.operator in "=≠" or degree(side, laws) != 1 or any(degree(x, laws) for x in fixed):
        return None
    centre, variance = _at_means(side, laws), _spread(side, laws)[1]
    deviation = t.Binary(SCALAR, "^", variance, _HALF)
    if bound is None:
        above = _normal_cdf(over(centre, deviation))
    else:
        tails = [_normal_cdf(over(minus(x, bound), deviation)) for x in (centre, negated(centre))]
        above = t.Binary(SCALAR, "min", constant(1), plus(*tails))
    high, low = (then, term.otherwise) if is_above else (term.otherwise, then)
    varying = t.Relation(variance, ">", constant(0)), plus(low, scaled(above, minus(high, low)))
    return t.Cases(term.shape, (varying,), _at_means(term, laws))


def _normal_cdf(z: Term) -> Term:
    u = t.Symbol("u", SCALAR)
    bell = t.Unary(SCALAR, "exp", negated(scaled(_HALF, squared(unknown(u)))))
    mass = t.Binary(SCALAR, "^", scaled(constant(2), t.Pi(SCALAR)), _HALF)
    return plus(_HALF, over(t.Integral(SCALAR, u, bell, constant(0), z), mass))
