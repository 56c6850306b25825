"""The minorant for any loss with a continuous slope.

Let row i have weight s, score z and hinted multiplier a, and let 2h ≤ s·ℓ″ within reach of z. The
multiplier's error is e = |a + s·ℓ′(z)|. Then for every move δ within reach,

    s·ℓ(z + δ) − s·ℓ(z) ≥ −aδ − e|δ| + hδ² ≥ −aδ + ½hδ² − ½e²/h.

So slack² = Σ e²/h. Where h is near 0, the term e|δ| is added to the residual instead.
"""

import math
from dataclasses import replace

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure, Hint
from verifiedml.linear.checker.minorant import Minorant
from verifiedml.linear.checker.terms import objective_value, stationarity
from verifiedml.linear.checker.weights import score_radius, with_fixed_weights, with_subgradients
from verifiedml.linear.losses.base import SmoothLoss
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask
from verifiedml.numerics.balls import Ball, above, below, norm_above, sum_above


def enclose_smooth(problem: Problem, loss: SmoothLoss, hint: Hint, depth: int) -> Enclosure:
    """Encloses the minimisers, and tries to show that there is only one."""
    point, multipliers = hint.point, hint.multipliers
    scores = problem.design.times_accurately(point.stacked, depth)
    bounds = loss.derivative_bounds(scores, problem.label_bounds)
    curvatures = below(problem.weights * (bounds.least_curvatures / 2))
    errors = (Ball(problem.weights) * bounds.negative_slopes - multipliers.ball).largest

    curved = _rows_for_slack(problem, curvatures, multipliers.hi)
    slack = norm_above(above(errors[curved] / np.sqrt(curvatures[curved])))
    other_errors = Ball(0.0, above(sum_above(errors[~curved]) * problem.design.scale))
    residual = Point(stationarity(problem, point, multipliers, depth).stacked + other_errors)
    residual, margins = with_subgradients(problem, point.w.hi, residual, multipliers.hi)

    value = objective_value(problem, Point(point.stacked.ball), scores.ball)
    minorant = Minorant(point, value, residual, slack, curvatures, bounds.reach, margins)
    found = minorant.enclose(problem)
    if not found.w_radius < math.inf:
        return found
    if margins.any():
        moves = above(score_radius(problem, found) + found.b_distance(point.b.ball)[1])
        optimal_scores = replace(scores, rad=above(scores.rad + moves))
        slopes = loss.derivative_bounds(optimal_scores, problem.label_bounds).negative_slopes
        drift = sum_above((Ball(problem.weights) * slopes - multipliers.ball).largest)
        found = with_fixed_weights(problem, found, margins, drift)
    # It is strictly convex there in the free weights, and in all of them if A ≻ 0.
    is_unique = not (problem.penalty.A.nullity and found.radii[margins > 0].any())
    return replace(found, unique=True if is_unique else None)


def _rows_for_slack(problem: Problem, curvatures: Floats, multipliers: Floats) -> Mask:
    """The rows whose errors cost less in the slack than in the residual. Any choice is sound."""
    curved = curvatures > 1e-8 * np.abs(multipliers)
    if not problem.learner.intercept:
        # No row qualifies if the penalty's curvature is far larger than all the data's.
        curved &= problem.score_per_radius * np.sqrt(curvatures.sum()) > 1e-3
    return curved
