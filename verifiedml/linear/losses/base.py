"""What a loss offers. Solvers and checkers are chosen by which of these classes it extends.

A certificate trusts all of a loss but `value`, `slopes` and `curvature`, which are estimates in
plain floating point. Nothing that it trusts has a default.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats, finite_floats
from verifiedml.numerics.balls import UNIT, Ball, above
from verifiedml.numerics.exact import Real, nearest_float, rational
from verifiedml.numerics.wide import Wide


class Loss(ABC):
    """A convex function ℓ(z, y) of the score z. Each method acts on all rows at once."""

    is_classifier: bool

    @property
    @abstractmethod
    def formula(self) -> str:
        """ℓ(z, y), for a reader."""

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

    def falling_sides(self, y: Floats) -> Floats:
        """For each row, the direction ±1 of z in which its loss strictly falls for ever, or 0."""
        return np.zeros_like(y)  # which claims nothing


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
    """A loss whose least value is 0, and that is linear between its kinks.

    To the left of them all, its slope is −`share`·`falls(y)`. It rises by `jump` at each.
    """

    @property
    @abstractmethod
    def offsets(self) -> tuple[float, ...]:
        """The kinks are at z = y + offset, in increasing order."""

    @property
    @abstractmethod
    def jump(self) -> int:
        """1 or 2, so that its product with a double is exact."""

    @property
    @abstractmethod
    def share(self) -> fmpq:
        """A number in (0, 1]."""

    @abstractmethod
    def falls(self, y: Floats) -> Floats:
        """1 for the rows whose loss falls to the left of the kinks, and 0 where it is level."""

    def levels(self, y: Floats, weights: Floats) -> Wide:
        """−s·ℓ′ on each piece, from left to right, for rows of weight s."""
        falling, passed = weights * self.falls(y), np.arange(len(self.offsets) + 1)[:, None]
        drops = passed * self.jump * weights
        if self.share == 1:  # each level is 0 or ±s
            return Wide(falling - drops, np.zeros_like(drops), np.zeros_like(drops))
        head = nearest_float(self.share)
        tail = falling * nearest_float(self.share - rational(head, ""))
        levels = Wide.product(falling, head).plus(-drops, tail)
        nearest = levels.moved(0.0)
        return Wide(nearest.hi, nearest.lo, above(levels.rad + 4 * UNIT * np.abs(tail)))

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        left = -nearest_float(self.share) * self.falls(y)
        past = z - y - np.array(self.offsets)[:, None]
        passed, reached = (past > kink_width).sum(axis=0), (past >= -kink_width).sum(axis=0)
        return left + self.jump * passed, left + self.jump * reached

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.zeros_like(z)

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> bool:
        return True  # a convex piecewise quadratic that is bounded below attains its infimum


def self_concordant_bounds(negative_slopes: Ball, curvatures: Floats) -> DerivativeBounds:
    """For a loss with |ℓ‴| ≤ ℓ″, given ℓ″ at scores that are within 0.001 of the true ones.

    Then ℓ″(z + δ) ≥ e^(−|δ|)·ℓ″(z), and for |δ| ≤ ½ + 0.001 that factor exceeds 0.6.
    """
    return DerivativeBounds(negative_slopes, 0.6 * curvatures, reach=0.5)


def parameter(value: Real, name: str) -> float:
    """A loss's parameter, as the nearest double."""
    return float(finite_floats(value, name, 0))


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
