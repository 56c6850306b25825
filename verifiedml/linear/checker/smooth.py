"""The minorant for ridge and logistic regression.

Near the score z, row i's loss exceeds its tangent by hᵢδ². Half of that pays for the gap eᵢ
between the hinted multiplier and minus the true slope: hᵢδ² − eᵢ|δ| ≥ ½hᵢδ² − ½eᵢ²/hᵢ.
"""

import math
from dataclasses import replace

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure, Hint
from verifiedml.linear.checker.minorant import Minorant
from verifiedml.linear.checker.terms import misfits, objective_value, penalty_floor, stationarity
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above, below, norm_above, sum_above
from verifiedml.numerics.elementary import DECAY_ERROR, LARGEST_DECAY, decay

# |ℓ‴| ≤ ℓ″ for the logistic loss, so over ½ + 0.001 its curvature keeps more than 0.6 of its size.
_REACH, _SCORE_ERROR, _KEPT = 0.5, 1e-3, 0.6


def enclose_smooth(problem: Problem, hint: Hint, depth: int) -> Enclosure:
    """Encloses the minimiser. Where that succeeds, the objective is strictly convex."""
    wide_scores = problem.design.times_accurately(hint.point, depth)
    scores = wide_scores.ball
    if problem.learner.loss == "ridge":
        pulls, bends, reach = misfits(problem, wide_scores, problem.y), 0.5, math.inf
    else:
        (pulls, bends), reach = _logistic_terms(problem.y, scores), _REACH  # type: ignore[assignment]
    curvatures = below(problem.weights * bends)
    gaps = (Ball(problem.weights) * pulls - hint.multipliers.ball).largest

    # A row with next to no curvature cannot pay for its gap, which joins the residual instead.
    curved = curvatures > 1e-8 * np.abs(hint.multipliers.hi)
    if not problem.learner.intercept:  # nor can data that the penalty dwarfs
        leverage = norm_above(problem.design.scale[:-1] / np.sqrt(penalty_floor(problem)))
        curved &= leverage * np.sqrt(curvatures.sum()) > 1e-3
    slack = norm_above(above(gaps[curved] / np.sqrt(curvatures[curved])))
    unpaid = Ball(0.0, above(sum_above(gaps[~curved]) * problem.design.scale))
    residual = stationarity(problem, hint.point, hint.multipliers, depth) + unpaid

    value = objective_value(problem, hint.point.ball, scores)
    found = Minorant(hint.point, value, residual, slack, curvatures, reach).enclose(problem)
    return replace(found, unique=True) if found.w_radius < math.inf else found


def _logistic_terms(y: Floats, scores: Ball) -> tuple[Ball, Floats]:
    """−ℓ′ at the scores, and half of a floor on ℓ″ within reach of them."""
    size = np.abs(scores.mid)
    small = decay(size)
    share = np.where(y * scores.mid >= 0, small, 1.0) / (1 + small)
    clipped = size > LARGEST_DECAY
    # ℓ″ ≤ e^(−|z|) bounds what the score's own error does to the slope.
    error = above(4 * DECAY_ERROR * share + 2 * small * (scores.rad + clipped))
    is_known = scores.rad <= _SCORE_ERROR
    bends = np.where(clipped | ~is_known, 0.0, _KEPT / 2 * small / (1 + small) ** 2)
    return Ball(y * share, np.where(is_known, error, np.inf)), bends
