"""What the L1 penalty and the box add to a proof.

Let r be the residual without them, and g one weight's term. Take the subgradient v of g that is
nearest to −r. Then g(w + Δ) − g(w) ≥ vΔ + m·|Δ|, where the margin m is v's distance from the ends
of the subdifferential. So the residual becomes r + v, and a weight with m > 0 is held on its kink.
"""

from dataclasses import replace

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above, norm_above, sum_above

# A margin below this share of the gradient's terms is a tie, and is not relied on.
_TIE = 1e-10


def with_subgradients(
    problem: Problem, w: Floats, residual: Point[Ball], multipliers: Floats
) -> tuple[Point[Ball], Floats]:
    """The residual r + v, and each weight's margin."""
    if problem.separable is None:
        return residual, np.zeros(len(w))
    margins = problem.separable.margins(w, residual.w)
    left_over = Ball(
        stack(np.zeros(len(w)), residual.b.mid), stack(np.maximum(-margins, 0), residual.b.rad)
    )
    least = _TIE * np.abs(multipliers).sum() * Point(problem.design.scale).w
    return Point(left_over), np.where(margins > least, margins, 0.0)


def score_radius(problem: Problem, found: Enclosure) -> float:
    """Bounds |xᵢᵀ(w* − w)| for all rows and minimisers."""
    scale = Point(problem.design.scale).w
    return min(sum_above(above(scale * found.radii)), above(norm_above(scale) * found.w_radius))


def gradient_radii(problem: Problem, found: Enclosure) -> Floats:
    """Bounds |λA(w* − w)|, entry by entry."""
    step = Ball(stack(0 * found.w, 0.0), stack(found.radii, 0.0))
    radii: Floats = problem.penalty.gradient_bounds(Point(step)).w.largest
    return radii


def with_fixed_weights(
    problem: Problem, found: Enclosure, margins: Floats, multiplier_error: float
) -> Enclosure:
    """Gives the radius 0 to each weight whose margin is positive at every minimiser too.

    `multiplier_error` bounds Σ|aᵢ* − aᵢ| there.
    """
    scale = Point(problem.design.scale).w
    drift = above(multiplier_error * scale + gradient_radii(problem, found))
    return replace(found, w_radii=np.where(margins > drift, 0.0, found.radii))
