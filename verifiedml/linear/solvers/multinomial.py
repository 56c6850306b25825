"""Newton's method for the multinomial loss. A point has a row (wₖ, bₖ) for each class.

Without kinks, each step comes from conjugate gradients. With them it minimises a quadratic model
on a working set, as for the other losses.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from verifiedml.errors import TooLarge
from verifiedml.linear.checker.multinomial import shiftable_columns
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.linear.point import stack
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.active_set import NOISE, working_set
from verifiedml.linear.solvers.faces import Face
from verifiedml.linear.solvers.quadratic_program import QuadraticForm, minimise_quadratic
from verifiedml.linear.solvers.system import hessian, hessian_diagonal
from verifiedml.numerics.arrays import Floats, Mask, Matrix, is_sparse
from verifiedml.numerics.inverses import LinearMap, conjugate_gradients
from verifiedml.numerics.products import Design

_MAX_STEPS, _ACCURACY = 200, 1e-13
_LOSS = Multinomial()


def minimise_multinomial(problem: Problem, X: Matrix, classes: int) -> Floats:
    """A minimiser, to about the working precision."""
    is_wide = 0 < 2 * X.shape[0] < X.shape[1] and not is_sparse(X)
    if is_wide and problem.penalty.A.size is None and not problem.separable:
        # The minimiser lies in the span of the rows. Its principal axes suit the preconditioner.
        squares, axes = np.linalg.eigh(np.nan_to_num(X @ X.T))
        kept = squares >= 1e-14 * squares[-1]
        axes, lengths = axes[:, kept], np.sqrt(np.abs(squares[kept])) + 1e-300
        reduced = replace(problem, X=axes * lengths, exact_X=None)
        point = minimise_multinomial(reduced, reduced.X, classes)
        return stack(point[:, :-1] / lengths @ axes.T @ X, point[:, -1])
    point, separable = np.zeros((classes, X.shape[1] + 1)), problem.separable
    if separable:
        point[:, :-1] = np.clip(0.0, separable.lower, separable.upper)
    scores, travel = _scores(X, point), 1.0
    newton = MultinomialSteps(problem, X)
    for _ in range(_MAX_STEPS):
        slopes = problem.weights * _LOSS.slopes(scores, problem.y, 0.0)[0]
        gradient = _row_sums(X, slopes) + _penalty_gradients(problem, point)
        # The step will be about travel² long. It need be no more exact than Newton's own error,
        # nor than the accuracy that is wanted in the end.
        tolerance = min(0.1, max(travel**2, _ACCURACY / travel**2))
        target = newton.target(point, scores, gradient, tolerance)
        step = target - point
        moves = _scores(X, step)
        travel = float(np.ptp(moves, axis=0).max(initial=0.0))
        # Such a short step changes the Hessian too little to overshoot.
        length = 1.0 if travel < 0.5 else _length(problem, point, step, scores, moves, gradient)
        point = target if length == 1 else point + length * step
        scores += length * moves
        if not length or not travel * max(travel, tolerance * (not separable)) > _ACCURACY:
            break
    return point


def _length(
    problem: Problem, point: Floats, step: Floats, scores: Floats, moves: Floats, gradient: Floats
) -> float:
    """By Armijo's rule."""
    l1 = problem.separable.l1.mid if problem.separable else 0.0

    def kinked(at: Floats) -> float:
        return float((l1 * np.abs(at[:, :-1])).sum())

    def value(length: float) -> float:
        at = point + length * step
        losses = problem.weights @ _LOSS.value(scores + length * moves, problem.y)
        return float(losses + np.vdot(at, _penalty_gradients(problem, at)) / 2 + kinked(at))

    start, slope = value(0.0), np.vdot(gradient, step) + kinked(point + step) - kinked(point)
    lengths = 0.5 ** np.arange(60)
    return next((t for t in lengths if value(t) <= start + 0.01 * t * slope), 0.0)


