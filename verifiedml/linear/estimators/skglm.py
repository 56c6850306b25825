"""skglm's estimators. Each pairs a datafit, mostly a mean over the rows, with a penalty."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.fit import Fit, Objective, Training
from verifiedml.linear.estimators.outputs import Reader, fits_by_output
from verifiedml.linear.estimators.settings import EstimatorSettings, fractions, library_of
from verifiedml.linear.losses import Huber, Loss, LossName, Quantile

_KNOWN_SETTINGS = """
    C alpha datafit fit_intercept l1_ratio max_epochs max_iter p0 penalty positive solver tol
    verbose warm_start weights ws_strategy
"""
_DATAFITS = "Quadratic WeightedQuadratic Logistic Poisson Gamma Huber Pinball QuadraticSVC"
_PENALTIES = "L1 L1_plus_L2 WeightedL1 L2 PositiveConstraint"


def fits_of(estimator: Any, data: Training) -> Iterator[Fit]:
    """The problems that it solved."""
    kind = type(estimator)
    if data.sample_weight is not None:
        raise InvalidInput(f"skglm's {kind.__name__} takes no sample_weight; leave it out")
    weights = getattr(getattr(estimator, "datafit", None), "sample_weights", None)
    weighted = replace(data, sample_weight=weights)
    return fits_by_output(estimator, weighted, partial(objective_of, kind))


def objective_of(kind: type, settings: EstimatorSettings) -> Objective:
    """What this class minimises under these settings."""
    settings.require_defaults(kind, _KNOWN_SETTINGS.split())
    return READERS[kind.__name__](settings)


def _penalised(loss: LossName | Loss, scale: Fraction, penalty: EstimatorSettings) -> Objective:
    """`penalty` is an estimator or a penalty; they name their settings alike."""
    share = Fraction(1) if penalty.get("l1_ratio") is None else penalty.number("l1_ratio")
    strength = scale * penalty.number("alpha")
    objective = Objective.elastic_net(loss, strength, share, positive=penalty.get("positive"))
    if (weights := penalty.get("weights")) is None:
        return objective
    return replace(objective, l1=objective.l1 * fractions(weights, "weights"))


def _ready_made(settings: EstimatorSettings, loss: LossName) -> Objective:
    objective = _penalised(loss, settings.total_weight, settings)
    return replace(objective, intercept=bool(settings.estimator.fit_intercept))


def _linear_svc(settings: EstimatorSettings) -> Objective:
    """It fits no intercept, whatever `fit_intercept` says."""
    return Objective("svm", settings.inverse("C"), intercept=False)


def _general(settings: EstimatorSettings) -> Objective:
    penalty, intercept = (
        EstimatorSettings(settings.estimator.penalty),
        settings.estimator.solver.fit_intercept,
    )
    datafit = _name_of_part(settings, "datafit", _DATAFITS)
    if datafit == "QuadraticSVC":  # the dual of the SVM
        _name_of_part(settings, "penalty", "IndicatorBox")
        if intercept:
            settings.refuse("solver", "the dual has no intercept", "Give it fit_intercept=False")
        return Objective("svm", penalty.inverse("alpha"), intercept=False)
    loss = _loss(datafit, settings.estimator.datafit)
    scale = Fraction(1) if datafit == "Pinball" else settings.total_weight  # that one is a sum
    match _name_of_part(settings, "penalty", _PENALTIES):
        case "PositiveConstraint":
            objective = Objective(loss, lower=0)
        case "L2":
            objective = Objective(loss, scale * penalty.number("alpha"))
        case _:
            objective = _penalised(loss, scale, penalty)
    return replace(objective, intercept=bool(intercept))


def _loss(name: str, datafit: Any) -> LossName | Loss:
    if name == "Huber":
        return Huber(datafit.delta)
    if name == "Pinball":
        return Quantile(datafit.quantile_level)
    plain: dict[str, LossName] = {
        "Quadratic": "ridge",
        "WeightedQuadratic": "ridge",
        "Logistic": "logistic",
        "Poisson": "poisson",
        "Gamma": "gamma",
    }
    return plain[name]


def _name_of_part(settings: EstimatorSettings, part: str, known: str) -> str:
    kind = type(settings.get(part))
    if library_of(kind) != "skglm" or kind.__name__ not in known.split():
        advice = f"Refit with one of {known.replace(' ', ', ')}"
        settings.refuse(part, f"{kind.__name__} is another objective", advice)
    return kind.__name__


READERS: dict[str, Reader] = {
    "Lasso": partial(_ready_made, loss="ridge"),
    "WeightedLasso": partial(_ready_made, loss="ridge"),
    "ElasticNet": partial(_ready_made, loss="ridge"),
    "SparseLogisticRegression": partial(_ready_made, loss="logistic"),
    "LinearSVC": _linear_svc,
    "GeneralizedLinearEstimator": _general,
}
