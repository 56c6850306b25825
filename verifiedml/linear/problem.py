"""A learner together with a checked training set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner
from verifiedml.linear.losses import LOSSES, Loss
from verifiedml.numerics.arrays import Floats, Numbers, finite_floats, is_sparse
from verifiedml.numerics.exact import Real, nearest_float

# A dense array of doubles, or a scipy CSR array of them.
Matrix: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class Problem:
    """One objective. Labels of a classifier are ±1, and weights are not negative."""

    learner: Learner
    X: Matrix
    y: Floats
    weights: Floats

    @classmethod
    def of(cls, learner: Learner, X: Numbers, y: Numbers, sample_weight: Numbers) -> Problem:
        """Check a caller's data."""
        features = _features(X)
        rows, columns = features.shape
        if not columns:
            raise InvalidInput("X has no columns")
        learner.A.require_size(columns, f"X has {columns} columns")
        targets = _per_row(y, "y", rows)
        weights = np.ones(rows)
        if sample_weight is not None:
            weights = _per_row(sample_weight, "sample_weight", rows)
        if (weights < 0).any():
            raise InvalidInput(f"sample_weight[{np.argmax(weights < 0)}] is negative")
        labels = targets if learner.loss == "ridge" else _signs(targets)
        return cls(learner, features, labels, weights)

    @property
    def loss(self) -> Loss:
        """The learner's loss function."""
        return LOSSES[self.learner.loss]

    def model(self, w: Numbers, b: Real | None) -> tuple[Floats, float]:
        """Check a caller's coefficients against the data, and round them to doubles."""
        weights = finite_floats(w, "w", 1)
        if len(weights) != self.X.shape[1]:
            raise InvalidInput(f"w has {len(weights)} entries, but X has {self.X.shape[1]} columns")
        return weights, float(finite_floats(nearest_float(self.learner.exact_intercept(b)), "b"))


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
    w, b = problem.model(w, b)
    penalty = learner.float_lam * w @ learner.A.times(w) / 2
    return float(problem.weights @ problem.loss.value(problem.X @ w + b, problem.y) + penalty)


def _features(X: Numbers) -> Matrix:
    if not is_sparse(X):
        return finite_floats(X, "X", 2)
    from scipy.sparse import csr_array

    matrix = csr_array(X)
    if matrix.ndim != 2:
        raise InvalidInput(f"X must be a matrix, but has shape {matrix.shape}")
    finite_floats(matrix.data, "the stored entries of X")
    return matrix.astype(np.float64, copy=False)


def _per_row(values: Numbers, name: str, rows: int) -> Floats:
    vector = finite_floats(values, name, 1)
    if len(vector) != rows:
        raise InvalidInput(f"X has {rows} rows, but {name} has {len(vector)} entries")
    return vector


def _signs(labels: Floats) -> Floats:
    if (np.abs(labels) == 1).all():
        return labels
    if ((labels == 0) | (labels == 1)).all():
        return 2 * labels - 1
    found = ", ".join(f"{label:g}" for label in np.unique(labels)[:5])
    raise InvalidInput(f"a classifier's labels must be ±1 or 0/1, but y holds {found}")
