"""How far two arrays of numbers are apart, in units of a tolerance."""

import math
import sys
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifiedml.numerics.arrays import Mask, Numbers

Array = NDArray[Any]

# Integers up to this size, and their differences, are exact as doubles.
_LARGEST_EXACT = 2**52
_ABOVE_1 = math.nextafter(1, 2)


@dataclass(frozen=True)
class Comparison:
    """What a comparison found.

    Attributes:
        ratio: the largest error over its tolerance, or infinity if an entry fails.
        doubt: why a comparison that holds shows nothing, if that is so.
        index, allowed: the entry that fails by most, and its tolerance. One number has index 0.
    """

    ratio: float
    doubt: str
    index: tuple[int, ...] = ()
    allowed: Any = None


def lossless_array(values: Numbers) -> Array:
    """As `np.asarray`, which would round the integers of [2⁶³ + 1, −1] to doubles."""
    array = np.asarray(values)
    is_mixed = isinstance(values, list | tuple) and array.dtype.kind == "f"
    if is_mixed and (is_large := abs(array) >= _LARGEST_EXACT).any():
        entries = np.array(values, object)
        if any(isinstance(entry, int | np.integer) for entry in entries[is_large]):
            return entries
    return array


def is_finite(values: Array) -> Mask:
    """As `np.isfinite`, for entries of any type."""
    if values.dtype != object:
        return np.asarray(np.isfinite(values))
    return np.asarray((values == values) & (values != math.inf) & (values != -math.inf))


@np.errstate(all="ignore")
def clear_pass(actual: Array, expected: Array, tolerance: Array, one_sided: bool) -> float | None:
    """A short cut for the usual case: the ratio, if finite doubles are well within a tolerance."""
    are_doubles = actual.dtype == expected.dtype == tolerance.dtype == np.float64
    if not (
        are_doubles and actual.size and {expected.shape, tolerance.shape} <= {actual.shape, ()}
    ):
        return None
    error = actual - expected
    if not (tolerance.min() > 0 and math.isfinite((error * tolerance).sum())):
        return None
    ratio = float(((error if one_sided else np.abs(error)) / tolerance).max())
    return max(ratio, 0.0) if ratio < 1 else None


@np.errstate(all="ignore")
def compare(
    actual: Array, expected: Array, tolerance: Array, relative: float, *, one_sided: bool
) -> Comparison:
    """Holds where the error is at most `tolerance` + `relative`·|expected|. No digit is lost."""
    floor = max(_underflow(actual), _underflow(expected)) if relative else 0.0
    left, right, allowed, share, least = _in_one_type(actual, expected, tolerance, relative, floor)
    is_valid, doubt = allowed >= 0, ""
    if not (is_finite(left).all() and is_finite(right).all()):
        finite = is_finite(left) & is_finite(right)
        if not (is_finite(left) | is_finite(right)).all():
            doubt = "both sides are infinite"
        is_valid = is_valid & (finite | (left <= right if one_sided else left == right))
        left, right = np.where(finite, left, 0), np.where(finite, right, 0)
    elif floor and not tolerance.any() and max(abs(left).max(), abs(right).max()) < floor:
        doubt = "both sides are 0 or have underflowed, and the tolerance is only relative"
    error = left - right if one_sided else abs(left - right)
    if relative:
        allowed = allowed + share * abs(right) + least
        if is_finite(tolerance).all() and not is_finite(allowed).all():
            doubt = "the tolerance has overflowed"
    ratios, holds = _ratios(error, allowed), is_valid & (error <= allowed)
    if not holds.all():
        # A ratio just above 1 may have been rounded to it.
        ratios = np.where(holds, 0, np.where(is_valid, np.maximum(ratios, _ABOVE_1), math.inf))
    worst = int(ratios.argmax())
    if ratios.flat[worst] <= 1:
        return Comparison(float(ratios.flat[worst]), doubt)
    index = tuple(map(int, np.unravel_index(worst, ratios.shape)))
    return Comparison(math.inf, doubt, index, np.broadcast_to(allowed, ratios.shape)[index])


def _underflow(values: Array) -> float:
    """Below it the type loses its digits, so that a relative error means nothing."""
    return float(np.finfo(values.dtype).smallest_normal) if values.dtype.kind in "fc" else 0.0


def _in_one_type(
    actual: Array, expected: Array, tolerance: Array, *factors: float
) -> tuple[Any, ...]:
    """In floating point where that loses nothing, and otherwise as rationals."""
    sides = np.atleast_1d(actual), np.atleast_1d(expected)
    if any(side.dtype.kind == "c" for side in sides):
        return *(side.astype(complex) for side in sides), tolerance.astype(float), *factors
    if all(map(_fits_doubles, (*sides, tolerance))):
        dtype = np.result_type(*sides, float)
        return *(part.astype(dtype, copy=False) for part in (*sides, tolerance)), *factors
    return *map(_rationals, (*sides, tolerance)), *(Fraction(float(x)) for x in factors)


def _fits_doubles(values: Array) -> bool:
    if values.dtype.kind in "iu":
        return max(-int(values.min()), int(values.max())) <= _LARGEST_EXACT
    return values.dtype.kind in "bf"


def _rational(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int):
        return int(value)
    is_rational = isinstance(value, float | Decimal) and math.isfinite(value)
    return Fraction(value) if is_rational else value


def _rationals(values: Array) -> Array:
    return np.array([_rational(value) for value in values.flat], object).reshape(values.shape)


def _ratios(error: Array, allowed: Array) -> Array:
    """As doubles. An error of at most 0 gives 0."""
    if error.dtype == object:
        return np.asarray(np.frompyfunc(_exact_ratio, 2, 1)(error, allowed), float)
    return np.where((error > 0) & (allowed < math.inf), error / abs(allowed), 0.0)


def _exact_ratio(error: Any, allowed: Any) -> float:
    if not error > 0 or allowed == math.inf:
        return 0.0
    return float(min(error / Fraction(allowed), sys.float_info.max)) if allowed > 0 else math.inf
