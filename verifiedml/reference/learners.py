"""The linear learners, and the most that a given number of items can teach them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Protocol

import cvxpy as cp
import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats, Numbers, dense
from verifiedml.reference.objectives import general_program
from verifiedml.reference.program import Optimum, Program
from verifiedml.reference.terms import SumProgram, Terms


class LearnerSettings(Protocol):
    """What a learner is given. A `Learner` fits; none of its methods is used."""

    @property
    def loss(self) -> Any: ...
    @property
    def lam(self) -> Any: ...
    @property
    def intercept(self) -> bool: ...
    @property
    def penalty(self) -> Any: ...
    @property
    def l1(self) -> Any: ...
    @property
    def bounds(self) -> Any: ...


def learner_program(
    learner: LearnerSettings, X: Numbers, y: Numbers, sample_weight: Numbers = None
) -> Program:
    """The learner's objective over the point (w, b), or w alone. Labels are ±1."""
    X, y = _dense(X), _dense(y)
    rows, features = X.shape
    weights = np.full(rows, 1.0 if sample_weight is None else _dense(sample_weight))
    A = np.ones(features) if learner.penalty is None else _dense(learner.penalty)
    size = features + learner.intercept
    penalty = np.zeros((size,) * A.ndim)
    penalty[(slice(features),) * A.ndim] = float(learner.lam) * ((A + A.T) / 2)
    if learner.intercept:
        X = np.concatenate([X, np.ones((rows, 1))], axis=1)
    if learner.loss not in _LOSS_TERMS or np.any(learner.l1) or learner.bounds is not None:
        return general_program(learner, X, y, weights, penalty)

    diagonal = penalty if A.ndim == 1 else penalty.diagonal()
    lengths = np.sqrt(weights @ X**2 / (weights.sum() or 1.0) + diagonal)
    scale = 1 / np.where(lengths > 0, lengths, 1.0)
    label_unit = float(np.abs(y).max(initial=0.0))
    label_unit = label_unit if label_unit > 1e-100 else 1.0  # its square must not underflow
    X, y = X * scale, y / label_unit
    penalty = (scale if A.ndim == 1 else scale[:, None]) * penalty * scale
    terms = replace(_LOSS_TERMS[learner.loss](X, y, weights), quadratic=penalty)
    return SumProgram(terms, scale * label_unit, label_unit**2)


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
    carried = {"svm": slopes, "logistic": -cp.rel_entr(slopes, 1 - slopes)}
    if loss not in carried:
        raise InvalidInput(f"largest_strength takes the loss {' or '.join(carried)}, not {loss!r}")
    return Optimum.of(cp.Maximize(cp.sum(carried[loss])), slopes, constraints)


def _half_square(residuals: cp.Expression) -> cp.Expression:
    return cp.square(residuals) / 2


def _squared_pos(shortfalls: cp.Expression) -> cp.Expression:
    return cp.square(cp.pos(shortfalls))


def _ridge(X: Floats, y: Floats, weights: Floats) -> Terms:
    roots = np.sqrt(weights)
    return Terms(_half_square, roots[:, None] * X, -roots * y)


# (X, y, weights) ↦ Σ sᵢ·ℓ. A classifier's terms are functions of −yz, plus an offset.
_LOSS_TERMS: dict[str, Callable[[Floats, Floats, Floats], Terms]] = {
    "ridge": _ridge,
    "svm": lambda X, y, s: Terms(cp.pos, -y[:, None] * X, np.ones(len(y)), s),
    "logistic": lambda X, y, s: Terms(cp.logistic, -y[:, None] * X, np.zeros(len(y)), s),
    "squared_hinge": lambda X, y, s: Terms(_squared_pos, -y[:, None] * X, np.ones(len(y)), s),
}


def _dense(values: Numbers) -> Floats:
    return np.asarray(dense(values), dtype=float)
