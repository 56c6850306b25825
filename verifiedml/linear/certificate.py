"""What is proven about one model, put together from an enclosure of the minimisers."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from verifiedml.linear.checker.enclosure import Bounds, Enclosure
from verifiedml.linear.checker.multinomial import ClassEnclosure, class_scores, multinomial_value
from verifiedml.linear.checker.polyhedra import MinimiserSet, Projector
from verifiedml.linear.checker.terms import objective_floor, objective_value
from verifiedml.linear.kkt import KKTResiduals, class_residuals, residuals_for
from verifiedml.linear.losses.base import SmoothLoss
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask
from verifiedml.numerics.balls import Ball, above, below, norm_bounds
from verifiedml.numerics.environment import ieee_defaults

_NO_SUCH_DISTANCE = math.inf, math.inf
_SHIFTS = "adding the same number to an unpenalised coefficient of every class changes nothing"


@dataclass(frozen=True, eq=False)
class Certificate:
    """Proven facts about a model (w, b). Every pair is (lower bound, upper bound).

    Attributes:
        distance: the Euclidean distance to the nearest minimiser. It is (0, ∞) where nothing could
            be proven, and (∞, ∞) where there is no minimiser.
        w_distance, b_distance: its two parts.
        objective_gap: an upper bound on the model's objective less the infimum.
        unique: whether there is exactly one minimiser, or None where that is undecided.
        exists: whether there is one at all, or None where that is undecided.
        optimal_b: contains every optimal intercept; for the SVM they can fill an interval.
        kkt: the optimality conditions one by one. These are estimates, not proofs.
        zero, nonzero: which weights are proven to be exactly 0 in every minimiser, and in none.
        at_bound, inside_bounds: which are proven to be at a bound in every one, and in none.
        reason: why there is no minimiser or more than one, or why the distance may be undecided.
        optimal_w: arrays between which every minimiser's weights lie, or None.
        norm: the Euclidean norm of the model, rounded down.
        held_fixed: what an estimator also fitted, but this takes as given, such as a scale.
    """

    distance: Bounds
    w_distance: Bounds
    b_distance: Bounds
    objective_gap: float
    unique: bool | None
    exists: bool | None
    optimal_b: Bounds
    kkt: KKTResiduals
    zero: Mask = field(repr=False)
    nonzero: Mask = field(repr=False)
    at_bound: Mask = field(repr=False)
    inside_bounds: Mask = field(repr=False)
    reason: str = ""
    optimal_w: tuple[Floats, Floats] | None = field(default=None, repr=False)
    norm: float = 0.0
    held_fixed: str = ""

    @property
    @ieee_defaults()
    def relative_distance(self) -> float:
        """An upper bound on the distance over the model's norm."""
        return above(self.distance[1] / self.norm) if self.norm else math.inf

    @property
    def converged(self) -> bool | None:
        """Whether the distance is at most 1e-6·(1 + norm), or None where that is undecided."""
        (lower, upper), allowed = self.distance, 1e-6 * (1 + self.norm)
        return True if upper <= allowed else False if lower > allowed else None

    def __str__(self) -> str:
        from verifiedml.linear.plain_words import describe

        return describe(self)


