"""Arrays of intervals as midpoint and radius, with a-priori bounds on every rounding.

Assumes IEEE 754 doubles rounded to nearest, which `ieee_defaults` ensures for the calling thread.
BLAS has threads of its own, which keep whatever mode they were started in. So the bounds on its
products allow for any rounding direction, and for subnormal inputs and results taken as zero.

Overflow gives an infinite or NaN radius, so a caller must phrase each test such that NaN fails it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from verifiedml.numerics.arrays import Floats, is_sparse, row_lengths

UNIT = 2.0**-53
# The most that one operation loses to underflow, even where subnormal results are flushed.
TINY = 2.0**-1022
_GROW, _SHRINK, _PAD = 1 + 16 * UNIT, 1 - 16 * UNIT, 8 * TINY

Size = TypeVar("Size", float, Floats)


def above(size: Size) -> Size:
    """An upper bound on a nonnegative quantity that was computed with at most 8 roundings.

    An intermediate result that may have underflowed must not have been scaled up since.
    """
    return size * _GROW + _PAD


def below(size: Size) -> Size:
    """The lower bound that matches `above`; never negative, and never infinite."""
    bound: Size = np.minimum(np.fmax(size * _SHRINK - _PAD, 0.0), 2.0**1020)
    return bound


def gamma(terms: int) -> float:
    """Bounds the error of a dot product, summed in any order, relative to Σ|aᵢbᵢ|."""
    return 1.01 * (terms + 2) * UNIT


def blas_gamma(terms: Size) -> Size:
    """`gamma` for any rounding direction: a directed rounding errs by up to twice as much."""
    return 1.01 * terms * 2 * UNIT


def sum_above(sizes: Floats) -> float:
    """An upper bound on the sum of nonnegative numbers."""
    total = float(sizes.sum())
    return above(total * (1 + gamma(sizes.size))) if total else 0.0


def norm_bounds(vector: Floats) -> tuple[float, float]:
    """Lower and upper bounds on the Euclidean norm, free of overflow and underflow."""
    largest = float(np.abs(vector).max(initial=0.0))
    if largest == 0:
        return 0.0, 0.0
    if not largest < math.inf:
        return 0.0, math.inf
    scaled = vector.ravel() / largest
    norm = largest * math.sqrt(scaled @ scaled)
    slack = gamma(vector.size + 4)  # the root halves `blas_gamma`
    return float(below(norm * (1 - slack))), above(norm * (1 + slack))


def norm_above(vector: Floats) -> float:
    """An upper bound on the Euclidean norm."""
    return norm_bounds(vector)[1]


def power_of_two_above(sizes: Any) -> Floats:
    """For each size a power of two that exceeds it, and whose reciprocal is a normal double."""
    power: Floats = np.ldexp(1.0, np.frexp(np.maximum(sizes, 2.0**-1000))[1])
    return np.where(power <= 2.0**1000, power, np.nan)


def entries_at(values: Any, index: Any) -> Any:
    """`values[index]`, where one number stands for every entry."""
    return values[index] if getattr(values, "ndim", 0) else values


@dataclass(frozen=True, slots=True)
class Ball:
    """All arrays within `rad` of `mid`, entry by entry. Either may be a scalar."""

    mid: Any
    rad: Any = 0.0

    @classmethod
    def rounded(cls, nearest: Any) -> Ball:
        """The numbers that round to `nearest`."""
        return cls(nearest, above(UNIT * np.abs(nearest)))

    def __getitem__(self, index: Any) -> Ball:
        return Ball(self.mid[index], entries_at(self.rad, index))

    def __neg__(self) -> Ball:
        return Ball(-self.mid, self.rad)

    def __add__(self, other: Ball) -> Ball:
        mid = self.mid + other.mid
        return Ball(mid, above(UNIT * np.abs(mid) + (self.rad + other.rad)))

    def __sub__(self, other: Ball) -> Ball:
        mid = self.mid - other.mid
        return Ball(mid, above(UNIT * np.abs(mid) + (self.rad + other.rad)))

    def __mul__(self, other: Ball) -> Ball:
        mid = self.mid * other.mid
        spread = self.rad * (np.abs(other.mid) + other.rad) + np.abs(self.mid) * other.rad
        return Ball(mid, above(UNIT * np.abs(mid) + spread))

    def __matmul__(self, other: Ball) -> Ball:
        terms = int(np.max(row_lengths(self.mid), initial=1))
        other_size, error = np.abs(other.mid), blas_gamma(terms)
        # No radius is below TINY, which covers a subnormal factor that is taken as zero.
        own_rad, other_rad = self.rad, other.rad + TINY
        if not is_sparse(self.mid):
            own_rad = np.broadcast_to(self.rad + TINY, self.mid.shape)
        # Scaled down only afterwards, so that this overflows if a directed rounding saturated.
        size = abs(self.mid) @ above(other_size + other_rad / error) * (1 + error)
        spread = error * size + own_rad @ above(other_size + other_rad) * (1 + error)
        return Ball(self.mid @ other.mid, above(spread + 8 * terms * TINY))

    def sum(self) -> Ball:
        """The sum of all entries."""
        spread = above(gamma(np.size(self.mid)) * np.abs(self.mid) + self.rad)
        return Ball(float(np.sum(self.mid)), sum_above(spread))

    @property
    def lower(self) -> Any:
        """A lower bound on each entry."""
        return self.mid - above(2 * UNIT * np.abs(self.mid) + self.rad)

    @property
    def upper(self) -> Any:
        """An upper bound on each entry."""
        return -(-self).lower

    @property
    def largest(self) -> Any:
        """An upper bound on each entry's absolute value."""
        return above(np.abs(self.mid) + self.rad)

    @property
    def smallest(self) -> Any:
        """A lower bound on each entry's absolute value."""
        return below(np.abs(self.mid) - self.rad)
