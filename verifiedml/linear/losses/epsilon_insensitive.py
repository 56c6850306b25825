"""The loss of support vector regression."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses.base import PiecewiseLinearLoss, parameter
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball


@dataclass(frozen=True)
class EpsilonInsensitive(PiecewiseLinearLoss):
    """max(|y − z| − ε, 0). For ε = 0 its two kinks are one."""

    epsilon: float

    is_classifier = False
    share = fmpq(1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", parameter(self.epsilon, "epsilon"))
        if self.epsilon < 0:
            raise InvalidInput(f"epsilon must not be negative, but is {self.epsilon:g}")

    @property
    def offsets(self) -> tuple[float, ...]:
        return (-self.epsilon, self.epsilon) if self.epsilon else (0.0,)

    @property
    def jump(self) -> int:
        return 1 if self.epsilon else 2

    @property
    def formula(self) -> str:
        return f"max(|y − z| − {self.epsilon:g}, 0)"

    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        return y

    def falls(self, y: Floats) -> Floats:
        return np.ones_like(y)

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.maximum(np.abs(y - z) - self.epsilon, 0.0)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        misfit = y - z
        excess = Ball(np.abs(misfit.mid), misfit.rad) - Ball(self.epsilon)
        return Ball(np.maximum(excess.mid, 0), excess.rad)
