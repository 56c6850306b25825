"""The objective's value and the stationarity residual, as balls."""

import numpy as np

from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.exact import nearest_floats, rationals
from verifiedml.numerics.wide import Wide

# A product with a penalty that stores this many entries is quick in rationals.
_CHEAP_EXACTLY = 90_000


def stationarity(
    problem: Problem, point: Point[Wide], multipliers: Wide, depth: int
) -> Point[Ball]:
    """ρ = (λAw − Σ aᵢxᵢ, −Σ aᵢ). Without an intercept its b is 0."""
    penalty, w = problem.penalty, point.w
    from_rows = problem.design.transposed_times(multipliers, depth)
    is_cheap = penalty.A.is_full and penalty.A.ball.mid.size <= _CHEAP_EXACTLY
    parts = w.hi, w.lo, from_rows.hi, from_rows.lo
    if depth > 1 and is_cheap and all(np.isfinite(part).all() for part in parts):
        # Rounding λAw would cost as many digits as A's condition number has.
        exact_w, exact_sum = (rationals(v.hi, "") + rationals(v.lo, "") for v in (w, from_rows))
        exact = np.append(penalty.exact_gradient(exact_w), 0) - exact_sum
        residual = Ball.rounded(nearest_floats(exact)) + Ball(0.0, from_rows.rad)
    else:
        residual = penalty.gradient_bounds(Point(point.stacked.ball)).stacked - from_rows.ball
    if not problem.learner.intercept:
        residual.mid[-1] = residual.rad[-1] = 0.0
    return Point(residual)


def objective_value(problem: Problem, point: Point[Ball], scores: Ball) -> Ball:
    """F at `point`, which is taken to lie in the box, and whose scores are given."""
    losses = problem.loss.value_bounds(scores, problem.label_bounds)
    value = (Ball(problem.weights) * losses).sum() + problem.penalty.value_bounds(point)
    return value + problem.separable.value_bounds(point.w) if problem.separable else value


def objective_floor(problem: Problem) -> float:
    """A lower bound on F everywhere: the sum of its terms' infima."""
    infima = problem.loss.infimum(problem.label_bounds)
    if not np.count_nonzero(infima):
        return problem.penalty.infimum
    losses = (Ball(problem.weights) * Ball(infima)).sum()
    return float((losses + Ball(problem.penalty.infimum)).lower)
