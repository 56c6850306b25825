"""Any loss with any penalty, written in cvxpy's own atoms."""

from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np

from verifiedml.numerics.arrays import Floats
from verifiedml.reference.program import Program


def general_program(
    learner: Any, X: Floats, y: Floats, weights: Floats, penalty: Floats
) -> Program:
    """`X` has the intercept's column, if any. `penalty` is λA or its diagonal, padded likewise.

    For the multinomial loss, the point holds one class's coefficients after another.
    """
    classes = int(y.max()) + 1 if learner.loss == "multinomial" else 1
    size, features = X.shape[1], X.shape[1] - learner.intercept

    def padded(values: Any, missing: float) -> Floats:
        given = np.full(features, np.asarray(values, dtype=float))  # None becomes NaN
        row = np.append(np.where(np.isnan(given), missing, given), [missing] * learner.intercept)
        return np.tile(row, classes)

    lower, upper = learner.bounds or (None, None)
    point = cp.Variable(classes * size, bounds=[padded(lower, -np.inf), padded(upper, np.inf)])
    loss = learner.loss
    scores = X @ (cp.reshape(point, (size, classes), order="F") if classes > 1 else point)
    losses = _LOSSES[loss if isinstance(loss, str) else type(loss).__name__](scores, y, loss)
    matrix = np.kron(np.eye(classes), penalty if penalty.ndim == 2 else np.diag(penalty))
    quadratic = cp.quad_form(point, matrix, assume_PSD=True) / 2
    return Program(weights @ losses + quadratic + padded(learner.l1, 0.0) @ cp.abs(point), point)


def _tweedie(z: cp.Expression, y: Floats, power: float) -> cp.Expression:
    """The integral of the mean, less y times the natural parameter."""
    cumulant = z if power == 2 else cp.exp((2 - power) * z) / (2 - power)
    natural = z if power == 1 else -cp.exp((1 - power) * z) / (power - 1)
    return cumulant - cp.multiply(y, natural)


def _cross_entropy(z: cp.Expression, y: Floats) -> cp.Expression:
    is_own = y[:, None] == np.arange(z.shape[1])
    return cp.log_sum_exp(z, axis=1) - cp.sum(cp.multiply(is_own.astype(float), z), axis=1)


# (scores, labels, the loss with its parameter) ↦ each row's loss.
_LOSSES: dict[str, Callable[[cp.Expression, Floats, Any], cp.Expression]] = {
    "ridge": lambda z, y, _: cp.square(z - y) / 2,
    "svm": lambda z, y, _: cp.pos(1 - cp.multiply(y, z)),
    "logistic": lambda z, y, _: cp.logistic(-cp.multiply(y, z)),
    "squared_hinge": lambda z, y, _: cp.square(cp.pos(1 - cp.multiply(y, z))),
    "multinomial": lambda z, y, _: _cross_entropy(z, y),
    "poisson": lambda z, y, _: _tweedie(z, y, 1),
    "gamma": lambda z, y, _: _tweedie(z, y, 2),
    "Tweedie": lambda z, y, loss: _tweedie(z, y, loss.power),
    "Huber": lambda z, y, loss: cp.huber(y - z, loss.delta) / 2,
    "Quantile": lambda z, y, loss: cp.abs(y - z) / 2 + (float(loss.q) - 0.5) * (y - z),
    "EpsilonInsensitive": lambda z, y, loss: cp.pos(cp.abs(y - z) - loss.epsilon),
}
