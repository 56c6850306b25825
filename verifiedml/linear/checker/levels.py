"""The multipliers of a piecewise linear loss, made feasible.

Between two kinks, a row's multiplier must equal the level −s·ℓ′ there. On a kink it may lie
anywhere between the levels on either side, and the row is then free.
"""

from dataclasses import dataclass

import numpy as np

from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import above, below
from verifiedml.numerics.wide import Wide


@dataclass(frozen=True, eq=False)
class FeasibleMultipliers:
    """Apart from `multipliers`, each array has a row for each kink.

    Attributes:
        to_high, to_low: how far each kink's part of the multiplier is from its two ends, at most.
            They are exactly 0 where it is at that end. A low part may add `to_bound` / 4.
        to_bound: how far it is from the nearer end, at least. A low part may take a quarter.
    """

    multipliers: Wide
    to_high: Floats
    to_low: Floats
    to_bound: Floats

    @classmethod
    def near(cls, problem: Problem, loss: PiecewiseLinearLoss, hint: Wide) -> "FeasibleMultipliers":
        levels = loss.levels(problem.y, problem.weights)
        error = 2 * (np.abs(levels.lo) + levels.rad).max(axis=0)
        a = np.clip(hint.hi, levels.hi[-1], levels.hi[0])
        distances = np.abs(a - levels.hi)
        nearest = distances.argmin(axis=0)
        to_bound = below(distances.min(axis=0) - error)
        is_free, level = to_bound > 0, levels[nearest, np.arange(len(a))]
        multipliers = Wide(
            np.where(is_free, a, level.hi),
            np.where(is_free, np.clip(hint.lo, -to_bound / 4, to_bound / 4), level.lo),
            np.where(is_free, 0.0, level.rad),
        )
        # The place is k at level k, and k + ½ on kink k.
        place = np.where(is_free, (levels.hi > a).sum(axis=0) - 0.5, nearest)
        ahead = place - np.arange(len(loss.offsets))[:, None]
        is_on, width = ahead == 0.5, loss.jump * problem.weights
        to_high = np.where(is_on, above(distances[:-1] + error), width * (ahead > 0))
        to_low = np.where(is_on, above(distances[1:] + error), width * (ahead < 1))
        return cls(multipliers, to_high, to_low, to_bound * is_on)
