"""The minorant for the SVM, and its interval of optimal intercepts.

For any share α in [0, s], s·max(u, 0) ≥ α·u at each shortfall u = 1 − yz. The slack is what these
inequalities lose at the hinted point. It enters the radius under a square root, so the rows on
the margin are evaluated to about twice the working precision.
"""

import bisect
import math
from dataclasses import replace

import numpy as np

from verifiedml.linear.checker.enclosure import Bounds, Enclosure, Hint, around
from verifiedml.linear.checker.minorant import Minorant
from verifiedml.linear.checker.terms import (
    misfits,
    objective_value,
    penalty_floor,
    penalty_gradient,
    stationarity,
)
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, equal_rows
from verifiedml.numerics.balls import Ball, above, below, gamma, norm_above, sum_above
from verifiedml.numerics.wide import Wide


def enclose_hinge(problem: Problem, hint: Hint, depth: int) -> Enclosure:
    """Encloses the minimisers and, for A ≻ 0, tries to decide whether there is only one."""
    y, weights, point = problem.y, problem.weights, hint.point
    shares = np.clip(y * hint.multipliers.hi, 0, weights)
    room = below(np.minimum(shares, weights - shares))
    multipliers = Wide(y * shares, np.clip(hint.multipliers.lo, -room / 4, room / 4))
    residual = stationarity(problem, point, multipliers, depth)

    misfit = Ball(np.full(len(y), np.nan), np.full(len(y), np.nan))
    for is_free in (False, True):
        rows = np.flatnonzero((room > 0) == is_free)
        part = misfits(
            problem, problem.design.times_accurately(point, depth + is_free, rows), y[rows]
        )
        misfit.mid[rows], misfit.rad[rows] = part.mid, part.rad
    shortfall = Ball(y * misfit.mid, misfit.rad)
    # Under the root, a factor 2 for ½·slack², and another for the low parts and the curvature.
    slack = above(2 * _loss_root(shares, weights, shortfall))
    value = objective_value(problem, point.ball, Ball(y) - misfit)

    roots = below(np.sqrt(penalty_floor(problem)))
    if not (problem.learner.intercept and roots.all()):
        # Off the margin a free row costs ¾·room·|δ|, which is at least ½·room·δ² up to |δ| = 1.
        curvatures, reach = (0 * room, math.inf) if roots.all() else (room, 1.0)
        found = Minorant(point, value, residual, slack, curvatures, reach).enclose(problem)
        is_strict = not problem.learner.intercept and not problem.learner.A.nullity
        return replace(found, unique=True if is_strict else None)

    # For a given w the optimal b are a quantile of the misfits, and move no faster than they do.
    if not np.isfinite(misfit.rad).all():
        return Enclosure(point.hi[:-1])
    first, last = _optimal_shifts(misfit.mid, weights, y > 0)
    shift = above(max(first, -last, 0.0) + misfit.rad.max(initial=0.0))
    score_per_radius = norm_above(above(problem.design.scale[:-1] / roots))
    in_w, in_b = residual.largest[:-1], residual.largest[-1]
    dual_norm = above(norm_above(above(in_w / roots)) + in_b * score_per_radius)
    radius = above(2 * dual_norm + slack + 2 * np.sqrt(in_b) * np.sqrt(shift))
    found = around(point, above(radius / roots.min()), 0.0, (value - Ball(above(radius**2))).lower)
    drift = above(radius * score_per_radius + misfit.rad.max(initial=0.0))
    if not (found.w_radius < math.inf and drift < math.inf):
        return Enclosure(point.hi[:-1])
    least_b, greatest_b = (_intercept(point, end, drift) for end in (first, last))
    found = replace(found, least_b=least_b, greatest_b=greatest_b)
    if least_b[1] < greatest_b[0]:
        return replace(found, unique=False)

    # Rows that stay on one side of the margin at every minimiser, and have the share to match.
    clearance = above(max(abs(first), abs(last)) + 2 * drift)
    settled = (np.abs(misfit.mid) > clearance) & (shares == weights * (shortfall.mid > 0))
    pinned = _has_pinned_row(problem, hint, ~settled, room, residual, found.w_radius)
    return replace(found, unique=True if pinned else None)


def _loss_root(shares: Floats, weights: Floats, shortfall: Ball) -> float:
    """Bounds √(Σ s·max(u, 0) − α·u), without squares that could underflow."""
    sides = (weights - shares, shortfall.upper), (shares, -shortfall.lower)
    # NaN must count as a loss, so these select by what is not so.
    losing = [~((factor == 0) | (size <= 0)) for factor, size in sides]
    roots = [
        above(np.sqrt(factor[rows]) * np.sqrt(size[rows]))
        for (factor, size), rows in zip(sides, losing, strict=True)
    ]
    return norm_above(np.concatenate(roots))


def _optimal_shifts(kinks: Floats, weights: Floats, positive: Mask) -> Bounds:
    """The ends of the optimal changes of b, exactly.

    The loss falls at the rate S₊, the positive rows' weight, and each kink adds its row's weight.
    """
    order = np.argsort(kinks)
    ordered, owed = weights[order], weights[positive]
    slopes = np.append(0.0, np.cumsum(ordered)) - owed.sum()
    doubt = 4 * gamma(len(weights)) * sum_above(weights)
    if not doubt < math.inf:
        return math.nan, math.nan
    low = int(np.searchsorted(slopes, -doubt, "left"))
    high = int(np.searchsorted(slopes, doubt, "right"))

    def exact_slope(passed: int) -> float:
        return math.fsum(np.append(ordered[:passed], -owed).tolist())

    counts, ends = range(len(slopes)), np.concatenate([[-np.inf], kinks[order], [np.inf]])
    stops_falling = bisect.bisect_left(counts, 0.0, low, high, key=exact_slope)
    starts_rising = bisect.bisect_right(counts, 0.0, stops_falling, high, key=exact_slope)
    return float(ends[stops_falling]), float(ends[starts_rising])


def _intercept(point: Wide, shift: float, drift: float) -> Bounds:
    if math.isinf(shift):
        return shift, shift
    b = Ball(point.hi[-1]) + (Ball(point.lo[-1]) + Ball(shift, drift))
    return float(b.lower), float(b.upper)


def _has_pinned_row(
    problem: Problem, hint: Hint, unsettled: Mask, room: Floats, residual: Ball, w_radius: float
) -> bool:
    """Whether the probed row's optimal share is proven to lie strictly between its bounds.

    If b had an interval, no row would be on the margin inside it, and every optimal multiplier v
    would be at a bound. But Σ (vᵢ − aᵢ)·qᵀx̃ᵢ = qᵀ(λAΔw, 0) + qᵀρ for the probe q, which is small.
    """
    rows = np.flatnonzero(unsettled)
    if hint.probe is None or hint.probed not in rows or problem.exact_X is not None:
        return False
    probe = Ball(hint.probe)
    moves = problem.design.times_accurately(Wide(hint.probe), 1, rows).ball
    copies = equal_rows(problem.X, rows, hint.probed) & (problem.y[rows] == problem.y[hint.probed])
    least = below(Ball(room[rows[copies]]).sum().smallest * moves.smallest[copies].min() / 2)
    others = sum_above(above(problem.weights[rows[~copies]] * moves.largest[~copies]))
    pull = norm_above(penalty_gradient(problem, probe).largest)
    # ρ is taken at hi + lo, and the radius from hi, which is at most as far from that point.
    most = above(others + 2 * pull * w_radius + (probe * residual).sum().largest)
    return bool(least > most)
