"""Iterative refinement: from a solution in doubles to one that is right to the last digit."""

from dataclasses import replace

import numpy as np

from verifiedml.linear.checker import Hint
from verifiedml.linear.checker.terms import stationarity
from verifiedml.linear.losses.base import PiecewiseLinearLoss, SmoothLoss
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.newton import smooth_response
from verifiedml.linear.solvers.system import (
    StepSolver,
    is_direct,
    penalty_gradient,
    row_sum,
    scores,
    squared_lengths,
    step_solver,
)
from verifiedml.numerics.arrays import Floats, Matrix, equal_rows
from verifiedml.numerics.wide import Wide

# A row on the margin is a constraint. This stiffness stands in for one, and keeps copies solvable.
_STIFFNESS = 1e13
_ITERATIVE_STIFFNESS = 1e8
_MAX_SWEEPS = 12


def refine(problem: Problem, centred: Centred, hint: Hint, depth: int) -> Hint:
    """One Newton step from accurate residuals."""
    residual = stationarity(problem, hint.point, hint.multipliers, depth)
    imbalance = centred.row_sum(-residual.stacked.mid)
    match problem.loss:
        case SmoothLoss() as loss:
            return _refine_smooth(problem, loss, centred, hint, imbalance, depth)
        case PiecewiseLinearLoss() as loss:
            return _refine_on_kinks(problem, loss, centred, hint, imbalance, depth)
    raise NotImplementedError(f"no solver covers the loss {problem.loss.formula}")


def _moved(hint: Hint, centred: Centred, step: Floats) -> Point[Wide]:
    return Point(hint.point.stacked.moved(centred.point(step)))


def _refine_smooth(
    problem: Problem, loss: SmoothLoss, centred: Centred, hint: Hint, imbalance: Floats, depth: int
) -> Hint:
    z = problem.design.times_accurately(hint.point.stacked, depth)
    wanted, curvatures = smooth_response(problem, loss)(z.hi)
    shortfall = (wanted - hint.multipliers.hi) - curvatures * z.lo - hint.multipliers.lo
    step, change = step_solver(problem, centred.X, curvatures)(imbalance, shortfall)
    return Hint(_moved(hint, centred, step), hint.multipliers.moved(change))


def _refine_on_kinks(
    problem: Problem,
    loss: PiecewiseLinearLoss,
    centred: Centred,
    hint: Hint,
    imbalance: Floats,
    depth: int,
) -> Hint:
    low, high = loss.multiplier_bounds(problem.y, problem.weights)
    multipliers = hint.multipliers.hi
    to_bound = np.minimum(multipliers - low, high - multipliers)
    free = np.flatnonzero(to_bound > 0)
    if not len(free):
        step = stack(problem.penalty.A.solve(Point(imbalance).w) / problem.penalty.lam, 0.0)
        point = _moved(hint, centred, step)
        return hint if problem.learner.A.nullity else replace(hint, point=point)

    z = problem.design.times_accurately(hint.point.stacked, depth + 1, free)
    X = centred.X if len(free) == len(to_bound) else centred.X[free]
    length = max(squared_lengths(problem, X).max(), 1 / problem.weights[free].max())
    stiffness = np.full(
        len(free), (_STIFFNESS if is_direct(problem, len(free)) else _ITERATIVE_STIFFNESS) / length
    )
    solve = step_solver(problem, X, stiffness)
    # The slack charges a miss of the margin α on one side, and s − α on the other. Where the two
    # are far apart, aim slightly to the cheap side.
    lopsided = to_bound[free] < 1e-3 * problem.weights[free]
    side = np.sign(low + high - 2 * multipliers)[free] * lopsided
    miss = z.plus(-problem.y[free]).ball
    aim = side * (1e-12 * np.abs(miss.mid).max() + 4 * miss.rad)
    step, change = _hold_margins(problem, X, solve, stiffness, imbalance, aim - miss.mid)

    changes = np.zeros(len(to_bound))
    changes[free] = change
    moved = hint.multipliers.moved(changes)
    clipped = np.clip(moved.hi, low, high)
    is_free = (clipped > low) & (clipped < high)
    refined = Hint(_moved(hint, centred, step), Wide(clipped, moved.lo * is_free))
    if not problem.learner.intercept:
        return refined
    probed = int(np.argmax(to_bound))
    marked = equal_rows(problem.X, free, probed).astype(float)
    probe, _ = _hold_margins(problem, X, solve, stiffness, 0 * imbalance, marked)
    return replace(refined, probe=centred.point(probe), probed=probed)


def _hold_margins(
    problem: Problem,
    X: Matrix,
    solve: StepSolver,
    stiffness: Floats,
    imbalance: Floats,
    moves: Floats,
) -> tuple[Floats, Floats]:
    """The step that removes `imbalance` and moves these rows' scores by exactly `moves`."""
    step, change, earlier = np.zeros_like(imbalance), np.zeros_like(moves), np.inf
    for _ in range(_MAX_SWEEPS):
        unbalanced = imbalance - penalty_gradient(problem, step) + row_sum(X, change)
        more_step, more_change = solve(unbalanced, stiffness * (moves - scores(X, step)))
        size = np.abs(more_step).max()
        if not size < earlier:
            break
        step, change, earlier = step + more_step, change + more_change, size
        if size <= 1e-13 * np.abs(step).max():
            break
    return step, change
