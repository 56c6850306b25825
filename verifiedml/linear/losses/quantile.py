"""The pinball loss, of quantile regression."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses.base import PiecewiseLinearLoss, parameter
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above
from verifiedml.numerics.exact import Real, nearest_float, rational


@dataclass(frozen=True)
class Quantile(PiecewiseLinearLoss):
    """max(qr, (q − 1)r), for the residual r = y − z.

    A float q means the decimal that it prints as. Of ten numbers, all between the last two are
    0.9-quantiles, but only the last would be for the double nearest to 0.9.
    """

    q: Real

    is_classifier = False
    offsets = (0.0,)
    jump = 1

    def __post_init__(self) -> None:
        if not 0 < parameter(self.q, "the quantile") < 1:
            raise InvalidInput(f"the quantile must lie between 0 and 1, not {self.q}")

    @property
    def share(self) -> fmpq:
        is_float = isinstance(self.q, float | np.floating)
        return rational(Fraction(str(self.q)) if is_float else self.q, "the quantile")

    @property
    def formula(self) -> str:
        return f"max(q(y − z), (q − 1)(y − z)), with q = {self.q}"

    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        return y

    def falls(self, y: Floats) -> Floats:
        return np.ones_like(y)

    def value(self, z: Floats, y: Floats) -> Floats:
        return self._slopes_by_side(y - z) * (y - z)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        misfit = y - z
        value = Ball.rounded(self._slopes_by_side(misfit.mid)) * Ball(misfit.mid)
        return Ball(value.mid, above(value.rad + misfit.rad))  # no slope exceeds 1 in size

    def _slopes_by_side(self, misfit: Floats) -> Floats:
        return np.where(misfit > 0, nearest_float(self.share), nearest_float(self.share - 1))
