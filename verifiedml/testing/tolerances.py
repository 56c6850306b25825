"""Every tolerance of the suite, from rounding, conditioning and the solver's reported accuracy.

A minimiser is located through its *spread*: if the objective grows like ½ΔᵀHΔ, then a point within
g of the least value is within spread·√g of the minimiser along v, where spread = √(2·vᵀH⁻¹v).
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from verifiedml.errors import Inconclusive
from verifiedml.linear.checker.enclosure import TIGHT
from verifiedml.linear.learner import Learner
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.numerics.arrays import Floats, Numbers
from verifiedml.numerics.balls import TINY, gamma
from verifiedml.numerics.hessians import spreads as spreads

if TYPE_CHECKING:
    from verifiedml.reference import Extent, Optimum, Program

# A tolerance above this share of the quantity's size does not count as a cross-check.
SHARP = 1e-3
# The error models are of first order, and the solver's error is an estimate.
SAFETY = 8.0
# Clarabel reliably sees a change of the objective of this relative size.
_RESOLUTION = 1e-10


def rounding(size: Numbers, operations: int = 1) -> Any:
    """For a sum of `operations` rounded terms, whose absolute values add up to `size`."""
    return SAFETY * (gamma(operations) * np.abs(size) + operations * TINY)


def exponentials(size: Numbers, f: Numbers, classes: int) -> Any:
    """For a sum of terms exp(½⟨f, yʲ − yᵏ⟩), each of which magnifies the error of its exponent."""
    dimension, length = np.shape(f)[-1], np.linalg.norm(f, axis=-1).max()
    return rounding(size, classes) + rounding(np.abs(size) * length, dimension)


def risk_terms(size: Numbers, f: Numbers, probabilities: Floats) -> Any:
    """For the conditional risk and its derivatives, where each log βₖ joins an exponent."""
    rarest = -np.log(probabilities[probabilities > 0].min())
    return exponentials(size, f, len(probabilities) ** 2) + rounding(np.abs(size) * rarest)


def central_difference(*, noise: float, third_derivative: float) -> tuple[float, float]:
    """The best step for a central difference of values with this noise, and its tolerance."""
    step = float(np.cbrt(3 * noise / third_derivative))
    return step, noise / step + third_derivative * step**2 / 3


def optimal_value(optimum: Optimum) -> float:
    """For the optimal value that a solver reports."""
    return float(SAFETY * optimum.error + rounding(optimum.value, optimum.point.size))


def location(spread: Numbers, gap: float) -> Any:
    """For a minimiser, when the objective is known to within `gap`."""
    return np.asarray(spread) * np.sqrt(gap)


def tilt(program: Program, spread: float) -> float:
    """The slope for `Program.extent` that balances the shift it causes against solver error."""
    if not np.isfinite(spread):
        raise Inconclusive("the objective is too flat to locate its minimiser")
    visible = max(optimal_value(program.optimum), _RESOLUTION * program.unit)
    return float(np.sqrt(visible) / spread)


def single_point(extent: Extent, spread: float) -> float:
    """For the measured width of an optimal set that is one point.

    The tilt shifts each end, the solver misses it, and a shorter set would go unseen.
    """
    gap = SAFETY * extent.error
    return float(2 * (extent.tilt * spread**2 + location(spread, gap) + gap / extent.tilt))


def far_end(extent: Extent) -> float:
    """For the measured width of an optimal set whose ends are sharp."""
    return 2 * SAFETY * extent.error / extent.tilt


class LinearConditioning:
    """How sensitive a learner's objective on (X, y) is near the point (w, b), or w alone."""

    def __init__(self, learner: Learner, X: Floats, y: Floats, point: Floats) -> None:
        self._learner, self._features = learner, X.shape[1]
        self._rows = np.concatenate([X, np.ones((len(X), 1))], 1) if learner.intercept else X
        self._point = point
        scores, loss = self._rows @ point, learner.loss_function
        self.scores: Floats = rounding(np.abs(self._rows) @ np.abs(point) + np.abs(y), len(point))
        """For each row's score, or its label."""
        self._slopes = np.abs(loss.slopes(scores, y, self.scores)).max(axis=0)
        self._curvatures = loss.curvature(scores, y)

    @cached_property
    def objective(self) -> float:
        """For the change of the objective when the data and λ are rounded."""
        w = np.abs(self._point[: self._features])
        penalty = self._learner.float_lam * w @ self._absolute_penalty(w)
        return float((self._slopes + self.scores) @ self.scores + rounding(penalty, len(w)))

    @property
    def gradient(self) -> tuple[float, float]:
        """For the stationarity residuals in w and in b."""
        in_w, in_b = self._gradient_errors
        return float(in_w.max()), in_b

    @cached_property
    def _gradient_errors(self) -> tuple[Floats, float]:
        slope_errors = self._curvatures * self.scores + rounding(self._slopes, len(self._rows))
        w = np.abs(self._point[: self._features])
        penalty = rounding(self._learner.float_lam * self._absolute_penalty(w), len(w))
        in_w = slope_errors @ np.abs(self._rows[:, : self._features]) + penalty
        return in_w, float(slope_errors.sum())

    def minimiser(self) -> float:
        """For how far rounding the data moves the minimiser, plus a certificate's width."""
        spread = np.linalg.norm(self._spreads)
        width = TIGHT * (1 + np.linalg.norm(self._point))
        if isinstance(self._learner.loss_function, PiecewiseLinearLoss):
            return float(width + location(spread, self.objective))
        # A smooth objective's minimiser moves by H⁻¹ times the change of the gradient.
        in_w, in_b = self._gradient_errors
        errors = np.append(in_w, in_b)[: len(self._point)]
        return float(width + spread * (self._spreads @ errors))

    def spreads(self) -> Floats:
        """The spread of each coordinate, if the minimiser is unique."""
        return self._spreads.copy()

    @cached_property
    def _spreads(self) -> Floats:
        learner, features = self._learner, self._features
        if not isinstance(learner.loss_function, PiecewiseLinearLoss):
            hessian = self._rows.T * self._curvatures @ self._rows
            hessian[:features, :features] += learner.float_lam * learner.A.dense(features)
            return spreads(hessian)
        in_w = (
            spreads(learner.float_lam * learner.A.entries)
            if learner.A.is_full
            else np.sqrt(2 / (learner.float_lam * learner.A.times(np.ones(features))))
        )
        if not learner.intercept:
            return in_w
        # A unique b is pinned by a row on the margin, and moves with that row's score. Away
        # from it the slope is at least 1, which adds the gap itself: less than its square root.
        X = self._rows[:, :features]
        in_b = np.sqrt(2 * np.sum(X * learner.A.solve(X), axis=1).max() / learner.float_lam)
        return np.append(in_w, in_b + 1)

    def _absolute_penalty(self, w: Floats) -> Floats:
        A = self._learner.A
        return np.abs(A.entries) @ w if A.is_full else A.times(w)
