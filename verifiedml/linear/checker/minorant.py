"""From a quadratic below the objective to a region that holds every minimiser.

Suppose that for every Δ that moves no score by more than `reach`,

    F(θ + Δ) ≥ F(θ) − ½·slack² + ρᵀΔ + ½‖Δ‖²,    ‖Δ‖² ≤ Σ hᵢ·(xᵢᵀΔw + Δb)² + λ·ΔwᵀAΔw.

Then F(θ + Δ) > F(θ) once ‖Δ‖ > R = 2‖ρ‖* + slack, where ‖·‖* is the dual norm. If a ball a little
larger than R is within reach, convexity keeps every minimiser inside it.

Weights that are held on kinks add M = Σ mⱼ|Δⱼ| to the right side, and so need no curvature. Split Δ
into its free and its held part. If the quadratic form gives the held part a length of at most κM,
then ½‖Δ‖² + M ≥ ¼‖free part‖² − ½κ²M² + M, and that is at least ½·(½‖free part‖² + κ²M²) while
κM ≤ 1/κ. The bracket is the square of a new norm. κ = 1/(2R) keeps its ball of radius R that small.
"""

import math
from dataclasses import dataclass

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure, around
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, dense
from verifiedml.numerics.balls import Ball, above, below, norm_above, sum_above
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.products import Design
from verifiedml.numerics.sparse_balls import entrywise, padded
from verifiedml.numerics.wide import Wide


@dataclass(frozen=True)
class Minorant:
    """θ, F(θ), ρ, slack, h, reach and m of the inequalities above. ρ is 0 where m is not."""

    point: Point[Wide]
    value: Ball
    residual: Point[Ball]
    slack: float
    curvatures: Floats
    reach: float
    margins: Floats | float = 0.0

    def enclose(self, problem: Problem) -> Enclosure:
        """The tighter of two enclosures. The costly one is tried only where it is needed."""
        cheap = self._by_penalty(problem)
        free = problem.X.shape[1] - np.count_nonzero(self.margins)
        is_affordable = problem.fits_square if cheap.width < math.inf else problem.may_form_square
        if cheap.is_tight or not is_affordable(free):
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
        radius = above(2 * dual_norm + self.slack)
        score_per_radius = above(score_per_radius + b_per_radius)
        return self._enclosure(radius, roots, b_per_radius, score_per_radius)

    def _by_hessian(self, problem: Problem) -> Enclosure:
        """Takes ‖Δ‖² = Σ fⱼΔⱼ², with diag(f) proven to lie below the whole quadratic form."""
        intercept, scale = problem.learner.intercept, problem.design.scale
        margins = np.append(
            np.full(problem.X.shape[1], self.margins), 0.0 if intercept else math.inf
        )
        size = np.count_nonzero(margins == 0)
        hessian = _hessian(problem, below(np.sqrt(self.curvatures)), margins[:-1] == 0)
        lengths = above(np.sqrt(sum_above(self.curvatures)) * scale + penalty_lengths(problem))
        radius, roots = radius_by_hessian(
            hessian[:size, :size], self.residual.stacked.largest, self.slack, margins, lengths
        )
        b_per_radius = above(1 / roots[-1]) if intercept else 0.0
        return self._enclosure(radius, roots[:-1], b_per_radius, norm_above(above(scale / roots)))

    def _enclosure(
        self, radius: float, w_roots: Floats, b_per_radius: float, score_per_radius: float
    ) -> Enclosure:
        if not (self.reach == math.inf or above(radius * score_per_radius) < self.reach):
            return Enclosure(self.point.w.hi)
        least_value = (self.value - Ball(above(radius * radius))).lower
        w_radii, b_radius = above(radius / w_roots), above(radius * b_per_radius)
        return around(self.point, float(np.max(w_radii)), b_radius, least_value, w_radii)


def radius_by_hessian(
    hessian: Ball, residual: Floats, slack: float, margins: Floats, lengths: Floats
) -> tuple[float, Floats]:
    """R, which may be infinite, and the √f of its norm.

    Args:
        hessian: the quadratic form, in the entries whose margin is 0.
        margins: an infinite one marks an entry that cannot move.
        lengths: bounds on the length that the whole form gives to a unit step in each entry.
    """
    is_free, is_held = margins == 0, (margins > 0) & (margins < math.inf)
    roots = np.full(margins.shape, math.inf)
    floor = diagonal_floor(hessian) if is_free.any() else np.zeros(0)
    if floor is None:
        return math.inf, roots
    roots[is_free] = below(np.sqrt(floor / 2 if is_held.any() else floor))
    radius = above(2 * norm_above(above(residual / roots)) + slack)
    if not (above(2 * radius * lengths) < margins)[is_held].all():
        return math.inf, roots
    roots[is_held] = below(margins[is_held] / (2 * radius))  # M² ≥ Σ mⱼ²Δⱼ²
    return radius, roots


def penalty_lengths(problem: Problem) -> Floats:
    """About √(λAⱼⱼ) for each weight, and 0 for b. Pass a sum with it through `above`."""
    A, lam = problem.penalty.A, above(problem.penalty.lam)
    diagonal = Ball(A.ball.mid.diagonal(), A.ball.rad.diagonal()) if A.is_full else A.ball
    return np.append(np.full(problem.X.shape[1], np.sqrt(lam) * np.sqrt(diagonal.largest)), 0)


def _hessian(problem: Problem, roots: Floats, is_free: Mask) -> Ball:
    """[X, 1]ᵀ·diag(roots²)·[X, 1] + λA, for the free weights and b."""
    A, lam, free = problem.penalty.A, Ball.rounded(problem.penalty.lam), np.flatnonzero(is_free)
    design, penalty = problem.design, A.ball
    if not is_free.all():
        design = Design(problem.X[:, free], rounded=design.rounded)
        if A.size is not None:
            penalty = penalty[free][:, free] if A.is_full else penalty[free]
    if is_free.all() and problem.has_banded_hessian:
        gram = design.sparse_gram_ball(roots)
    else:
        gram, penalty = design.gram_ball(roots), Ball(dense(penalty.mid), dense(penalty.rad))
    if not A.is_full:
        penalty = penalty * Ball(np.eye(len(free)))
    return entrywise(lambda of_data, of_A: of_data + lam * of_A, gram, padded(penalty))
