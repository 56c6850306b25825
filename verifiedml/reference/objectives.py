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
    """`X` has the intercept's column, if any. `penalty` is λA or its diagonal, padded likewise."""
    size, features = X.shape[1], X.shape[1] - learner.intercept

    def padded(values: Any, missing: float) -> Floats:
        given = np.full(features, np.asarray(values, dtype=float))  # None becomes NaN
        return np.append(np.where(np.isnan(given), missing, given), [missing] * learner.intercept)

    lower, upper = learner.bounds or (None, None)
    point = cp.Variable(size, bounds=[padded(lower, -np.inf), padded(upper, np.inf)])
    loss = learner.loss
    losses = _LOSSES[loss if isinstance(loss, str) else type(loss).__name__](X @ point, y, loss)
    matrix = penalty if penalty.ndim == 2 else np.diag(penalty)
    quadratic = cp.quad_form(point, matrix, assume_PSD=True) / 2
    return Program(weights @ losses + quadratic + padded(learner.l1, 0.0) @ cp.abs(point), point)


def _tweedie(z: cp.Expression, y: Floats, power: float) -> cp.Expression:
    """The integral of the mean, less y times the natural parameter."""
    cumulant = z if power == 2 else cp.exp((2 - power) * z) / (2 - power)
    natural = z if power == 1 else -cp.exp((1 - power) * z) / (power - 1)
    return cumulant - cp.multiply(y, natural)


# (scores, labels, the loss with its parameter) ↦ each row's loss.
_LOSSES: dict[str, Callable[[cp.Expression, Floats, Any], cp.Expression]] = {
    "ridge": lambda z, y, _: cp.square(z - y) / 2,
    "svm": lambda z, y, _: cp.pos(1 - cp.multiply(y, z)),
    "logistic": lambda z, y, _: cp.logistic(-cp.multiply(y, z)),
    "squared_hinge": lambda z, y, _: cp.square(cp.pos(1 - cp.multiply(y, z))),
    "poisson": lambda z, y, _: _tweedie(z, y, 1),
    "gamma": lambda z, y, _: _tweedie(z, y, 2),
    "Tweedie": lambda z, y, loss: _tweedie(z, y, loss.power),
    "Huber": lambda z, y, loss: cp.huber(y - z, loss.delta) / 2,
    "Quantile": lambda z, y, loss: cp.abs(y - z) / 2 + (float(loss.q) - 0.5) * (y - z),
    "EpsilonInsensitive": lambda z, y, loss: cp.pos(cp.abs(y - z) - loss.epsilon),
}
