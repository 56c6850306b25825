"""Generalised linear models with a log link: Poisson, gamma, and the Tweedie laws between them."""

from dataclasses import dataclass

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses.base import (
    DerivativeBounds,
    SmoothLoss,
    parameter,
    self_concordant_bounds,
)
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above
from verifiedml.numerics.elementary import exponential
from verifiedml.numerics.wide import Wide


@dataclass(frozen=True)
class Tweedie(SmoothLoss):
    """The negative log-likelihood of the mean eᶻ, if the variance grows as the mean to this power.

    Its slope is e^((2−p)z) − y·e^((1−p)z). The power 1 is "poisson", and 2 is "gamma". Between
    them, 2 − p and 1 − p are exact in doubles.
    """

    power: float

    is_classifier = False
    is_piecewise_quadratic = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "power", parameter(self.power, "the Tweedie power"))
        if not 1 <= self.power <= 2:
            raise InvalidInput(f"the Tweedie power must be from 1 to 2, not {self.power:g}")

    @property
    def formula(self) -> str:
        between = f"exp((2 − p)z)/(2 − p) − y·exp((1 − p)z)/(1 − p), with p = {self.power:g}"
        return {1.0: "exp(z) − yz", 2.0: "z + y·exp(−z)"}.get(self.power, between)

    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        is_gamma = self.power == 2
        if (wrong := np.flatnonzero(y <= 0 if is_gamma else y < 0)).size:
            needed = "positive" if is_gamma else "at least 0"
            raise InvalidInput(f"y[{wrong[0]}] is {y[wrong[0]]:g}, but this loss needs y {needed}")
        return y

    def value(self, z: Floats, y: Floats) -> Floats:
        first, second = (np.exp(rate * z) / rate if rate else z for rate in self._rates)
        return first - y * second

    def slope(self, z: Floats, y: Floats) -> Floats:
        growing, shrinking = self._terms(z, y)
        return growing - shrinking

    def curvature(self, z: Floats, y: Floats) -> Floats:
        growing, shrinking = self._terms(z, y)
        return self._rates[0] * growing - self._rates[1] * shrinking

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        first, second = (
            exponential(Ball(rate) * z) * Ball.rounded(1 / rate) if rate else z
            for rate in self._rates
        )
        return first - y * second

    def derivative_bounds(self, z: Wide, y: Ball) -> DerivativeBounds:
        scores, (up, down) = z.ball, self._rates
        growing, factor = (exponential(Ball(r) * scores) if r else Ball(1.0) for r in self._rates)
        shrinking = y * factor
        curvatures = Ball(up) * growing - Ball(down) * shrinking
        # Each term's third derivative is its second times its rate, which is at most 1 in size.
        return self_concordant_bounds(shrinking - growing, curvatures.smallest)

    def infimum(self, y: Ball) -> Floats | float:
        """The least values y − y·log y and 1 + log y are bounded through log t ≤ t − 1."""
        if self.power == 1:
            return np.asarray(-above(y.largest**2))
        # Between the two, neither term is negative.
        return np.asarray(-above(1 / y.smallest)) if self.power == 2 else 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> bool | str | None:
        if y.all():
            return True  # each row's loss grows without bound on both sides
        if intercept and not y.any():
            return "every y is 0, so a smaller b always lowers the objective"
        return None

    def falling_sides(self, y: Floats) -> Floats:
        return np.where(y == 0, -1.0, 0.0)

    @property
    def _rates(self) -> tuple[float, float]:
        return 2 - self.power, 1 - self.power

    def _terms(self, z: Floats, y: Floats) -> tuple[Floats, Floats]:
        up, down = self._rates
        return np.exp(up * z) if up else np.ones_like(z), y * np.exp(down * z) if down else y
