"""What the checker is given, and what it proves."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above, below, norm_above, norm_bounds
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.wide import Wide

Bounds: TypeAlias = tuple[float, float]

EVERYWHERE: Bounds = (-math.inf, math.inf)
# Bounds this close, relative to the optimum's size, are not worth improving.
TIGHT = 1e-9


@dataclass(frozen=True)
class Hint:
    """A guess at a minimiser (w, b) and its multipliers a, for which λAw = Σ aᵢxᵢ and Σ aᵢ = 0.

    For the SVM, `probe` is a direction that moves the score of row `probed` and of no other row
    on the margin. It helps to show that b is unique.
    """

    point: Point[Wide]
    multipliers: Wide
    probe: Floats | None = None
    probed: int = 0

    @classmethod
    def in_doubles(cls, stacked_point: Floats, multipliers: Floats) -> Hint:
        """A hint without low parts."""
        return cls(Point(Wide(stacked_point, 0 * stacked_point)), Wide(multipliers))

    def for_problem(self, problem: Problem) -> Hint:
        """The hint as exact doubles of the right shapes, in the box, and with b = 0 if need be."""
        keep = stack(np.ones(problem.X.shape[1]), problem.learner.intercept)
        point, rows = self.point.stacked, np.ones(len(problem.y))
        hi, lo = point.hi * keep, point.lo * keep
        if problem.separable:
            w = problem.separable.moved_inside(Wide(hi[:-1], lo[:-1]))
            hi[:-1], lo[:-1] = w.hi, w.lo
        return Hint(
            Point(Wide(hi, lo)),
            Wide(self.multipliers.hi * rows, self.multipliers.lo * rows),
            None if self.probe is None else self.probe * keep,
            self.probed,
        )


@dataclass(frozen=True, eq=False)
class Enclosure:
    """Proven facts about the minimisers. With the defaults, it says nothing.

    A finite `w_radius` means that there is a minimiser, and that each has its w so near `w`.
    Their b fill an interval, whose two ends lie in `least_b` and `greatest_b`. The objective is
    nowhere below `value_floor`. `w_radii` may bound single weights more closely, even by 0.
    """

    w: Floats
    w_radius: float = math.inf
    least_b: Bounds = EVERYWHERE
    greatest_b: Bounds = EVERYWHERE
    value_floor: float = -math.inf
    unique: bool | None = None
    w_radii: Floats | float = math.inf

    @property
    def radii(self) -> Floats:
        """How far each weight of a minimiser can be from that of `w`."""
        return np.asarray(np.fmin(np.full(self.w.shape, self.w_radius), self.w_radii))

    @property
    def width(self) -> float:
        """How loosely the minimisers are located."""
        ends = [high - low for low, high in (self.least_b, self.greatest_b) if low != high]
        return 2 * self.w_radius + max(ends, default=0.0)

    @property
    def size(self) -> float:
        """About the norm of the smallest minimiser; 0 if nothing is known."""
        b = min(abs(end) for end in (*self.least_b, *self.greatest_b))
        return math.hypot(norm_above(self.w), b) if self.w_radius < math.inf else 0.0

    @property
    def is_tight(self) -> bool:
        """Whether the minimisers are known to about nine digits."""
        return 2 * self.w_radius <= TIGHT * self.size and self.width <= TIGHT * (1 + self.size)

    @ieee_defaults()
    def w_distance(self, w: Ball) -> Bounds:
        """Bounds on ‖w − w*‖, for every minimiser."""
        if not self.w_radius < math.inf:
            return 0.0, math.inf
        return norm_within(w - Ball(self.w), self.w_radius)

    @ieee_defaults()
    def b_distance(self, b: Ball) -> Bounds:
        """Bounds on the distance from b to the interval of optimal intercepts."""
        low = max(self.least_b[0] - b.upper, b.lower - self.greatest_b[1])
        high = max(self.least_b[1] - b.lower, b.upper - self.greatest_b[0], 0.0)
        return float(below(low)), float(above(high)) if np.isfinite(b.largest + high) else math.inf


def norm_within(vector: Ball, radius: float) -> Bounds:
    """Bounds on the norm of anything within `radius` of the vector. NaN gives (0, ∞)."""
    low, high = norm_bounds(vector.mid)
    error = above(radius + norm_above(vector.rad))
    return float(below(low - error)), float(np.fmin(above(high + error), math.inf))


def around(
    point: Point[Wide],
    w_radius: float,
    b_radius: float,
    value_floor: float,
    w_radii: Floats | float = math.inf,
) -> Enclosure:
    """The enclosure of minimisers that lie so near `point`. After an overflow it says nothing."""
    w, b = point.w, Ball(point.b.hi, b_radius) + Ball(point.b.lo)
    w_radius = above(w_radius + norm_above(w.lo))
    if not np.isfinite([w_radius, b.lower, b.upper]).all() or not np.isfinite(w.hi).all():
        return Enclosure(w.hi)
    ends = float(b.lower), float(b.upper)
    floor = float(np.fmax(value_floor, -math.inf))  # no NaN
    return Enclosure(w.hi, w_radius, ends, ends, floor, None, above(w_radii + np.abs(w.lo)))
