"""How far the optimal multipliers of a piecewise linear loss can be from the hinted ones.

A kink of a row is settled if every minimiser has the row on one side of it, and the hint has that
side's level. For each weight that is off its own kinks, and for b, stationarity then says

    Σ (aᵢ* − aᵢ)·xᵢⱼ = ρⱼ + (λA·Δw)ⱼ,    over the unsettled rows alone.

If those rows are independent, that bounds each aᵢ* − aᵢ. Copies of a row count as one.
"""

import math

import numpy as np

from verifiedml.linear.checker.enclosure import Enclosure
from verifiedml.linear.checker.weights import gradient_radii
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Integers, Mask, is_sparse
from verifiedml.numerics.balls import Ball, above, below, gamma, norm_above, sum_above
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.products import Design


def held_rows(
    problem: Problem, found: Enclosure, residual: Point[Ball], unsettled: Mask, to_bound: Floats
) -> tuple[Mask, float]:
    """Which kinks every minimiser is proven to have its row on, and a bound on the drift.

    The drift is Σ|aᵢ* − aᵢ|, with the copies of a row added up first.
    """
    held = np.zeros_like(unsettled)
    kinks, rows = np.nonzero(unsettled)
    if not len(rows):
        return held, 0.0
    first, group = _copies(problem, rows, kinks)
    errors = _multiplier_errors(problem, found, residual, rows[first])
    if errors is None:
        return held, math.inf
    # Off the kink, all copies would be at the same end. A low part takes at most a quarter.
    room = below(np.bincount(group, to_bound[unsettled]).astype(float) * (0.75 - gamma(len(rows))))
    held[unsettled] = (room > errors)[group]
    return held, sum_above(errors)


def _copies(problem: Problem, rows: Integers, kinks: Integers) -> tuple[Integers, Integers]:
    """The first of each set of equal rows with the same label and kink, and each one's set."""
    X, each = problem.X[rows], np.arange(len(rows))
    # Equal sums only suggest copies. Not BLAS, which may round equal rows differently.
    fingerprints = (X * np.sqrt(np.arange(2, X.shape[1] + 2))).sum(axis=1)
    keys = np.column_stack([fingerprints, problem.y[rows], kinks])
    _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    is_exact = problem.exact_X is None and problem.exact_y is None
    return (first, group) if is_exact and not (X[first[group]] != X).sum() else (each, each)


def _multiplier_errors(
    problem: Problem, found: Enclosure, residual: Point[Ball], rows: Integers
) -> Floats | None:
    separable, intercept = problem.separable, problem.learner.intercept
    to_kinks = separable.to_kinks(found.w) if separable else np.full(len(found.w), np.inf)
    columns = np.flatnonzero(to_kinks > found.radii)
    if len(rows) > len(columns) + intercept or not problem.may_form_square(len(rows)):
        return None
    # Each equation is divided by its column's scale.
    weights = 1 / problem.design.scale[columns]
    sizes = above(above(residual.w.largest + gradient_radii(problem, found))[columns] * weights)
    size = norm_above(np.append(sizes, residual.b.largest))
    transposed = problem.X[rows][:, columns].T
    transposed = transposed.tocsr() if is_sparse(transposed) else transposed
    design = Design(transposed, rounded=problem.design.rounded)
    floor = diagonal_floor(design.gram_ball(weights)[:-1, :-1] + Ball(float(intercept)))
    return None if floor is None else above(size / below(np.sqrt(floor)))
