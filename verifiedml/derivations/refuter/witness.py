"""A failure in words, and as plain data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from flint import arb, fmpq

from verifiedml.derivations.reading import show
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refuter import functions, matrices
from verifiedml.derivations.refuter.evaluation import Undefined, Unknown
from verifiedml.derivations.refuter.indices import HORIZON, Indices, dimensions, span
from verifiedml.derivations.refuter.inquiry import Failure
from verifiedml.derivations.refuter.integrals.tables import tabulated
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.relations import MATRIX_ORDERS, compare
from verifiedml.derivations.refuter.scalars import Scalar, is_zero, known_sign
from verifiedml.derivations.refuter.structure import Mentions, term_mentions
from verifiedml.derivations.terms import (
    ONE,
    SCALAR,
    DeclaredSet,
    Function,
    Integral,
    JointDensity,
    Relation,
    Shape,
    Term,
)

_MAX_ENTRIES_SHOWN = 16
_MAX_BITS_SHOWN = 40
_DIGITS = (8, 16, 32, 64, 128)
_MATRIX_FAULTS = {
    "⪰": "is not symmetric positive semidefinite",
    "≻": "is not symmetric positive definite",
    "invertible": "is singular",
}


def witness(failure: Failure, scope: Mentions) -> dict[str, Any]:
    """Sizes, indices and values by name. A family is a list, and a function a formula."""
    named: list[tuple[str, Any]] = [
        (variable.name, _exact(fmpq(failure.indices[variable])))
        for variable in scope.variables
        if variable is not HORIZON
    ]
    for unknown in scope.unknowns:
        spans = [span(extent, failure.indices) for extent in unknown.family]
        starts = ", ".join(str(values.start) for values in spans)
        suffix = f" (from {starts})" if any(values.start != 1 for values in spans) else ""
        named.append((unknown.name + suffix, _members(failure, unknown, spans, ())))
    data: dict[str, Any] = {}
    for name, value in named:
        while name in data:
            name += "′"
        data[name] = value
    return data


def _members(
    failure: Failure, unknown: Unknown, spans: Sequence[range], place: tuple[int, ...]
) -> Any:
    if spans:
        return [_members(failure, unknown, spans[1:], (*place, i)) for i in spans[0]]
    values, indices = failure.point.values, failure.indices
    if isinstance(unknown, JointDensity):
        return tabulated(unknown, values[unknown, ()], indices, _exact)
    if type(unknown) is DeclaredSet:
        size = dimensions(unknown.shape, indices)[0]
        points = matrices.split_rows([_exact(x) for x in values[unknown, place]], size)
        shown = (str(_nested(x, unknown.shape, indices)).replace("'", "") for x in points)
        return "{" + ", ".join(dict.fromkeys(shown)) + "}"
    if isinstance(unknown, Function):
        arity, ends = functions.arity(unknown, indices), functions.entry_places(unknown, indices)
        formulas = [_formula(values[unknown, place + end], arity) for end in ends]
        return _nested(formulas, unknown.shape, indices)
    return _nested([_exact(x) for x in values[unknown, place]], unknown.shape, indices)


def _nested(entries: list[Any], shape: Shape, indices: Indices) -> Any:
    if shape == SCALAR:
        return entries[0]
    columns = dimensions(shape, indices)[1]
    return entries if shape[1] == ONE else matrices.split_rows(entries, columns)


def _exact(x: Scalar) -> int | str:
    """An integer, a decimal or a fraction. Only a ball, which the assumptions fix, is rounded."""
    if type(x) is not fmpq:
        return _approximate(x, 16)
    if x.q == 1:
        return int(x.p) if x.height_bits() <= 53 else str(x)
    places = next((k for k in range(1, 25) if 10**k % x.q == 0), None)
    if places is None or (x.q % 10 != 0 and x.q % 25 != 0):
        return str(x)
    whole, fraction = divmod(int(abs(x.p) * 10**places // x.q), 10**places)
    return f"{'-' if x < 0 else ''}{whole}.{fraction:0{places}}"


def _approximate(x: Scalar, digits: int) -> str:
    if arb(x).contains(0):
        return "≈0"
    return "≈" + str(arb(x).mid().str(digits, radius=False))


def _formula(coefficients: Entries, arity: int) -> str:
    names = ["u"] if arity == 1 else [f"u{j + 1}" for j in range(arity)]
    terms = []
    for coefficient, monomial in zip(coefficients, functions.monomials(arity), strict=False):
        powers = {names[j]: monomial.count(j) for j in monomial}
        factors = [name if power == 1 else f"{name}^{power}" for name, power in powers.items()]
        if not is_zero(coefficient):
            scale = [] if factors and coefficient == 1 else [str(_exact(coefficient))]
            terms.append("·".join(scale + factors))
    for height, centre in functions.bumps(coefficients, arity):
        squares = [f"({name} - {c})^2" for name, c in zip(names, centre, strict=True)]
        terms.append(f"{_exact(height)}/(1 + {' + '.join(squares)})")
    return f"({', '.join(names)}) ↦ {' + '.join(terms).replace('+ -', '- ') or 0}"


def message(failure: Failure, relation: Relation, scope: Mentions) -> str:
    outcome, indices = failure.outcome, failure.indices
    if outcome.undefined is not None:
        return why_undefined(outcome.undefined, scope)
    if outcome.account:
        return outcome.account
    left, right, shape, where = outcome.left, outcome.right, relation.left.shape, ""
    is_matrix_order = relation.operator in MATRIX_ORDERS
    if len(left) > _MAX_ENTRIES_SHOWN and not is_matrix_order:
        truths = [compare(a, relation.operator, b) for a, b in zip(left, right, strict=True)]
        position = truths.index(min(truths))
        row, column = divmod(position, dimensions(shape, indices)[1])
        where = f"in entry {row + 1 if shape[1] == ONE else (row + 1, column + 1)}, "
        left, right, shape = [left[position]], [right[position]], SCALAR
    for digits in _DIGITS:
        sides = [_side(entries, shape, indices, digits) for entries in (left, right)]
        if sides[0] != sides[1] or not any(
            known_sign(a - b) for a, b in zip(left, right, strict=True)
        ):
            break
    if regions := sorted({*_regions(relation.left), *_regions(relation.right)}):
        where += f"with the unit cube for {', '.join(regions)}, "
    fault = f"; left − right {_MATRIX_FAULTS[relation.operator]}" if is_matrix_order else ""
    return f"{where}the left side is {sides[0]} and the right side is {sides[1]}{fault}"


def _regions(term: Term) -> list[str]:
    return [part.region for part in parts(term) if isinstance(part, Integral) and part.region]


def _side(entries: Entries, shape: Shape, indices: Indices, digits: int) -> str:
    if len(entries) > _MAX_ENTRIES_SHOWN:
        return f"a matrix of order {math.isqrt(len(entries))}"
    shown = [
        _exact(x)
        if type(x) is fmpq and x.height_bits() <= _MAX_BITS_SHOWN
        else _approximate(x, digits)
        for x in entries
    ]
    return str(_nested(shown, shape, indices)).replace("'", "")


def why_undefined(error: Undefined, scope: Mentions) -> str:
    inside = Mentions().include(*map(term_mentions, filter(None, (error.part, error.operand))))
    context = []
    for substitution in error.substitutions:
        if substitution.symbol in inside.unknowns:
            context.append(f"{substitution.symbol.name} = {show(substitution.value)}")
            inside.include(term_mentions(substitution.value))
    context += [
        f"{variable.name} = {error.indices[variable]}"
        for variable in inside.variables
        if variable not in scope.variables and variable in error.indices
    ]
    where = f" at {', '.join(context)}" if context else ""
    if error.operand is None:
        return f"{show(error.part)} is undefined{where}: {error.problem}"
    return f"{show(error.part)} is undefined{where}; assume {show(error.operand)} {error.problem}"
