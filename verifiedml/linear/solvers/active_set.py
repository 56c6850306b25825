"""A smooth loss with an L1 penalty or a box, by the proximal Newton method on a working set.

Each step minimises a quadratic model of the loss plus the exact kinks, over the weights that are
off their kinks and those that most want to leave them.
"""

from functools import partial

import numpy as np

from verifiedml.linear.losses.base import SmoothLoss
from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.faces import Face
from verifiedml.linear.solvers.newton import Iterate, line_search, smooth_response, stays_on_piece
from verifiedml.linear.solvers.quadratic_program import (
    QuadraticForm,
    minimise_quadratic,
    newton_step,
)
from verifiedml.linear.solvers.system import (
    hessian,
    penalty_gradient,
    row_sum,
    scores,
    step_solver,
)
from verifiedml.numerics.arrays import Floats, Mask, Matrix

_MAX_STEPS = 300
_FIRST_WORKING_SET = 64
# A violation below this share of the gradient's terms is rounding error.
NOISE = 1e-14


def minimise_with_kinks(
    problem: Problem, loss: SmoothLoss, separable: SeparablePenalty, X: Matrix
) -> Iterate:
    """The minimiser, to about the working precision."""
    respond, state = smooth_response(problem, loss), Iterate.zero(X)
    w, of_point = state.point[:-1], separable.with_intercept(problem.learner.intercept)
    w[:] = np.clip(0.0, separable.lower, separable.upper)
    state.scores = scores(X, state.point)
    state.multipliers, curvatures = respond(state.scores)
    face, is_close = None, False
    for _ in range(_MAX_STEPS):
        gradient = penalty_gradient(problem, state.point) - row_sum(X, state.multipliers)
        noise = NOISE * np.abs(state.multipliers).sum() * problem.design.scale
        wanted = working_set(separable, w, gradient[:-1], noise[:-1])
        is_last = bool(face and is_close and not np.delete(wanted, face.columns).any())
        if face is None or not is_last:
            face = Face.of(problem, X, np.flatnonzero(wanted))
            form = _form(face.problem, curvatures)
        target, chosen = state.point.copy(), np.append(face.columns, -1)
        parts = of_point[chosen], target[chosen], gradient[chosen], noise[chosen]
        target[chosen] = minimise_quadratic(form, *parts)
        step = target - state.point
        moves = scores(face.problem.X, face.part(step))
        travel = float(np.abs(moves).max(initial=0.0))

        earlier, response = (state.multipliers, curvatures), respond(state.scores + moves)
        if loss.is_piecewise_quadratic:
            is_close = stays_on_piece(earlier, response)
            is_last &= is_close
        else:
            is_close, is_last = not travel > 1e-4, is_last and not travel > 1e-8
        length = 1.0
        if not is_close:
            # The L1 term is convex, so its chord lies above it.
            chord = float(separable.l1.mid @ (np.abs(target[:-1]) - np.abs(w)))
            length = line_search(problem, respond, state, step, moves, earlier[0], chord)[0]
        if length < 1:
            target, moves = state.point + length * step, length * moves
            response = respond(state.scores + moves)
        state.point[:], state.scores = target, state.scores + moves
        state.multipliers, curvatures = response
        if is_last or not length > 0:
            break
    return state


def working_set(separable: SeparablePenalty, w: Floats, gradient: Floats, noise: Floats) -> Mask:
    """The weights that are off their kinks, and as many again of those that most want to be."""
    violations = np.abs(separable.violations(w, gradient))
    urgency = np.where(separable.on_kinks(w), violations / (noise + 1e-300), np.inf)
    size = max(2 * int(np.isinf(urgency).sum()), _FIRST_WORKING_SET)
    if size >= urgency.size:
        return np.ones(urgency.shape, dtype=bool)
    threshold = np.partition(urgency, -size, axis=None)[-size]
    return np.asarray((urgency >= threshold) & (urgency > 1))


def _form(problem: Problem, curvatures: Floats) -> QuadraticForm:
    """The Hessian, which is formed only if it is small."""
    X = problem.X
    if problem.may_form_square(X.shape[1]):
        return QuadraticForm.of(hessian(problem, X, curvatures))

    def times(step: Floats) -> Floats:
        return row_sum(X, curvatures * scores(X, step)) + penalty_gradient(problem, step)

    def solve(chosen: Mask, right: Floats) -> Floats:
        face = Face.of(problem, X, np.flatnonzero(chosen[:-1]))
        solver = step_solver(face.problem, face.problem.X, curvatures)
        return face.whole(solver(face.part(right), 0 * curvatures)[0])

    return QuadraticForm(
        lambda steps: np.array(list(map(times, steps))), partial(newton_step, solve)
    )
