"""The minorant for the SVM, and its interval of optimal intercepts.

Row i has the weight s and the shortfall u = 1 − yz. For any dual variable α = a·y in [0, s],
s·max(u, 0) ≥ α·u. The slack measures what these inequalities lose at the hinted point. That enters
the radius under a square root, so the rows on the margin are evaluated to about twice the working
precision. They are the free rows: those whose α lies strictly between its bounds.
"""

import bisect
import math
from dataclasses import replace

import numpy as np

from verifiedml.linear.checker.enclosure import Bounds, Enclosure, Hint, around
from verifiedml.linear.checker.minorant import Minorant
from verifiedml.linear.checker.terms import objective_value, stationarity
from verifiedml.linear.losses.base import misfits
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, equal_rows
from verifiedml.numerics.balls import Ball, above, below, gamma, norm_above, sum_above
from verifiedml.numerics.wide import Wide


def enclose_hinge(problem: Problem, hint: Hint, depth: int) -> Enclosure:
    """Encloses the minimisers and, for A ≻ 0, tries to decide whether there is only one."""
    y, weights, point = problem.y, problem.weights, hint.point
    duals = np.clip(y * hint.multipliers.hi, 0, weights)
    to_bound = below(np.minimum(duals, weights - duals))
    multipliers = Wide(y * duals, np.clip(hint.multipliers.lo, -to_bound / 4, to_bound / 4))
    residual = stationarity(problem, point, multipliers, depth)

    misfit = Ball(np.full(len(y), np.nan), np.full(len(y), np.nan))
    for is_free, accuracy in ((False, depth), (True, depth + 1)):
        rows = np.flatnonzero((to_bound > 0) == is_free)
        scores = problem.design.times_accurately(point.stacked, accuracy, rows)
        part = misfits(scores, Ball(y[rows]))
        misfit.mid[rows], misfit.rad[rows] = part.mid, part.rad
    shortfall = Ball(y * misfit.mid, misfit.rad)
    # Under the root, a factor 2 for ½·slack², and another for the low parts and the curvature.
    slack = above(2 * _root_of_gap(duals, weights, shortfall))
    value = objective_value(problem, Point(point.stacked.ball), Ball(y) - misfit)

    roots = problem.penalty.curvature_roots
    if not (problem.learner.intercept and roots.all()):
        # A free row that leaves the margin by δ adds ¾·to_bound·|δ| to the objective. That is at
        # least ½·to_bound·δ² up to |δ| = 1, and so stands in for curvature that A lacks.
        curvatures, reach = (0 * to_bound, math.inf) if roots.all() else (to_bound, 1.0)
        found = Minorant(point, value, residual, slack, curvatures, reach).enclose(problem)
        is_strictly_convex = not problem.learner.intercept and not problem.learner.A.nullity
        return replace(found, unique=True if is_strictly_convex else None)

    # For a given w the optimal b are a quantile of the misfits, and move no faster than they do.
    if not np.isfinite(misfit.rad).all():
        return Enclosure(point.w.hi)
    first, last = _optimal_shifts(misfit.mid, weights, y > 0)
    shift = above(max(first, -last, 0.0) + misfit.rad.max(initial=0.0))
    in_w, in_b = residual.w.largest, residual.b.largest
    dual_norm = above(norm_above(above(in_w / roots)) + in_b * problem.score_per_radius)
    radius = above(2 * dual_norm + slack + 2 * np.sqrt(in_b) * np.sqrt(shift))
    found = around(point, above(radius / roots.min()), 0.0, (value - Ball(above(radius**2))).lower)
    misfit_error = above(radius * problem.score_per_radius + misfit.rad.max(initial=0.0))
    if not (found.w_radius < math.inf and misfit_error < math.inf):
        return Enclosure(point.w.hi)
    least_b, greatest_b = (_shifted(point.b, end, misfit_error) for end in (first, last))
    found = replace(found, least_b=least_b, greatest_b=greatest_b)
    if least_b[1] < greatest_b[0]:
        return replace(found, unique=False)

    # A row is settled if it is on one side of the margin at every minimiser, and has that side's α.
    clearance = above(max(abs(first), abs(last)) + 2 * misfit_error)
    settled = (np.abs(misfit.mid) > clearance) & (duals == weights * (shortfall.mid > 0))
    is_unique = _has_free_row(problem, hint, ~settled, to_bound, residual.stacked, found.w_radius)
    return replace(found, unique=True if is_unique else None)


