"""How far right code may be from a formula's value, by the formula's conditioning at the point."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

import numpy as np
from flint import ctx, fmpq

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.evaluation import Member, Undefined
from verifiedml.derivations.refuter.indices import dimensions
from verifiedml.derivations.refuter.matrices import Entries, mirrored
from verifiedml.derivations.refuter.scalars import Indeterminate
from verifiedml.errors import Inconclusive
from verifiedml.formulas.binding import ArraySide
from verifiedml.formulas.evaluating import FormulaEvaluator
from verifiedml.formulas.points import FormulaPoint
from verifiedml.formulas.precision import Precision
from verifiedml.formulas.values import SideValue, entries_of, radius, value_of
from verifiedml.numerics.precision import decide

_DIRECTIONS = 2
_FAR = 0.5
_SHORT_BITS = 16


def allowances(
    values: dict[ArraySide, SideValue], point: FormulaPoint, precision: Precision
) -> Iterator[float]:
    """Errors that rounding explains, in any entry. The later ones cost more to find."""
    slip = precision.safety * precision.unit
    for value in values.values():
        yield slip * float(np.abs(value.array).max()) + value.error + 1 / precision.moderate
    for side in values:
        yield precision.safety * rounding_error(side, point, precision)
    for side, value in values.items():
        # On short numbers code meets a tie exactly, and must take the formula's branch there.
        bound = _ball_error(side, point.blurred(0), precision) if _is_short(point) else math.inf
        if math.isfinite(bound):
            yield precision.safety * bound
        else:
            # Where balls cannot tell, as at a jump: the change when the inputs are off by so much.
            yield max(max(changes) for changes in _changes(side, value, point, slip))
        # Code may expand (x − y)², and then rounds terms as large as the value is nearby.
        yield slip * 16 * max(min(changes) for changes in _changes(side, value, point, _FAR))


def is_ill_posed(
    side: ArraySide, value: SideValue, point: FormulaPoint, precision: Precision
) -> bool:
    """Whether rounding the inputs can take half the digits of a value of size 1 or more."""
    changes = _changes(side, value, point, precision.unit)
    return max(map(max, changes)) > precision.sharp * max(1.0, np.abs(value.array).max())


def rounding_error(side: ArraySide, point: FormulaPoint, precision: Precision) -> float:
    """A bound for rounding the inputs and each operation of the side. 0 if there is none."""
    found = _ball_error(side, point.blurred(precision.unit), precision)
    return found if math.isfinite(found) else 0.0


def _ball_error(side: ArraySide, balls: FormulaPoint, precision: Precision) -> float:
    def attempt() -> float:
        with ctx.workprec(precision.bits), suppress(Indeterminate, Undefined, Inconclusive):
            return max(map(radius, entries_of(side, FormulaEvaluator(balls))))
        return math.inf

    return decide("a rounding error", attempt)


def _is_short(point: FormulaPoint) -> bool:
    return all(x.height_bits() <= _SHORT_BITS for each in point.values.values() for x in each)


def _changes(
    side: ArraySide, value: SideValue, point: FormulaPoint, step: float
) -> Iterator[Sequence[float]]:
    """For some directions, how far the value moves as the inputs move by this share, both ways."""

    def change(seed: int, step: float) -> float:
        with suppress(Inconclusive):
            moved = value_of(side, _shifted(point, Random(seed), step))
            distance = float(np.abs(moved.array - value.array).max())
            return distance if math.isfinite(distance) else 0.0
        return 0.0

    return ([change(seed, step), change(seed, -step)] for seed in range(_DIRECTIONS))


def _shifted(point: FormulaPoint, rng: Random, step: float) -> FormulaPoint:
    """A symmetric matrix stays so."""

    def move(member: Member, entries: Entries) -> Entries:
        shares: Entries = [step * rng.uniform(-1, 1) for _ in entries]
        rows, columns = dimensions(member[0].shape, point.indices)
        if rows == columns and member[0].shape != t.SCALAR:
            shares = mirrored(shares, rows)
        return [x * (1 + fmpq(*s.as_integer_ratio())) for x, s in zip(entries, shares, strict=True)]

    return point.moved(move)
