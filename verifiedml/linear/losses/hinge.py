"""The hinge, of the support vector machine."""

from typing import final

import numpy as np
from flint import fmpq

from verifiedml.linear.losses.base import PiecewiseLinearLoss, binary_labels
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball


@final
class Hinge(PiecewiseLinearLoss):
    formula = "max(1 − yz, 0)"
    is_classifier = True
    labels = staticmethod(binary_labels)
    offsets = (0.0,)
    jump = 1
    share = fmpq(1)

    def falls(self, y: Floats) -> Floats:
        return np.maximum(y, 0.0)

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.maximum(1 - y * z, 0.0)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        shortfall = Ball(1.0) - Ball(y.mid * z.mid, z.rad)
        return Ball(np.maximum(shortfall.mid, 0), shortfall.rad)
