"""`solve` and `certify` for the multinomial loss, whose w has a row for each class."""

import math
from dataclasses import replace

import numpy as np

from verifiedml.linear.certificate import Certificate, facts_on_weights
from verifiedml.linear.checker.multinomial import (
    ClassEnclosure,
    class_scores,
    enclose_multinomial,
    multinomial_value,
    shiftable_columns,
)
from verifiedml.linear.kkt import class_residuals
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.multinomial import MultinomialSteps, minimise_multinomial
from verifiedml.numerics.balls import Ball, norm_bounds
from verifiedml.numerics.wide import Wide

_REFINEMENTS = 3
_SHIFTS = "adding the same number to an unpenalised coefficient of every class changes nothing"


def why_no_class_minimiser(problem: Problem, classes: int) -> str | None:
    """For a problem whose weights are all positive."""
    missing = np.setdiff1d(np.arange(classes), problem.y)
    if problem.learner.intercept and 0 < len(missing) < classes:
        return (
            f"class {missing[0]} has no weight, so a smaller b for it always lowers the objective"
        )
    return None


@np.errstate(all="ignore")
def locate_classes(problem: Problem, classes: int) -> ClassEnclosure:
    """The best enclosure within reach. The shiftable columns of its point sum to about 0."""
    centred = Centred.of(problem)
    point = centred.point(minimise_multinomial(problem, centred.X, classes))
    hint = Wide(point - shiftable_columns(problem) * point.mean(axis=0))
    attempts: list[ClassEnclosure] = []
    for _ in range(_REFINEMENTS):
        found, gradient = enclose_multinomial(problem, hint)
        attempts.append(found)
        if found.is_tight or (len(attempts) > 1 and not found.width < attempts[-2].width / 2):
            break
        # Only kinks need to know where the step starts, and from 0 it keeps its low digits.
        start = stack(hint.hi[:, :-1] * bool(problem.separable), 0.0)
        scores = class_scores(problem, Ball(hint.hi)).mid
        target = MultinomialSteps(problem, centred.X).target(
            start, scores, centred.row_sum(gradient), 1e-8
        )
        hint = hint.moved(centred.point(target - start))
    return min(attempts, key=lambda attempt: attempt.width)


@np.errstate(all="ignore")
def class_certificate(problem: Problem, model: Ball, found: ClassEnclosure | None) -> Certificate:
    """The certificate of `model`. `found` is None where there is provably no minimiser."""
    scores, w = class_scores(problem, model), Point(model).w.mid
    gap = multinomial_value(problem, model, scores) - Ball(
        max(0.0, found.value_floor if found else 0.0)
    )
    is_allowed = not problem.separable or problem.separable.allows(w)
    most = float(gap.upper) if gap.upper < math.inf and is_allowed else math.inf
    kkt = class_residuals(problem, w, scores.mid)
    far, unknown = (math.inf, math.inf), facts_on_weights(problem, w, np.full(w.shape, np.inf))
    certificate = Certificate(
        far, far, far, most, False, False, (math.inf, -math.inf), kkt, *unknown
    )
    if found is None:
        return certificate
    in_w, in_b = found.distances(model)
    any_b = (-math.inf, math.inf)
    in_b, optimal_b = (in_b, any_b) if problem.learner.intercept else ((0.0, 0.0),) * 2
    lower, upper = np.array([in_w, in_b]).T
    radii = np.where(found.is_shiftable, np.inf, found.radii)
    zero, nonzero, at_bound, inside = facts_on_weights(problem, found.point[:, :-1], radii[:, :-1])
    can_shift = bool(found.is_shiftable.any())
    return replace(
        certificate,
        distance=(norm_bounds(lower)[0], norm_bounds(upper)[1]),
        w_distance=in_w,
        b_distance=in_b,
        unique=False if can_shift else found.is_unique_up_to_shifts or None,
        exists=found.w_radius < math.inf or None,
        optimal_b=optimal_b,
        zero=zero,
        nonzero=nonzero,
        at_bound=at_bound,
        inside_bounds=inside,
        reason=_SHIFTS if can_shift and found.w_radius < math.inf else "",
    )
