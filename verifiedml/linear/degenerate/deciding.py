"""What can still be said where no enclosure of the minimisers was found."""

import math
from dataclasses import dataclass, replace

import numpy as np

from verifiedml.linear.certificate import Certificate, facts_on_weights
from verifiedml.linear.checker.enclosure import Bounds
from verifiedml.linear.checker.polyhedra import MinimiserSet
from verifiedml.linear.checker.terms import objective_value
from verifiedml.linear.degenerate import columns
from verifiedml.linear.degenerate.projection import projection_multipliers
from verifiedml.linear.degenerate.separation import why_unbounded
from verifiedml.linear.degenerate.ties import minimisers_by_ties
from verifiedml.linear.locate import Located
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball, above, norm_bounds
from verifiedml.numerics.exact import nearest_floats, rationals


@dataclass(frozen=True, eq=False)
class Degeneracy:
    """The set of minimisers; or that there is none; or only the likely cause of the trouble."""

    minimisers: MinimiserSet | None = None
    has_none: bool = False
    reason: str = ""

    def nearest(self, model: Ball) -> tuple[Floats, Bounds, Bounds, Bounds] | None:
        """As `MinimiserSet.distances`."""
        found = self.minimisers
        if found is None or not np.isfinite(model.mid).all():
            return None
        point = rationals(model.mid[found.moving], "w")
        return found.distances(model, projection_multipliers(found.polyhedron, point))

    def amended(self, problem: Problem, model: Ball, certificate: Certificate) -> Certificate:
        """The model's certificate, with what this adds."""
        found, known = self.minimisers, self.nearest(model)
        if found is None or known is None:
            return replace(certificate, reason=self.reason)
        nearest, distance, in_w, in_b = known
        centre, radii = found.centre.copy(), found.radii.copy()
        is_fixed, values = found.polyhedron.fixed_entries()
        if not (found.error or found.stretch):
            fixed = found.moving[is_fixed]
            centre[fixed] = nearest_floats(values)
            radii[fixed] = Ball.rounded(centre[fixed]).rad * (
                rationals(centre[fixed], "") != values
            )
        # Another minimiser, if the set is not a point, is nearest to some point beside this one.
        is_unique = True if is_fixed.all() else False if self._has_another(nearest) else None
        least = max(
            found.value_floor,
            _value(problem, Ball.rounded(nearest)).lower if not found.error else -math.inf,
        )
        gap = float((_value(problem, model) - Ball(least)).upper) if least > -math.inf else math.inf
        zero, nonzero, at_bound, inside = facts_on_weights(problem, centre[:-1], radii[:-1])
        b = Ball(centre[-1], radii[-1])
        return replace(
            certificate,
            distance=distance,
            w_distance=in_w,
            b_distance=in_b if problem.learner.intercept else (0.0, 0.0),
            objective_gap=min(certificate.objective_gap, gap)
            if certificate.objective_gap < math.inf
            else math.inf,
            unique=is_unique,
            exists=True,
            optimal_b=(float(b.lower), float(b.upper)) if problem.learner.intercept else (0.0, 0.0),
            zero=zero,
            nonzero=nonzero,
            at_bound=at_bound,
            inside_bounds=inside,
            reason="" if is_unique else found.reason,
        )

    def _has_another(self, minimiser: Floats) -> bool:
        """Whether the minimiser nearest to some point beside this one is proven to be another."""
        own = self.nearest(Ball(minimiser))
        size = 1 + np.abs(minimiser).max()
        for way in np.random.default_rng(0).standard_normal(len(minimiser)) * [[size], [-size]]:
            model = Ball(minimiser + way)
            other = self.nearest(model)
            # If there were one minimiser, it would be about as far from the model as this one is.
            apart = norm_bounds((model - Ball(minimiser)).smallest)[0]
            if own and other and above(other[1][1] + own[1][1]) < apart:
                return True
        return False


def _value(problem: Problem, point: Ball) -> Ball:
    return objective_value(problem, Point(point), problem.design.times(point))


@np.errstate(all="ignore")
def degeneracy_of(problem: Problem, located: Located) -> Degeneracy:
    """For a problem whose weights are all positive. It does nothing where `located` is enough."""
    found, loss = located.enclosure, problem.loss
    if not problem.penalty.A.nullity or not len(problem.y):
        return Degeneracy()
    if found.unique and found.width <= 1e-7 * (1 + found.size):
        return Degeneracy()
    if isinstance(loss, PiecewiseLinearLoss) and (minimisers := minimisers_by_ties(problem, loss)):
        tied = Degeneracy(minimisers)
        if tied.nearest(Ball(stack(found.w, located.b))):
            return tied
    if found.w_radius < math.inf or not np.isfinite(found.w).all():
        return Degeneracy()
    groups = columns.suspect_columns(problem, located)
    if minimisers := columns.minimisers_by_columns(problem, groups):
        return Degeneracy(minimisers)
    if loss.has_minimiser(problem.y, problem.learner.intercept) is None and (
        reason := why_unbounded(problem, stack(found.w, located.b))
    ):
        return Degeneracy(has_none=True, reason=reason)
    if groups:
        names = columns.column_names(problem, columns.involved_columns(groups))
        return Degeneracy(
            reason=f"{names} dependent, or nearly so; drop one, or use a positive lam"
        )
    return Degeneracy()
