"""What can still be said where no enclosure of the minimisers was found."""

import math
from dataclasses import dataclass, replace

import numpy as np

from verifiedml.linear.certificate import Certificate, with_minimiser_set
from verifiedml.linear.checker.polyhedra import MinimiserSet
from verifiedml.linear.degenerate import columns
from verifiedml.linear.degenerate.projection import projection_multipliers
from verifiedml.linear.degenerate.separation import why_unbounded
from verifiedml.linear.degenerate.ties import minimisers_by_ties
from verifiedml.linear.locate import Located
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.losses.huber import Huber
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide

FLAT_IN_B = "no residual is smaller than delta, so the objective can be flat in b; raise delta"


@dataclass(frozen=True, eq=False)
class Degeneracy:
    """The set of minimisers; or that there is none; or only the likely cause of the trouble."""

    minimisers: MinimiserSet | None = None
    has_none: bool = False
    reason: str = ""

    def nearest(self, point: Floats) -> Floats | None:
        """About the nearest minimiser, if that can be proven."""
        found = self.minimisers and self.minimisers.nearest(Ball(point), projection_multipliers)
        return found.point if found else None

    def smallest_minimiser(self, found: Floats) -> Floats:
        """A solver may have drifted far along a flat direction. `found` is the last resort."""
        minimisers = map(self.nearest, (0 * found, found))
        return next((point for point in minimisers if point is not None), found)

    def amended(self, problem: Problem, model: Ball, certificate: Certificate) -> Certificate:
        """The model's certificate, with what this adds."""
        if self.minimisers is None:
            return replace(certificate, reason=self.reason)
        return with_minimiser_set(
            certificate, problem, model, self.minimisers, projection_multipliers
        )


@np.errstate(all="ignore")
def degeneracy_of(problem: Problem, located: Located) -> Degeneracy:
    """For a problem whose weights are all positive. It does nothing where `located` is enough."""
    found, loss = located.enclosure, problem.loss
    if not len(problem.y):
        return Degeneracy()
    if not problem.penalty.A.nullity:
        return Degeneracy(reason=FLAT_IN_B if _is_flat_in_b(problem, located) else "")
    if found.unique and found.width <= 1e-7 * (1 + found.size):
        return Degeneracy()
    if isinstance(loss, PiecewiseLinearLoss) and (minimisers := minimisers_by_ties(problem, loss)):
        tied = Degeneracy(minimisers)
        if tied.nearest(stack(found.w, located.b)) is not None:
            return tied
    if found.w_radius < math.inf or not np.isfinite(found.w).all():
        return Degeneracy()
    loose = columns.loose_columns(problem, found.w, located.multipliers)
    groups = columns.suspect_columns(problem, loose)
    if minimisers := columns.minimisers_by_columns(problem, groups):
        return Degeneracy(minimisers)
    if loss.has_minimiser(problem.y, problem.learner.intercept) is None and (
        reason := why_unbounded(problem, stack(found.w, located.b))
    ):
        return Degeneracy(has_none=True, reason=reason)
    return Degeneracy(reason=why_undecided(problem, groups))


def _is_flat_in_b(problem: Problem, located: Located) -> bool:
    """Whether every row lies where Huber's loss is linear. A ridge then holds w, but not b."""
    found, loss = located.enclosure, problem.loss
    if found.w_radius < math.inf or not (isinstance(loss, Huber) and problem.learner.intercept):
        return False
    scores = Wide(problem.X @ found.w + located.b)
    curvatures = loss.derivative_bounds(scores, problem.label_bounds).least_curvatures
    return bool(np.isfinite(scores.hi).all() and not np.any(curvatures))


@np.errstate(all="ignore")
def why_classes_undecided(problem: Problem, point: Floats) -> str:
    """`why_undecided` for the multinomial loss, whose solver gave up at this point."""
    loose = columns.loose_columns(problem, np.abs(Point(point).w).max(axis=0))
    is_searchable = len(problem.y) and np.isfinite(problem.design.scale).all()
    return why_undecided(problem, columns.suspect_columns(problem, loose) if is_searchable else {})


def why_undecided(problem: Problem, groups: dict[tuple[int, ...], list[int]] | None = None) -> str:
    """The likely cause, and its remedy. `groups` holds the columns that seem dependent."""
    if groups:
        names = columns.column_names(problem, columns.involved_columns(groups))
        return f"{names} dependent, or nearly so; drop one, or use a positive lam"
    if not len(problem.y):
        return "no row has a positive weight"
    if problem.penalty.A.nullity:
        return (
            "the objective may be flat, or too ill-conditioned for doubles, in a direction without "
            "a ridge; put one on every weight, or rescale the columns"
        )
    return "the problem is too ill-conditioned for doubles; rescale the columns, or raise lam"
