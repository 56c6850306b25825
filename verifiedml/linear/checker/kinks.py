"""The minorant for a piecewise linear loss, and its interval of optimal intercepts.

Each kink of a row has the shortfall u = kink − z, and adds max(high·u, low·u) to the objective,
up to a constant. For any multiplier c in [low, high], that is at least c·u. The slack measures what
these inequalities lose at the hinted point. That enters the radius under a square root, so the
free rows, whose c lies strictly between its ends, are evaluated to about twice the precision.
"""

import bisect
import math
from dataclasses import replace

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.enclosure import Bounds, Enclosure, Hint, around
from verifiedml.linear.checker.free_rows import held_rows
from verifiedml.linear.checker.levels import FeasibleMultipliers
from verifiedml.linear.checker.minorant import Minorant
from verifiedml.linear.checker.terms import objective_value, stationarity
from verifiedml.linear.checker.weights import score_radius, with_fixed_weights, with_subgradients
from verifiedml.linear.losses.base import PiecewiseLinearLoss, misfits
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, equal_rows
from verifiedml.numerics.balls import Ball, above, below, gamma, norm_above, sum_above
from verifiedml.numerics.exact import exact_sum, nearest_float
from verifiedml.numerics.wide import Wide


def enclose_piecewise_linear(
    problem: Problem, loss: PiecewiseLinearLoss, hint: Hint, depth: int
) -> Enclosure:
    """Encloses the minimisers, and tries to decide whether there is only one."""
    point, feasible = hint.point, FeasibleMultipliers.near(problem, loss, hint.multipliers)
    multipliers, to_bound = feasible.multipliers, feasible.to_bound.sum(axis=0)
    residual = stationarity(problem, point, multipliers, depth)
    if level_error := sum_above(multipliers.rad):
        residual = Point(residual.stacked + Ball(0.0, above(level_error * problem.design.scale)))
    residual, margins = with_subgradients(problem, point.w.hi, residual, multipliers.hi)
    scores, shortfall = _shortfalls(problem, loss, point, to_bound > 0, depth)
    # Under the root, a factor 2 for ½·slack², and another for the low parts and the curvature.
    slack = above(2 * _root_of_gap(feasible.to_high, feasible.to_low, shortfall))
    value = objective_value(problem, Point(point.stacked.ball), scores)

    intercept, is_definite = problem.learner.intercept, problem.penalty.curvature_roots.all()
    if intercept and is_definite:
        found = _with_any_intercept(problem, loss, point, value, residual, slack, shortfall)
    else:
        # A free row that leaves its kink by δ adds ¾·to_bound·|δ| to the objective. That is at
        # least ½·(to_bound/T)·δ² up to |δ| = T, and so stands in for curvature that A lacks.
        reach = math.inf if is_definite else float(np.abs(problem.y).max(initial=0.0)) or 1.0
        minorant = Minorant(point, value, residual, slack, below(to_bound / reach), reach, margins)
        found = minorant.enclose(problem)
    if not (intercept or problem.penalty.A.nullity):
        found = replace(found, unique=True)
    if not found.w_radius < math.inf or (found.unique is not None and not margins.any()):
        return found

    b_range = Ball(np.array([found.least_b[0], found.greatest_b[1]])) - point.b.ball
    moves = above(score_radius(problem, found) + b_range.largest.max())
    to_level = np.where(shortfall.mid > 0, feasible.to_high, feasible.to_low)
    unsettled = ~((shortfall.smallest > moves) & (to_level == 0))
    is_plain_svm = is_definite and loss.is_classifier and not problem.separable
    if is_plain_svm and _has_free_row(
        problem, hint, unsettled[0], to_bound, residual.stacked, found.w_radius
    ):
        return replace(found, unique=True)
    held, drift = held_rows(problem, found, residual, unsettled, feasible.to_bound)
    found = with_fixed_weights(problem, found, margins, drift)
    if is_definite:  # w is unique, and one row on its kink then fixes b
        is_unique = bool(held.any())
    else:  # two minimisers differ by a step to which the minorant's norm gives the length 0
        is_unique = bool(held[feasible.to_bound > 0].all()) and not found.radii[margins > 0].any()
    return replace(found, unique=True) if is_unique else found


