"""The squared error, of ridge regression."""

import math

import numpy as np

from verifiedml.linear.losses.base import DerivativeBounds, SmoothLoss, misfits
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide


class Squared(SmoothLoss):
    formula = "½(z − y)²"
    is_classifier = False
    is_piecewise_quadratic = True

    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        return y

    def value(self, z: Floats, y: Floats) -> Floats:
        return 0.5 * (z - y) ** 2

    def slope(self, z: Floats, y: Floats) -> Floats:
        return z - y

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.ones_like(z)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        misfit = y - z
        return misfit * misfit * Ball(0.5)

    def derivative_bounds(self, z: Wide, y: Ball) -> DerivativeBounds:
        return DerivativeBounds(misfits(z, y), least_curvatures=1.0, reach=math.inf)

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> bool:
        return True  # a quadratic that is bounded below attains its infimum
