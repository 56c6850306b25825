"""Reads off a Python object how it is called, and what it says it minimises."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from verifiedml.auditing import efforts
from verifiedml.auditing.blame import users_code
from verifiedml.auditing.calls import EstimatorCall, FunctionCall, built
from verifiedml.auditing.contract import Contract, Declared
from verifiedml.auditing.instances import Effort
from verifiedml.auditing.known_estimators import (
    WRAP_IT,
    conventions_of,
    is_penalised,
    known_class,
)
from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.settings import is_deprecated, library_of
from verifiedml.linear.losses import LossName

_WEIGHTS = ("sample_weight", "sample_weights", "weights", "weight")
# alpha comes late, since beside another of these it is a step size.
_PARAMETERS = ("C", "lam", "lambda_", "lmbda", "reg_lambda", "l2", "alpha", "penalty.alpha")
_LOSS_WORDS: dict[LossName, str] = {
    "logistic": "logi[st]|log_?loss|logreg",
    "squared_hinge": "squared_?hinge",
    "svm": "hinge|sv[cm]",
    "ridge": "ridge|squared_error",
}
# The setting through which a declaration reaches the estimator.
_SETTINGS = {"intercept": "fit_intercept", "l1_ratio": "l1_ratio", "class_weight": "class_weight"}


@dataclass(frozen=True)
class Adapted:
    """A solver's name, call and contract, and what the report must say about the call.

    Attributes:
        is_guess: whether the loss was taken from a name.
    """

    name: str
    call: FunctionCall | EstimatorCall
    contract: Contract
    notes: tuple[str, ...] = ()
    is_guess: bool = False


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
        return built(kind, settings)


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
    levels: dict[Effort, dict[str, Any]] = {"audited": {}}
    if longer := efforts.more(
        {p.name: p.default for p in after_lam if p.kind != p.POSITIONAL_ONLY}
    ):
        levels["more"] = longer
    call = FunctionCall(
        function, contract.intercept, keyword, needs_weights, levels, _packages(inner)
    )
    return Adapted(name, call, contract)


def _estimator(estimator: Any, declared: Declared, as_given: bool) -> Adapted:
    kind, settings, known = type(estimator), settings_of(estimator), known_class(estimator)
    _validate(estimator)
    attributes = _extra_attributes(settings, estimator)
    for keyword, name in _SETTINGS.items():
        if name in settings and (value := declared.get(keyword)) is not None:
            settings[name] = value
    if settings.get("random_state", 0) is None:
        settings["random_state"] = 0  # so that a finding can be reproduced
    if known and kind is not known and not all(hasattr(estimator, n) for n in _parameters(known)):
        known = None  # a subclass without its parent's settings
    in_use = {name: value for name, value in settings.items() if not is_deprecated(value)}
    if known and library_of(known) == "skglm":
        in_use |= _settings_of_parts(settings)
    choices = settings | in_use if declared.get("takes_c") else in_use
    parameter = next((name for name in _PARAMETERS if name in choices), None)
    if known and parameter and choices[parameter] is not None:
        parameter = parameter if is_penalised(known, constructed(kind, settings)) else None

    def at(value: float) -> Any:
        return constructed(kind, settings | ({parameter: value} if parameter else {}))

    inferred = conventions_of(known, at) if known else _guessed(kind, settings, parameter, declared)
    weights = next((name for name in _WEIGHTS if name in _parameters(estimator.fit)), None)
    tags, read = _tags(estimator), Contract.of(inferred | {"class_weight": None}, {})
    is_classifier = read.is_classifier or getattr(tags, "estimator_type", None) == "classifier"
    inferred |= {
        "labels": (0, 1) if is_classifier and read.loss != "multinomial" else None,
        "weights": weights is not None,
        "sparse": bool(tags and tags.input_tags.sparse)
        or (known is not None and _is_sparse(known)),
        "float32": known is not None,
    }
    if declared.get("penalised_intercept") is True and "intercept_scaling" in in_use:
        declared = {**declared, "penalised_intercept": settings["intercept_scaling"] ** -2.0}
    contract = Contract.of(inferred, declared)
    if known and (contract.loss, contract.l1_ratio, contract.bounds) != (
        read.loss,
        read.l1_ratio,
        read.bounds,
    ):
        raise InvalidInput(f"this {kind.__name__} minimises {read}, and not what is declared")

    levels = _efforts(kind, in_use, known, as_given)
    call = EstimatorCall(
        kind,
        settings,
        attributes,
        levels,
        parameter,
        weights or "sample_weight",
        is_classifier,
        "warm_start" in settings and not as_given,
        _packages(*kind.__mro__),
    )
    is_guess = not known and declared.get("loss") is None
    return Adapted(kind.__name__, call, contract, (_how_it_ran(call),), is_guess)


def _settings_of_parts(settings: dict[str, Any]) -> dict[str, Any]:
    """skglm's general estimator keeps them in objects."""
    return {
        f"{part}.{name}": value
        for part in ("penalty", "solver")
        for name, value in getattr(settings.get(part), "__dict__", {}).items()
    }


def _is_sparse(known: type) -> bool:
    """These libraries take sparse input, but do not say so in their tags."""
    return library_of(known) != "sklearn"


def _guessed(
    kind: type, settings: dict[str, Any], parameter: str | None, declared: Declared
) -> Declared:
    """The conventions of a class that is not known, as the names of its settings suggest them."""
    if parameter is None and declared.get("penalty_factor") != 0:
        raise InvalidInput(
            f"{kind.__name__} has none of the settings {', '.join(_PARAMETERS[:-1])}, so its "
            f"penalty cannot be set; {WRAP_IT}"
        )
    names = str(settings.get("loss")), *(parent.__name__ for parent in kind.__mro__)
    losses = (
        loss
        for name in names
        for loss, words in _LOSS_WORDS.items()
        if re.search(words, name, re.I)
    )
    return {
        "loss": declared.get("loss") or next(losses, None),
        "intercept": bool(settings.get("fit_intercept", True)),
        "takes_c": parameter == "C",
        "l1_ratio": settings.get("l1_ratio"),
        "class_weight": settings.get("class_weight"),
    }


def _efforts(
    kind: type, settings: dict[str, Any], known: type | None, as_given: bool
) -> dict[Effort, dict[str, Any]]:
    tight = efforts.tight(settings, known)
    levels: dict[Effort, dict[str, Any]] = {"audited": {}, "more": tight or efforts.more(settings)}
    if tight and not as_given:
        defaults = {name: parameter.default for name, parameter in _parameters(kind).items()}
        usual = efforts.no_looser(settings, defaults)
        levels = {
            "default": usual,
            "audited": tight,
            "more": tight | efforts.more(settings | tight),
        }
    return levels if levels["more"] else {"audited": {}}


def _how_it_ran(call: EstimatorCall) -> str:
    listed = ", ".join(f"{name}={value!r}" for name, value in call.efforts["audited"].items())
    how = "at the given settings"
    if listed:
        how = f"at tight settings ({listed}), and at its defaults with a tolerance of 0.1"
    strength = f", with {call.parameter} set for each instance" if call.parameter else ""
    return f"Copies of the estimator ran {how}{strength}."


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
