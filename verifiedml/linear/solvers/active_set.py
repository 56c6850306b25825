"""A smooth loss with an L1 penalty or a box, by the proximal Newton method on a working set.

Each step minimises a quadratic model of the loss plus the exact kinks, over the weights that are
off their kinks and those that most want to leave them. The model is minimised by an active-set
method, so that a weight on a kink is exactly there.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifiedml.linear.losses.base import SmoothLoss
from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.faces import Face
from verifiedml.linear.solvers.newton import Iterate, line_search, smooth_response, stays_on_piece
from verifiedml.linear.solvers.system import (
    hessian,
    penalty_gradient,
    row_sum,
    scores,
    step_solver,
)
from verifiedml.numerics.arrays import Floats, Mask, Matrix
from verifiedml.numerics.inverses import direct_inverse

_MAX_STEPS = 300
_FIRST_WORKING_SET = 64
# A violation below this share of the gradient's terms is rounding error.
_NOISE = 1e-14
# As a share of the diagonal. It makes a flat direction one of descent, if the kinks fall along it.
_DAMPING = 1e-13
# Of n stops, those with the ranks n^power are tried.
_RANKS_TRIED = 0, 0.3, 0.5, 0.7, 0.85, 1


def minimise_with_kinks(
    problem: Problem, loss: SmoothLoss, separable: SeparablePenalty, X: Matrix
) -> Iterate:
    """The minimiser, to about the working precision."""
    respond, state = smooth_response(problem, loss), Iterate.zero(X)
    w, scale = state.point[:-1], problem.design.scale[:-1]
    w[:] = np.clip(0.0, separable.lower, separable.upper)
    state.scores = scores(X, state.point)
    state.multipliers, curvatures = respond(state.scores)
    model, is_close = None, False
    for _ in range(_MAX_STEPS):
        gradient = penalty_gradient(problem, state.point) - row_sum(X, state.multipliers)
        noise = _NOISE * np.abs(state.multipliers).sum() * scale
        urgency = np.abs(separable.violations(w, gradient[:-1]))
        urgency = np.where(separable.on_kinks(w), (urgency > noise) * urgency / scale, np.inf)
        is_last = bool(model and is_close and not np.delete(urgency, model.face.columns).any())
        if model is None or not is_last:
            model = _Model(Face.of(problem, X, np.flatnonzero(_working_set(urgency))), curvatures)
        face, columns = model.face, model.face.columns
        target = state.point.copy()
        target[columns], target[-1] = model.minimiser(
            separable[columns], w[columns], state.point[-1], face.part(gradient), noise[columns]
        )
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


def _working_set(urgency: Floats) -> Mask:
    """The weights that are off their kinks, and as many again of the most urgent others."""
    size = max(2 * int(np.isinf(urgency).sum()), _FIRST_WORKING_SET)
    if size >= len(urgency):
        return np.ones(len(urgency), dtype=bool)
    return np.asarray((urgency >= np.partition(urgency, -size)[-size]) & (urgency > 0))


@dataclass(frozen=True, eq=False)
class _Model:
    """The objective's Hessian on a working set. It is formed only if it is small."""

    face: Face
    curvatures: Floats

    def minimiser(
        self, separable: SeparablePenalty, w: Floats, b: float, gradient: Floats, noise: Floats
    ) -> tuple[Floats, float]:
        """Of the model with this gradient at (w, b)."""
        size, is_level = len(w), False
        for _ in range(50 + 5 * size):
            violations = gradient.copy()
            violations[:size] = separable.violations(w, gradient[:size])
            on_kinks = separable.on_kinks(w)
            leaving = on_kinks & (np.abs(violations[:size]) > noise)
            if is_level and not leaving.any():
                break
            step = self._step(violations, ~on_kinks, leaving)
            stops = separable.next_kinks(w, step[:size])
            lengths = np.where(step[:size] != 0, (stops - w) / step[:size], np.inf)
            # Each weight stops at its next kink. The first stop is sure to lower the model.
            early = np.sort(lengths[lengths < 1])
            ranks = {int(len(early) ** power) for power in _RANKS_TRIED if len(early)}
            tried = np.array([1.0, *(early[rank - 1] for rank in ranks)])[:, None]
            points = np.where(lengths <= tried, stops, w + tried * step[:size])
            steps = tried * step
            steps[:, :size] = points - w
            changes = self._times(steps)
            gains = -np.vecdot(steps, violations + changes / 2)
            best = int(np.argmax(gains))
            if not gains[best] > 0:
                break
            w, b, gradient = points[best], b + steps[best, -1], gradient + changes[best]
            is_level = not len(early)
        return w, b

    def _step(self, violations: Floats, free: Mask, leaving: Mask) -> Floats:
        """Newton's, without the weights that would leave their kinks on the wrong side."""
        size = len(free)
        while True:
            step = self._solve(free | leaving, -violations)
            is_wrong = leaving & (step[:size] * np.sign(violations[:size]) >= 0)
            if not is_wrong.any():
                return step
            leaving = leaving & ~is_wrong

    @cached_property
    def _matrix(self) -> Floats | None:
        problem = self.face.problem
        if not problem.may_form_square(len(self.face.columns)):
            return None
        return hessian(problem, problem.X, self.curvatures)

    def _times(self, steps: Floats) -> Floats:
        if self._matrix is not None:
            return steps @ self._matrix
        problem, X = self.face.problem, self.face.problem.X
        return np.array(
            [
                row_sum(X, self.curvatures * scores(X, v)) + penalty_gradient(problem, v)
                for v in steps
            ]
        )

    def _solve(self, moving: Mask, right: Floats) -> Floats:
        problem = self.face.problem
        if self._matrix is None:
            face = Face.of(problem, problem.X, np.flatnonzero(moving))
            solve = step_solver(face.problem, face.problem.X, self.curvatures)
            return face.whole(solve(face.part(right), 0 * self.curvatures)[0])
        chosen = np.append(np.flatnonzero(moving), [len(right) - 1] * problem.learner.intercept)
        chosen, step = chosen.astype(np.intp), np.zeros(len(right))
        step[chosen] = direct_inverse(self._matrix[chosen][:, chosen], _DAMPING)(right[chosen])
        return step
