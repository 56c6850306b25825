"""The linear models of scikit-learn 1.8 to 1.10."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.fit import Fit, Objective, Training
from verifiedml.linear.estimators.outputs import Reader, Scheme, fits_by_output
from verifiedml.linear.estimators.settings import EstimatorSettings, fractions
from verifiedml.linear.losses import EpsilonInsensitive, Huber, Loss, LossName, Quantile, Tweedie
from verifiedml.numerics.arrays import Floats, Numbers

_READ = """
    C alpha class_weight epsilon fit_intercept intercept_scaling kernel l1_ratio learning_rate link
    loss n_nonzero_coefs penalty positive power quantile threshold_lambda
"""
_OF_THE_SOLVER = """
    average cache_size copy_X dual eps eta0 fit_path max_iter n_iter_no_change n_jobs power_t
    precompute random_state selection shrinking shuffle solver solver_options tol verbose warm_start
"""
_THAT_CHOOSE_THE_PENALTY = """
    Cs alpha_1 alpha_2 alpha_init alpha_per_target alphas criterion cv gcv_mode l1_ratios lambda_1
    lambda_2 lambda_init max_n_alphas n_alphas noise_variance scoring
"""
_UNUSED_BY_THE_FIT = """
    break_ties coef0 compute_score decision_function_shape degree gamma probability store_cv_results
    use_legacy_attributes validation_fraction
"""
KNOWN_SETTINGS = frozenset(
    (_READ + _OF_THE_SOLVER + _THAT_CHOOSE_THE_PENALTY + _UNUSED_BY_THE_FIT).split()
)


def fits_of(estimator: Any, data: Training) -> Iterator[Fit]:
    """The problems that it solved."""
    kind = type(estimator)
    scheme = _SCHEMES.get(kind.__name__, "one-vs-rest")
    return fits_by_output(estimator, data, partial(objective_of, kind), scheme, _class_weights)


def objective_of(kind: type, settings: EstimatorSettings) -> Objective:
    """What this class minimises under these settings."""
    settings.require_defaults(kind, KNOWN_SETTINGS)
    objective = READERS[kind.__name__](settings)
    if settings.get("fit_intercept", True):
        return objective
    return replace(objective, intercept=False, intercept_scaling=None)


def balances_by_weight(kind: type) -> bool:
    """The others' "balanced" evens out the classes' counts, not their weights."""
    return kind.__name__.startswith(("LogisticRegression", "LinearSVC"))


def _class_weights(estimator: Any, y: Numbers, weights: Floats) -> Floats:
    """By scikit-learn's own rule, which varies: in 1.9 the label "1" has the key 1."""
    from sklearn.utils.class_weight import compute_class_weight

    if hasattr(estimator, "class_weight_"):
        return np.asarray(estimator.class_weight_)
    chosen, classes = estimator.class_weight, estimator.classes_
    if not chosen:
        return np.ones(len(classes))
    counted = weights if balances_by_weight(type(estimator)) else None
    try:
        return np.asarray(compute_class_weight(chosen, classes=classes, y=y, sample_weight=counted))
    except ValueError as error:
        raise InvalidInput(f"scikit-learn rejects class_weight={chosen}: {error}") from None


def _least_squares(settings: EstimatorSettings, alpha: str | None = None) -> Objective:
    lam = settings.number(alpha) if alpha else Fraction(0)
    return Objective("ridge", lam, lower=0 if settings.get("positive") else None)


def elastic_net(
    settings: EstimatorSettings, alpha: str = "alpha", l1_ratio: str | None = None
) -> Objective:
    """The weighted mean of ½r², and a penalty whose settings have these names."""
    strength = settings.total_weight * settings.number(alpha)
    share = settings.number(l1_ratio) if l1_ratio else Fraction(1)
    return Objective.elastic_net("ridge", strength, share, positive=settings.get("positive"))


