"""The six linear learners, and the most that a given number of items can teach them."""

from functools import cache
from typing import Any, Protocol

import cvxpy as cp
import numpy as np
from scipy import sparse

from verifiedml.numerics.arrays import Floats, Numbers, dense
from verifiedml.reference.program import Optimum, Program


class LearnerSettings(Protocol):
    """What a learner is given. A `Learner` fits; none of its methods is used."""

    @property
    def loss(self) -> str: ...
    @property
    def lam(self) -> Any: ...
    @property
    def intercept(self) -> bool: ...
    @property
    def penalty(self) -> Any: ...


def learner_program(
    learner: LearnerSettings, X: Numbers, y: Numbers, sample_weight: Numbers = None
) -> Program:
    """Σ sᵢ·ℓ(xᵢᵀw + b, yᵢ) + (λ/2)·wᵀAw over the point (w, b), or w alone. Labels are ±1."""
    X, y = _dense(X), _dense(y)
    rows, features = X.shape
    weights = np.ones(rows) if sample_weight is None else _dense(sample_weight)
    A = np.ones(features) if learner.penalty is None else _dense(learner.penalty)
    penalty: Any = sparse.diags_array(A) if A.ndim == 1 else sparse.csr_array((A + A.T) / 2)
    penalty = float(learner.lam) * penalty
    if learner.intercept:
        X = np.column_stack([X, np.ones(rows)])
        penalty = sparse.block_diag([penalty, sparse.csr_array((1, 1))])

    size = np.sqrt(weights @ X**2 / (weights.sum() or 1.0) + penalty.diagonal())
    scale = 1 / np.where(size > 0, size, 1.0)
    label_unit = float(np.abs(y).max(initial=0.0))
    label_unit = label_unit if label_unit > 1e-100 else 1.0  # its square must not underflow
    variable = cp.Variable(len(scale))
    rescale = sparse.diags_array(scale)
    objective = cp.quad_form(variable, rescale @ penalty @ rescale, assume_PSD=True) / 2
    if rows:
        objective += _total_loss(learner.loss, (X * scale) @ variable, y / label_unit, weights)
    return Program(objective, variable, scale * label_unit, label_unit**2)


@cache
def largest_strength(loss: str, positives: int, negatives: int | None = None) -> Optimum:
    """The largest Λ = Σ αᵢmᵢ, where αᵢ is minus the loss's slope at item i's margin mᵢ.

    With `negatives` there is an intercept, so the two classes' slopes must balance.
    """
    slopes = cp.Variable(positives + (negatives or 0))
    constraints = [slopes >= 0, slopes <= 1]
    if negatives is not None:
        constraints.append(np.repeat([1.0, -1.0], [positives, negatives]) @ slopes == 0)
    # The hinge has a slope only up to margin 1. The logistic margin is log((1 − α)/α).
    carried = {"svm": slopes, "logistic": -cp.rel_entr(slopes, 1 - slopes)}[loss]
    return Optimum.of(cp.Maximize(cp.sum(carried)), slopes, constraints)


def _total_loss(loss: str, scores: cp.Expression, y: Floats, weights: Floats) -> cp.Expression:
    if loss == "ridge":
        return cp.sum_squares(cp.multiply(np.sqrt(weights), scores - y)) / 2
    margins = cp.multiply(y, scores)
    return weights @ (cp.pos(1 - margins) if loss == "svm" else cp.logistic(-margins))


def _dense(values: Numbers) -> Floats:
    return np.asarray(dense(values), dtype=float)
