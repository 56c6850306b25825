"""The linear system behind every step, solved in whichever space is smaller.

This is the solvers' inner loop, so points are plain arrays here: w, and then b.
"""

from collections.abc import Callable
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Matrix, dense, is_sparse, scaled_rows
from verifiedml.numerics.inverses import (
    MAX_RESCUE_SIZE,
    TOLERANCE,
    direct_inverse,
    iterative_inverse,
    sparse_inverse,
)
from verifiedml.numerics.products import Design
from verifiedml.numerics.sparse_balls import padded

# (r, q) ↦ (Δθ, Δa) with (λAΔw, 0) − X̃ᵀΔa = r and Δa = q − h·X̃Δθ, where X̃ = [X, 1].
StepSolver: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]

_MAX_SWEEPS = 10
_KERNELS: WeakKeyDictionary[Problem, tuple[Matrix, Floats]] = WeakKeyDictionary()


def scores(X: Matrix, point: Floats) -> Floats:
    """[X, 1]·point."""
    product: Floats = X @ point[:-1]
    product += point[-1]
    return product


def row_sum(X: Matrix, multipliers: Floats) -> Floats:
    """[X, 1]ᵀ·multipliers."""
    total = np.empty(X.shape[1] + 1)
    total[:-1], total[-1] = X.T @ multipliers, multipliers.sum()
    return total


def penalty_gradient(problem: Problem, point: Floats) -> Floats:
    """(λAw, 0)."""
    total = np.zeros(len(point))
    total[:-1] = problem.penalty.gradient(point[:-1])
    return total


def step_solver(
    problem: Problem, X: Matrix, curvatures: Floats, tolerance: float = TOLERANCE
) -> StepSolver:
    """The solver for these rows, whose curvatures h are not negative.

    `tolerance` is for conjugate gradients, where the system is too large to form.
    """
    if not curvatures.all():
        return _without_flat_rows(problem, X, curvatures, tolerance)
    if not _is_wide(problem, *X.shape):
        return _by_features(problem, X, curvatures, tolerance)
    solve = _by_rows(problem, X, curvatures, tolerance)
    return _undamped(problem, X, curvatures, solve) if problem.penalty.A.is_sparse else solve


def is_direct(problem: Problem, rows: int) -> bool:
    """Whether the system for so many rows is solved directly."""
    features = problem.X.shape[1]
    return _is_formed(problem, rows if _is_wide(problem, rows, features) else features)


def _is_formed(problem: Problem, side: int) -> bool:
    """A linear program's systems grow so ill-conditioned that conjugate gradients would stall."""
    is_linear = isinstance(problem.loss, PiecewiseLinearLoss) and not problem.learner.exact_lam
    return problem.fits_square(side) or (is_linear and side <= MAX_RESCUE_SIZE)


def squared_lengths(problem: Problem, X: Matrix) -> Floats:
    """About xᵀ(λA)⁻¹x for each row, from the diagonal of A."""
    diagonal = _penalty_diagonal(problem)
    inverse = 1 / np.where(diagonal > 0, diagonal, diagonal.max(initial=0.0) or 1.0)
    if is_sparse(X):
        return np.asarray(_squared(X) @ inverse)
    if problem.penalty.A.size is None:
        return np.asarray(np.vecdot(X, X) * inverse[0])
    return np.asarray(np.einsum("ij,ij,j->i", X, X, inverse))


def _is_wide(problem: Problem, rows: int, features: int) -> bool:
    A = problem.penalty.A
    is_invertible = A.is_sparse or not A.nullity  # a sparse one is damped
    return 0 < rows < features and is_invertible and not problem.has_banded_hessian


def _squared(X: Matrix) -> Matrix:
    return type(X)((X.data**2, X.indices, X.indptr), X.shape) if is_sparse(X) else X * X