@dataclass(eq=False)
class MultinomialSteps:
    """`X` is the problem's own, perhaps centred."""

    problem: Problem
    X: Matrix
    _preconditioner: LinearMap | None = None
    _prepared_at: Floats | float = np.inf

    def target(self, point: Floats, scores: Floats, gradient: Floats, tolerance: float) -> Floats:
        """The minimiser of the quadratic model at `point`."""
        problem, probabilities = self.problem, _LOSS.probabilities(scores)
        gradient[:, -1] *= problem.learner.intercept
        if problem.separable:
            return self._target_with_kinks(problem.separable, point, probabilities, gradient)
        if (
            self._preconditioner is None
            or np.ptp(scores - self._prepared_at, axis=0).max(initial=0) > 2
        ):
            self._preconditioner, self._prepared_at = self._kronecker(probabilities), scores.copy()

        def times(step: Floats) -> Floats:
            product = _hessian_times(problem, self.X, probabilities, step)
            product[:, -1] *= problem.learner.intercept
            return product

        return point + conjugate_gradients(times, self._preconditioner, -gradient, tolerance)

    def _kronecker(self, probabilities: Floats) -> LinearMap:
        """The inverse Hessian, if every row had the same covariance of classes up to a factor."""
        problem, X, size = self.problem, self.X, self.X.shape[1] + self.problem.learner.intercept
        weighted = problem.weights * probabilities
        variances = (weighted * (1 - probabilities)).sum(axis=0) + 1e-290
        covariance = np.diag(weighted.sum(axis=1)) - weighted @ probabilities.T
        shares, axes = np.linalg.eigh(covariance / (variances.sum() or 1.0))
        shares = np.maximum(shares, 1e-8)[:, None]
        if problem.fits_square(size * int(np.sqrt(len(shares)))):
            of_penalty = hessian(problem, X[:0], variances[:0])
            of_data = Design(X).gram(np.sqrt(variances))
            blocks = (shares[..., None] * of_data + of_penalty)[:, :size, :size]
            roots = 1 / np.sqrt(np.diagonal(blocks, axis1=1, axis2=2))
            scale = roots[:, None] * roots[..., None]
            inverses = np.linalg.inv(blocks * scale + 1e-13 * np.eye(size)) * scale
        else:
            diagonals = [hessian_diagonal(problem, X, share * variances) for share in shares]
            inverses = 1 / np.array(diagonals)[:, :size]

        # Along a shift that changes nothing, conjugate gradients would chase rounding errors.
        shifts = shiftable_columns(problem) / len(shares)

        def inverse(residual: Floats) -> Floats:
            residual = residual - shifts * residual.sum(axis=0)
            turned, step = axes.T @ residual[:, :size], np.zeros_like(residual)
            solved = (
                inverses * turned if inverses.ndim == 2 else np.vecdot(inverses, turned[:, None])
            )
            step[:, :size] = axes @ solved
            return np.asarray(step - shifts * step.sum(axis=0))

        return inverse

    def _target_with_kinks(
        self, separable: SeparablePenalty, point: Floats, probabilities: Floats, gradient: Floats
    ) -> Floats:
        problem, classes = self.problem, len(point)
        noise = NOISE * problem.weights.sum() * problem.design.scale
        wanted = working_set(separable, point[:, :-1], gradient[:, :-1], noise[:-1])
        features = np.flatnonzero(wanted.any(axis=0))
        face = Face.of(problem, self.X, features)
        columns = np.append(features, -1)
        is_chosen = stack(wanted[:, features].astype(float), 1.0) > 0
        places = np.tile(columns, (classes, 1))[is_chosen]
        form = _explicit_form(face.problem, probabilities, is_chosen)
        target, part = point.copy(), point[:, columns]
        part[is_chosen] = minimise_quadratic(
            form,
            separable.with_intercept(problem.learner.intercept)[places],
            part[is_chosen],
            gradient[:, columns][is_chosen],
            noise[places],
        )
        target[:, columns] = part
        return target


def _explicit_form(problem: Problem, probabilities: Floats, is_chosen: Mask) -> QuadraticForm:
    """The Hessian in the chosen entries. It has a block for each pair of classes."""
    own = [np.flatnonzero(row) for row in is_chosen]
    if not problem.may_form_square(size := int(is_chosen.sum())):
        raise TooLarge("a multinomial model with l1 or bounds may have about 1,500 free weights")
    ends, design = np.cumsum([0, *map(len, own)]), Design(problem.X)
    spans = [slice(*ends[k : k + 2]) for k in range(len(own))]
    penalty = hessian(problem, problem.X[:0], problem.weights[:0])
    matrix = np.zeros((size, size))
    for span, entries in zip(spans, own, strict=True):
        matrix[span, span] = penalty[np.ix_(entries, entries)]
    for pair in combinations(range(len(own)), 2):
        gram = design.gram(np.sqrt(problem.weights * probabilities[list(pair)].prod(axis=0)))
        for first in pair:
            for second in pair:
                block = gram[np.ix_(own[first], own[second])]
                matrix[spans[first], spans[second]] += block if first == second else -block
    return QuadraticForm.of(matrix)


def _hessian_times(problem: Problem, X: Matrix, probabilities: Floats, step: Floats) -> Floats:
    moves = _scores(X, step)
    moves -= np.einsum("ki,ki->i", probabilities, moves)
    moves *= probabilities
    moves *= problem.weights
    return _row_sums(X, moves) + _penalty_gradients(problem, step)


def _scores(X: Matrix, point: Floats) -> Floats:
    return np.asarray(point[:, :-1] @ X.T + point[:, -1:], order="C")


def _row_sums(X: Matrix, multipliers: Floats) -> Floats:
    return stack(multipliers @ X, multipliers.sum(axis=1))


def _penalty_gradients(problem: Problem, point: Floats) -> Floats:
    return stack(problem.penalty.gradient_of_rows(point[:, :-1]), 0.0)
