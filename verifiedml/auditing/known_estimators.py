"""Reads the contract of an estimator of scikit-learn, glum, skglm or celer off its settings.

`certify` knows each class's objective on given data. Asking for it at two values of the parameter,
of the number of rows and of the total weight shows the conventions.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from verifiedml.auditing.contract import Declared
from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators import LIBRARIES, scikit_learn
from verifiedml.linear.estimators.fit import Objective
from verifiedml.linear.estimators.settings import EstimatorSettings, library_of

WRAP_IT = "wrap it in a function fit(X, y, lam), and declare what that minimises"


def known_class(estimator: Any) -> type | None:
    """The library's class that it is or extends. None for a class of the user's own."""
    kind = type(estimator)
    first = next((parent for parent in kind.__mro__ if library_of(parent) in LIBRARIES), None)
    if first and first.__name__ in LIBRARIES[library_of(first)].READERS:
        return first
    if first is kind:
        raise InvalidInput(f"the objective of {kind.__name__} is not known; {WRAP_IT}")
    return None


def is_penalised(kind: type, estimator: Any) -> bool:
    """Whether it has a penalty at these settings."""
    return bool(_strength(_objective(kind, estimator)))


def conventions_of(kind: type, at: Callable[[float], Any]) -> Declared:
    """`at` gives the estimator with a value of its parameter."""
    estimator = at(1.0)
    objective = _objective(kind, estimator)
    strength = _strength(objective)
    by_weight = _strength(_objective(kind, estimator, total_weight=Fraction(2))) > strength
    by_rows = _strength(_objective(kind, estimator, rows=2)) > strength
    class_weight = getattr(estimator, "class_weight", None) or None
    if class_weight == "balanced" and not scikit_learn.balances_by_weight(kind):
        class_weight = "balanced-rows"
    is_softmax = library_of(kind) == "sklearn" and kind.__name__ == "LogisticRegression"
    return {
        "loss": objective.loss,
        "intercept": objective.intercept,
        "takes_c": _strength(_objective(kind, at(2.0))) < strength,
        "mean_loss": "rows" if by_rows else by_weight,
        "penalty_factor": float(strength / 2),
        "l1_ratio": float(objective.l1 / strength) if strength else 0.0,
        "bounds": (objective.lower, objective.upper),
        "class_weight": class_weight,
        "multinomial": is_softmax and getattr(estimator, "solver", "") != "liblinear",
    }


def _objective(kind: type, estimator: Any, **data: Any) -> Objective:
    library = LIBRARIES[library_of(kind)]
    try:
        objective: Objective = library.objective_of(kind, EstimatorSettings(estimator, **data))
    except AttributeError as error:
        raise InvalidInput(
            f"the objective of {kind.__name__} depends on {error.name}, which only its fit sets. "
            f"Audit a class that is given its penalty, or {WRAP_IT}"
        ) from None
    if any(map(np.ndim, (objective.l1, objective.penalty, objective.lower, objective.upper))):
        raise InvalidInput(
            f"this {kind.__name__} has a setting for each feature, but an audit varies the "
            f"features; {WRAP_IT}"
        )
    return objective


def _strength(objective: Objective) -> Fraction:
    return Fraction(objective.lam + objective.l1)
