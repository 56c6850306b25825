"""Huber's loss, of robust regression."""

from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses.base import DerivativeBounds, SmoothLoss, misfits, parameter
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above, below
from verifiedml.numerics.wide import Wide

# A row within this share of δ from the linear part counts as having no curvature, or it would
# leave the others too short a reach. Any share is sound.
_NEAR_THE_EDGE = 1e-4


@dataclass(frozen=True)
class Huber(SmoothLoss):
    """½r² up to |r| = δ, and then δ(|r| − δ/2), for the residual r = y − z."""

    delta: float

    is_classifier = False
    is_piecewise_quadratic = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "delta", parameter(self.delta, "Huber's delta"))
        if not self.delta > 0:
            raise InvalidInput(f"Huber's delta must be positive, not {self.delta:g}")

    @property
    def formula(self) -> str:
        return f"huber(y − z), with δ = {self.delta:g}"

    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        return y

    def value(self, z: Floats, y: Floats) -> Floats:
        slope = self.slope(z, y)
        return slope * (z - y - slope / 2)

    def slope(self, z: Floats, y: Floats) -> Floats:
        return np.clip(z - y, -self.delta, self.delta)

    def curvature(self, z: Floats, y: Floats) -> Floats:
        return np.where(np.abs(z - y) < self.delta, 1.0, 0.0)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        misfit = y - z
        clipped = self._clipped(misfit)
        return clipped * (misfit - clipped * Ball(0.5))

    def derivative_bounds(self, z: Wide, y: Ball) -> DerivativeBounds:
        misfit = misfits(z, y)
        to_edge = below(self.delta - misfit.largest)
        is_curved = to_edge > above(_NEAR_THE_EDGE * self.delta)
        reach = float(to_edge[is_curved].min(initial=np.inf))
        return DerivativeBounds(self._clipped(misfit), np.where(is_curved, 1.0, 0.0), reach)

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> bool:
        return True  # a convex piecewise quadratic that is bounded below attains its infimum

    def _clipped(self, misfit: Ball) -> Ball:
        """−ℓ′, which is exact where the residual is proven to be at least δ in size."""
        is_beyond = misfit.smallest >= self.delta
        mid = np.clip(misfit.mid, -self.delta, self.delta)
        return Ball(mid, np.where(is_beyond, 0.0, misfit.rad))