def hessian(problem: Problem, X: Matrix, curvatures: Floats) -> Floats:
    """[X, 1]ᵀ·diag(h)·[X, 1] + λA, with `_least_curvatures` added."""
    penalty, matrix = problem.penalty, Design(X).gram(np.sqrt(curvatures))
    diagonal = _least_curvatures(problem, curvatures)
    if penalty.A.is_full:
        matrix[:-1, :-1] += penalty.lam * penalty.A.entries
    else:
        diagonal[:-1] += _penalty_diagonal(problem)
    matrix.flat[:: len(matrix) + 1] += diagonal
    return matrix


def hessian_diagonal(problem: Problem, X: Matrix, curvatures: Floats) -> Floats:
    """That of `hessian`."""
    diagonal = row_sum(_squared(X), curvatures) + _least_curvatures(problem, curvatures)
    diagonal[:-1] += _penalty_diagonal(problem)
    return diagonal


def _least_curvatures(problem: Problem, curvatures: Floats) -> Floats:
    """A direction with neither penalty nor curvature gets a little. A line search does the rest."""
    is_singular = bool(problem.penalty.A.nullity)
    if not is_singular and curvatures.any():
        return np.zeros(problem.X.shape[1] + 1)
    least = 1e-13 * curvatures.max(initial=problem.weights.max(initial=1e-100))
    added: Floats = least * problem.design.scale**2 + 1e-300
    added[:-1] *= is_singular
    return added


def _by_features(problem: Problem, X: Matrix, curvatures: Floats, tolerance: float) -> StepSolver:
    penalty, features = problem.penalty, X.shape[1]
    size, least = features + problem.learner.intercept, _least_curvatures(problem, curvatures)

    def matrix() -> Floats:
        return hessian(problem, X, curvatures)[:size, :size]

    def times(vector: Floats) -> Floats:
        step = np.append(vector, 0.0)[: features + 1]
        product = row_sum(X, curvatures * scores(X, step))
        product += penalty_gradient(problem, step) + least * step
        return product[:size]

    if problem.has_banded_hessian or (penalty.A.is_sparse and not len(curvatures)):
        from scipy.sparse import csr_array, diags_array

        banded = Design(csr_array(X)).sparse_gram(np.sqrt(curvatures)) + diags_array(least)
        banded += penalty.lam * padded(penalty.A.ball).mid
        inverse = sparse_inverse(banded[:size, :size])
    elif _is_formed(problem, features):
        inverse = direct_inverse(matrix())
    else:
        inverse = iterative_inverse(
            times, hessian_diagonal(problem, X, curvatures)[:size], matrix, tolerance
        )

    def solve(r: Floats, q: Floats) -> tuple[Floats, Floats]:
        step = np.zeros(features + 1)
        step[:size] = inverse((r + row_sum(X, q))[:size])
        return step, q - curvatures * scores(X, step)

    return solve


def _by_rows(problem: Problem, X: Matrix, curvatures: Floats, tolerance: float) -> StepSolver:
    """With Δa = √h·u: (I + √h·K·√h)u + √h·Δb = f and √hᵀu = −r_b, where K = X(λA)⁻¹Xᵀ."""
    learner, penalty = problem.learner, problem.penalty
    rows, roots = X.shape[0], np.sqrt(curvatures)

    def undo_penalty(vectors: Matrix) -> Matrix:
        return penalty.A.solve(vectors) / penalty.lam

    # Since Σ Δa is prescribed, a constant may be added to K. It fills the rank that centring took.
    lengths, transposed = squared_lengths(problem, X), X.T
    constant = learner.intercept * lengths.sum() / rows**2

    def matrix() -> Floats:
        kernel = _kernel(problem, X) / penalty.lam
        kernel += constant
        kernel *= roots
        kernel *= roots[:, None]
        kernel.flat[:: rows + 1] += 1
        return kernel

    def times(u: Floats) -> Floats:
        change = roots * u
        moves: Floats = X @ undo_penalty(transposed @ change) + constant * change.sum()
        return u + roots * moves

    if _is_formed(problem, rows):
        inverse = direct_inverse(matrix())
    else:
        diagonal = 1 + curvatures * (lengths + constant)
        heavy = _heavy_columns(problem, X, roots, diagonal)
        inverse = iterative_inverse(times, diagonal, matrix, tolerance, heavy)
    per_intercept = inverse(roots) if learner.intercept else roots

    def solve(r: Floats, q: Floats) -> tuple[Floats, Floats]:
        u = inverse(q / roots - roots * (X @ undo_penalty(r[:-1]) + constant * r[-1]))
        b_step = (roots @ u + r[-1]) / (roots @ per_intercept) if learner.intercept else 0.0
        change = roots * (u - b_step * per_intercept)
        return np.append(undo_penalty(r[:-1] + change @ X), b_step), change

    return solve


