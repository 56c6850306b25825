"""What is proven about one model, put together from an enclosure of the minimisers."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from verifiedml.linear.checker.enclosure import Bounds, Enclosure
from verifiedml.linear.checker.terms import objective_floor, objective_value
from verifiedml.linear.kkt import KKTResiduals, residuals_for
from verifiedml.linear.losses.base import SmoothLoss
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask
from verifiedml.numerics.balls import Ball, above, below, norm_bounds
from verifiedml.numerics.environment import ieee_defaults

_NO_SUCH_DISTANCE = math.inf, math.inf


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
        reason: why there is no minimiser, or why the distance is undecided, if that is known.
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


def facts_on_weights(problem: Problem, w: Floats, radii: Floats) -> tuple[Mask, Mask, Mask, Mask]:
    """Which are zero, nonzero, at a bound and off the bounds, given how near w they all are."""
    box = problem.separable
    to_bounds = np.minimum(w - box.lower, box.upper - w) if box else np.full(w.shape, np.inf)
    is_fixed = radii == 0
    at_bound, inside = is_fixed & (to_bounds == 0), below(to_bounds) > radii
    return is_fixed & (w == 0), np.abs(w) > radii, at_bound, inside
