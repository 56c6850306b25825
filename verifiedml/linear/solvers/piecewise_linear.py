"""The SVM with a quadratic penalty, by the method of multipliers.

Each stage rounds the kink over a band of scores, minimises that by Newton's method, and
keeps the multipliers it ends on. Only the rows inside the band have curvature, and only those near
it take part, so late stages are cheap.
"""

import math
from dataclasses import dataclass

import numpy as np

from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.newton import Iterate, line_search
from verifiedml.linear.solvers.system import (
    StepSolver,
    is_direct,
    penalty_gradient,
    row_sum,
    scores,
    squared_lengths,
    step_solver,
)
from verifiedml.numerics.arrays import Floats, Integers, Mask, Matrix

_NARROWING = 4.0
# The first stage's rows outweigh the penalty by at most this, which keeps it well conditioned.
_FIRST_LEVERAGE = 1e6
_NARROW = 1e-9
_MAX_STAGES = 80
_MAX_STEPS = 150
# For conjugate gradients: while rows still enter and leave the band, and for the step after that.
_LOOSE, _FINAL = 1e-2, 1e-5


def minimise_piecewise_linear(problem: Problem, loss: PiecewiseLinearLoss, X: Matrix) -> Iterate:
    """A minimiser whose multipliers tell which rows are on their kinks."""
    state, weights = Iterate.zero(X), problem.weights
    high, low = loss.levels(problem.y, weights).hi
    if not len(weights):
        return state
    # How far a row's own multiplier can move its score.
    leverage = float(np.mean(weights * squared_lengths(problem, X)))
    unit = min(leverage or 1.0, 1.0)
    # Under a strong penalty b is near ±1, and the scores differ only in digits that b would hide.
    origin = np.sign(weights @ problem.y) if problem.learner.intercept and unit < 1e-3 else 0.0
    kinks = problem.y - origin

    band, last_band, travel = max(1.0, leverage / _FIRST_LEVERAGE), 1e-13 * unit, math.inf
    inside, clearance = np.zeros(len(kinks), dtype=bool), np.zeros(len(kinks))
    for _ in range(_MAX_STAGES):
        near = np.flatnonzero(clearance <= travel / 2)
        rows, X_near = (near, X[near]) if 2 * len(near) < len(kinks) else (slice(None), X)
        held = state.multipliers.copy()
        held[rows] = 0
        stage = _Stage(
            problem,
            X_near,
            kinks[rows],
            weights[rows] / band,
            low[rows],
            high[rows],
            row_sum(X, held),
        )
        trial = Iterate(
            state.point.copy(), state.scores[rows].copy(), state.multipliers[rows].copy()
        )
        has_converged = stage.minimise(trial, inside[rows], resolution=1e-15 * unit)
        # So narrow a band fails from rounding alone, and narrower ones would spoil the answer.
        if not has_converged and band < _NARROW * unit:
            break
        state.point, state.multipliers[rows] = trial.point, trial.multipliers

        earlier, state.scores = state.scores, scores(X, state.point)
        travel = float(np.abs(state.scores - earlier).max())
        was_inside, inside = inside, (state.multipliers > low) & (state.multipliers < high)
        # How far each score may move before its multiplier has to. Negative: it already has to.
        excess = state.scores - kinks
        clearance = np.where(state.multipliers == low, excess, -excess)
        clearance[inside] = -np.abs(excess[inside])
        is_stable = np.array_equal(inside, was_inside)
        if not -clearance.min() > unit * (1e-9 if is_stable else 1e-14):
            break
        if is_stable and band == last_band:
            break
        band = max(band / (_NARROWING**3 if is_stable else _NARROWING), last_band)
    state.point[-1] += origin
    state.scores += origin
    return state


@dataclass(frozen=True)
class _Stage:
    """The rounded problem on some rows. The others add a fixed Σ aᵢ·(xᵢ, 1), `held_sum`."""

    problem: Problem
    X: Matrix
    kinks: Floats
    stiffness: Floats
    low: Floats
    high: Floats
    held_sum: Floats

    def minimise(self, state: Iterate, inside: Mask, resolution: float) -> bool:
        """Moves `state` to the minimiser. False if the steps ran out first."""
        problem, centre = self.problem, state.multipliers

        def unbounded(z: Floats) -> Floats:
            return centre + self.stiffness * (self.kinks - z)

        def respond(z: Floats) -> tuple[Floats, Floats]:
            wanted = unbounded(z)
            allowed = np.minimum(np.maximum(wanted, self.low), self.high)
            return allowed, self.stiffness * (allowed == wanted)

        multipliers, curvatures = respond(state.scores)
        # The first step guesses that the rows which were inside the band stay there.
        guess = np.where(inside, unbounded(state.scores), centre)
        if not inside.any():
            inside, guess = curvatures > 0, multipliers
        start, stayed = centre, False
        for count in range(_MAX_STEPS):
            rows, base = np.flatnonzero(inside), np.where(inside, start, guess)
            imbalance = (
                row_sum(self.X, base) + self.held_sum - penalty_gradient(problem, state.point)
            )
            is_iterative = not is_direct(problem, len(rows))
            is_loose = is_iterative and not stayed
            tolerance = _LOOSE if is_loose else _FINAL
            step, change = self._solver(rows, tolerance)(imbalance, guess[rows] - base[rows])
            moves = scores(self.X, step)
            length, multipliers, curvatures = line_search(
                problem, respond, state, step, moves, multipliers, -float(self.held_sum @ step)
            )
            state.point += length * step
            if is_iterative:
                # The next solve starts where this one ended, so that their accuracies multiply.
                start = start + length * (base - start)
                start[rows] += length * change
            earlier, state.scores = state.scores, state.scores + length * moves
            was_inside, inside, guess = inside, curvatures > 0, multipliers
            state.multipliers = multipliers
            # On one piece the objective is quadratic, so a full step that stays there is exact.
            stayed = length == 1 and np.array_equal(inside, was_inside)
            stayed = stayed and bool((inside | (multipliers == base)).all())
            if stayed and not is_loose:
                return True
            if count and not np.abs(state.scores - earlier).max(initial=0.0) > resolution:
                return True
        return False

    def _solver(self, rows: Integers, tolerance: float) -> StepSolver:
        X = self.X if len(rows) == len(self.kinks) else self.X[rows]
        return step_solver(self.problem, X, self.stiffness[rows], tolerance)
