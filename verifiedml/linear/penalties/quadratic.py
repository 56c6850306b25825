"""The quadratic penalty."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.linear.penalties.matrix import PenaltyMatrix
from verifiedml.linear.point import Point, stack
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, below
from verifiedml.numerics.exact import Rationals


@dataclass(frozen=True, eq=False)
class QuadraticPenalty:
    """(λ/2)·wᵀAw. `lam` is the double nearest to `exact_lam`."""

    A: PenaltyMatrix
    lam: float
    exact_lam: fmpq

    infimum = 0.0

    def value(self, w: Floats) -> float:
        """An estimate in plain floating point."""
        return float(self.lam * w @ self.A.times(w) / 2)

    def gradient(self, w: Floats) -> Floats:
        """λAw, in plain floating point."""
        return self.lam * self.A.times(w)

    def gradient_of_rows(self, w: Floats) -> Floats:
        """`gradient` of each row."""
        return self.gradient(w.T).T if self.A.is_full else self.gradient(w)

    def value_bounds(self, point: Point[Ball]) -> Ball:
        """Encloses the penalty."""
        return (point.stacked * self.gradient_bounds(point).stacked).sum() * Ball(0.5)

    def gradient_bounds(self, point: Point[Ball]) -> Point[Ball]:
        """Encloses (λAw, 0)."""
        A, w = self.A.ball, point.w
        in_w = Ball.rounded(self.lam) * (A @ w if self.A.is_full else A * w)
        return Point(Ball(stack(in_w.mid, 0.0), stack(in_w.rad, 0.0)))

    def exact_gradient(self, w: Rationals) -> Rationals:
        """λAw."""
        gradient: Rationals = self.exact_lam * self.A.times_exactly(w)
        return gradient

    @cached_property
    def curvature_roots(self) -> Floats:
        """√μ, where λA ⪰ diag(μ). For A = I it is one number, which stands for every entry."""
        return below(np.sqrt(below(below(self.lam) * self.A.floor)))
