"""The hinge, of the support vector machine."""

from typing import final

import numpy as np

from verifiedml.linear.losses.base import PiecewiseLinearLoss, binary_labels
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball


@final
class Hinge(PiecewiseLinearLoss):
    formula = "max(1 − yz, 0)"
    is_classifier = True
    labels = staticmethod(binary_labels)

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.maximum(1 - y * z, 0.0)

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        # Left of the kink at z = y the slope is −1 or 0, by label; right of it, one more.
        left = np.minimum(-y, 0.0)
        return left + (z - y > kink_width), left + (z - y >= -kink_width)

    def multiplier_bounds(self, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        inside_margin = y * weights
        return np.minimum(inside_margin, 0), np.maximum(inside_margin, 0)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        shortfall = Ball(1.0) - Ball(y.mid * z.mid, z.rad)
        return Ball(np.maximum(shortfall.mid, 0), shortfall.rad)

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> bool:
        return True  # a convex piecewise quadratic that is bounded below attains its infimum
