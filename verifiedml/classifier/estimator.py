"""The scikit-learn interface: parameters, input checks and predictions."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numba
import numpy as np
from joblib import cpu_count  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from verifiedml.classifier import pilots
from verifiedml.classifier.class_weights import class_offsets
from verifiedml.classifier.columns import Columns, is_mixed_frame
from verifiedml.classifier.fitting import Booster, importances
from verifiedml.classifier.observations import Splitter
from verifiedml.errors import InvalidInput
from verifiedml.multiclass.boosting import Variant
from verifiedml.multiclass.trees.bins import Codes
from verifiedml.multiclass.trees.settings import Settings, share
from verifiedml.multiclass.trees.team import Team
from verifiedml.multiclass.trees.training_set import TrainingSet
from verifiedml.multiclass.trees.tree import Forest
from verifiedml.numerics.arrays import Floats, Numbers, whole_number

# What "auto" stands for. The paper's algorithms take whole steps and search everything.
_PAPER = {"learning_rate": 1.0, "max_features": None, "subsample": None}
_AUTO: dict[str, dict[str, Any]] = {
    "newton": {
        "max_depth": 7,
        "learning_rate": pilots.RATE,
        "max_features": "sqrt",
        "subsample": 0.25,
    },
    "gd": {"max_depth": 2, **_PAPER},
    "cd": {"max_depth": 1, **_PAPER},
}
# The grower stops at a leaf for each row.
_UNLIMITED = 2**31
_STAGES = 200
_CORES = cpu_count()


class MCBoostClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Multiclass boosting with histogram trees. One tree a round serves all classes.

    After Saberian and Vasconcelos, *Multiclass Boosting: Theory and Algorithms*. Features are
    numbers, or a pandas DataFrame's text and `category` columns. NaN marks a missing one.

    Args:
        variant: "gd" and "cd" are the paper's algorithms; "newton" has Newton leaves.
        n_estimators: the number of stages: trees, or for "cd" sweeps of a tree for each coordinate.
            "auto" leaves it to pilot models for "newton", and is otherwise 200.
        max_depth: the most splits from a tree's root to a leaf, or None for no limit. "auto" is 7
            for "newton", 2 for "gd" and 1 for "cd".
        learning_rate: the share of each step that is taken. "auto" is 0.2 for "newton", or less
            if the pilots choose few stages, and otherwise 1.
        max_features: how many features a node draws: a count, a share, "sqrt", "log2", or None
            for all. "auto" is "sqrt" for "newton", else None.
        subsample: splits are chosen on about this share of the rows at most, drawn by their
            boosting weight, or on all for None. "auto" is 0.25 for "newton", else None.
        max_bins: the most bins for a feature, up to 255.
        class_weight: a dict of factors for the classes' probabilities, or "balanced".
        calibrate: whether to fit `temperature_`. "auto" does, but spares "gd" and "cd" the pilot
            models where they have many rows for each split.
        early_stopping: keep the stages up to the one with the least validation loss, and stop
            once `n_iter_no_change` more have not lowered it by `tol`.
        validation_fraction: the share of the rows held out for that, unless `fit` gets `X_val`.
        n_jobs: threads; None for every core. The model does not depend on it.
        random_state: a seed, a `numpy.random.RandomState`, or None for numpy's global one.
        verbose: show a progress bar on standard error.

    Attributes:
        classes_: the labels, sorted.
        n_estimators_: the number of stages kept.
        learning_rate_: the learning rate used.
        feature_importances_: each feature's share of the gains of all splits.
        temperature_: what the scores ⟨f, yᵏ⟩ are divided by.
        train_risk_: the mean margin loss of the training rows after each stage kept.
        validation_loss_: with early stopping, the log loss after each stage run; else empty.
    """

    def __init__(
        self,
        variant: Variant = "newton",
        n_estimators: int | str = "auto",
        max_depth: int | str | None = "auto",
        *,
        learning_rate: float | str = "auto",
        max_features: int | float | str | None = "auto",
        subsample: float | str | None = "auto",
        max_bins: int = 255,
        class_weight: dict[Any, float] | str | None = None,
        calibrate: bool | str = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 20,
        tol: float = 1e-5,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.variant = variant
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_features = max_features
        self.subsample = subsample
        self.max_bins = max_bins
        self.class_weight = class_weight
        self.calibrate = calibrate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Numbers,
        y: Any,
        sample_weight: Numbers = None,
        *,
        X_val: Numbers = None,
        y_val: Any = None,
        sample_weight_val: Numbers = None,
    ) -> Self:
        """Boost from f = 0. Whole-number weights mean the same as repeated rows.

        `X_val`, `y_val` and `sample_weight_val` are the rows that early stopping watches.
        """
        # A fit that fails must not leave the last model beside the new classes.
        self.__dict__.pop("_forest", None)
        X, y = self._checked(X, y, reset=True)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InvalidInput(f"y has 1 class, {self.classes_[0]}; at least 2 are needed")
        booster = self._booster(X.shape[1])
        calibrates = _is_auto(self.calibrate) or _flag(self.calibrate, "calibrate")
        classes, team, categorical = len(self.classes_), booster.team, list(self._columns.numbers)
        training = TrainingSet.of(
            X, labels, sample_weight, classes, self.max_bins, team, categorical
        )
        given = self._validation_set(X_val, y_val, sample_weight_val, training, team)
        self._offsets = class_offsets(self.class_weight, self.classes_.tolist(), training)

        temperature, trial, self.validation_loss_ = None, None, np.empty(0)
        if _flag(self.early_stopping, "early_stopping"):
            patience = whole_number(self.n_iter_no_change, "n_iter_no_change", 1)
            if not isinstance(self.tol, Real) or not self.tol >= 0:
                raise InvalidInput(f"tol must be a number of at least 0, not {self.tol!r}")
            training, validation = (training, given) if given else self._split(training, booster)
            stages, self.validation_loss_, temperature = booster.boost_while_improving(
                training, validation, patience, self.tol
            )
        else:
            if _is_auto(self.n_estimators) and self.variant == "newton":
                booster, trial = pilots.planned(booster, training, not _is_auto(self.learning_rate))
            stages = booster.boost(training)

        rounds = [update for stage in stages for update in stage]
        forest = Forest.of(rounds)
        self.n_estimators_, self.learning_rate_ = len(stages), booster.settings.learning_rate
        self.train_risk_ = np.array([stage[-1].risk for stage in stages]) / training.weights.sum()
        self.feature_importances_ = importances(rounds, X.shape[1])
        self.temperature_ = (
            (temperature or self._temperature(booster, training, forest, trial))
            if calibrates
            else 1.0
        )
        self._bins, self._forest = training.bins, forest
        return self

    def predict(self, X: Numbers) -> NDArray[Any]:
        """The class with the largest score; the first, in a tie."""
        return self._labels(self._scores(X))

    def predict_proba(self, X: Numbers) -> Floats:
        """The softmax of the scores, with a column for each of `classes_`."""
        return softmax(self._scores(X), axis=1)

    def decision_function(self, X: Numbers) -> Floats:
        """⟨f, yᵏ⟩/`temperature_` + log `class_weight`. For two classes, the second's log-odds."""
        return _decisions(self._scores(X))

    def staged_predict(self, X: Numbers) -> Iterator[NDArray[Any]]:
        """`predict` after each stage."""
        return map(self._labels, self._staged_scores(X))

    def staged_predict_proba(self, X: Numbers) -> Iterator[Floats]:
        """`predict_proba` after each stage, at the final temperature."""
        return (softmax(scores, axis=1) for scores in self._staged_scores(X))

    def staged_decision_function(self, X: Numbers) -> Iterator[Floats]:
        """`decision_function` after each stage, at the final temperature."""
        return map(_decisions, self._staged_scores(X))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "class_weight" not in state:  # it came with the present layout of the trees
            raise InvalidInput(
                "this MCBoostClassifier was pickled by an earlier version of verifiedml; "
                "load it with that version, or fit a new one"
            )
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_forest")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Numbers, *y: Any, reset: bool = False) -> Any:
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(float), np.nan)
        for labels in y:
            if hasattr(labels, "isna") and np.any(labels.isna()):
                raise InvalidInput("a label is missing; drop the rows that have none")
        options = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}
        if reset:
            self._columns = Columns.of(X)
        if not self._columns.numbers and not is_mixed_frame(X):
            return validate_data(self, X, *y, reset=reset, **options)
        validate_data(self, X, *y, reset=reset, skip_check_array=True)
        check = check_X_y if y else check_array
        return check(self._columns.encode(X), *y, estimator=self, **options)

    def _chosen(self, name: str) -> Any:
        value = getattr(self, name)
        # An unknown variant is left for `Settings` to refuse.
        return _AUTO.get(str(self.variant), _AUTO["newton"])[name] if _is_auto(value) else value

    def _temperature(
        self, booster: Booster, training: TrainingSet, forest: Forest, trial: pilots.Trial | None
    ) -> float:
        is_spared = _is_auto(self.calibrate) and self.variant != "newton"
        if is_spared and pilots.is_lean(forest, training):
            return pilots.lean_temperature(booster, training, forest)
        return pilots.temperature(booster, training, forest, trial)

    def _booster(self, features: int) -> Booster:
        tried = _feature_count(self._chosen("max_features"), features)
        rate, subsample = self._chosen("learning_rate"), self._chosen("subsample")
        depth = _UNLIMITED if self.max_depth is None else self._chosen("max_depth")
        stages = _STAGES if _is_auto(self.n_estimators) else self.n_estimators
        return Booster(
            Settings(self.variant, depth, rate, tried, subsample),
            whole_number(stages, "n_estimators", 1),
            _generator(self.random_state),
            self._team(),
            _progress_bar if self.verbose else lambda stages, _count, _task: stages,
        )

    def _team(self) -> Team:
        if self.n_jobs is None:
            # joblib's workers lower numba's count, which keeps a parallel search from crowding.
            return Team(min(numba.config.NUMBA_NUM_THREADS, _CORES))
        if not isinstance(self.n_jobs, int | np.integer) or self.n_jobs == 0:
            raise InvalidInput(f"n_jobs must be None or a whole number but 0, not {self.n_jobs!r}")
        return Team(int(self.n_jobs) if self.n_jobs > 0 else max(_CORES + 1 + int(self.n_jobs), 1))

    def _validation_set(
        self, X: Numbers, y: Any, weights: Numbers, training: TrainingSet, team: Team
    ) -> TrainingSet | None:
        if X is None and y is None and weights is None:
            return None
        if X is None or y is None or not self.early_stopping:
            raise InvalidInput("a validation set needs X_val, y_val and early_stopping=True")
        X, y = self._checked(X, y)
        number_of = {label: number for number, label in enumerate(self.classes_.tolist())}
        try:
            labels = [number_of[label] for label in y.tolist()]
        except KeyError as error:
            raise InvalidInput(f"y_val has the class {error}, which y lacks") from None
        try:
            return TrainingSet.of(X, labels, weights, len(self.classes_), training.bins, team)
        except InvalidInput as error:
            raise InvalidInput(f"in the validation set, {error}") from None

    def _split(self, training: TrainingSet, booster: Booster) -> tuple[TrainingSet, TrainingSet]:
        fraction = share(self.validation_fraction, "validation_fraction")
        rest, held = Splitter(training, booster.random).hold_out(fraction)
        if not len(held.codes):
            raise InvalidInput(
                f"validation_fraction={fraction} held out no row of {training.repeats.sum()}; "
                "change it, pass X_val, or turn early_stopping off"
            )
        return rest, held

    def _codes(self, X: Numbers) -> tuple[Codes, Team]:
        check_is_fitted(self)
        team = self._team()
        return self._bins.encode(self._checked(X), team), team

    def _scores(self, X: Numbers) -> Floats:
        codes, team = self._codes(X)
        return self._adjusted(self._forest(codes, team))

    def _staged_scores(self, X: Numbers) -> Iterator[Floats]:
        codes, team = self._codes(X)
        length = len(self._forest.starts) // self.n_estimators_
        return map(self._adjusted, self._forest.staged(codes, team, length))

    def _adjusted(self, scores: Floats) -> Floats:
        return scores / self.temperature_ + self._offsets

    def _labels(self, scores: Floats) -> NDArray[Any]:
        return np.asarray(self.classes_[scores.argmax(axis=1)])


def _decisions(scores: Floats) -> Floats:
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidInput(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _generator(random_state: object) -> np.random.Generator:
    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InvalidInput(f"random_state is of no use: {error}") from None


def _feature_count(value: Any, features: int) -> Any:
    if isinstance(value, str):
        if value not in ("sqrt", "log2"):
            raise InvalidInput(f'max_features must be a number, "sqrt" or "log2", not {value!r}')
        return max(math.ceil(math.sqrt(features) if value == "sqrt" else math.log2(features)), 1)
    if isinstance(value, float | np.floating):
        return max(int(share(value, "max_features") * features), 1)
    return value


def _progress_bar(stages: Iterator[Any], count: int, task: str) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        yield from progress.track(stages, total=count, description=task)
