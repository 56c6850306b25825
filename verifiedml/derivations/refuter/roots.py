"""Tight balls that provably hold a root of smooth equations. Failure raises `Indeterminate`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from flint import arb, arb_mat, fmpq

from verifiedml.derivations.refuter.algebra import Vector
from verifiedml.derivations.refuter.relations import clipped
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    Perturbation,
    Scalar,
    sign,
)

System: TypeAlias = Callable[[Vector], Vector]

_RADIUS = fmpq(1, 1 << 156)
_BRACKET_ITERATIONS = 60
_NEWTON_ITERATIONS = 24
_STEP_LENGTHS = (1, 0.5, 0.125, 0.02)


def _probes(function: Callable[[Scalar], Scalar]) -> Iterator[tuple[fmpq, Scalar]]:
    for way in (1, -1):
        for size in (ZERO, fmpq(1, 1024), fmpq(1, 8), HALF, fmpq(7, 8), UNIT, 2, 4, 16, 128, 4096):
            with suppress(Indeterminate):
                value = function(t := fmpq(way) * size)
                sign(value)
                yield t, value


def bracket(function: Callable[[Scalar], Scalar]) -> Scalar:
    """An exact root, or a ball that holds one by the intermediate value theorem."""
    previous = None
    for t, value in _probes(function):
        if sign(value) == 0:
            return t
        if previous is not None and sign(previous[1]) != sign(value):
            with suppress(Indeterminate):
                return _narrow(function, *previous, t, value)
        previous = t, value
    raise Indeterminate


def _narrow(
    function: Callable[[Scalar], Scalar], a: Scalar, at_a: Scalar, b: Scalar, at_b: Scalar
) -> Scalar:
    """The Illinois method. The function has opposite signs at `a` and `b` throughout."""
    for iteration in range(_BRACKET_ITERATIONS):
        t = (a * at_b - b * at_a) / (at_b - at_a)
        if iteration > 0 or type(t) is not fmpq:
            t = arb(t).mid()
        if abs(t - b) < _RADIUS / 16:
            low, high = t - _RADIUS, t + _RADIUS
            if sign(function(low)) * sign(function(high)) >= 0:
                break
            # Evaluation on the whole ball succeeds only if the function is continuous there.
            function(ball := arb(low).union(high))
            return ball
        if sign(at_t := function(t)) == 0:
            return t
        a, at_a = (b, at_b) if sign(at_t) != sign(at_b) else (a, at_a * HALF)
        b, at_b = t, at_t
    raise Indeterminate


def newton(system: System, start: Vector) -> Vector:
    """A root near `start`. There may be more unknowns than equations, but not fewer."""
    x = [arb(value).mid() for value in start]
    residual = system(x)
    if len(residual) > len(x):
        raise Indeterminate
    for _ in range(_NEWTON_ITERATIONS):
        jacobian = _jacobian(system, x)
        if _size(residual) < clipped(_RADIUS) ** 1.2:
            return _verified(system, x, residual, _right_inverse(jacobian))
        step = (_right_inverse(jacobian) * _column(residual)).entries()
        x, residual = _advance(system, x, step, _size(residual))
    raise Indeterminate


def _size(residual: Vector) -> float:
    return float(np.linalg.norm([clipped(value) for value in residual]))


def _column(values: Vector) -> arb_mat:
    return arb_mat(len(values), 1, values)


def _advance(system: System, x: Vector, step: Vector, size: float) -> tuple[Vector, Vector]:
    for length in _STEP_LENGTHS:
        moved = [(a - length * b).mid() for a, b in zip(x, step, strict=True)]
        with suppress(Indeterminate):
            if _size(residual := system(moved)) < (1 - length / 4) * size:
                return moved, residual
    raise Indeterminate


def _jacobian(system: System, x: Vector) -> arb_mat:
    columns = []
    for j, value in enumerate(x):
        # The derivatives within the equations have depths from 1 up.
        epsilon = Perturbation(0)
        results = system([*x[:j], Dual(epsilon, value, UNIT), *x[j + 1 :]])
        if epsilon.one_sided:
            raise Indeterminate
        columns.append([result.slope if type(result) is Dual else ZERO for result in results])
    return arb_mat(columns).transpose()


def _right_inverse(jacobian: arb_mat) -> arb_mat:
    """An approximate right inverse, whose entries are exact numbers."""
    try:
        return (jacobian.transpose() * (jacobian * jacobian.transpose()).inv()).mid()
    except ZeroDivisionError:
        raise Indeterminate from None


def _verified(system: System, x: Vector, residual: Vector, inverse: arb_mat) -> Vector:
    """Krawczyk's test: if z − system(x + inverse·z) stays in a box of z, the box has a root."""
    box = _column([arb(0, _RADIUS)] * len(residual))
    around = _column(x) + inverse * box
    defect = -_jacobian(system, around.entries()) * inverse
    for j in range(len(residual)):
        defect[j, j] += 1
    if not all(abs(value) < _RADIUS for value in (defect * box - _column(residual)).entries()):
        raise Indeterminate
    return list(around.entries())
