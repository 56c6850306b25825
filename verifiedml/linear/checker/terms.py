"""The objective's value and the stationarity residual, as balls."""

import numpy as np

from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, below
from verifiedml.numerics.elementary import softplus
from verifiedml.numerics.exact import nearest_floats, rationals
from verifiedml.numerics.wide import Wide

# A product with a penalty that stores this many entries is quick in rationals.
_CHEAP_EXACTLY = 90_000


def penalty_gradient(problem: Problem, point: Ball) -> Ball:
    """(λAw, 0)."""
    A = problem.learner.A
    w = Ball(point.mid[:-1], np.broadcast_to(point.rad, point.mid.shape)[:-1])
    pull = Ball.rounded(problem.learner.float_lam) * (A.ball @ w if A.is_full else A.ball * w)
    return Ball(np.append(pull.mid, 0.0), np.append(pull.rad, 0.0))


def penalty_floor(problem: Problem) -> Floats:
    """A vector μ with λA ⪰ diag(μ)."""
    floor = below(below(problem.learner.float_lam) * problem.learner.A.floor)
    return np.broadcast_to(floor, problem.X.shape[1])


def stationarity(problem: Problem, point: Wide, multipliers: Wide, depth: int) -> Ball:
    """ρ = (λAw − Σ aᵢxᵢ, −Σ aᵢ). Without an intercept its last entry is 0."""
    pull, A = problem.design.transposed_times(multipliers, depth), problem.learner.A
    is_finite = np.isfinite([point.hi, point.lo, pull.hi, pull.lo]).all()
    if depth > 1 and A.is_full and A.ball.mid.size <= _CHEAP_EXACTLY and is_finite:
        # Rounding λAw would cost as many digits as A's condition number has.
        w, pulled = (rationals(v.hi, "") + rationals(v.lo, "") for v in (point, pull))
        pulled[:-1] -= problem.learner.exact_lam * A.times_exactly(w[:-1])
        residual = Ball.rounded(-nearest_floats(pulled)) + Ball(0.0, pull.rad)
    else:
        residual = penalty_gradient(problem, point.ball) - pull.ball
    if not problem.learner.intercept:
        residual.mid[-1] = residual.rad[-1] = 0.0
    return residual


def misfits(problem: Problem, scores: Wide, y: Floats) -> Ball:
    """y − z, without the cancellation of subtracting rounded scores."""
    misfit = -scores.plus(-y).ball
    return misfit if problem.exact_y is None else misfit + Ball(0.0, Ball.rounded(y).rad)


def objective_value(problem: Problem, point: Ball, scores: Ball) -> Ball:
    """F at `point`, whose scores are given."""
    y = Ball(problem.y) if problem.exact_y is None else Ball.rounded(problem.y)
    if problem.learner.loss == "ridge":
        misfit = y - scores
        losses = misfit * misfit * Ball(0.5)
    elif problem.learner.loss == "svm":
        shortfall = Ball(1.0) - Ball(problem.y * scores.mid, scores.rad)
        losses = Ball(np.maximum(shortfall.mid, 0), shortfall.rad)
    else:
        losses = softplus(Ball(-problem.y * scores.mid, scores.rad))
    penalty = (point * penalty_gradient(problem, point)).sum() * Ball(0.5)
    return (Ball(problem.weights) * losses).sum() + penalty
