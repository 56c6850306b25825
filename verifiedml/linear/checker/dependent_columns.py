"""The minimisers where some columns of [X, 1] are combinations of others, and have no ridge.

Hold the dependent weights at 0, and let the rest have the one minimiser θ*. If each column that a
combination uses is off its kinks there, its gradient is known exactly: minus the slope of its L1
term. So is the dependent column's. If minus that is a subgradient at 0, θ* minimises the whole
problem. The other minimisers have the same scores, and each of their weights has that same
subgradient.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.enclosure import Enclosure
from verifiedml.linear.checker.polyhedra import ExactPolyhedron, MinimiserSet
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Integers
from verifiedml.numerics.balls import Ball, above, below, norm_above
from verifiedml.numerics.exact import Rationals, exact_product, rationals

# A denominator with more bits than this makes a projection slow.
_LONG = 256


@dataclass(frozen=True, eq=False)
class Dependence:
    """The columns `dependent` equal the columns `basis` times `coefficients`. b's comes last."""

    basis: Integers
    dependent: Integers
    coefficients: Rationals

    def holds_in(self, problem: Problem) -> bool:
        """Whether it is exactly true, and no quadratic penalty acts on these columns."""
        columns, features = np.append(self.basis, self.dependent), problem.X.shape[1]
        A, weights = problem.penalty.A, columns[columns < features]
        is_distinct = len(set(columns.tolist())) == len(columns) and columns.min() >= 0
        is_allowed = (
            columns.max() < features + problem.learner.intercept and features not in self.dependent
        )
        if not (is_distinct and is_allowed and A.nullity and not A.exact[weights].any()):
            return False
        rows = problem.distinct_exact_rows(columns)
        combined = exact_product(rows[:, : len(self.basis)], self.coefficients)
        return bool((combined == rows[:, len(self.basis) :]).all())


def minimisers_with(
    problem: Problem,
    dependences: list[Dependence],
    enclose: Callable[[Problem], Enclosure],
    reason: str,
) -> MinimiserSet | None:
    """`enclose` is asked for the minimisers of the problem without the dependent columns."""
    dependent = np.concatenate([each.dependent for each in dependences])
    basis = np.unique(np.concatenate([each.basis for each in dependences]))
    moving, features = np.append(basis, dependent), problem.X.shape[1]
    if len(set(moving)) < len(moving) or not all(each.holds_in(problem) for each in dependences):
        return None
    kept = np.delete(np.arange(features), dependent)
    reduced = enclose(problem.on_columns(kept)) if len(kept) else None
    if not (reduced and reduced.unique and reduced.width < math.inf):
        return None

    centre, radii = np.zeros((2, features + 1))
    centre[kept], radii[kept] = reduced.w, reduced.radii
    b_ends = np.array([reduced.least_b[0], reduced.greatest_b[1]])
    centre[-1] = b_ends.mean()
    radii[-1] = (Ball(b_ends) - Ball(centre[-1])).largest.max()
    box = problem.separable and problem.separable.with_intercept(True)
    to_kinks = box.to_kinks(centre)[basis] if box else np.full(len(basis), np.inf)
    if not (to_kinks > 4 * radii[basis]).all():
        return None
    polyhedron = _same_scores_and_subgradients(problem, dependences, basis, centre[basis])
    if polyhedron is None:
        return None

    # Both sets hold their centres well inside the basis weights' ranges. So a point of one that
    # moves this share of the way to its centre stays in range when it is shifted to the other.
    stretch = float(above(2 * radii[basis] / below(to_kinks)).max(initial=0.0))
    error = above(reduced.w_radius + radii[-1] + stretch * norm_above(radii))
    radii[moving] = np.inf
    return MinimiserSet(
        centre, radii, moving, polyhedron, reduced.value_floor, reason, error, stretch
    )


def _same_scores_and_subgradients(
    problem: Problem, dependences: list[Dependence], basis: Integers, values: Floats
) -> ExactPolyhedron | None:
    """In the basis weights, which have these values off their kinks, and then the dependent ones.

    None if some dependent weight would rather not be 0.
    """
    dependent = np.concatenate([each.dependent for each in dependences])
    coefficients = np.full((len(basis), len(dependent)), fmpq(0))
    for each in dependences:
        columns = np.flatnonzero(np.isin(dependent, each.dependent))
        coefficients[np.ix_(np.searchsorted(basis, each.basis), columns)] = each.coefficients
    moving = np.append(basis, dependent)
    l1, lower, upper = (part[moving] for part in problem.exact_kinks())
    slopes = l1[: len(basis)] * np.sign(values).astype(int)
    slopes = np.append(slopes, slopes @ coefficients)
    ranges = [where_subgradient(*parts) for parts in zip(slopes, l1, lower, upper, strict=True)]
    if not all(low <= 0 <= high for low, high in ranges[len(basis) :]):
        return None

    axes = rationals(np.eye(len(slopes)), "")
    # Either matrix says that the scores stay, as a unique minimiser has an independent basis.
    # On wide data the coefficients have far more digits than the rows.
    same_scores = (
        problem.distinct_exact_rows(moving)
        if any(each.q.bit_length() > _LONG for each in coefficients.flat)
        else np.hstack([axes[: len(basis), : len(basis)], coefficients])
    )
    rows, limits = list(same_scores), list(same_scores[:, : len(basis)] @ rationals(values, ""))
    for axis, (low, high) in zip(axes, ranges, strict=True):
        for sign, end in (-1, low), (1, high):
            if math.isfinite(end):
                rows.append(sign * axis)
                limits.append(sign * end)
    matrix = np.array(rows).reshape(-1, len(slopes))
    return ExactPolyhedron(matrix, rationals(limits, ""), equations=len(same_scores))


def where_subgradient(slope: fmpq, l1: fmpq, lower: float, upper: float) -> tuple[float, float]:
    """The w at which l1·|w|, within its bounds, has this subgradient. It may be an infinite end."""
    least = upper if slope > l1 else lower if slope <= -l1 else 0.0
    greatest = lower if slope < -l1 else upper if slope >= l1 else 0.0
    return min(max(least, lower), upper), min(max(greatest, lower), upper)