def _lars(settings: EstimatorSettings) -> Objective:
    if settings.estimator.n_nonzero_coefs < settings.estimator.n_features_in_:
        why = "a part of its path minimises no objective"
        settings.refuse("n_nonzero_coefs", why, "Refit with LassoLars")
    return Objective("ridge")


def _bayesian_ridge(settings: EstimatorSettings) -> Objective:
    lam = settings.number("lambda_") / settings.number("alpha_")
    return Objective("ridge", lam, held_fixed="the precisions alpha_ and lambda_")


def _relevance_determination(settings: EstimatorSettings) -> Objective:
    precisions = settings.estimator.lambda_
    limits = np.where(precisions < settings.estimator.threshold_lambda, np.inf, 0.0)
    return Objective(
        "ridge",
        settings.inverse("alpha_"),
        penalty=fractions(precisions, "lambda_"),
        lower=-limits,
        upper=limits,
        held_fixed="the precisions alpha_ and lambda_",
    )


def _huber(settings: EstimatorSettings) -> Objective:
    """For a given scale σ, its objective is 2/σ times this one, plus a constant."""
    scale = settings.number("scale_")
    loss = Huber(float(settings.number("epsilon") * scale))
    return Objective(loss, settings.number("alpha") * scale, held_fixed="the scale_")


def _quantile(settings: EstimatorSettings) -> Objective:
    l1 = settings.total_weight * settings.number("alpha")
    return Objective(Quantile(settings.estimator.quantile), l1=l1)


def _glm(settings: EstimatorSettings, loss: LossName | Loss) -> Objective:
    return Objective(loss, settings.total_weight * settings.number("alpha"))


def _tweedie(settings: EstimatorSettings) -> Objective:
    power = settings.estimator.power
    if not (power == 0 or 1 <= power <= 2):
        settings.refuse("power", "its loss is not convex", "Refit with 0, or a power from 1 to 2")
    settings.require("link", "auto", "log" if power else "identity")
    return _glm(settings, Tweedie(power) if power else "ridge")


def _l1_share(settings: EstimatorSettings, l1_ratio: str) -> Fraction:
    """`penalty` overrides the ratio, in the releases that have it."""
    shares = {"l2": Fraction(0), "l1": Fraction(1), "elasticnet": None}
    share = settings.choice("penalty", shares) if settings.get("penalty") else None
    if share is not None:
        return share
    return Fraction(0) if settings.entry(l1_ratio) is None else settings.number(l1_ratio)


def _logistic(settings: EstimatorSettings) -> Objective:
    if settings.get("penalty", "") is None:
        return Objective("logistic")
    # From 1.10 on, alpha = 1/C takes the place of C.
    strength = settings.number("alpha") if settings.get("C") is None else settings.inverse("C")
    objective = Objective.elastic_net("logistic", strength, _l1_share(settings, "l1_ratio"))
    is_liblinear = settings.get("solver") == "liblinear"
    return _by_liblinear(settings, objective) if is_liblinear else objective


def _logistic_cv(settings: EstimatorSettings) -> Objective:
    has_alpha = hasattr(settings.estimator, "alpha_")
    strength = settings.number("alpha_") if has_alpha else settings.inverse("C_")
    objective = Objective.elastic_net("logistic", strength, _l1_share(settings, "l1_ratio_"))
    # Its last fit is not given `intercept_scaling`.
    scaling = Fraction(1) if settings.get("solver") == "liblinear" else None
    return replace(objective, intercept_scaling=scaling)


def _by_liblinear(settings: EstimatorSettings, objective: Objective) -> Objective:
    """liblinear takes the intercept for the weight of one more feature."""
    is_set = settings.get("intercept_scaling") is not None
    scaling = settings.number("intercept_scaling") if is_set else Fraction(1)
    return replace(objective, intercept_scaling=scaling)


def _linear_svc(settings: EstimatorSettings) -> Objective:
    losses: dict[str, LossName] = {"hinge": "svm", "squared_hinge": "squared_hinge"}
    loss = settings.choice("loss", losses)
    share = settings.choice("penalty", {"l2": Fraction(0), "l1": Fraction(1)})
    return _by_liblinear(settings, Objective.elastic_net(loss, settings.inverse("C"), share))


