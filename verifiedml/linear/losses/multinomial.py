"""The loss of logistic regression on several classes."""

from typing import final

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.losses.base import Loss
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above, below, gamma
from verifiedml.numerics.elementary import exponential, logarithm


@final
class Multinomial(Loss):
    """Its scores have a row for each class, and its labels number the classes from 0."""

    formula = "log Σₖ exp(zₖ) − z_y"
    is_classifier = True

    def labels(self, y: Floats, is_rounded: bool) -> Floats:
        classes = np.unique(y)
        if is_rounded or len(classes) < 2 or (classes != np.arange(len(classes))).any():
            found = ", ".join(f"{label:g}" for label in classes[:6])
            raise InvalidInput(
                "multinomial labels must be 0, 1, 2 and so on, with at least two classes and none "
                f"left out, but y holds {found or 'nothing'}"
            )
        return y

    def probabilities(self, z: Floats) -> Floats:
        """An estimate in plain floating point."""
        odds: Floats = np.exp(z - z.max(axis=0))
        odds /= odds.sum(axis=0)
        return odds

    def value(self, z: Floats, y: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(z - z[own_class(y)], axis=0))

    def slopes(self, z: Floats, y: Floats, kink_width: Floats | float) -> tuple[Floats, Floats]:
        slopes, own = self.probabilities(z), own_class(y)
        slopes[own] = 0.0
        slopes[own] = -slopes.sum(axis=0)  # p − 1 would lose the digits of a small loss
        return slopes, slopes

    def curvature(self, z: Floats, y: Floats) -> Floats:
        probabilities = self.probabilities(z)
        return probabilities * (1 - probabilities)

    def value_bounds(self, z: Ball, y: Ball) -> Ball:
        largest, _, total = _odds(z)
        return Ball(largest) - z[own_class(y.mid)] + logarithm(total)

    def probability_bounds(self, z: Ball) -> tuple[Floats, Floats]:
        """Lower and upper bounds on each class's probability."""
        _, odds, total = _odds(z)
        return below(odds.smallest / total.largest), above(odds.largest / total.smallest)

    def infimum(self, y: Ball) -> float:
        return 0.0

    def has_minimiser(self, y: Floats, intercept: bool) -> None:
        return None  # an unpenalised direction may separate the classes


def own_class(y: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Indexes each row's score for its own class."""
    return y.astype(np.intp), np.arange(len(y))


def _odds(z: Ball) -> tuple[Floats, Ball, Ball]:
    """Each row's largest score m, e^(z − m), and the sum of those."""
    largest = z.mid.max(axis=0)
    odds = exponential(z - Ball(largest))
    spread = (odds.rad + gamma(len(z.mid)) * odds.mid).sum(axis=0)
    return largest, odds, Ball(odds.mid.sum(axis=0), above(spread * (1 + gamma(len(z.mid)))))
