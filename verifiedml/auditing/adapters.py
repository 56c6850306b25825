"""Reads off a Python object how it is called, and what it says it minimises."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from verifiedml.auditing.blame import users_code
from verifiedml.auditing.calls import EstimatorCall, FunctionCall
from verifiedml.auditing.contract import Contract, Declared
from verifiedml.auditing.known_estimators import audited_loss, known_ancestor
from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.settings import is_deprecated
from verifiedml.linear.losses import LOSSES, LossName

_WEIGHTS = ("sample_weight", "sample_weights", "weights", "weight")
# alpha comes last, since beside another of these it is a step size.
_PARAMETERS = ("C", "lam", "lambda_", "lmbda", "reg_lambda", "l2", "alpha")
_LOSS_WORDS: dict[LossName, str] = {
    "logistic": "logi[st]|log_?loss|logreg",
    "svm": "hinge|sv[cm]",
    "ridge": "ridge|squared_error",
}
_TIGHT = {"tol": 1e-10, "max_iter": 100_000}
# Stochastic descent has no test of convergence, only of a stall. It runs until it says it gave up.
_TIGHT_SGD = {"max_iter": 3_000, "n_iter_no_change": 3_000}
_SAG_PASSES = 5_000  # where it diverges, it uses them all
_NEWTON_STEPS = 500  # it needs some 50; in float32 it cannot reach the tolerance, and uses them all
_LIBSVM_ITERATIONS = 5_000_000  # it counts updates of two rows, not passes


@dataclass(frozen=True)
class Adapted:
    """A solver's name, call and contract, and what the report must say about the call."""

    name: str
    call: FunctionCall | EstimatorCall
    contract: Contract
    notes: tuple[str, ...] = ()


@users_code("inspect the solver")
def adapt(solver: Any, declared: Declared, *, as_given: bool) -> Adapted:
    """A function, an estimator, or an estimator's class."""
    if isinstance(solver, type) and hasattr(solver, "fit"):
        solver = constructed(solver, {})
    if hasattr(solver, "fit") and not inspect.ismodule(solver):
        return _estimator(solver, declared, as_given)
    if not callable(solver):
        raise InvalidInput(
            "the solver must be a function fit(X, y, lam) or an estimator, "
            f"not a {type(solver).__name__}"
        )
    if as_given:
        raise InvalidInput("as_given is for an estimator; for a looser test, set the tolerance")
    return _function(solver, declared)


def constructed(kind: type, settings: dict[str, Any]) -> Any:
    """An estimator of this class."""
    with users_code(f"construct {kind.__name__}"):
        return kind(**settings)


def settings_of(estimator: Any) -> dict[str, Any]:
    """The arguments that construct an unfitted copy."""
    with users_code(f"read back the arguments of {type(estimator).__name__}'s constructor"):
        if hasattr(estimator, "get_params"):
            return dict(estimator.get_params(deep=False))
        return {name: getattr(estimator, name) for name in _parameters(type(estimator))}


def _function(function: Callable[..., Any], declared: Declared) -> Adapted:
    inner = getattr(function, "func", function)
    name = getattr(inner, "__name__", type(inner).__name__)
    parameters = _parameters(function)
    after_lam = list(parameters.values())[3:]
    required = [p for p in after_lam if p.default is p.empty]
    weights = next((p for p in after_lam if p.name in _WEIGHTS), required[0] if required else None)
    contract = Contract.of({"weights": weights is not None}, declared)
    # An optional fourth parameter of another name must not be handed the weights.
    keyword: str | None = weights.name if weights else "sample_weight"
    if not parameters or (weights and weights.kind == weights.POSITIONAL_ONLY):
        keyword = None
    needs_weights = weights in required
    if parameters:
        passed = needs_weights or contract.weights
        try:
            arguments = [None] * (3 + (passed and not keyword))
            inspect.signature(function).bind(
                *arguments, **{keyword: None} if passed and keyword else {}
            )
        except TypeError as error:
            form = "X, y, lam, sample_weight" if passed else "X, y, lam"
            raise InvalidInput(f"{name} cannot be called as {name}({form}): {error}") from None
    call = FunctionCall(function, contract.intercept, keyword, needs_weights, _packages(inner))
    return Adapted(name, call, contract)


