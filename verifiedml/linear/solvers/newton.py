"""Newton's method with a line search, for any loss that has a slope and a curvature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.system import penalty_pull, pull, scores, step_solver
from verifiedml.numerics.arrays import Floats, Matrix
from verifiedml.numerics.balls import UNIT

# Scores ↦ (multipliers, curvatures): the weighted loss's −ℓ′ and ℓ″.
Response: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

_MAX_STEPS = 800
_MAX_TRIALS = 60


@dataclass
class Iterate:
    """A point (w, b), its scores, and multipliers that nearly balance its penalty."""

    point: Floats
    scores: Floats
    multipliers: Floats

    @classmethod
    def zero(cls, X: Matrix) -> "Iterate":
        return cls(np.zeros(X.shape[1] + 1), np.zeros(X.shape[0]), np.zeros(X.shape[0]))


def smooth_response(problem: Problem) -> Response:
    """For ridge and logistic regression. Every row keeps some curvature."""
    loss, y, weights = problem.loss, problem.y, problem.weights

    def respond(z: Floats) -> tuple[Floats, Floats]:
        return -weights * loss.slopes(z, y, 0.0)[0], weights * (loss.curvature(z, y) + 1e-290)

    return respond


def minimise_smooth(problem: Problem, X: Matrix) -> Iterate:
    """The minimiser, to about the working precision."""
    respond, state = smooth_response(problem), Iterate.zero(X)
    wanted, curvatures = respond(state.scores)
    is_ridge, travel = problem.learner.loss == "ridge", math.inf
    for count in range(2 if is_ridge else _MAX_STEPS):
        # Ridge's Hessian never changes, and after a short step the logistic one hardly does.
        if not count or (not is_ridge and travel > 1e-4):
            solve = step_solver(problem, X, curvatures)
        # Carrying the multipliers along keeps both right-hand sides small, which wide data needs.
        imbalance = pull(X, state.multipliers) - penalty_pull(problem, state.point)
        step, change = solve(imbalance, wanted - state.multipliers)
        moves = scores(X, step)
        travel = float(np.abs(moves).max(initial=0.0))
        length = 1.0
        if is_ridge or not travel > 1e-4:
            wanted, curvatures = respond(state.scores + moves)
        else:
            length, wanted, curvatures = line_search(problem, respond, state, step, moves, wanted)
        state.point += length * step
        state.scores += length * moves
        state.multipliers += min(length, 1.0) * change
        # Convergence is quadratic, so a step this short is the last one that matters.
        if not is_ridge and not (length and travel > 1e-8):
            break
    return state


def line_search(
    problem: Problem,
    respond: Response,
    state: Iterate,
    step: Floats,
    moves: Floats,
    multipliers: Floats,
    held_pull: Floats | None = None,
) -> tuple[float, Floats, Floats]:
    """A length at which the objective is nearly level along `step`, and the response there."""
    bend = penalty_pull(problem, step)
    rise, stiffness = float(bend @ state.point), float(bend @ step)
    if held_pull is not None:
        rise -= float(held_pull @ step)
    descent = float(multipliers @ moves) - rise
    squares = moves * moves
    length, low, high = 1.0, 0.0, math.inf
    for trial in range(_MAX_TRIALS if descent > 0 else 0):
        multipliers, curvatures = respond(state.scores + length * moves)
        slope = rise + length * stiffness - float(multipliers @ moves)
        if abs(slope) <= 0.05 * descent:
            return length, multipliers, curvatures
        low, high = (length, high) if slope < 0 else (low, length)
        # Once the scores cannot tell the bracket's ends apart, the slope only jumps between them.
        if trial > 3 and ((high - low) * np.abs(moves) <= UNIT * np.abs(state.scores)).all():
            break
        length -= slope / (stiffness + float(curvatures @ squares) + 1e-300)
        if not low < length < min(high, 1e3 * (low + 1)):
            length = 4 * low if high == math.inf else max(math.sqrt(low * high), high / 16)
    return low, *respond(state.scores + low * moves)
