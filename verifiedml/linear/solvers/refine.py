"""Iterative refinement: from a solution in doubles to one that is right to the last digit."""

from dataclasses import replace

import numpy as np

from verifiedml.linear.checker import Hint
from verifiedml.linear.checker.levels import FeasibleMultipliers
from verifiedml.linear.checker.terms import stationarity
from verifiedml.linear.losses.base import PiecewiseLinearLoss, SmoothLoss
from verifiedml.linear.point import Point, stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.faces import Face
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
from verifiedml.numerics.inverses import LinearMap
from verifiedml.numerics.wide import Wide

# A row on the margin is a constraint. This stiffness stands in for one, and keeps copies solvable.
_STIFFNESS = 1e13
_ITERATIVE_STIFFNESS = 1e8
_MAX_SWEEPS = 12


def refine(problem: Problem, centred: Centred, hint: Hint, depth: int) -> Hint:
    """One Newton step from accurate residuals. Weights that are on kinks stay there."""
    if isinstance(problem.loss, PiecewiseLinearLoss) and problem.loss.share != 1:
        feasible = FeasibleMultipliers.near(problem, problem.loss, hint.multipliers)
        hint = replace(hint, multipliers=feasible.multipliers)  # with the levels' low parts
    residual = stationarity(problem, hint.point, hint.multipliers, depth).stacked.mid
    w, is_free = hint.point.w.hi, np.ones(problem.X.shape[1], dtype=bool)
    if separable := problem.separable:
        residual[:-1], is_free = separable.violations(w, residual[:-1]), ~separable.on_kinks(w)
    face = Face.of(problem, centred.X, np.flatnonzero(is_free))
    imbalance = face.part(centred.row_sum(-residual))

    def uncentred(step: Floats) -> Floats:
        return centred.point(face.whole(step))

    match problem.loss:
        case SmoothLoss() as loss:
            return _refine_smooth(problem, loss, face.problem, uncentred, hint, imbalance, depth)
        case PiecewiseLinearLoss() as loss:
            return _refine_on_kinks(problem, loss, face.problem, uncentred, hint, imbalance, depth)
    raise NotImplementedError(f"no solver covers the loss {problem.loss.formula}")


def _moved(hint: Hint, step: Floats) -> Point[Wide]:
    return Point(hint.point.stacked.moved(step))


def _refine_smooth(
    problem: Problem,
    loss: SmoothLoss,
    face: Problem,
    uncentred: LinearMap,
    hint: Hint,
    imbalance: Floats,
    depth: int,
) -> Hint:
    z = problem.design.times_accurately(hint.point.stacked, depth)
    wanted, curvatures = smooth_response(problem, loss)(z.hi)
    shortfall = (wanted - hint.multipliers.hi) - curvatures * z.lo - hint.multipliers.lo
    step, change = step_solver(face, face.X, curvatures)(imbalance, shortfall)
    return Hint(_moved(hint, uncentred(step)), hint.multipliers.moved(change))


def _refine_on_kinks(
    problem: Problem,
    loss: PiecewiseLinearLoss,
    face: Problem,
    uncentred: LinearMap,
    hint: Hint,
    imbalance: Floats,
    depth: int,
) -> Hint:
    levels, multipliers = loss.levels(problem.y, problem.weights).hi, hint.multipliers.hi
    kinks, every = (multipliers < levels[1:-1]).sum(axis=0), np.arange(len(multipliers))
    high, low = levels[kinks, every], levels[kinks + 1, every]
    to_bound = np.minimum(multipliers - low, high - multipliers)
    free = np.flatnonzero(to_bound > 0)
    if not len(free):
        if face.penalty.A.nullity:
            return hint
        step = stack(face.penalty.A.solve(Point(imbalance).w) / face.penalty.lam, 0.0)
        return replace(hint, point=_moved(hint, uncentred(step)))

    z = problem.design.times_accurately(hint.point.stacked, depth + 1, free)
    X = face.X if len(free) == len(to_bound) else face.X[free]
    length = max(squared_lengths(face, X).max(), 1 / problem.weights[free].max())
    stiffness = np.full(
        len(free), (_STIFFNESS if is_direct(face, len(free)) else _ITERATIVE_STIFFNESS) / length
    )
    solve = step_solver(face, X, stiffness)
    # The slack charges a miss of the kink by the multiplier's distance from one end or the other.
    # Where the two are far apart, aim slightly to the cheap side.
    lopsided = to_bound[free] < 1e-3 * problem.weights[free]
    side = np.sign(low + high - 2 * multipliers)[free] * lopsided
    miss = z.plus(-problem.y[free], -np.take(loss.offsets, kinks[free])).ball
    aim = side * (1e-12 * np.abs(miss.mid).max() + 4 * miss.rad)
    step, change = _hold_margins(face, X, solve, stiffness, imbalance, aim - miss.mid)

    changes = np.zeros(len(to_bound))
    changes[free] = change
    moved = hint.multipliers.moved(changes)
    clipped = np.clip(moved.hi, low, high)
    is_free = (clipped > low) & (clipped < high)
    refined = Hint(_moved(hint, uncentred(step)), Wide(clipped, moved.lo * is_free))
    if not (problem.learner.intercept and loss.is_classifier) or problem.separable:
        return refined
    probed = int(np.argmax(to_bound))
    marked = equal_rows(problem.X, free, probed).astype(float)
    probe, _ = _hold_margins(face, X, solve, stiffness, 0 * imbalance, marked)
    return replace(refined, probe=uncentred(probe), probed=probed)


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
