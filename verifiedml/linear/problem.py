"""A learner together with a checked training set."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner, require_learner
from verifiedml.linear.losses.base import Loss
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.penalties.matrix import PenaltyMatrix
from verifiedml.linear.penalties.quadratic import QuadraticPenalty
from verifiedml.linear.penalties.separable import SeparablePenalty
from verifiedml.linear.point import Point
from verifiedml.numerics.arrays import (
    Floats,
    Integers,
    Matrix,
    Numbers,
    dense,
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
from verifiedml.numerics.exact import Rationals, Real, fraction, nearest_float, rationals, unrounded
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
        if exact_y is not None and exact_y[learner.loss_function.falling_sides(labels) != 0].any():
            # Whether there is a minimiser depends on which counts are exactly 0.
            raise InvalidInput("y holds a number that is not 0, but too small for a double")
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

    def on_columns(self, columns: Integers) -> Problem:
        """The same objective in these weights, with the others held at 0."""
        learner, A, (l1, lower, upper) = self.learner, self.learner.penalty, self.exact_kinks()
        if A is not None:
            A = A[columns] if A.ndim == 1 else A[columns][:, columns]
        bounds = lower[columns], upper[columns]
        learner = replace(learner, penalty=A, l1=list(map(fraction, l1[columns])), bounds=bounds)
        exact_X = None if self.exact_X is None else self.exact_X[:, columns]
        return replace(self, learner=learner, X=self.X[:, columns], exact_X=exact_X)

    def exact_kinks(self) -> tuple[Rationals, Floats, Floats]:
        """l1 and the two bounds, for each entry of (w, b). Without an intercept, b's are 0."""
        features, box = self.X.shape[1], self.separable
        l1 = np.append(np.full(features, rationals(self.learner.l1 if box else 0, "l1")), fmpq(0))
        upper = np.append(box.upper if box else np.full(features, np.inf), np.inf)
        lower = np.append(box.lower if box else np.full(features, -np.inf), -np.inf)
        if not self.learner.intercept:
            lower[-1] = upper[-1] = 0.0
        return l1, lower, upper

    def exact_rows(self, columns: Integers) -> Rationals:
        """These columns of [X, 1]."""
        return rationals(
            self._columns(self.X if self.exact_X is None else self.exact_X, columns), "X"
        )

    def distinct_exact_rows(self, columns: Integers, *, with_labels: bool = False) -> Rationals:
        """`exact_rows`, mostly without copies, and perhaps with y as a last column."""
        table = self._columns(self.X if self.exact_X is None else self.exact_X, columns)
        table = np.column_stack([table, self.y]) if with_labels else table
        return rationals(table if table.dtype == object else np.unique(table, axis=0), "X")

    def _columns(self, X: Matrix, columns: Integers) -> Any:
        table = np.array(dense(X[:, np.minimum(columns, X.shape[1] - 1)]))
        table[:, columns == X.shape[1]] = 1
        return table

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

    def value(self, w: Floats, b: Any) -> float:
        """The objective, in plain floating point."""
        penalty = sum(map(self.penalty.value, np.atleast_2d(w)))
        penalty += self.separable.value(w) if self.separable else 0.0
        return float(self.weights @ self.loss.value((self.X @ w.T + b).T, self.y) + penalty)

    def model(self, w: Numbers, b: Real | None) -> tuple[Floats, Any]:
        """Check a caller's coefficients against the data, and round them to doubles."""
        if isinstance(self.loss, Multinomial):
            return self._model_by_class(w, b)
        weights = finite_floats(first_row(w), "w", 1)
        if len(weights) != self.X.shape[1]:
            raise InvalidInput(f"w has {len(weights)} entries, but X has {self.X.shape[1]} columns")
        return weights, float(finite_floats(nearest_float(self.learner.exact_intercept(b)), "b"))

    @property
    def classes(self) -> int:
        """For the multinomial loss. Ask before the rows without weight are dropped."""
        return int(self.y.max()) + 1

    def _model_by_class(self, w: Numbers, b: Numbers) -> tuple[Floats, Floats]:
        shape = self.classes, self.X.shape[1]
        weights = finite_floats(w, "w", 2)
        intercepts = finite_floats(np.zeros(shape[0]) if b is None else b, "b", 0, 1)
        if weights.shape != shape or intercepts.shape not in (shape[:1], ()):
            raise InvalidInput(
                f"for {shape[0]} classes and {shape[1]} columns, w must have the shape {shape} "
                f"and b {shape[0]} entries, but they have {weights.shape}, {intercepts.shape}"
            )
        if intercepts.any() and not self.learner.intercept:
            raise InvalidInput("b is not 0, but the learner has no intercept; set intercept=True")
        return weights, np.full(shape[0], intercepts)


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
