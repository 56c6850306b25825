"""What a loss offers. Solvers and checkers are chosen by which of these classes it extends.

A certificate trusts all of a loss but `value`, `slopes` and `curvature`, which are estimates in
plain floating point. Nothing that it trusts has a default.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide


class Loss(ABC):
    """A convex function ℓ(z, y) of the score z. Each method acts on all rows at once."""

    formula: str
    is_classifier: bool

    @abstractmethod
    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        """A caller's labels, checked and coded. `is_rounded` says that they were not doubles."""

    @abstractmethod
    def value(self, z: Floats, y: Floats) -> Floats:
        """ℓ(z, y)."""

    @abstractmethod
    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        """The two ends of the subgradient set. A score this near a kink counts as on it."""

    @abstractmethod
    def curvature(self, z: Floats, y: Floats) -> Floats:
        """The second derivative, where there is one."""

    @abstractmethod
    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        """Encloses ℓ(z, y) for all scores and labels in these balls."""

    @abstractmethod
    def infimum(self, y: Ball) -> Floats | float:
        """A lower bound on ℓ(z, y) over all z."""

    @abstractmethod
    def has_minimiser(self, y: Floats, intercept: bool) -> bool | str | None:
        """True if the objective has a minimiser whatever X and the penalty are.

        If it never has one, a sentence that says why. None if that depends on them.
        """


@dataclass(frozen=True)
class DerivativeBounds:
    """A ball around −ℓ′(z), and a lower bound on ℓ″ at every score within `reach` of z."""

    negative_slopes: Ball
    least_curvatures: Floats | float
    reach: float


class SmoothLoss(Loss):
    """A loss with a continuous slope."""

    is_piecewise_quadratic: bool

    @abstractmethod
    def slope(self, z: Floats, y: Floats) -> Floats:
        """ℓ′(z, y)."""

    @abstractmethod
    def derivative_bounds(self, z: Wide, y: Ball) -> DerivativeBounds:
        """Bounds that hold for every score that `z` encloses."""

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        slope = self.slope(z, y)
        return slope, slope


class PiecewiseLinearLoss(Loss):
    """A loss that is 0 at its one kink, z = y, and linear on either side."""

    @abstractmethod
    def multiplier_bounds(self, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest value of −s·ℓ′, for rows of weight s."""

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.zeros_like(z)


def binary_labels(y: Floats, is_rounded: bool) -> Floats:
    """Labels ±1 or 0/1, as ±1."""
    if is_rounded:
        raise InvalidInput("a classifier's labels must be exactly ±1 or 0/1")
    if (np.abs(y) == 1).all():
        return y
    if ((y == 0) | (y == 1)).all():
        return 2 * y - 1
    found = ", ".join(f"{label:g}" for label in np.unique(y)[:5])
    raise InvalidInput(f"a classifier's labels must be ±1 or 0/1, but y holds {found}")


def misfits(z: Wide, y: Ball) -> Ball:
    """y − z, without the cancellation of subtracting rounded scores."""
    misfit = -z.plus(-y.mid).ball
    return misfit + Ball(0.0, y.rad) if np.count_nonzero(y.rad) else misfit
