"""The minimisers of a piecewise linear loss without a quadratic penalty, in exact arithmetic.

Take multipliers that lie within their ranges. They bound the objective from below by a linear
function plus the weights' own terms. A point attains that bound's least value exactly if each score
and weight lies where its multiplier is a subgradient. If there are such points, they are the
minimisers.
"""

import math

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.dependent_columns import where_subgradient
from verifiedml.linear.checker.polyhedra import ExactPolyhedron, MinimiserSet
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.problem import Problem
from verifiedml.numerics.exact import Rationals, exact_product, rational, rationals


def exact_levels(problem: Problem, loss: PiecewiseLinearLoss) -> Rationals:
    """`loss.levels`, without rounding."""
    passed = np.arange(len(loss.offsets) + 1, dtype=object)[:, None]
    falls = loss.falls(problem.y).astype(int).astype(object)
    return np.asarray(rationals(problem.weights, "") * (loss.share * falls - loss.jump * passed))


def minimisers_for(
    problem: Problem, loss: PiecewiseLinearLoss, multipliers: Rationals
) -> MinimiserSet | None:
    """The set is empty unless the multipliers are optimal."""
    levels = exact_levels(problem, loss)
    if problem.learner.exact_lam or ((multipliers > levels[0]) | (multipliers < levels[-1])).any():
        return None
    rows = problem.exact_rows(np.arange(problem.X.shape[1] + 1))
    labels = rationals(problem.y, "") if problem.exact_y is None else problem.exact_y
    # Each constraint is a row, and the least and the greatest value that it may have.
    constraints: list[tuple[Rationals, fmpq | None, fmpq | None]] = []
    offsets = [None, *(rational(offset, "") for offset in loss.offsets), None]
    first, last = (levels > multipliers).sum(axis=0), (levels >= multipliers).sum(axis=0)
    for row, label, *places in zip(rows, labels, first, last, strict=True):
        low, high = (offsets[place] for place in places)
        constraints.append(
            (row, None if low is None else label + low, None if high is None else label + high)
        )
    slopes = exact_product(multipliers[None], rows)[0]
    axes = rationals(np.eye(len(slopes)), "")
    for axis, *parts in zip(axes, slopes, *problem.exact_kinks(), strict=True):
        least, greatest = where_subgradient(*parts)
        if least == math.inf or greatest == -math.inf:
            return None
        ends = (rational(end, "") if math.isfinite(end) else None for end in (least, greatest))
        constraints.append((axis, next(ends), next(ends)))

    equations = [(row, low) for row, low, high in constraints if low is not None and low == high]
    sides = [(-row, -low) for row, low, high in constraints if low is not None and low != high]
    sides += [(row, high) for row, low, high in constraints if high is not None and low != high]
    matrix, limits = (np.array(part, dtype=object) for part in zip(*equations, *sides, strict=True))
    polyhedron, size = ExactPolyhedron(matrix, limits, len(equations)), len(slopes)
    reason = "ties among the rows leave the objective flat"
    return MinimiserSet(
        np.zeros(size), np.full(size, np.inf), np.arange(size), polyhedron, -math.inf, reason
    )