def _shortfalls(
    problem: Problem, loss: PiecewiseLinearLoss, point: Point[Wide], is_free: Mask, depth: int
) -> tuple[Ball, Ball]:
    """The scores, and for each kink the shortfalls."""
    parts = np.full((3, len(is_free)), np.nan)
    for rows, accuracy in ((np.flatnonzero(~is_free), depth), (np.flatnonzero(is_free), depth + 1)):
        part = problem.design.times_accurately(point.stacked, accuracy, rows)
        parts[:, rows] = part.hi, part.lo, part.rad
    scores = Wide(*parts)
    offsets = np.array(loss.offsets)[:, None]
    moved = scores.plus(-offsets) if offsets.any() else scores[None]
    return scores.ball, misfits(moved, problem.label_bounds)


def _with_any_intercept(
    problem: Problem,
    loss: PiecewiseLinearLoss,
    point: Point[Wide],
    value: Ball,
    residual: Point[Ball],
    slack: float,
    shortfall: Ball,
) -> Enclosure:
    """For A ≻ 0. Given w, the optimal b are a quantile of the shortfalls, and move no faster."""
    if not np.isfinite(shortfall.rad).all():
        return Enclosure(point.w.hi)
    jumps = np.tile(loss.jump * problem.weights, len(loss.offsets))
    falling = problem.weights[loss.falls(problem.y) > 0]
    first, last = _optimal_shifts(shortfall.mid.ravel(), jumps, falling, loss.share)
    roots, shortfall_error = problem.penalty.curvature_roots, shortfall.rad.max(initial=0.0)
    shift = above(max(first, -last, 0.0) + shortfall_error)
    in_w, in_b = residual.w.largest, residual.b.largest
    dual_norm = above(norm_above(above(in_w / roots)) + in_b * problem.score_per_radius)
    radius = above(2 * dual_norm + slack + 2 * np.sqrt(in_b) * np.sqrt(shift))
    floor = (value - Ball(above(radius**2))).lower
    found = around(point, above(radius / roots.min()), 0.0, floor, above(radius / roots))
    end_error = above(radius * problem.score_per_radius + shortfall_error)
    if not (found.w_radius < math.inf and end_error < math.inf):
        return Enclosure(point.w.hi)
    least_b, greatest_b = (_shifted(point.b, end, end_error) for end in (first, last))
    unique = False if least_b[1] < greatest_b[0] else None
    return replace(found, least_b=least_b, greatest_b=greatest_b, unique=unique)


def _root_of_gap(to_high: Floats, to_low: Floats, shortfall: Ball) -> float:
    """Bounds √(Σ max(high·u, low·u) − c·u), without squares that could underflow."""
    sides = (to_high, shortfall.upper), (to_low, -shortfall.lower)
    # Phrased as a negation, so that a NaN is counted.
    counted = [~((factor == 0) | (size <= 0)) for factor, size in sides]
    roots = [
        above(np.sqrt(factor[rows]) * np.sqrt(size[rows]))
        for (factor, size), rows in zip(sides, counted, strict=True)
    ]
    return norm_above(np.concatenate(roots))


def _optimal_shifts(kinks: Floats, jumps: Floats, falling: Floats, share: fmpq) -> Bounds:
    """The ends of the optimal changes of b, exactly.

    The loss falls at the rate share·Σ falling, and each kink adds its jump to the slope.
    """
    order = np.argsort(kinks)
    ordered = jumps[order]
    slopes = np.append(0.0, np.cumsum(ordered)) - nearest_float(share) * falling.sum()
    error = above(4 * gamma(len(jumps)) * sum_above(jumps))
    if not error < math.inf:
        return math.nan, math.nan
    low = int(np.searchsorted(slopes, -error, "left"))
    high = int(np.searchsorted(slopes, error, "right"))

    def exact_slope(passed: int) -> fmpq:
        return exact_sum(ordered[:passed]) - share * exact_sum(falling)

    counts, ends = range(len(slopes)), np.concatenate([[-np.inf], kinks[order], [np.inf]])
    stops_falling = bisect.bisect_left(counts, 0, low, high, key=exact_slope)
    starts_rising = bisect.bisect_right(counts, 0, stops_falling, high, key=exact_slope)
    return float(ends[stops_falling]), float(ends[starts_rising])


def _shifted(b: Wide, shift: float, error: float) -> Bounds:
    if math.isinf(shift):
        return shift, shift
    total = Ball(b.hi) + (Ball(b.lo) + Ball(shift, error))
    return float(total.lower), float(total.upper)


def _has_free_row(
    problem: Problem, hint: Hint, unsettled: Mask, to_bound: Floats, residual: Ball, w_radius: float
) -> bool:
    """Whether the probed row of an SVM is proven free. Unlike `held_rows`, it needs no matrix.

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
