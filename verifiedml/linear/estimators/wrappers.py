"""Estimators that hand the fit to others: pipelines, searches, and one model for each output."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.linear.estimators.fit import Training
from verifiedml.linear.estimators.outputs import class_codes, labels_of
from verifiedml.linear.estimators.settings import EstimatorSettings, fitted, library_of
from verifiedml.numerics.arrays import dense

# The inner estimators, each with the data that it was fitted on.
Parts: TypeAlias = Iterator[tuple[Any, Training]]

# The classes whose `fit_transform` gives what `transform` gives afterwards, up to rounding.
_REPEATABLE = """
    TransformerMixin CountVectorizer DictVectorizer HashingVectorizer MissingIndicator PCA
    PowerTransformer TfidfVectorizer TruncatedSVD
"""


def _pipeline(pipeline: Any, data: Training) -> Parts:
    labels_of(data)
    if not pipeline.__sklearn_is_fitted__():
        raise InvalidInput("this Pipeline is not fitted; call its fit first")
    X = data.X
    for _, step in pipeline.steps[:-1]:
        if _is_transformer(step):
            _require_repeatable(step)
            try:
                X = step.transform(X)
            except (ValueError, TypeError, KeyError) as error:
                raise InvalidInput(f"{type(step).__name__} cannot transform X: {error}") from None
    yield pipeline.steps[-1][1], replace(data, X=X)


def _is_transformer(step: Any) -> bool:
    return step is not None and not isinstance(step, str)  # "passthrough" or "drop"


def _require_repeatable(step: Any) -> None:
    """The model saw the result of `fit_transform`, which `TargetEncoder`, for one, cross-fits."""
    owner = next((kind for kind in type(step).__mro__ if "fit_transform" in vars(kind)), None)
    if owner is None:
        return
    name = owner.__name__ if library_of(owner) == "sklearn" else ""
    members = {
        "Pipeline": "steps",
        "FeatureUnion": "transformer_list",
        "ColumnTransformer": "transformers_",
    }
    if name in members:
        for _, member, *_ in fitted(step, members[name]):
            if _is_transformer(member):
                _require_repeatable(member)
    elif name not in _REPEATABLE.split() or getattr(step, "_fit_svd_solver", "") == "randomized":
        raise InvalidInput(
            f"{type(step).__name__}'s transform may not give the X that the model was fitted on. "
            "Keep the result of fit_transform, and fit and certify the last step on that"
        )


def _search(search: Any, data: Training) -> Parts:
    if getattr(search, "refit", True) is False:
        EstimatorSettings(search).refuse("refit", "it keeps no model", "Refit with refit=True")
    yield fitted(search, "best_estimator_"), data


def _one_vs_rest(classifier: Any, data: Training) -> Parts:
    members, y = fitted(classifier, "estimators_"), labels_of(replace(data, y=dense(data.y)))
    if not classifier.multilabel_:
        codes = class_codes(classifier.classes_, y.ravel() if y.shape[1:] == (1,) else y)
        y = codes[:, None] == (np.arange(len(members)) if len(members) > 1 else 1)
    return _by_column(classifier, replace(data, y=y.astype(int)))


def _by_column(estimator: Any, data: Training) -> Parts:
    members, y = fitted(estimator, "estimators_"), labels_of(data)
    if y.shape[1:] != (len(members),):
        name = type(estimator).__name__
        raise InvalidInput(f"this {name} has {len(members)} outputs, but y has the shape {y.shape}")
    for member, column in zip(members, y.T, strict=True):
        yield member, replace(data, y=column)


def _transformed_target(regressor: Any, data: Training) -> Parts:
    transformer, y = fitted(regressor, "transformer_"), labels_of(data)
    yield regressor.regressor_, replace(data, y=transformer.transform(y.reshape(len(y), -1)))


WRAPPERS: dict[tuple[str, str], Callable[[Any, Training], Parts]] = {
    ("sklearn", "Pipeline"): _pipeline,
    ("sklearn", "GridSearchCV"): _search,
    ("sklearn", "RandomizedSearchCV"): _search,
    ("sklearn", "HalvingGridSearchCV"): _search,
    ("sklearn", "HalvingRandomSearchCV"): _search,
    ("sklearn", "OneVsRestClassifier"): _one_vs_rest,
    ("sklearn", "MultiOutputRegressor"): _by_column,
    ("sklearn", "MultiOutputClassifier"): _by_column,
    ("sklearn", "TransformedTargetRegressor"): _transformed_target,
    ("skglm", "GeneralizedLinearEstimatorCV"): _search,
}
