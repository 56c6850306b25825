"""statsmodels' results. They hold their data, and a constant is a column like any other."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.fit import Fit, Objective, Training
from verifiedml.linear.estimators.settings import BY_HAND, library_of
from verifiedml.linear.losses import Huber, Loss, LossName, Quantile, Tweedie
from verifiedml.linear.problem import checked_weights
from verifiedml.numerics.arrays import Numbers, finite_floats

_PLAIN_RESULTS = """
    OLSResults RegressionResults GLMResults LogitResults PoissonResults MultinomialResults
    QuantRegResults RLMResults
"""
_L1_RESULTS = "L1BinaryResults", "L1PoissonResults"


def fit_of(wrapper: Any, data: Training) -> Fit:
    """The problem that `fit` solved."""
    results = getattr(wrapper, "_results", wrapper)
    if not hasattr(results, "params"):
        raise InvalidInput(f"pass the results of this {type(results).__name__}'s fit()")
    model, name = results.model, _own_name(results.model)
    if name not in _READERS:
        raise InvalidInput(
            f"certify cannot state the objective of {type(model).__name__}. "
            f"Of statsmodels it takes {', '.join(_READERS)}"
        )
    _check_method(results)
    _check_data(model, data)
    fit = _READERS[name](results)
    if _own_name(results) in _L1_RESULTS:
        fit = replace(fit, objective=replace(fit.objective, l1=results.mle_settings["alpha"]))
    if name in ("GLM", "Logit", "Poisson"):  # the others keep an offset, but do not use it
        for offset in ("offset", "exposure"):  # the model holds the exposure's logarithm
            fit = fit.with_offset(getattr(model, offset, None))
    return fit.with_proportions_split()


def _check_method(results: Any) -> None:
    name = _own_name(results)
    if name == "RegularizedResults" or getattr(results, "regularized", False):
        raise InvalidInput(
            "the results of fit_regularized do not record alpha and L1_wt. Certify a vml.Learner "
            "with l1 = n·alpha·L1_wt and lam = n·alpha·(1 − L1_wt), and w = results.params"
        )
    if hasattr(results, "results_constrained"):
        raise InvalidInput(f"the constraints of fit_constrained are not supported. {BY_HAND}")
    if name not in (*_PLAIN_RESULTS.split(), *_L1_RESULTS):
        raise InvalidInput(f"{type(results).__name__} is not supported; pass the results of fit()")


def _check_data(model: Any, data: Training) -> None:
    if model.exog is None:
        raise InvalidInput("these results have lost their data; certify them before remove_data()")
    pairs = (data.X, model.exog), (data.y, model.endog)
    differs = any(
        given is not None and not np.array_equal(np.squeeze(given), np.squeeze(own))
        for given, own in pairs
    )
    if differs or data.sample_weight is not None or data.offset is not None:
        raise InvalidInput("statsmodels' results bring their own data; call certify(results)")


def _fit(results: Any, loss: LossName | Loss, weights: Numbers = None, held_fixed: str = "") -> Fit:
    model, w = results.model, finite_floats(results.params, "params")
    objective = Objective(loss, intercept=False, held_fixed=held_fixed)
    weights = checked_weights(weights, len(model.endog))
    return Fit(objective, model.exog, model.endog, weights, w, None)


def _generalised_least_squares(results: Any) -> Fit:
    fit = _fit(results, "ridge", held_fixed="the whitened data")
    return replace(fit, X=results.model.wexog, y=results.model.wendog)


def _glm(results: Any) -> Fit:
    model = results.model
    family, link = _own_name(model.family), _own_name(model.family.link).lower()
    power = model.family.var_power if family == "Tweedie" else None
    known: dict[tuple[str, str], LossName | Loss] = {
        ("Gaussian", "identity"): "ridge",
        ("Binomial", "logit"): "logistic",
        ("Poisson", "log"): "poisson",
        ("Gamma", "log"): "gamma",
    }
    if power is not None and 1 <= power <= 2:
        known["Tweedie", "log"] = Tweedie(power)
    if (family, link) not in known:
        shown = f"{type(model.family).__name__}(link={type(model.family.link).__name__})"
        raise InvalidInput(
            f"GLM(family={shown}) is not supported: that is another objective. Refit with "
            "Gaussian or Binomial and its default link, or with the Log link and Poisson, Gamma "
            "or a Tweedie var_power from 1 to 2"
        )
    weights = model.freq_weights * model.var_weights * model.n_trials
    return _fit(results, known[family, link], weights)


def _multinomial(results: Any) -> Fit:
    fit = _fit(results, "multinomial")
    return replace(fit, w=np.vstack([np.zeros(len(fit.w)), fit.w.T]), has_reference_class=True)


def _robust(results: Any) -> Fit:
    norm = results.model.M
    if _own_name(norm) != "HuberT":
        raise InvalidInput(f"RLM(M={type(norm).__name__}) is not supported. Refit with HuberT")
    return _fit(results, Huber(norm.t * results.scale), held_fixed="the scale")


def _own_name(part: object) -> str:
    return type(part).__name__ if library_of(type(part)) == "statsmodels" else ""


_READERS: dict[str, Callable[[Any], Fit]] = {
    "OLS": lambda results: _fit(results, "ridge"),
    "WLS": lambda results: _fit(results, "ridge", results.model.weights),
    "GLS": _generalised_least_squares,
    "GLM": _glm,
    "Logit": lambda results: _fit(results, "logistic"),
    "MNLogit": _multinomial,
    "Poisson": lambda results: _fit(results, "poisson"),
    "QuantReg": lambda results: _fit(results, Quantile(results.q)),
    "RLM": _robust,
}
