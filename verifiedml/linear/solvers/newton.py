"""Newton's method with a line search, for any loss that has a slope and a curvature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from verifiedml.linear.losses.base import SmoothLoss
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.system import penalty_gradient, row_sum, scores, step_solver
from verifiedml.numerics.arrays import Floats, Matrix
from verifiedml.numerics.balls import UNIT
from verifiedml.numerics.inverses import TOLERANCE

# Scores ↦ (multipliers, curvatures): the weighted loss's −ℓ′ and ℓ″.
Response: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

_MAX_STEPS = 800
_MAX_TRIALS = 60
_LOOSE = 1e-2


@dataclass
class Iterate:
    """A point (w, b), its scores, and multipliers that nearly balance its penalty."""

    point: Floats
    scores: Floats
    multipliers: Floats

    @classmethod
    def zero(cls, X: Matrix) -> "Iterate":
        return cls(np.zeros(X.shape[1] + 1), np.zeros(X.shape[0]), np.zeros(X.shape[0]))


def smooth_response(problem: Problem, loss: SmoothLoss) -> Response:
    """Off a flat piece, a curvature is kept from underflowing to 0."""
    y, weights, least = problem.y, problem.weights, 0.0 if loss.is_piecewise_quadratic else 1e-290
    negated_weights = -weights

    def respond(z: Floats) -> tuple[Floats, Floats]:
        return negated_weights * loss.slope(z, y), weights * (loss.curvature(z, y) + least)

    return respond


def stays_on_piece(before: tuple[Floats, Floats], after: tuple[Floats, Floats]) -> bool:
    """Whether two responses of a piecewise quadratic loss have each row on the same piece."""
    is_linear = before[1] == 0
    return np.array_equal(before[1], after[1]) and (before[0] == after[0])[is_linear].all()


def minimise_smooth(problem: Problem, loss: SmoothLoss, X: Matrix) -> Iterate:
    """The minimiser, to about the working precision."""
    respond, state = smooth_response(problem, loss), Iterate.zero(X)
    wanted, curvatures = respond(state.scores)
    keeps_hessian, travel = False, 1.0
    for _ in range(_MAX_STEPS):
        if not keeps_hessian:
            # A step need be no more exact than the quadratic model that it comes from.
            tolerance = (
                TOLERANCE
                if loss.is_piecewise_quadratic
                else np.clip(travel**2 / 10, TOLERANCE, _LOOSE)
            )
            solve = step_solver(problem, X, curvatures, float(tolerance))
            if loss.is_piecewise_quadratic:
                # Multipliers from another piece would cancel, and leave their rounding error / λ.
                state.multipliers[:] = 0.0
        # Carrying the multipliers along keeps both right-hand sides small, which wide data needs.
        imbalance = row_sum(X, state.multipliers) - penalty_gradient(problem, state.point)
        step, change = solve(imbalance, wanted - state.multipliers)
        moves = scores(X, step)
        travel = float(np.abs(moves).max(initial=0.0))
        if loss.is_piecewise_quadratic:
            # A step that stays on one piece is exact. One more then mends its rounding errors.
            response = respond(state.scores + moves)
            stays = stays_on_piece((wanted, curvatures), response)
            is_last, keeps_hessian = keeps_hessian and stays, stays
        else:
            # A short step hardly changes the Hessian. Convergence is quadratic, so a very short
            # one is the last that matters.
            is_last, keeps_hessian = not travel > 1e-8, not travel > 1e-4
            if keeps_hessian:
                response = respond(state.scores + moves)
        if keeps_hessian:
            length, (wanted, curvatures) = 1.0, response
        else:
            length, wanted, curvatures = line_search(problem, respond, state, step, moves, wanted)
            # The search has stalled if it moves no score by more than a rounding error.
            is_last = not length * travel > 4 * UNIT * np.abs(problem.y).max(initial=0.0).clip(0, 1)
        state.point += length * step
        state.scores += length * moves
        state.multipliers += change if loss.is_piecewise_quadratic else min(length, 1.0) * change
        if is_last:
            break
    return state


def line_search(
    problem: Problem,
    respond: Response,
    state: Iterate,
    step: Floats,
    moves: Floats,
    multipliers: Floats,
    other_slope: float = 0.0,
) -> tuple[float, Floats, Floats]:
    """A length at which the objective is nearly level along `step`, and the response there.

    `other_slope` is that of any further linear term.
    """
    # Along the step, the penalty's slope is rise + length·stiffness.
    per_length = penalty_gradient(problem, step)
    rise, stiffness = float(per_length @ state.point) + other_slope, float(per_length @ step)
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
        # Down an exponential, Newton's steps change a score by only 1 each.
        is_creeping = trial > 4 and trial % 2 == 1 and high < math.inf
        if is_creeping or not low < length < min(high, 1e3 * (low + 1)):
            length = 4 * low if high == math.inf else max(math.sqrt(low * high), high / 16)
    return low, *respond(state.scores + low * moves)
