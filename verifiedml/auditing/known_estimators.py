"""The classes of scikit-learn whose objective an audit can read off their settings."""

from typing import Any

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.scikit_learn import objective_of
from verifiedml.linear.estimators.settings import EstimatorSettings, library_of
from verifiedml.linear.losses import LossName

_CLASSES = """
    Ridge RidgeClassifier LinearRegression LogisticRegression LinearSVC SVC SGDClassifier
    SGDRegressor
"""


def known_ancestor(estimator: Any) -> str | None:
    """The name of the scikit-learn class that it is or extends, if that is one known here."""
    kind = _ancestor(estimator)
    return kind.__name__ if kind.__name__ in _CLASSES.split() else None


def audited_loss(estimator: Any) -> LossName:
    """A known estimator's loss. Refuses any penalty but the L2 penalty, which an audit varies."""
    settings = EstimatorSettings(estimator)
    if known_ancestor(estimator) in ("SGDClassifier", "SGDRegressor"):
        settings.require("loss", "hinge", "log_loss", "squared_error")
    objective = objective_of(_ancestor(estimator), settings)
    if objective.l1:
        name = "penalty" if settings.get("penalty") == "l1" else "l1_ratio"
        settings.refuse(name, "it has an L1 penalty", "Audit it with an L2 penalty alone")
    if objective.lower is not None:
        settings.refuse("positive", "it constrains the coefficients", "Audit it without")
    if not objective.lam:
        raise InvalidInput("this estimator has no penalty; an audit needs an L2 penalty")
    assert isinstance(objective.loss, str)
    return objective.loss


def _ancestor(estimator: Any) -> type:
    return next((kind for kind in type(estimator).__mro__ if library_of(kind) == "sklearn"), object)
