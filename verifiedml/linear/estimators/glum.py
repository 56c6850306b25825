"""glum's estimators: the weighted mean of half the deviance, and an elastic net."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from verifiedml.linear.estimators.fit import Fit, Objective, Training
from verifiedml.linear.estimators.outputs import Reader, fits_by_output
from verifiedml.linear.estimators.settings import EstimatorSettings, fitted, fractions, library_of
from verifiedml.linear.losses import Loss, LossName, Tweedie
from verifiedml.numerics.arrays import Numbers

_KNOWN_SETTINGS = """
    P1 P2 alpha alpha_search alphas cat_missing_method cat_missing_name categorical_format
    check_input copy_X cv drop_first expected_information family fit_intercept force_all_finite
    formula gradient_tol hessian_approx interaction_separator l1_ratio link lower_bounds
    max_inner_iter max_iter min_alpha min_alpha_ratio n_alphas n_jobs random_state robust
    scale_predictors selection solver start_params step_size_tol upper_bounds verbose warm_start
"""
_POWERS = {"NormalDistribution": 0, "PoissonDistribution": 1, "GammaDistribution": 2}
# glum leaves a column unscaled if its standard deviation is below this.
_CONSTANT_COLUMN = 1e-7


def fits_of(estimator: Any, data: Training) -> Iterator[Fit]:
    """The problem that it solved."""
    fitted(estimator, "coef_")
    X, y = data.X, data.y
    if hasattr(X, "columns"):  # glum expands the formula and the categories itself
        if y is None and hasattr(estimator, "y_model_spec_"):
            y = estimator.y_model_spec_.get_model_matrix(X).toarray().ravel()
        if estimator.formula is not None or getattr(estimator, "categorical_levels_", None):
            X = estimator._convert_from_df(X).toarray()
    plain = Training(X, y, data.sample_weight)
    for fit in fits_by_output(estimator, plain, partial(objective_of, type(estimator))):
        yield fit.with_offset(data.offset).with_proportions_split()


def objective_of(kind: type, settings: EstimatorSettings) -> Objective:
    """What this class minimises under these settings."""
    settings.require_defaults(kind, _KNOWN_SETTINGS.split())
    return READERS[kind.__name__](settings)


def _regressor(settings: EstimatorSettings) -> Objective:
    estimator = settings.estimator
    if estimator.alpha_search:  # `coef_` is the end of the path
        alpha = Fraction(float(estimator._alphas[-1]))
    else:
        alpha = Fraction(0) if estimator.alpha is None else settings.number("alpha")
    return _objective(settings, alpha, settings.number("l1_ratio"))


def _cross_validated(settings: EstimatorSettings) -> Objective:
    return _objective(settings, settings.number("alpha_"), settings.number("l1_ratio_"))


def _objective(settings: EstimatorSettings, alpha: Fraction, l1_ratio: Fraction) -> Objective:
    estimator = settings.estimator
    objective = Objective.elastic_net(_loss(settings), settings.total_weight * alpha, l1_ratio)
    P1, P2 = _factors(settings, "P1"), _factors(settings, "P2")
    if estimator.scale_predictors:
        if np.ndim(P2) == 2:
            advice = "Scale X yourself, and refit with scale_predictors=False"
            settings.refuse("scale_predictors", "P2 is a matrix", advice)
        deviations = estimator.col_stds_
        scales = fractions(np.where(deviations < _CONSTANT_COLUMN, 1.0, deviations), "col_stds_")
        P1, P2 = P1 * scales, P2 * scales**2
    return replace(
        objective,
        l1=objective.l1 * P1,
        penalty=P2 if np.ndim(P2) else None,
        intercept=bool(estimator.fit_intercept),
        lower=estimator.lower_bounds,
        upper=estimator.upper_bounds,
    )


def _factors(settings: EstimatorSettings, name: str) -> Numbers:
    """P1 or P2: the number 1, a vector of Fractions, or a matrix."""
    given = settings.get(name)
    if given is None or isinstance(given, str):  # "identity"
        return 1
    if np.shape(given)[:1] != settings.estimator.coef_.shape:
        advice = "Refit with an entry for each coefficient"
        settings.refuse(name, "it has one entry for all levels of a category", advice)
    return given if np.ndim(given) == 2 else fractions(given, name)


def _loss(settings: EstimatorSettings) -> LossName | Loss:
    family, link = settings.estimator.family_instance, settings.estimator.link_instance
    name = _own_name(family)
    power = family.power if name == "TweedieDistribution" else _POWERS.get(name)
    loss: LossName | Loss
    if name == "BinomialDistribution":
        loss, needed = "logistic", "Logit"
    elif power == 0:
        loss, needed = "ridge", "Identity"
    elif power is not None and 1 <= power <= 2:
        loss, needed = Tweedie(power), "Log"
    else:
        advice = "Refit with normal, binomial, poisson, gamma, or a Tweedie power from 1 to 2"
        settings.refuse("family", "that is another objective", advice)
    if _own_name(link) != f"{needed}Link":
        settings.refuse("link", "that is another objective", f"Refit with link={needed.lower()!r}")
    return loss


def _own_name(part: object) -> str:
    return type(part).__name__ if library_of(type(part)) == "glum" else ""


READERS: dict[str, Reader] = {
    "GeneralizedLinearRegressor": _regressor,
    "GeneralizedLinearRegressorCV": _cross_validated,
}