@np.errstate(all="ignore")
def certificate_for(
    problem: Problem, model: Point[Ball], found: Enclosure | None, multipliers: Floats | None
) -> Certificate:
    """The certificate of `model`. `found` is None where there is provably no minimiser."""
    scores = problem.design.times(model.stacked)
    floor = max(objective_floor(problem), found.value_floor if found else -math.inf)
    gap = objective_value(problem, model, scores) - Ball(floor)
    # Only at a kink does the model leave a choice, and there the solver's multipliers are taken.
    if multipliers is None or isinstance(problem.loss, SmoothLoss):
        multipliers = -problem.weights * problem.loss.slopes(scores.mid, problem.y, 0.0)[0]
    kkt = residuals_for(problem, model.w.mid, scores.mid, multipliers)
    most = float(gap.upper) if gap.upper < math.inf else math.inf
    if problem.separable and not problem.separable.allows(model.w.mid):
        most = math.inf
    known = found or Enclosure(model.w.mid)
    facts = facts_on_weights(problem, known.w, known.radii)
    if found is None:
        far, no_b = _NO_SUCH_DISTANCE, (math.inf, -math.inf)
        return Certificate(far, far, far, most, False, False, no_b, kkt, *facts)

    in_w = found.w_distance(model.w)
    in_b, optimal_b = (0.0, 0.0), (0.0, 0.0)
    if problem.learner.intercept:
        in_b = found.b_distance(model.b)
        optimal_b = found.least_b[0], found.greatest_b[1]
    lower, upper = np.array([in_w, in_b]).T
    always_exists = problem.loss.has_minimiser(problem.y, problem.learner.intercept) is True
    exists = True if always_exists or in_w[1] < math.inf else None
    distance = norm_bounds(lower)[0], norm_bounds(upper)[1]
    weights = Ball(found.w, found.radii)
    ends = np.fmax(weights.lower, -np.inf), np.fmin(weights.upper, np.inf)  # no NaN
    return Certificate(
        distance, in_w, in_b, most, found.unique, exists, optimal_b, kkt, *facts, optimal_w=ends
    )


@np.errstate(all="ignore")
def with_minimiser_set(
    certificate: Certificate,
    problem: Problem,
    model: Ball,
    found: MinimiserSet,
    projector: Projector,
) -> Certificate:
    """The model's certificate, with what a description of all minimisers adds to it."""
    nearest = found.nearest(model, projector)
    if nearest is None:
        return certificate
    gap, floor = certificate.objective_gap, found.value_floor
    if found.is_exact:
        floor = _value(problem, Ball.rounded(nearest.point)).lower
    if gap < math.inf:  # or the model is outside the box
        gap = float(np.fmin(gap, (_value(problem, model) - Ball(floor)).upper))
    unique = certificate.unique
    if unique is None:
        unique = found.is_one_point(nearest.point, projector)

    entries = found.entries()
    zero, nonzero, at_bound, inside = facts_on_weights(problem, entries.mid[:-1], entries.rad[:-1])
    least_w, greatest_w = certificate.optimal_w or (entries.lower[:-1], entries.upper[:-1])
    least = np.fmax(entries.lower, stack(least_w, certificate.optimal_b[0]))
    greatest = np.fmin(entries.upper, stack(greatest_w, certificate.optimal_b[1]))
    return replace(
        certificate,
        distance=nearest.distance,
        w_distance=nearest.w_distance,
        b_distance=nearest.b_distance if problem.learner.intercept else (0.0, 0.0),
        objective_gap=gap,
        unique=unique,
        exists=True,
        optimal_b=(float(least[-1]), float(greatest[-1])),
        optimal_w=(least[:-1], greatest[:-1]),
        zero=zero | certificate.zero,
        nonzero=nonzero | certificate.nonzero,
        at_bound=at_bound | certificate.at_bound,
        inside_bounds=inside | certificate.inside_bounds,
        reason="" if unique else found.reason,
    )


def _value(problem: Problem, point: Ball) -> Ball:
    return objective_value(problem, Point(point), problem.design.times(point))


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


def facts_on_weights(problem: Problem, w: Floats, radii: Floats) -> tuple[Mask, Mask, Mask, Mask]:
    """Which are zero, nonzero, at a bound and off the bounds, given how near w they all are."""
    box = problem.separable
    to_bounds = np.minimum(w - box.lower, box.upper - w) if box else np.full(w.shape, np.inf)
    is_fixed = radii == 0
    at_bound, inside = is_fixed & (to_bounds == 0), below(to_bounds) > radii
    return is_fixed & (w == 0), np.abs(w) > radii, at_bound, inside