def _estimator(estimator: Any, declared: Declared, as_given: bool) -> Adapted:
    kind, settings = type(estimator), settings_of(estimator)
    _validate(estimator)
    in_use = {name: value for name, value in settings.items() if not is_deprecated(value)}
    choices = settings if declared.get("takes_c") else in_use
    parameter = next((name for name in _PARAMETERS if name in choices), None)
    if parameter is None:
        raise InvalidInput(
            f"{kind.__name__} has none of the settings {', '.join(_PARAMETERS)}, so its penalty "
            "cannot be set; wrap it in a function fit(X, y, lam)"
        )
    if settings.get("class_weight") is not None:
        raise InvalidInput("class_weight changes the objective; audit with class_weight=None")
    is_sgd = any(ancestor.__name__.startswith(("SGD", "BaseSGD")) for ancestor in kind.__mro__)
    loss = declared.get("loss") or _loss(estimator, settings)
    tags = _tags(estimator)
    classifying = [name for name, function in LOSSES.items() if function.is_classifier]
    is_classifier = loss in classifying or getattr(tags, "estimator_type", None) == "classifier"
    weights = next((name for name in _WEIGHTS if name in _parameters(estimator.fit)), None)
    attributes = _extra_attributes(settings, estimator)
    inferred: Declared = {
        "loss": loss,
        "intercept": bool(settings.get("fit_intercept", True)),
        "takes_c": parameter == "C",
        "mean_loss": "rows" if is_sgd else False,
        "labels": (0, 1) if is_classifier else None,
        "weights": weights is not None,
        "sparse": bool(tags and tags.input_tags.sparse),
        "float32": known_ancestor(estimator) is not None,
    }
    if declared.get("intercept") is not None and "fit_intercept" in settings:
        settings["fit_intercept"] = declared["intercept"]
    if declared.get("penalised_intercept") is True and "intercept_scaling" in in_use:
        declared = {**declared, "penalised_intercept": settings["intercept_scaling"] ** -2.0}

    tight = {} if as_given else _tight_settings(estimator, in_use, is_sgd)
    listed = ", ".join(f"{name}={value!r}" for name, value in tight.items())
    how = f"at tight settings ({listed}), not those given" if tight else "at the given settings"
    if settings.get("random_state", 0) is None:
        settings["random_state"] = 0  # so that a finding can be reproduced
    warm_start = "warm_start" in settings and not as_given
    call = EstimatorCall(
        kind,
        settings | tight,
        attributes,
        parameter,
        weights or "sample_weight",
        is_classifier,
        warm_start,
        _packages(*kind.__mro__),
    )
    note = f"Copies of the estimator ran {how}, with {parameter} set for each instance."
    return Adapted(kind.__name__, call, Contract.of(inferred, declared), (note,))


def _validate(estimator: Any) -> None:
    """scikit-learn's own check. A fit would not see a bad value that the audit replaces."""
    kind = type(estimator)
    if kind.__module__.startswith("sklearn.") and hasattr(kind, "_parameter_constraints"):
        with users_code(f"use this {kind.__name__}"):
            estimator._validate_params()


def _extra_attributes(settings: dict[str, Any], estimator: Any) -> dict[str, Any]:
    """Attributes that came from **options or were set later. Those of a fit are left out."""
    plain = getattr(constructed(type(estimator), settings), "__dict__", {})
    is_fitted = hasattr(estimator, "coef_")
    return {
        name: value
        for name, value in getattr(estimator, "__dict__", {}).items()
        if name not in settings
        and not (name.endswith("_") or (is_fitted and name.startswith("_")))
        and (name not in plain or repr(plain[name]) != repr(value))
        and not (callable(value) and type(plain.get(name)) is type(value))  # bound to the original
    }


def _loss(estimator: Any, settings: dict[str, Any]) -> LossName | None:
    if settings.get("loss") == "squared_hinge":
        raise InvalidInput('the squared hinge is another objective; audit with loss="hinge"')
    if known_ancestor(estimator):
        with suppress(AttributeError):  # a subclass without its parent's settings
            return audited_loss(estimator)
    for text in (str(settings.get("loss")), *(kind.__name__ for kind in type(estimator).__mro__)):
        for loss, words in _LOSS_WORDS.items():
            if re.search(words, text, re.I):
                return loss
    return None


def _tight_settings(estimator: Any, settings: dict[str, Any], is_sgd: bool) -> dict[str, Any]:
    wanted = _TIGHT | (_TIGHT_SGD if is_sgd else {})
    if known_ancestor(estimator) == "SVC":
        wanted["max_iter"] = _LIBSVM_ITERATIONS
    elif settings.get("solver") in ("sag", "saga"):
        wanted["max_iter"] = _SAG_PASSES
    elif known_ancestor(estimator) and str(settings.get("solver")).startswith("newton"):
        wanted["max_iter"] = _NEWTON_STEPS
    if "tol" not in settings and isinstance(settings.get("max_iter"), int):
        wanted["max_iter"] = 10 * settings["max_iter"]  # it will use them all
    tight = {name: value for name, value in wanted.items() if name in settings}
    if isinstance(settings.get("tol"), float):
        tight["tol"] = min(tight["tol"], settings["tol"])
    if isinstance(settings.get("max_iter"), int):
        tight["max_iter"] = max(tight["max_iter"], settings["max_iter"])
    return tight


def _tags(estimator: Any) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:  # a look-alike, or a mixin without a base
        return None


def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The named parameters. A compiled function may not tell."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        return {}
    starred = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    return {name: p for name, p in parameters.items() if p.kind not in starred}


def _packages(*things: Any) -> frozenset[str]:
    return frozenset(str(getattr(thing, "__module__", "")).partition(".")[0] for thing in things)
