"""A learner together with a checked training set."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner, require_learner
from verifiedml.linear.losses.base import Loss
from verifiedml.linear.penalties.matrix import PenaltyMatrix
from verifiedml.linear.penalties.quadratic import QuadraticPenalty
from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.linear.point import Point
from verifiedml.numerics.arrays import (
    Floats,
    Matrix,
    Numbers,
    finite_floats,
    first_row,
    floats,
    is_sparse,
    place,
    require_finite,
    require_ndim,
    row_lengths,
)
from verifiedml.numerics.balls import Ball, above, norm_above
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import Rationals, Real, nearest_float, unrounded
from verifiedml.numerics.factors import narrow_order
from verifiedml.numerics.products import Design

# A square matrix of this many entries is small, however small the data is.
_SMALL_SQUARE = 250_000
_LARGEST_SIDE = 3000
# Sparse products beat BLAS on rows with up to this share of nonzeros.
_SPARSE_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Problem:
    """One objective. Labels of a classifier are ±1, and weights are not negative.

    `exact_X` and `exact_y` are set where the caller's numbers are not doubles. A solver may
    set `given_penalty`, in place of the learner's quadratic one.
    """

    learner: Learner
    X: Matrix
    y: Floats
    weights: Floats
    exact_X: Rationals | None = None
    exact_y: Rationals | None = None
    given_penalty: QuadraticPenalty | None = None

    @classmethod
    @ieee_defaults()
    def of(cls, learner: Learner, X: Numbers, y: Numbers, sample_weight: Numbers) -> Problem:
        """Check a caller's data."""
        require_learner(learner)
        features, exact_X = _features(X)
        rows, columns = features.shape
        if not columns:
            raise InvalidInput("X has no columns")
        learner.A.require_size(columns, f"X has {columns} columns")
        if learner.separable:
            learner.separable.for_features(columns)
        labels = _per_row(y, "y", rows)
        exact_y = unrounded(y, labels, "y")
        labels = learner.loss_function.labels(labels, exact_y is not None)
        return cls(
            learner, features, labels, checked_weights(sample_weight, rows), exact_X, exact_y
        )

    @ieee_defaults()
    def without_unweighted_rows(self) -> Problem:
        """The same objective, with every weight positive."""
        kept = self.weights > 0
        if kept.all():
            return self
        fields = self.X, self.y, self.weights, self.exact_X, self.exact_y
        X, y, weights, *exact = (field if field is None else field[kept] for field in fields)
        return Problem(self.learner, X, y, weights, *exact)  # type: ignore[arg-type]

    def fits_square(self, side: int) -> bool:
        """Whether a square matrix with this side is small beside the data."""
        # A sparse product passes through a sparse result, which takes more room than the dense one.
        data = self.X.size // 4 if is_sparse(self.X) else self.X.size
        A = self.penalty.A
        return bool(side**2 <= max(data, math.prod(A.ball.mid.shape), _SMALL_SQUARE))

    def may_form_square(self, side: int) -> bool:
        """Whether such a matrix is affordable, where nothing cheaper will do."""
        return side <= _LARGEST_SIDE or self.fits_square(side)

    def compressed(self) -> Problem:
        """The same objective, with a dense X that is mostly zeros made sparse if A is."""
        if not self.penalty.A.is_sparse or is_sparse(self.X) or self.exact_X is not None:
            return self
        if np.count_nonzero(self.X) > _SPARSE_SHARE * self.X.size:
            return self
        from scipy.sparse import csr_array

        return replace(self, X=csr_array(self.X))

    @cached_property
    def has_banded_hessian(self) -> bool:
        """Whether XᵀX + A is quicker to form and to factorise as a sparse matrix."""
        if not (self.penalty.A.is_sparse and is_sparse(self.X) and self.exact_X is None):
            return False
        if np.sum(row_lengths(self.X) ** 2.0) > _SPARSE_SHARE * self.X.shape[1] * self.X.size:
            return False
        pattern = self.design.overlaps[:-1, :-1] + self.penalty.A.ball.rad
        return narrow_order(pattern) is not None

    @cached_property
    def design(self) -> Design:
        """[X, 1], for products with proven error."""
        return Design(self.X, rounded=self.exact_X is not None)

    @property
    def loss(self) -> Loss:
        """The learner's loss function."""
        return self.learner.loss_function

    @cached_property
    def penalty(self) -> QuadraticPenalty:
        """The quadratic penalty. Its λ is positive: where the learner's is 0, its A is."""
        learner = self.learner
        if self.given_penalty:
            return self.given_penalty
        if not learner.exact_lam:
            return QuadraticPenalty(PenaltyMatrix(np.zeros(self.X.shape[1])), 1.0, fmpq(1))
        return QuadraticPenalty(learner.A, learner.float_lam, learner.exact_lam)

    @cached_property
    def separable(self) -> SeparablePenalty | None:
        """The L1 penalty and the box, if there is either."""
        return self.learner.separable and self.learner.separable.for_features(self.X.shape[1])

    @cached_property
    def score_per_radius(self) -> float:
        """Bounds |xᵢᵀΔw| for all rows while Σ μⱼΔwⱼ² ≤ 1, with the penalty's μ."""
        return norm_above(above(Point(self.design.scale).w / self.penalty.curvature_roots))

    @property
    def label_bounds(self) -> Ball:
        """Encloses the caller's labels, which `y` may only round."""
        return Ball(self.y) if self.exact_y is None else Ball.rounded(self.y)

    def value(self, w: Floats, b: float) -> float:
        """The objective, in plain floating point."""
        penalty = self.penalty.value(w) + (self.separable.value(w) if self.separable else 0.0)
        return float(self.weights @ self.loss.value(self.X @ w + b, self.y) + penalty)

    def model(self, w: Numbers, b: Real | None) -> tuple[Floats, float]:
        """Check a caller's coefficients against the data, and round them to doubles."""
        weights = finite_floats(first_row(w), "w", 1)
        if len(weights) != self.X.shape[1]:
            raise InvalidInput(f"w has {len(weights)} entries, but X has {self.X.shape[1]} columns")
        return weights, float(finite_floats(nearest_float(self.learner.exact_intercept(b)), "b"))


