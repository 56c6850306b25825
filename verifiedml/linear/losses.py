"""The three losses ℓ(z, y) of a score z = xᵀw + b, with their derivatives in z."""

from typing import Literal, Protocol, TypeAlias

import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.logspace import sigmoid

LossName: TypeAlias = Literal["ridge", "svm", "logistic"]


class Loss(Protocol):
    """A convex function of the score."""

    def value(self, z: Floats, y: Floats) -> Floats:
        """ℓ(z, y)."""

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        """The two ends of the subgradient set. A score this near a kink counts as on it."""

    def curvature(self, z: Floats, y: Floats) -> Floats:
        """The second derivative, where there is one."""


class Squared:
    """½(z − y)²."""

    def value(self, z: Floats, y: Floats) -> Floats:
        return 0.5 * (z - y) ** 2

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        slope = z - y
        return slope, slope

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.ones_like(z)


class Hinge:
    """max(1 − yz, 0)."""

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.maximum(1 - y * z, 0.0)

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        # Left of the kink at z = y the slope is −1 or 0, by label; right of it, one more.
        left = np.minimum(-y, 0.0)
        return left + (z - y > kink_width), left + (z - y >= -kink_width)

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.zeros_like(z)


class Logistic:
    """log(1 + exp(−yz))."""

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.logaddexp(0.0, -y * z)

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        slope = -y * sigmoid(-y * z)
        return slope, slope

    def curvature(self, z: Floats, y: Floats) -> Floats:
        decay = np.exp(-np.abs(z))
        return np.asarray(decay / (1 + decay) ** 2)


LOSSES: dict[str, Loss] = {"ridge": Squared(), "svm": Hinge(), "logistic": Logistic()}
