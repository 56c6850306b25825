"""Looks for a direction that separates the classes, or the counts that are 0 from the rest."""

from typing import Any

import numpy as np

from verifiedml.linear.checker import exact
from verifiedml.linear.checker.separation import falls_for_ever, free_directions
from verifiedml.linear.degenerate.columns import column_names
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Mask, Matrix
from verifiedml.numerics.exact import Rationals, exact_matrix, pivot_columns, rationals

_MAX_ENTRIES = 2_000_000


def why_unbounded(problem: Problem, point: Floats) -> str | None:
    """A proven reason why there is no minimiser. `point` is where the solver gave up."""
    point, (least, greatest) = np.atleast_2d(point), free_directions(problem)
    if not (least.any() or greatest.any()):
        return None
    direction = np.where(point < 0, -least, greatest) * np.nan_to_num(point)
    found = rationals(direction, "")
    if not falls_for_ever(problem, found):
        sparsest = _by_linear_program(problem, len(point))
        if sparsest is None or not falls_for_ever(problem, sparsest):
            return None
        found = sparsest
    columns = np.flatnonzero((found != 0).any(axis=0)).tolist()
    what = "classes" if problem.loss.is_classifier else "rows with y = 0"
    return (
        f"{column_names(problem, columns)} enough to separate the {what}, wholly or in part, so "
        "the objective falls for ever; a positive lam or l1 would give it a minimiser"
    )


def _by_linear_program(problem: Problem, classes: int) -> Rationals | None:
    """The direction of least L1 norm whose gains add up to 1 a row."""
    from scipy import optimize, sparse

    if problem.X.size * classes**2 > _MAX_ENTRIES or problem.exact_X is not None:
        return None
    gains, may_gain = _gain_matrix(problem, classes)
    scale = np.tile(problem.design.scale, classes)
    both_ways: Matrix = sparse.hstack([gains * (1 / scale), gains * (-1 / scale)], format="csr")
    least, greatest = (np.tile(each, classes) for each in free_directions(problem))
    rising = both_ways[np.flatnonzero(may_gain)]
    linprog: Any = optimize.linprog
    result = linprog(
        np.ones(2 * len(scale)),
        sparse.vstack([-rising, -rising.sum(axis=0)[None]]),
        np.append(np.zeros(rising.shape[0]), -rising.shape[0]),
        both_ways[np.flatnonzero(~may_gain)],
        np.zeros(np.count_nonzero(~may_gain)),
        np.column_stack(
            [np.zeros(2 * len(scale)), np.where(np.append(greatest, least), np.inf, 0)]
        ),
    )
    if result.x is None or not rising.shape[0]:
        return None
    direction = np.subtract(*np.split(result.x, 2))
    used = np.flatnonzero(np.abs(direction) > 1e-9 * np.abs(direction).max())
    if len(used) > exact.MAX_RANK:
        return None
    # The rows that gain nothing fix the direction, up to its length.
    tight = gains[np.flatnonzero(np.abs(both_ways @ result.x) < 1e-7)][:, used].toarray()
    system = exact_matrix(rationals(np.unique(tight, axis=0), ""))
    values, pivots = rationals((direction / scale)[used], ""), pivot_columns(system)
    values[pivots] = 0
    reduced = np.array(system.rref()[0].entries(), dtype=object).reshape(-1, len(used))
    values[pivots] = -reduced[: len(pivots)] @ values
    found = rationals(np.zeros(len(scale)), "")
    found[used] = values
    return found.reshape(classes, -1)


def _gain_matrix(problem: Problem, classes: int) -> tuple[Matrix, Mask]:
    """Its products with a direction must not be negative. Those marked may be positive."""
    from scipy.sparse import csr_array, hstack, vstack

    y = problem.y
    rows: Matrix = hstack([csr_array(problem.X), csr_array(np.ones((len(y), 1)))], format="csr")
    if not isinstance(problem.loss, Multinomial):
        sides = problem.loss.falling_sides(y)
        return csr_array(rows * np.where(sides < 0, -1.0, 1.0)[:, None]), sides != 0
    blocks = [
        hstack(
            [rows * (1.0 * (y == k) - (k == other))[:, None] for k in range(classes)], format="csr"
        )[np.flatnonzero(y != other)]
        for other in range(classes)
    ]
    gains = vstack(blocks, format="csr")
    return gains, np.ones(gains.shape[0], dtype=bool)