@ieee_defaults()
def objective(
    learner: Learner,
    X: Numbers,
    y: Numbers,
    w: Numbers,
    b: Real | None = None,
    sample_weight: Numbers = None,
) -> float:
    """The value at (w, b) of what the learner minimises."""
    problem = Problem.of(learner, X, y, sample_weight)
    return problem.value(*problem.model(w, b))


def checked_weights(sample_weight: Numbers, rows: int) -> Floats:
    """A caller's sample weights. One number stands for every row; the default is 1."""
    if sample_weight is None:
        return np.ones(rows)
    weights = finite_floats(sample_weight, "sample_weight", 0, 1)
    if (weights < 0).any():
        raise InvalidInput(f"{place('sample_weight', np.argwhere(weights < 0)[0])} is negative")
    if unrounded(sample_weight, weights, "sample_weight") is not None:
        raise InvalidInput(
            "sample_weight must hold doubles; multiply it and λ by a common denominator"
        )
    return _per_row(weights, "sample_weight", rows) if weights.ndim else np.full(rows, weights)


def _features(X: Numbers) -> tuple[Matrix, Rationals | None]:
    if not is_sparse(X):
        matrix = finite_floats(X, "X", 2)
        return matrix, unrounded(X, matrix, "X")
    from scipy.sparse import csr_array

    require_ndim(X, "X", 2)
    stored = csr_array(X)
    if not stored.has_canonical_format:
        stored = stored.copy()
        stored.sum_duplicates()
    data = floats(stored.data, "X")
    if not np.isfinite(data).all():
        entry = int(np.argmin(np.isfinite(data)))
        row = np.searchsorted(stored.indptr, entry, "right") - 1
        require_finite(np.array(data[entry]), f"X[{row}, {stored.indices[entry]}]")
    if unrounded(stored.data, data, "X") is not None:
        raise InvalidInput("a sparse X must hold numbers that doubles represent exactly")
    return csr_array((data, stored.indices, stored.indptr), stored.shape), None


def _per_row(values: Numbers, name: str, rows: int) -> Floats:
    vector = finite_floats(values, name, 1)
    if len(vector) != rows:
        raise InvalidInput(f"X has {rows} rows, but {name} has {len(vector)} entries")
    return vector
