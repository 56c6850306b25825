"""The squared hinge, which is the default loss of scikit-learn's LinearSVC."""

import numpy as np

from verifiedml.linear.losses.base import DerivativeBounds, SmoothLoss, binary_labels, misfits
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide

# A row near the margin counts as having no curvature, or it would leave the others too short a
# reach. Any threshold is sound. This one is a share of the largest shortfall, or of 1 if that is
# less. It is raised towards `_SHORT_REACH` where a weak penalty makes every shortfall tiny.
_NEAR_MARGIN, _SHORT_REACH = 1e-4, 1e-10


class SquaredHinge(SmoothLoss):
    formula = "max(1 − yz, 0)²"
    is_classifier = True
    is_piecewise_quadratic = True
    labels = staticmethod(binary_labels)

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.maximum(1 - y * z, 0.0) ** 2

    def slope(self, z: Floats, y: Floats) -> Floats:
        return -2 * y * np.maximum(1 - y * z, 0.0)

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.where(y * z < 1, 2.0, 0.0)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        hinge = _positive_part(Ball(1.0) - Ball(y.mid * z.mid, z.rad))
        return hinge * hinge

    def derivative_bounds(self, z: Wide, y: Ball) -> DerivativeBounds:
        """A row with the shortfall u = 1 − yz > 0 has ℓ″ = 2 until its score moves by u."""
        misfit = misfits(z, y)
        shortfall = Ball(y.mid * misfit.mid, misfit.rad)
        least, hinge = shortfall.lower, _positive_part(shortfall)
        unit = np.minimum(least.max(initial=0.0), 1.0)
        is_curved = least > np.clip(_SHORT_REACH, _NEAR_MARGIN * unit, unit / 2)
        return DerivativeBounds(
            Ball(2 * y.mid * hinge.mid, 2 * hinge.rad),
            np.where(is_curved, 2.0, 0.0),
            reach=float(least[is_curved].min(initial=np.inf)),
        )

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> bool:
        return True  # a convex piecewise quadratic that is bounded below attains its infimum


def _positive_part(u: Ball) -> Ball:
    """max(u, 0), which is exact where u is proven not to be positive."""
    return Ball(np.maximum(u.mid, 0.0), np.where(u.upper <= 0, 0.0, u.rad))
