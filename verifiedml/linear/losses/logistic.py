"""The loss of logistic regression on two classes."""

import numpy as np

from verifiedml.linear.losses.base import (
    DerivativeBounds,
    SmoothLoss,
    binary_labels,
    self_concordant_bounds,
)
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above
from verifiedml.numerics.elementary import DECAY_ERROR, LARGEST_DECAY, decay, softplus
from verifiedml.numerics.logspace import sigmoid
from verifiedml.numerics.wide import Wide

_MAX_SCORE_ERROR = 1e-3


class Logistic(SmoothLoss):
    formula = "log(1 + exp(−yz))"
    is_classifier = True
    is_piecewise_quadratic = False
    labels = staticmethod(binary_labels)

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.logaddexp(0.0, -y * z)

    def slope(self, z: Floats, y: Floats) -> Floats:
        other_class = -y
        return other_class * sigmoid(other_class * z)

    def curvature(self, z: Floats, y: Floats) -> Floats:
        odds = np.exp(-np.abs(z))
        return np.asarray(odds / (1 + odds) ** 2)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        return softplus(Ball(-y.mid * z.mid, z.rad))

    def derivative_bounds(self, z: Wide, y: Ball) -> DerivativeBounds:
        scores = z.ball
        size = np.abs(scores.mid)
        odds = decay(size)  # e^(−|z|), the odds of the less likely class
        is_clipped, is_accurate = size > LARGEST_DECAY, scores.rad <= _MAX_SCORE_ERROR
        # |ℓ′| is the probability that the model gives to the wrong class.
        wrong = np.where(y.mid * scores.mid >= 0, odds, 1.0) / (1 + odds)
        # ℓ″ ≤ e^(−|z|) bounds what the score's own error does to the slope.
        error = above(4 * DECAY_ERROR * wrong + 2 * odds * (scores.rad + is_clipped))
        return self_concordant_bounds(
            Ball(y.mid * wrong, np.where(is_accurate, error, np.inf)),
            np.where(is_accurate & ~is_clipped, odds / (1 + odds) ** 2, 0.0),
        )

    def falling_sides(self, y: Floats) -> Floats:
        return y

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> str | None:
        if intercept and 0 < len(y) == abs(y.sum()):
            return "with one class, a larger |b| always lowers the objective"
        return None  # an unpenalised direction may separate the classes
