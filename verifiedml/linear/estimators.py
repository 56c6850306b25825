"""Reads the objective and the model off a fitted scikit-learn estimator, without importing it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.learner import Learner
from verifiedml.linear.losses import LossName
from verifiedml.linear.problem import checked_weights
from verifiedml.numerics.arrays import Floats, Numbers, dense, finite_floats, require_ndim
from verifiedml.numerics.exact import fraction, rational


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimator and its data, in this library's terms."""

    learner: Learner
    y: Numbers
    weights: Floats
    w: Floats
    b: float


def translate(estimator: Any, X: Numbers, y: Numbers, sample_weight: Numbers) -> Fit:
    """Refuses any setting under which the estimator minimises something else."""
    name = known_ancestor(estimator)
    if name is None:
        raise InvalidInput(
            f"expected a Learner or one of scikit-learn's {', '.join(_READERS)}, "
            f"not {type(estimator).__name__}"
        )
    try:
        labels = np.asarray(y)
    except ValueError:
        raise InvalidInput("y has rows of unequal length") from None
    weights = checked_weights(sample_weight, len(np.atleast_1d(labels)))
    loss, lam = objective_of(estimator, len(weights))
    if _penalises_intercept(estimator):
        setting = "solver" if hasattr(estimator, "solver") else "fit_intercept"
        _refuse(estimator, setting, "it penalises the intercept")
    if not hasattr(estimator, "intercept_"):
        raise InvalidInput(f"this {name} is not fitted")
    columns = getattr(X, "columns", None), getattr(estimator, "feature_names_in_", None)
    if columns[0] is not None and columns[1] is not None and list(columns[0]) != list(columns[1]):
        raise InvalidInput(f"X's columns are not those that this {name} was fitted on, in order")
    if labels.ndim == 2 and labels.shape[1] == 1:
        y = labels.ravel()
    if hasattr(estimator, "classes_"):
        y, weights = _two_classes(estimator, np.asarray(y), weights)

    coefficients = np.atleast_2d(finite_floats(dense(estimator.coef_), "coef_"))
    if len(coefficients) > 1:
        raise InvalidInput(f"this {name} has {len(coefficients)} outputs; certify takes one")
    w, b = coefficients[0], finite_floats(estimator.intercept_, "intercept_").ravel()[0]
    intercept = bool(getattr(estimator, "fit_intercept", True))
    penalty = None if lam else np.zeros(len(w))
    return Fit(Learner(loss, lam or 1, intercept=intercept, penalty=penalty), y, weights, w, b)


def known_ancestor(estimator: Any) -> str | None:
    """The name of the scikit-learn class that it is or extends, if that is one known here."""
    lineage = [kind for kind in type(estimator).__mro__ if kind.__module__.startswith("sklearn.")]
    return lineage[0].__name__ if lineage and lineage[0].__name__ in _READERS else None


def objective_of(estimator: Any, rows: int) -> tuple[LossName, Fraction]:
    """The loss and λ of a known estimator on so many rows. λ = 0 stands for no penalty."""
    return _READERS[str(known_ancestor(estimator))](estimator, rows)


def is_deprecated(value: object) -> bool:
    """Whether this is what scikit-learn puts in a setting that is on its way out, and unused."""
    return isinstance(value, str) and value == "deprecated"


def _penalises_intercept(estimator: Any) -> bool:
    """Whether a known estimator hands its intercept to liblinear, as one more feature."""
    by_solver = getattr(estimator, "solver", None) == "liblinear"
    return (by_solver or known_ancestor(estimator) == "LinearSVC") and estimator.fit_intercept


def _two_classes(estimator: Any, y: Numbers, weights: Floats) -> tuple[Floats, Floats]:
    """Labels ±1, and weights that include the class weights."""
    classes = np.asarray(estimator.classes_).tolist()
    if len(classes) != 2:
        raise InvalidInput(f"the estimator has {len(classes)} classes; certify takes two")
    require_ndim(y, "y", 1)
    is_negative, is_positive = (np.asarray(y == label) for label in classes)
    known = is_negative | is_positive
    if not known.all():
        stray = y.ravel().tolist()[known.argmin()]
        raise InvalidInput(f"y holds {stray!r}, but the estimator's classes are {classes}")

    chosen = estimator.class_weight
    if hasattr(estimator, "class_weight_"):
        factors = estimator.class_weight_
    elif chosen == "balanced":
        counted = weights if _balances_by_weight(estimator) else np.ones(len(weights))
        factors = [counted.sum() / (2 * counted[rows].sum()) for rows in (is_negative, is_positive)]
    else:
        factors = _looked_up(chosen, estimator.classes_) if chosen else [1.0, 1.0]
    return np.where(is_positive, 1.0, -1.0), weights * np.where(is_positive, *factors[::-1])


