"""From a quadratic below the objective to a region that holds every minimiser.

Suppose that for every Δ that moves no score by more than `reach`,

    F(θ + Δ) ≥ F(θ) − ½·slack² + ρᵀΔ + ½‖Δ‖²,    ‖Δ‖² ≤ Σ hᵢ·(xᵢᵀΔw + Δb)² + λ·ΔwᵀAΔw.

Then F(θ + Δ) > F(θ) once ‖Δ‖ > R = 2‖ρ‖* + slack, where ‖·‖* is the dual norm. If a ball a little
larger than R is within reach, convexity keeps every minimiser inside it.
"""

import math
from dataclasses import dataclass

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure, around
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, dense
from verifiedml.numerics.balls import Ball, above, below, norm_above
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.sparse_balls import entrywise, padded
from verifiedml.numerics.wide import Wide


@dataclass(frozen=True)
class Minorant:
    """θ, F(θ), ρ, slack, h and reach of the inequality above."""

    point: Point[Wide]
    value: Ball
    residual: Point[Ball]
    slack: float
    curvatures: Floats
    reach: float

    def enclose(self, problem: Problem) -> Enclosure:
        """The tighter of two enclosures. The costly one is tried only where it is needed."""
        cheap = self._by_penalty(problem)
        if cheap.is_tight or not problem.fits_square(problem.X.shape[1]):
            return cheap
        return min(cheap, self._by_hessian(problem), key=lambda enclosure: enclosure.width)

    def _by_penalty(self, problem: Problem) -> Enclosure:
        """Takes ‖Δ‖² = Σ μⱼΔwⱼ² + (Σh)·(x̄ᵀΔw + Δb)², where λA ⪰ diag(μ).

        x̄ is the h-weighted mean row, so Jensen's inequality puts this below the quadratic form.
        Each `per_radius` bounds how far something can move while ‖Δ‖ ≤ 1.
        """
        roots, score_per_radius = problem.penalty.curvature_roots, problem.score_per_radius
        residual = Point(self.residual.stacked.largest)
        dual_norm, b_per_radius = norm_above(above(residual.w / roots)), 0.0
        if problem.learner.intercept:
            root_of_sum = below(np.sqrt(Ball(self.curvatures).sum().smallest))
            b_per_radius = above(1 / root_of_sum + score_per_radius)
            dual_norm = above(dual_norm + residual.b * b_per_radius)
        return self._enclosure(
            dual_norm, roots, b_per_radius, above(score_per_radius + b_per_radius)
        )

    def _by_hessian(self, problem: Problem) -> Enclosure:
        """Takes ‖Δ‖² = Σ fⱼΔⱼ², with diag(f) proven to lie below the whole quadratic form."""
        learner, features = problem.learner, problem.X.shape[1]
        size = features + learner.intercept
        hessian = _hessian(problem, below(np.sqrt(self.curvatures)))
        floor = diagonal_floor(hessian[:size, :size])
        if floor is None:
            return Enclosure(self.point.w.hi)
        roots = below(np.sqrt(floor))
        return self._enclosure(
            norm_above(above(self.residual.stacked.largest[:size] / roots)),
            roots[:features],
            above(1 / roots[-1]) if learner.intercept else 0.0,
            norm_above(above(problem.design.scale[:size] / roots)),
        )

    def _enclosure(
        self, dual_norm: float, w_roots: Floats, b_per_radius: float, score_per_radius: float
    ) -> Enclosure:
        radius = above(2 * dual_norm + self.slack)
        if not (self.reach == math.inf or above(radius * score_per_radius) < self.reach):
            return Enclosure(self.point.w.hi)
        least_value = (self.value - Ball(above(radius * radius))).lower
        w_radius, b_radius = above(radius / w_roots.min()), above(radius * b_per_radius)
        return around(self.point, w_radius, b_radius, least_value)


def _hessian(problem: Problem, roots: Floats) -> Ball:
    """[X, 1]ᵀ·diag(roots²)·[X, 1] + λA."""
    A, lam = problem.learner.A, Ball.rounded(problem.learner.float_lam)
    if problem.has_banded_hessian:
        gram, penalty = problem.design.sparse_gram_ball(roots), A.ball
    else:
        gram, penalty = problem.design.gram_ball(roots), Ball(dense(A.ball.mid), dense(A.ball.rad))
    if not A.is_full:
        penalty = penalty * Ball(np.eye(problem.X.shape[1]))
    return entrywise(lambda of_data, of_A: of_data + lam * of_A, gram, padded(penalty))
