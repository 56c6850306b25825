"""Splits an estimator with `coef_` and `intercept_` into one problem for each output or class."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.fit import Fit, Objective, Training
from verifiedml.linear.estimators.settings import EstimatorSettings, fitted
from verifiedml.linear.problem import checked_weights
from verifiedml.numerics.arrays import (
    Floats,
    Integers,
    Numbers,
    dense,
    finite_floats,
    require_ndim,
)
from verifiedml.numerics.exact import exact_sum, fraction

Reader: TypeAlias = Callable[[EstimatorSettings], Objective]
# How three or more classes are fitted. Under "unweighted-rest" only the one class has its weight.
Scheme: TypeAlias = Literal["multinomial", "one-vs-rest", "unweighted-rest", "one-vs-one"]
Targets: TypeAlias = list[tuple[Numbers, Floats]]


def fits_by_output(
    estimator: Any,
    data: Training,
    read: Reader,
    scheme: Scheme = "one-vs-rest",
    class_weights: Callable[[Any, Numbers, Floats], Floats] | None = None,
) -> Iterator[Fit]:
    """`class_weights` takes the estimator, the labels and the sample weights."""
    name, y = type(estimator).__name__, labels_of(data)
    intercepts = finite_floats(fitted(estimator, "intercept_"), "intercept_").ravel()
    weights = checked_weights(data.sample_weight, len(y))
    settings = EstimatorSettings(estimator, len(y), fraction(exact_sum(weights)))
    objective = read(settings)  # before `coef_`, which a refused kernel lacks
    w = np.atleast_2d(finite_floats(dense(estimator.coef_), "coef_"))
    _check_features(estimator, data.X, (len(y), w.shape[1]))
    if data.offset is not None:
        raise InvalidInput(f"{name} takes no offset; leave it out")

    if hasattr(estimator, "classes_"):
        y = y.ravel() if y.shape[1:] == (1,) else y
        codes, count = class_codes(estimator.classes_, y), len(estimator.classes_)
        factors = class_weights(estimator, y, weights) if class_weights else np.ones(count)
        if count > 2 and scheme == "multinomial":
            b = intercepts if objective.intercept else None
            objective = replace(objective, loss="multinomial")
            yield Fit(objective, data.X, codes, weights * factors[codes], w, b)
            return
        targets = _binary_targets(codes, weights, factors, scheme)
    else:
        targets = [(column, weights) for column in y.reshape(len(y), -1).T]
    if len(targets) != len(w):
        raise InvalidInput(f"this {name} has {len(w)} outputs, but y has {len(targets)}")
    for output, b in enumerate(np.broadcast_to(intercepts, len(w))):
        objective = read(replace(settings, output=output))
        yield Fit(objective, data.X, *targets[output], w[output], b).with_intercept_as_weight()


def labels_of(data: Training) -> Numbers:
    """y as an array with a row for each of X."""
    if data.X is None or data.y is None:
        raise InvalidInput("certify needs the X and y that the estimator was fitted on")
    try:
        y = np.asarray(data.y)
    except ValueError:
        raise InvalidInput("y has rows of unequal length") from None
    require_ndim(y, "y", 1, 2)
    if not len(y):
        raise InvalidInput("y has no rows")
    return y


def class_codes(classes: Numbers, y: Numbers) -> Integers:
    """Each label's place among the classes."""
    require_ndim(y, "y", 1)
    names, codes = np.asarray(classes).tolist(), np.full(len(y), -1)
    for code, label in enumerate(names):
        codes[y == label] = code
    if (codes < 0).any():
        stray = y.tolist()[codes.argmin()]
        raise InvalidInput(f"y holds {stray!r}, but the estimator's classes are {names}")
    return codes


def _binary_targets(codes: Integers, weights: Floats, factors: Floats, scheme: Scheme) -> Targets:
    """Labels ±1 and row weights, for each row of `coef_`."""
    classes, weighted = range(len(factors)), weights * factors[codes]

    def signs(positive: int) -> Floats:
        return np.where(codes == positive, 1.0, -1.0)

    if len(classes) <= 2:
        return [(signs(1), weighted)]
    if scheme == "one-vs-one":
        pairs = combinations(classes, 2)
        return [(signs(pair[0]), weighted * np.isin(codes, pair)) for pair in pairs]
    rest = weights if scheme == "unweighted-rest" else weighted
    return [(signs(k), np.where(codes == k, weighted, rest)) for k in classes]


def _check_features(estimator: Any, X: Numbers, expected: tuple[int, int]) -> None:
    name = type(estimator).__name__
    given, own = getattr(X, "columns", None), getattr(estimator, "feature_names_in_", None)
    if given is not None and own is not None and list(given) != list(own):
        raise InvalidInput(f"X's columns are not those that this {name} was fitted on, in order")
    shape = tuple(X.shape if hasattr(X, "shape") else finite_floats(X, "X", 2).shape)
    if shape != expected:
        raise InvalidInput(f"X has the shape {shape}, but y and this {name} need {expected}")