def _looked_up(class_weight: dict[Any, float], classes: Numbers) -> Floats:
    """By scikit-learn's own rule, which varies: in 1.9 the label "1" has the key 1."""
    from sklearn.utils.class_weight import compute_class_weight

    try:
        return np.asarray(compute_class_weight(class_weight, classes=classes, y=classes))
    except ValueError as error:
        raise InvalidInput(f"scikit-learn rejects class_weight={class_weight}: {error}") from None


def _balances_by_weight(estimator: Any) -> bool:
    """Whether class_weight="balanced" evens out the classes' weights, or only their counts."""
    from sklearn import __version__

    release = tuple(int(part) for part in __version__.split(".")[:2])
    return known_ancestor(estimator) in ("LogisticRegression", "LinearSVC") and release >= (1, 7)


def _refuse(estimator: Any, setting: str, meaning: str) -> None:
    value = getattr(estimator, setting)
    raise InvalidInput(
        f"{type(estimator).__name__}({setting}={value!r}) minimises another objective: {meaning}"
    )


def _require(estimator: Any, setting: str, allowed: tuple[object, ...], otherwise: str) -> None:
    if getattr(estimator, setting, allowed[0]) not in allowed:
        _refuse(estimator, setting, otherwise)


def _number(estimator: Any, setting: str) -> Fraction:
    values = np.ravel(getattr(estimator, setting))
    if len(values) != 1:
        _refuse(estimator, setting, "it has several penalties")
    number = fraction(rational(values.item(), setting))
    if number < 0:
        _refuse(estimator, setting, "its penalty is negative")
    return number


def _inverse_of_c(estimator: Any) -> Fraction:
    if not (c := _number(estimator, "C")):
        _refuse(estimator, "C", "it has no loss")
    return 1 / c


def _ridge(estimator: Any, _rows: int) -> tuple[LossName, Fraction]:
    _require(estimator, "positive", (False,), "it constrains the coefficients")
    _require(estimator, "normalize", (False, "deprecated"), "it rescales the features")
    return "ridge", _number(estimator, "alpha") if hasattr(estimator, "alpha") else Fraction(0)


def _logistic(estimator: Any, _rows: int) -> tuple[LossName, Fraction]:
    _require(estimator, "multi_class", ("deprecated", "auto", "ovr"), "it has a w for each class")
    penalty = getattr(estimator, "penalty", "deprecated")
    # From scikit-learn 1.10 on, alpha = 1/C takes the place of C.
    takes_alpha = is_deprecated(getattr(estimator, "C", "deprecated"))
    is_zero = estimator.alpha == 0 if takes_alpha else math.inf == estimator.C
    if penalty in (None, "none") or is_zero:
        return "logistic", Fraction(0)
    _require(estimator, "penalty", ("l2", "deprecated", "elasticnet"), "it has an L1 penalty")
    if penalty != "l2":
        _require(estimator, "l1_ratio", (0, None), "it has an L1 penalty")
    return "logistic", _number(estimator, "alpha") if takes_alpha else _inverse_of_c(estimator)


def _linear_svc(estimator: Any, _rows: int) -> tuple[LossName, Fraction]:
    _require(estimator, "multi_class", ("ovr",), "it has a w for each class")
    losses: dict[str, LossName] = {"hinge": "svm", "squared_hinge": "squared_hinge"}
    _require(estimator, "loss", tuple(losses), f"its loss is none of {', '.join(losses)}")
    _require(estimator, "penalty", ("l2",), "it has an L1 penalty")
    return losses[estimator.loss], _inverse_of_c(estimator)


def _svc(estimator: Any, _rows: int) -> tuple[LossName, Fraction]:
    _require(estimator, "kernel", ("linear",), "it is not linear")
    return "svm", _inverse_of_c(estimator)


def _sgd(estimator: Any, rows: int) -> tuple[LossName, Fraction]:
    losses: dict[str, LossName] = {"hinge": "svm", "log_loss": "logistic", "squared_error": "ridge"}
    _require(estimator, "loss", tuple(losses), f"its loss is none of {', '.join(losses)}")
    _require(estimator, "early_stopping", (False,), "it leaves out part of the data")
    _require(
        estimator,
        "learning_rate",
        ("optimal", "constant", "invscaling", "adaptive"),
        "it is passive-aggressive",
    )
    _require(estimator, "penalty", ("l2", "elasticnet", None), "it has an L1 penalty")
    if estimator.penalty == "elasticnet":
        _require(estimator, "l1_ratio", (0,), "it has an L1 penalty")
    # It averages the loss over the rows, whatever their weights.
    return losses[estimator.loss], rows * _number(estimator, "alpha") * bool(estimator.penalty)


_READERS: dict[str, Callable[[Any, int], tuple[LossName, Fraction]]] = {
    "Ridge": _ridge,
    "RidgeClassifier": _ridge,
    "LinearRegression": _ridge,
    "LogisticRegression": _logistic,
    "LinearSVC": _linear_svc,
    "SVC": _svc,
    "SGDClassifier": _sgd,
    "SGDRegressor": _sgd,
}