def _root_of_gap(duals: Floats, weights: Floats, shortfall: Ball) -> float:
    """Bounds √(Σ s·max(u, 0) − α·u), without squares that could underflow."""
    sides = (weights - duals, shortfall.upper), (duals, -shortfall.lower)
    # Phrased as a negation, so that a NaN is counted.
    counted = [~((factor == 0) | (size <= 0)) for factor, size in sides]
    roots = [
        above(np.sqrt(factor[rows]) * np.sqrt(size[rows]))
        for (factor, size), rows in zip(sides, counted, strict=True)
    ]
    return norm_above(np.concatenate(roots))


def _optimal_shifts(kinks: Floats, weights: Floats, positive: Mask) -> Bounds:
    """The ends of the optimal changes of b, exactly.

    The loss falls at the rate S₊, the positive rows' weight, and each kink adds its row's weight.
    """
    order = np.argsort(kinks)
    ordered, positives = weights[order], weights[positive]
    slopes = np.append(0.0, np.cumsum(ordered)) - positives.sum()
    error = 4 * gamma(len(weights)) * sum_above(weights)
    if not error < math.inf:
        return math.nan, math.nan
    low = int(np.searchsorted(slopes, -error, "left"))
    high = int(np.searchsorted(slopes, error, "right"))

    def exact_slope(passed: int) -> float:
        return math.fsum(np.append(ordered[:passed], -positives).tolist())

    counts, ends = range(len(slopes)), np.concatenate([[-np.inf], kinks[order], [np.inf]])
    stops_falling = bisect.bisect_left(counts, 0.0, low, high, key=exact_slope)
    starts_rising = bisect.bisect_right(counts, 0.0, stops_falling, high, key=exact_slope)
    return float(ends[stops_falling]), float(ends[starts_rising])


def _shifted(b: Wide, shift: float, error: float) -> Bounds:
    if math.isinf(shift):
        return shift, shift
    total = Ball(b.hi) + (Ball(b.lo) + Ball(shift, error))
    return float(total.lower), float(total.upper)


def _has_free_row(
    problem: Problem, hint: Hint, unsettled: Mask, to_bound: Floats, residual: Ball, w_radius: float
) -> bool:
    """Whether the probed row's optimal α is proven to lie strictly between its bounds.

    If b had an interval, no row would be on the margin inside it, and every optimal multiplier v
    would be at a bound. But Σ (vᵢ − aᵢ)·qᵀx̃ᵢ = qᵀ(λAΔw, 0) + qᵀρ for the probe q, which is small.
    So v cannot reach a bound if the probed row's term alone would exceed all the others.
    """
    rows = np.flatnonzero(unsettled)
    if hint.probe is None or hint.probed not in rows or problem.exact_X is not None:
        return False
    probe = Ball(hint.probe)
    moves = problem.design.times_accurately(Wide(hint.probe), 1, rows).ball
    copies = equal_rows(problem.X, rows, hint.probed) & (problem.y[rows] == problem.y[hint.probed])
    least = below(Ball(to_bound[rows[copies]]).sum().smallest * moves.smallest[copies].min() / 2)
    others = sum_above(above(problem.weights[rows[~copies]] * moves.largest[~copies]))
    per_step = norm_above(problem.penalty.gradient_bounds(Point(probe)).stacked.largest)
    # ρ is taken at hi + lo, and the radius from hi, which is at most as far from that point.
    most = above(others + 2 * per_step * w_radius + (probe * residual).sum().largest)
    return bool(least > most)
