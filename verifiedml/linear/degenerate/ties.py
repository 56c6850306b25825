"""Exact multipliers for a piecewise linear loss, from those of the interior-point method."""

import numpy as np
from flint import fmpq

from verifiedml.linear.checker import exact
from verifiedml.linear.checker.linear_programs import exact_levels, minimisers_for
from verifiedml.linear.checker.polyhedra import MinimiserSet
from verifiedml.linear.degenerate.columns import MAX_MOVING
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.interior_point import minimise_by_interior_point
from verifiedml.numerics.exact import exact_matrix, exact_product, pivot_columns, rationals


def minimisers_by_ties(problem: Problem, loss: PiecewiseLinearLoss) -> MinimiserSet | None:
    """For a problem without a quadratic penalty."""
    is_small = exact.is_small(problem) and problem.X.shape[1] <= MAX_MOVING
    if problem.learner.exact_lam or not (is_small and len(problem.y)):
        return None
    centred = Centred.of(problem)
    # Its multipliers lie in the middle of the optimal ones, so a small correction stays in range.
    state = minimise_by_interior_point(problem, loss, centred.X)
    if not np.isfinite(state.point).all() or not np.isfinite(state.multipliers).all():
        return None
    distances = np.abs(state.multipliers - loss.levels(problem.y, problem.weights).hi)
    room, levels = distances.min(axis=0), exact_levels(problem, loss)
    multipliers = levels[distances.argmin(axis=0), np.arange(len(room))]
    free = np.argsort(-room, kind="stable")[: np.count_nonzero(room)]
    multipliers[free] = rationals(state.multipliers[free], "")

    # Each weight that is off its kinks fixes one sum of the multipliers.
    w, (l1, _, _) = state.point[:-1], problem.exact_kinks()
    is_off = ~problem.separable.on_kinks(w) if problem.separable else np.ones(len(w), dtype=bool)
    columns = np.flatnonzero(np.append(is_off, problem.learner.intercept))
    rows = problem.exact_rows(np.arange(len(w) + 1))
    slopes = l1 * np.sign(state.point).astype(int)
    missing = (slopes - exact_product(multipliers[None], rows)[0])[columns]
    system = exact_matrix(np.column_stack([rows[free][:, columns].T, missing]))
    reduced, _ = system.rref()
    for equation, pivot in enumerate(pivot_columns(system)):
        if pivot == len(free):
            return None
        multipliers[free[pivot]] += fmpq(reduced[equation, len(free)])
    return minimisers_for(problem, loss, multipliers)
