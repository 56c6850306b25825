"""A proof that there is no minimiser: a direction along which the objective falls for ever."""

import numpy as np

from verifiedml.linear.losses.multinomial import Multinomial, own_class
from verifiedml.linear.point import stack
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.exact import Rationals, exact_product, nearest_floats


def free_directions(problem: Problem) -> tuple[Floats, Floats]:
    """For each entry of (w, b), the least and the greatest sign that costs no penalty."""
    A, box, features = problem.penalty.A, problem.separable, problem.X.shape[1]
    falls = rises = np.full(features, A.exact == 0 if A.nullity and not A.is_full else False)
    if box:
        falls, rises = falls & (box.l1.mid == 0) & np.isinf([box.lower, box.upper])
    intercept = problem.learner.intercept
    return -stack(falls, intercept), stack(rises, intercept)


def falls_for_ever(problem: Problem, direction: Rationals) -> bool:
    """Whether no row's loss rises along it, and some row's strictly falls. It has a row a class."""
    least, greatest = free_directions(problem)
    if ((direction < 0) & (least == 0)).any() or ((direction > 0) & (greatest == 0)).any():
        return False
    moves = [problem.design.times(Ball.rounded(row)) for row in nearest_floats(direction)]
    gains, is_strict = _gains(problem, np.array([each.mid for each in moves]), problem.y)
    if is_strict.all() and (gains > 4 * max(each.rad for each in moves)).all():
        return bool(gains.size)
    columns = np.flatnonzero((direction != 0).any(axis=0))
    if not len(columns):
        return False
    rows = problem.distinct_exact_rows(columns, with_labels=True)
    exact_moves = exact_product(direction[:, columns], rows[:, :-1].T)
    gains, is_strict = _gains(problem, exact_moves, nearest_floats(rows[:, -1]))
    return bool((gains >= 0).all() and gains.any() and not gains[~is_strict].any())


def _gains(problem: Problem, moves: np.ndarray, y: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Numbers that must not be negative, and which of them may be positive."""
    if isinstance(problem.loss, Multinomial):
        gains = (moves[own_class(y)] - moves)[np.arange(len(moves))[:, None] != y]
        return gains, np.ones(gains.shape, dtype=bool)
    sides = problem.loss.falling_sides(y)
    return np.where(sides < 0, -moves[0], moves[0]), sides != 0


def why_no_class_minimiser(problem: Problem, classes: int) -> str | None:
    """For a problem whose weights are all positive."""
    missing = np.setdiff1d(np.arange(classes), problem.y)
    if problem.learner.intercept and 0 < len(missing) < classes:
        return (
            f"class {missing[0]} has no weight, so a smaller b for it always lowers the objective"
        )
    return None
