"""The value of a formula's side at a point, in doubles, with a proven error."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from flint import arb, ctx

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.refuter.evaluation import Undefined
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Indeterminate, Scalar, to_float
from verifiedml.derivations.refuter.witness import why_undefined
from verifiedml.errors import Inconclusive
from verifiedml.formulas.binding import ArraySide
from verifiedml.formulas.evaluating import FormulaEvaluator
from verifiedml.formulas.points import FormulaPoint
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.precision import decide

# Enough to tell a sum that cancels to 0 from the least double.
_MOST_BITS = 2048
_ACCURATE_BITS = 60


class NoValue(Inconclusive):
    """The formula provably has no value at the point."""


@dataclass(frozen=True, eq=False)
class SideValue:
    """Before it was rounded to `array`, no entry was off by more than `error`."""

    array: Floats
    error: float


def entries_of(side: ArraySide, evaluator: FormulaEvaluator) -> Entries:
    choices = side.choices(evaluator.point.indices)
    return [x for choice in choices for x in evaluator.value(side.term, choice)]


def value_of(side: ArraySide, point: FormulaPoint) -> SideValue:
    """Raises `NoValue`, or `Inconclusive` if no precision tells the value."""
    # More bits do not narrow these.
    is_approximate = any(isinstance(x, t.Optimum | t.Integral) for x in subterms(side.term))

    def attempt() -> SideValue | None:
        is_last = is_approximate or ctx.prec >= _MOST_BITS
        try:
            entries = entries_of(side, FormulaEvaluator(point))
            if not all(type(x) is not arb or x.is_finite() for x in entries):
                raise Indeterminate
        except Undefined as error:
            raise NoValue(why_undefined(error, side.reads)) from None
        except Indeterminate:
            if is_last:
                raise Inconclusive(f"the value of {side.text} cannot be told here") from None
            return None
        if not (is_last or all(map(_is_accurate, entries))):
            return None
        array = np.reshape([to_float(x) for x in entries], side.shape(point.indices))
        return SideValue(array, max(map(radius, entries), default=0.0))

    return decide("a formula", attempt)


def radius(x: Scalar) -> float:
    return float(x.rad()) if type(x) is arb else 0.0


def _is_accurate(x: Scalar) -> bool:
    return type(x) is not arb or x.rel_accuracy_bits() >= _ACCURATE_BITS