def _heavy_columns(problem: Problem, X: Matrix, roots: Floats, diagonal: Floats) -> Matrix | None:
    """The columns of √h·X(λA)^-½ that give √h·K·√h its large eigenvalues: the frequent features."""
    if not is_sparse(X) or problem.penalty.A.is_full:
        return None
    penalties = _penalty_diagonal(problem)
    sizes = (roots**2 / diagonal) @ _squared(X) / penalties
    heavy = np.flatnonzero(sizes > 1)
    # So few cost little time and memory beside X.
    heavy = heavy[np.argsort(-sizes[heavy])[: int(np.sqrt(X.nnz) / 4)]]
    heavy = heavy[np.cumsum(np.bincount(X.indices)[heavy]) <= X.nnz / 4]
    if not len(heavy):
        return None
    columns = scaled_rows(X[:, heavy], roots)
    columns.data /= np.sqrt(penalties[heavy])[columns.indices]
    return columns


def _kernel(problem: Problem, X: Matrix) -> Floats:
    """XA⁻¹Xᵀ. Newton's steps ask for the same one, so it is kept if it is smaller than X."""
    A, kept = problem.penalty.A, _KERNELS.get(problem)
    if kept and kept[0] is X:
        return kept[1]
    # BLAS takes half the time for a matrix times its own transpose.
    half = X if A.size is None or A.is_full else X * A.entries**-0.5
    kernel: Floats = dense(half @ (A.solve(X) if A.is_full else half).T)
    if 2 * kernel.size <= X.size:
        _KERNELS[problem] = X, kernel
    return kernel


def _without_flat_rows(
    problem: Problem, X: Matrix, curvatures: Floats, tolerance: float
) -> StepSolver:
    """A row with h = 0 has Δa = q whatever the step, so it moves to the right-hand side."""
    curved = np.flatnonzero(curvatures)
    solve_curved = step_solver(problem, X[curved], curvatures[curved], tolerance)

    def solve(r: Floats, q: Floats) -> tuple[Floats, Floats]:
        change = np.where(curvatures == 0, q, 0.0)
        step, change[curved] = solve_curved(r + row_sum(X, change), q[curved])
        return step, change

    return solve


def _undamped(problem: Problem, X: Matrix, curvatures: Floats, damped: StepSolver) -> StepSolver:
    """Iterative refinement, which makes a solver for a damped A one for A itself."""

    def solve(r: Floats, q: Floats) -> tuple[Floats, Floats]:
        step, change = damped(r, q)
        earlier = np.abs(step).max()
        for _ in range(_MAX_SWEEPS):
            more_step, more_change = damped(
                r - penalty_gradient(problem, step) + row_sum(X, change),
                q - curvatures * scores(X, step) - change,
            )
            size = np.abs(more_step).max()
            if not size < earlier / 2:
                break
            step, change, earlier = step + more_step, change + more_change, size
        return step, change

    return solve


def _penalty_diagonal(problem: Problem) -> Floats:
    A = problem.penalty.A
    diagonal = A.ball.mid.diagonal() if A.is_full else A.entries
    return np.full(problem.X.shape[1], problem.penalty.lam) * diagonal
