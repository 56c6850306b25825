"""exp and log with proven error, from + and × and tables, so that libm need not be trusted."""

import math
from functools import cache

import numpy as np
from flint import arb

from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import UNIT, Ball, above
from verifiedml.numerics.precision import decide

LARGEST_DECAY = 700
DECAY_ERROR = 16 * UNIT
_STEPS = 64


@cache
def _tables() -> tuple[Floats, Floats]:
    """e⁻ᵏ and e^(−j/64), each within two roundings."""
    return decide(
        "exp",
        lambda: (
            np.array([float(arb(-k).exp()) for k in range(LARGEST_DECAY + 1)]),
            np.array([float(arb(-j / _STEPS).exp()) for j in range(_STEPS)]),
        ),
    )


def decay(t: Floats) -> Floats:
    """exp(−min(t, 700)) for t ≥ 0, with a relative error of at most `DECAY_ERROR`."""
    whole, fractional = _tables()
    t = np.fmin(t, LARGEST_DECAY)
    steps = (t * _STEPS).astype(np.intp)
    rest = steps / _STEPS - t  # exact, and in (−1/64, 0]
    # Taylor's remainder after degree 7 is below 1e-19, and Horner's rule adds under 3 roundings.
    series = np.full_like(t, 1 / math.factorial(7))
    for degree in range(6, -1, -1):
        series *= rest
        series += 1 / math.factorial(degree)
    units = steps // _STEPS
    series *= fractional[steps - units * _STEPS]
    series *= whole[units]
    return series


def exponential(t: Ball) -> Ball:
    """eᵗ. Its radius is infinite beyond t = 700, or if t's own exceeds 1."""
    small = decay(np.abs(t.mid))
    mid, is_clipped = np.where(t.mid > 0, 1 / small, small), np.abs(t.mid) > LARGEST_DECAY
    # eʳ − 1 ≤ 2r for r ≤ 1. Below the clip, the value lies between 0 and that at the clip.
    error = above(mid * (2 * DECAY_ERROR + 2 * t.rad + is_clipped))
    return Ball(mid, np.where((t.mid <= LARGEST_DECAY) & (t.rad <= 1), error, np.inf))


def logarithm(x: Ball) -> Ball:
    """libm proposes it, and `exponential` measures how wrong it is."""
    proposal = np.log(x.mid)
    excess = (x * exponential(Ball(-proposal)) - Ball(1.0)).largest
    return Ball(proposal, np.where(excess <= 0.5, 2 * excess, np.inf))  # |log r| ≤ 2|r − 1| there


def softplus(t: Ball) -> Ball:
    """log(1 + eᵗ). libm proposes the logarithm, and `decay` measures how wrong it is."""
    small = decay(np.abs(t.mid))
    proposal = np.clip(np.log1p(small), 0, 1)
    ratio = decay(proposal) * (1 + small)
    # |log r| ≤ |r − 1|/min(r, 1), and here r ≥ 1/e. The function's slope is at most 1.
    error = above(3 * np.abs(ratio - 1) + 16 * DECAY_ERROR + t.rad)
    return Ball(np.maximum(t.mid, 0)) + Ball(proposal, error)
