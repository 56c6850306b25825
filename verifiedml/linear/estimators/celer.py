"""celer's estimators, which follow scikit-learn's conventions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from verifiedml.linear.estimators import scikit_learn
from verifiedml.linear.estimators.fit import Fit, Objective, Training
from verifiedml.linear.estimators.outputs import Reader, fits_by_output
from verifiedml.linear.estimators.settings import EstimatorSettings, fractions

_KNOWN_SETTINGS = scikit_learn.KNOWN_SETTINGS | {"max_epochs", "p0", "prune", "weights"}


def fits_of(estimator: Any, data: Training) -> Iterator[Fit]:
    """The problems that it solved."""
    return fits_by_output(estimator, data, partial(objective_of, type(estimator)))


def objective_of(kind: type, settings: EstimatorSettings) -> Objective:
    """What this class minimises under these settings."""
    settings.require_defaults(kind, _KNOWN_SETTINGS)
    return READERS[kind.__name__](settings)


def _elastic_net(
    settings: EstimatorSettings, alpha: str = "alpha", l1_ratio: str | None = None
) -> Objective:
    objective = scikit_learn.elastic_net(settings, alpha, l1_ratio)
    objective = replace(objective, intercept=bool(settings.estimator.fit_intercept))
    if (weights := settings.get("weights")) is None:
        return objective
    is_left_out = np.isinf(weights)
    factors = fractions(np.where(is_left_out, 1.0, weights), "weights")
    limits = np.where(is_left_out, 0.0, np.inf)
    lower = -limits if objective.lower is None else objective.lower
    return replace(objective, l1=objective.l1 * factors, penalty=factors, lower=lower, upper=limits)


def _logistic(settings: EstimatorSettings) -> Objective:
    settings.require("penalty", "l1")
    settings.require("fit_intercept", False)
    return Objective("logistic", l1=settings.inverse("C"), intercept=False)


READERS: dict[str, Reader] = {
    "Lasso": _elastic_net,
    "LassoCV": partial(_elastic_net, alpha="alpha_"),
    "ElasticNet": partial(_elastic_net, l1_ratio="l1_ratio"),
    "ElasticNetCV": partial(_elastic_net, alpha="alpha_", l1_ratio="l1_ratio_"),
    "LogisticRegression": _logistic,
}
