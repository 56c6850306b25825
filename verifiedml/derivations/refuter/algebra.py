"""Solutions of linear equations with at most one quadratic one.

A solution in balls is as good as an exact one: every division is by a number that is provably not
0, so the formulas that the balls enclose do solve the equations. All else raises `Indeterminate`.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

from flint import fmpq, fmpq_poly

from verifiedml.derivations.refuter.polynomials import CellPolynomial
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    is_zero,
    known_sign,
    sign,
    total,
)

Vector: TypeAlias = list[Scalar]

_AXES_TRIED = 4


def without_root(equation: CellPolynomial) -> CellPolynomial:
    """An equivalent of a·√p + c = 0, or of a·|p| + c = 0, that has no root. Others stay."""
    variables = equation.variables
    if equation.degree != 1 or len(variables) != 1 or equation.is_plain:
        return equation
    operation, operands = equation.ring.definitions[variables[0]]
    scale = equation.coefficient(*variables)
    if not known_sign(scale) or known_sign(level := -equation.coefficient() / scale) not in (0, 1):
        return equation
    if operation == "abs":
        return equation.ring.lift(operands[0] * operands[0] - level * level)
    if operation == "power" and operands[1] == HALF:
        return equation.ring.lift(operands[0] - level * level)
    return equation


def rational_roots(equation: CellPolynomial) -> list[fmpq]:
    """Those of an exact polynomial in one variable, and otherwise none."""
    exact = all(type(c) is fmpq for c in equation.terms.values())
    if not (exact and equation.is_plain and len(variables := equation.variables) == 1):
        return []
    coefficients = [equation.coefficient(*variables * k) for k in range(equation.degree + 1)]
    return sorted(root for root, _ in fmpq_poly(coefficients).roots())


def projection(equations: Sequence[CellPolynomial], weights: Vector) -> Callable[[Vector], Vector]:
    """The map to the nearest solution of linear equations. A variable of weight 0 stays put."""

    def inner(a: CellPolynomial, b: CellPolynomial) -> Scalar:
        a.ring.budget.spend(1 + len(a.terms))
        return total(
            c * b.terms[m] * weights[m[0]] for m, c in a.terms.items() if m and m in b.terms
        )

    basis: list[tuple[CellPolynomial, Scalar]] = []
    dependent = []
    for equation in equations:
        for earlier, length in basis:
            if not is_zero(overlap := inner(equation, earlier)):
                equation = equation - earlier * (overlap / length)
        if sign(length := inner(equation, equation)):
            basis.append((equation, length))
        else:
            dependent.append(equation)

    def project(start: Vector) -> Vector:
        if not all(is_zero(equation.at(start)) for equation in dependent):
            raise Indeterminate
        values = list(start)
        for equation, length in basis:
            distance = equation.at(values) / length
            for j in equation.variables:
                if not is_zero(weights[j]):
                    values[j] -= distance * weights[j] * equation.coefficient(j)
        return values

    return project


def on_quadric(
    quadric: CellPolynomial, linear: Sequence[CellPolynomial], start: Vector, rng: Random
) -> Vector:
    """A common solution, rational if a rational one turns up to draw a chord from."""
    size = len(start)
    project = projection(linear, [UNIT] * size)
    target = project(start)
    # The centre, if the quadric has no mixed terms.
    squares = [quadric.coefficient(j, j) for j in range(size)]
    centre = project(
        [
            -quadric.coefficient(j) / (2 * a) if known_sign(a) else ZERO
            for j, a in enumerate(squares)
        ]
    )
    found = _crossings(quadric, centre, target)
    if found and _is_exact(found[0]):
        return found[0]
    for axis in rng.sample(quadric.variables, min(_AXES_TRIED, len(quadric.variables))):
        aside = project([x - 1 if j == axis else x for j, x in enumerate(centre)])
        crossings = _crossings(quadric, centre, aside)
        if crossings and _is_exact(anchor := crossings[0]):
            chord = _crossings(quadric, anchor, target)
            return next((end for end in chord if end != anchor), anchor)
        found += crossings
    if not found:
        raise Indeterminate
    return found[0]


def _is_exact(values: Vector) -> bool:
    return all(type(x) is fmpq for x in values)


def _crossings(quadric: CellPolynomial, origin: Vector, through: Vector) -> list[Vector]:
    """Where the line meets the quadric, the farthest ahead first."""

    def along(distance: Scalar) -> Vector:
        return [
            a if is_zero(b - a) else a + distance * (b - a)
            for a, b in zip(origin, through, strict=True)
        ]

    c, ahead, behind = quadric.at(origin), quadric.at(through), quadric.at(along(-UNIT))
    a, b = (ahead + behind) * HALF - c, (ahead - behind) * HALF
    if is_zero(a):
        return [along(-c / b)] if known_sign(b) else [origin] if is_zero(c) else []
    discriminant = b * b - 4 * a * c
    if known_sign(a) is None or known_sign(discriminant) not in (0, 1):
        return []
    root = power(discriminant, HALF) * sign(a)
    return [along((way * root - b) / (2 * a)) for way in (1, -1)]
