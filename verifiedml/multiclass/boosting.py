"""CD-MCBoost, GD-MCBoost and Newton leaves: one loop, over any weak learner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Literal, Protocol, TypeAlias

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.multiclass.codewords import as_codewords, simplex_codewords
from verifiedml.multiclass.margins import own_class, predict, rival_exponents, weighted_differences
from verifiedml.multiclass.steps import best_step
from verifiedml.multiclass.stumps import StumpSearch
from verifiedml.numerics.arrays import Floats, Integers, Mask, Numbers, finite_floats, whole_number
from verifiedml.numerics.logspace import shifted_exp

Variant: TypeAlias = Literal["cd", "gd", "newton"]
WeakPredictor: TypeAlias = Callable[[Floats], Floats]
# Takes the training rows' weights, up to a positive factor, and returns a g with a large
# Σᵢ ⟨g(xᵢ), wᵢ⟩. For "cd" each weight and each value of g is a number; for "gd", a vector.
WeakLearner: TypeAlias = Callable[[Floats], WeakPredictor]


class RiskTerms(Protocol):
    """What the loop works on: the training rows' terms exp(−½⟨f, y − yᵏ⟩), and a weak learner."""

    @property
    def risk(self) -> float:
        """The empirical risk."""

    def fit_direction(self, coordinate: int | None) -> WeakPredictor:
        """Fit a weak predictor g to the current weights."""

    def line(self) -> tuple[Floats, Floats, Floats]:
        """The risk along that g, as the arguments of `best_step`."""

    def move(self, step: float) -> None:
        """f ← f + step·g."""


@dataclass(frozen=True, eq=False)
class Round:
    """One update f ← f + step·g, and the empirical risk after it.

    `coordinate` is the one that CD-MCBoost moved, and None for the other variants.
    """

    predictor: WeakPredictor
    coordinate: int | None
    step: float
    risk: float

    def direction(self, X: Floats, dimension: int) -> Floats:
        """g on each row of X, as vectors."""
        return _direction(self.predictor, self.coordinate, X, dimension)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A boosted predictor f = Σ step·g."""

    codewords: Floats
    features: int
    rounds: tuple[Round, ...]

    def __call__(self, X: Numbers) -> Floats:
        """f on each row of X."""
        rows = finite_floats(X, "X", 2)
        if rows.shape[1] != self.features:
            raise InvalidInput(
                f"X has {rows.shape[1]} columns, but had {self.features} in training"
            )
        f = np.zeros((len(rows), self.codewords.shape[1]))
        for update in self.rounds:
            f += update.step * update.direction(rows, f.shape[1])
        return f

    def predict(self, X: Numbers) -> Integers:
        """The class of each row of X."""
        return predict(self(X), self.codewords)


def boost(
    X: Numbers,
    labels: Numbers,
    *,
    variant: Literal["cd", "gd"] = "gd",
    rounds: int = 50,
    codewords: Numbers = None,
    weak_learner: WeakLearner | None = None,
) -> Ensemble:
    """Run `rounds` of `boosting_rounds`. A round of CD-MCBoost moves one coordinate."""
    matrix = _codewords_for(labels, codewords)
    updates = boosting_rounds(
        X, labels, variant=variant, codewords=matrix, weak_learner=weak_learner
    )
    taken = tuple(islice(updates, whole_number(rounds, "rounds", 0)))
    return Ensemble(matrix, np.shape(X)[1], taken)


def boosting_rounds(
    X: Numbers,
    labels: Numbers,
    *,
    variant: Literal["cd", "gd"] = "gd",
    codewords: Numbers = None,
    weak_learner: WeakLearner | None = None,
) -> Iterator[Round]:
    """The endless rounds of MCBoost from f = 0: weights, weak learner, line search, update.

    Args:
        labels: the class of each row of X, from 0.
        variant: "cd" cycles over the coordinates of f; "gd" moves them all at once.
        codewords: by default the simplex for the classes 0 to max(labels).
        weak_learner: by default stumps, with leaves ±1 for "cd" and codewords for "gd".
    """
    if variant not in ("cd", "gd"):
        raise InvalidInput(f'variant must be "cd" or "gd", not {variant!r}')
    rows = finite_floats(X, "X", 2)
    if not rows.size:
        raise InvalidInput(f"X is empty: it has shape {rows.shape}")
    matrix = _codewords_for(labels, codewords)
    own = own_class(labels, (len(rows), len(matrix)))
    if weak_learner is None:
        weak_learner = StumpSearch(rows, matrix if variant == "gd" else np.array([1.0, -1.0]))
    return descend(_Exponents(rows, own, matrix, weak_learner), variant, matrix.shape[1])


def descend(
    terms: RiskTerms, variant: Variant, dimension: int, rate: float = 1.0
) -> Iterator[Round]:
    """The boosting loop, for every variant and weak learner."""
    for index in count():
        coordinate = index % dimension if variant == "cd" else None
        predictor = terms.fit_direction(coordinate)
        # Newton leaves come with their own length.
        step = rate * (1.0 if variant == "newton" else best_step(*terms.line()))
        terms.move(step)
        yield Round(predictor, coordinate, step, terms.risk)


class _Exponents:
    """`RiskTerms` for any weak learner and any codewords, each kept as its logarithm."""

    def __init__(self, X: Floats, own: Mask, codewords: Floats, weak_learner: WeakLearner) -> None:
        self._X, self._own, self._codewords, self._weak_learner = X, own, codewords, weak_learner
        self._exponents = rival_exponents(np.zeros(own.shape), own)
        # One common factor keeps the weights in range however large the margins grow.
        self._terms, self._shift = shifted_exp(self._exponents)

    @property
    def risk(self) -> float:
        return len(self._X) + float(self._terms.sum() * np.exp(self._shift.item()))

    def fit_direction(self, coordinate: int | None) -> WeakPredictor:
        codewords = self._codewords
        axes = codewords if coordinate is None else codewords[:, coordinate]
        predictor = self._weak_learner(weighted_differences(self._terms, self._own, axes))
        self._g = _direction(predictor, coordinate, self._X, codewords.shape[1])
        self._slopes = rival_exponents(self._g @ codewords.T, self._own)
        return predictor

    def line(self) -> tuple[Floats, Floats, Floats]:
        return self._exponents, self._slopes, self._g

    def move(self, step: float) -> None:
        self._exponents += step * np.where(self._own, 0.0, self._slopes)
        self._terms, self._shift = shifted_exp(self._exponents)


def _direction(
    predictor: WeakPredictor, coordinate: int | None, X: Floats, dimension: int
) -> Floats:
    values = finite_floats(predictor(X), "the weak predictor's output")
    shape = (len(X), dimension) if coordinate is None else (len(X),)
    if values.shape != shape:
        raise InvalidInput(f"the weak predictor returned shape {values.shape}, not {shape}")
    if coordinate is None:
        return values
    g = np.zeros((len(X), dimension))
    g[:, coordinate] = values
    return g


def _codewords_for(labels: Numbers, codewords: Numbers) -> Floats:
    if codewords is not None:
        return as_codewords(codewords)
    return simplex_codewords(int(finite_floats(labels, "labels", 1).max(initial=1)) + 1)