def _linear_svr(settings: EstimatorSettings) -> Objective:
    loss, factor = _loss(settings)
    return _by_liblinear(settings, Objective(loss, settings.inverse("C") / factor))


def _svc(settings: EstimatorSettings) -> Objective:
    if settings.estimator.kernel != "linear":
        settings.refuse("kernel", "it is not linear", "Refit with kernel='linear'")
    return Objective("svm", settings.inverse("C"))


def _svr(settings: EstimatorSettings) -> Objective:
    return replace(_svc(settings), loss=EpsilonInsensitive(settings.estimator.epsilon))


def _sgd(settings: EstimatorSettings) -> Objective:
    settings.require("learning_rate", "optimal", "constant", "invscaling", "adaptive")
    loss, factor = _loss(settings)
    if settings.estimator.penalty is None:
        return Objective(loss)
    # It averages the loss over the rows, whatever their weights.
    strength = settings.rows * settings.number("alpha") / factor
    return Objective.elastic_net(loss, strength, _l1_share(settings, "l1_ratio"))


def _loss(settings: EstimatorSettings) -> tuple[LossName | Loss, int]:
    """The setting `loss`, as a multiple of one of ours."""
    epsilon = settings.get("epsilon", 0)
    losses: dict[str, tuple[LossName | Loss, int]] = {
        "hinge": ("svm", 1),
        "squared_hinge": ("squared_hinge", 1),
        "log_loss": ("logistic", 1),
        "squared_error": ("ridge", 1),
        "epsilon_insensitive": (EpsilonInsensitive(epsilon), 1),
    }
    if epsilon:
        losses["huber"] = Huber(epsilon), 1
    else:
        losses["squared_epsilon_insensitive"] = "ridge", 2
    if settings.estimator.loss == "squared_epsilon_insensitive" and epsilon:
        advice = "Refit with epsilon=0, or with loss='epsilon_insensitive'"
        settings.refuse("loss", "that is another objective", advice)
    return settings.choice("loss", losses)


READERS: dict[str, Reader] = {
    "LinearRegression": _least_squares,
    "Ridge": partial(_least_squares, alpha="alpha"),
    "RidgeCV": partial(_least_squares, alpha="alpha_"),
    "RidgeClassifier": partial(_least_squares, alpha="alpha"),
    "RidgeClassifierCV": partial(_least_squares, alpha="alpha_"),
    "Lasso": elastic_net,
    "LassoCV": partial(elastic_net, alpha="alpha_"),
    "ElasticNet": partial(elastic_net, l1_ratio="l1_ratio"),
    "ElasticNetCV": partial(elastic_net, alpha="alpha_", l1_ratio="l1_ratio_"),
    "Lars": _lars,
    "LassoLars": elastic_net,
    "LassoLarsCV": partial(elastic_net, alpha="alpha_"),
    "LassoLarsIC": partial(elastic_net, alpha="alpha_"),
    "BayesianRidge": _bayesian_ridge,
    "ARDRegression": _relevance_determination,
    "HuberRegressor": _huber,
    "QuantileRegressor": _quantile,
    "PoissonRegressor": partial(_glm, loss="poisson"),
    "GammaRegressor": partial(_glm, loss="gamma"),
    "TweedieRegressor": _tweedie,
    "LogisticRegression": _logistic,
    "LogisticRegressionCV": _logistic_cv,
    "SGDClassifier": _sgd,
    "SGDRegressor": _sgd,
    "LinearSVC": _linear_svc,
    "LinearSVR": _linear_svr,
    "SVC": _svc,
    "SVR": _svr,
}
_SCHEMES: dict[str, Scheme] = {
    "LogisticRegression": "multinomial",
    "LogisticRegressionCV": "multinomial",
    "SGDClassifier": "unweighted-rest",
    "LinearSVC": "unweighted-rest",
    "SVC": "one-vs-one",
}
