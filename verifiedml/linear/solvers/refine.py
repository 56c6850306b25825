"""Iterative refinement: from a solution in doubles to one that is right to the last digit."""

from dataclasses import replace

import numpy as np

from verifiedml.linear.checker import Hint
from verifiedml.linear.checker.terms import stationarity
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.newton import smooth_response
from verifiedml.linear.solvers.svm import multiplier_bounds
from verifiedml.linear.solvers.system import (
    StepSolver,
    is_direct,
    penalty_pull,
    pull,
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
    imbalance = centred.pull(-stationarity(problem, hint.point, hint.multipliers, depth).mid)
    if problem.learner.loss == "svm":
        return _refine_svm(problem, centred, hint, imbalance, depth)
    z = problem.design.times_accurately(hint.point, depth)
    wanted, curvatures = smooth_response(problem)(z.hi)
    shortfall = (wanted - hint.multipliers.hi) - curvatures * z.lo - hint.multipliers.lo
    step, change = step_solver(problem, centred.X, curvatures)(imbalance, shortfall)
    return Hint(hint.point.moved(centred.point(step)), hint.multipliers.moved(change))


def _refine_svm(
    problem: Problem, centred: Centred, hint: Hint, imbalance: Floats, depth: int
) -> Hint:
    (low, high), multipliers = multiplier_bounds(problem), hint.multipliers.hi
    room = np.minimum(multipliers - low, high - multipliers)
    free = np.flatnonzero(room > 0)
    if not len(free):
        step = np.append(problem.learner.A.solve(imbalance[:-1]) / problem.learner.float_lam, 0.0)
        moved = hint.point.moved(centred.point(step))
        return hint if problem.learner.A.nullity else replace(hint, point=moved)

    excess = problem.design.times_accurately(hint.point, depth + 1, free).plus(-problem.y[free])
    X = centred.X if len(free) == len(room) else centred.X[free]
    length = max(squared_lengths(problem, X).max(), 1 / problem.weights[free].max())
    stiffness = np.full(
        len(free), (_STIFFNESS if is_direct(problem, len(free)) else _ITERATIVE_STIFFNESS) / length
    )
    solve = step_solver(problem, X, stiffness)
    # Missing the margin costs a row its share on one side and the rest of its weight on the other.
    # Where the two are far apart, aim a hair to the cheap side.
    lopsided = room[free] < 1e-3 * problem.weights[free]
    side = np.sign(low + high - 2 * multipliers)[free] * lopsided
    miss = excess.ball
    aim = side * (1e-12 * np.abs(miss.mid).max() + 4 * miss.rad)
    step, change = _hold_margins(problem, X, solve, stiffness, imbalance, aim - miss.mid)

    changes = np.zeros(len(room))
    changes[free] = change
    moved = hint.multipliers.moved(changes)
    clipped = np.clip(moved.hi, low, high)
    is_free = (clipped > low) & (clipped < high)
    refined = Hint(hint.point.moved(centred.point(step)), Wide(clipped, moved.lo * is_free))
    if not problem.learner.intercept:
        return refined
    probed = int(np.argmax(room))
    marked = equal_rows(problem.X, free, probed).astype(float)
    probe, _ = _hold_margins(problem, X, solve, stiffness, 0 * imbalance, marked)
    return replace(refined, probe=centred.point(probe), probed=probed)


def _hold_margins(
    problem: Problem, X: Matrix, solve: StepSolver, stiffness: Floats, force: Floats, moves: Floats
) -> tuple[Floats, Floats]:
    """The step that balances `force` and moves these rows' scores by exactly `moves`."""
    step, change, earlier = np.zeros_like(force), np.zeros_like(moves), np.inf
    for _ in range(_MAX_SWEEPS):
        unbalanced = force - penalty_pull(problem, step) + pull(X, change)
        more_step, more_change = solve(unbalanced, stiffness * (moves - scores(X, step)))
        size = np.abs(more_step).max()
        if not size < earlier:
            break
        step, change, earlier = step + more_step, change + more_change, size
        if size <= 1e-13 * np.abs(step).max():
            break
    return step, change
