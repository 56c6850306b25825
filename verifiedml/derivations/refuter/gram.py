"""Vectors with given inner products, such as the corners of a simplex, by way of their Gram matrix.

The equations are linear in that matrix, and any factor of a semidefinite solution solves them.
"""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.algebra import Vector, projection
from verifiedml.derivations.refuter.polynomials import CellPolynomial, Monomial
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.sampling import orthogonal
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    is_zero,
    sign,
    subtract,
)

# For each variable, the vector that it belongs to and its coordinate there.
Layout: TypeAlias = Sequence[tuple[int, int]]


def linearized(equation: CellPolynomial, layout: Layout) -> list[CellPolynomial]:
    """Linear equations in the Gram matrix that imply this one, or else `Indeterminate`."""
    count, length = (1 + max(axis) for axis in zip(*layout, strict=True))

    def entry(a: int, b: int) -> Monomial:
        return (min(a, b) * count + max(a, b),)

    degrees = set(map(len, equation.terms))
    if not equation.is_plain or not (degrees == {1} or degrees <= {0, 2}):
        raise Indeterminate
    if degrees == {1}:
        if len({layout[j][1] for j in equation.variables}) > 1:
            raise Indeterminate
        # A combination of the vectors is 0 if it is orthogonal to each of them.
        combination = {layout[j][0]: c for (j,), c in equation.terms.items()}
        return [
            CellPolynomial(equation.ring, {entry(a, b): c for a, c in combination.items()})
            for b in range(count)
        ]
    products: dict[Monomial, list[Scalar]] = {}
    for monomial in filter(None, equation.terms):
        (a, first), (b, second) = (layout[j] for j in monomial)
        if first != second:
            raise Indeterminate
        products.setdefault(entry(a, b), []).append(equation.terms[monomial])
    for coefficients in products.values():
        alike = all(is_zero(subtract(c, coefficients[0])) for c in coefficients)
        if len(coefficients) != length or not alike:
            raise Indeterminate
    terms = {monomial: coefficients[0] for monomial, coefficients in products.items()}
    return [CellPolynomial(equation.ring, {**terms, (): equation.coefficient()})]


def solve(equations: Sequence[CellPolynomial], layout: Layout, rng: Random) -> Vector:
    count, length = (1 + max(axis) for axis in zip(*layout, strict=True))
    equations[0].ring.budget.spend(8 * max(count, length) ** 3)
    linear = [row for equation in equations for row in linearized(equation, layout)]
    project = projection(linear, [UNIT] * count**2)
    unit = matrices.identity(count)
    signs = [fmpq(rng.choice((-1, 1))) for _ in range(count)]
    generic = [x + fmpq(rng.randint(-3, 3), 2 * count) for x in unit]
    for start in (generic, unit, matrices.product(signs, signs, 1)):
        with suppress(Indeterminate):
            factor = _factor(project(start), count, length)
            vectors = matrices.product(factor, orthogonal(length, rng), length)
            return [vectors[a * length + coordinate] for a, coordinate in layout]
    raise Indeterminate


def _factor(upper: Vector, count: int, length: int) -> Vector:
    """Cholesky's factor, with `length` columns, of the matrix with this upper triangle."""
    rows = matrices.split_rows(upper, count)
    columns: list[Vector] = []
    for i, row in enumerate(rows):
        if all(map(is_zero, row[i:])):
            continue
        if sign(row[i]) <= 0 or len(columns) == length:
            raise Indeterminate
        root = power(row[i], HALF)
        columns.append([ZERO] * i + [x / root for x in row[i:]])
        for j in range(i + 1, count):
            rows[j] = [x - y * row[j] / row[i] for x, y in zip(rows[j], row, strict=True)]
    columns += [[ZERO] * count] * (length - len(columns))
    return [column[a] for a in range(count) for column in columns]
