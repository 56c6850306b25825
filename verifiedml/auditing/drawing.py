"""A family of instances: a recipe, and how one instance is drawn from it."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from verifiedml.auditing import designs
from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import INPUTS, Contract
from verifiedml.auditing.instances import Instance, Storage
from verifiedml.auditing.minimisation import FLINT_PRECISION
from verifiedml.auditing.responses import response
from verifiedml.auditing.tolerances import LOOSE_TOLERANCE
from verifiedml.linear import Learner
from verifiedml.linear.checker import Hint
from verifiedml.linear.losses import Tweedie
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.teaching import construct
from verifiedml.teaching.planting import plan

Requirement: TypeAlias = Literal[
    "an L1 term", "bounds", "real labels", "a mean loss", "the multinomial loss", "λ = 0"
]

_MAX_DRAWS = 30
# About the size of the background's own optimum, so that planting needs few rows.
_PLANTED_SIZES = {"ridge": 1.0, "svm": 1.7, "logistic": 2.4}


@dataclass(frozen=True)
class Family:
    """Ordinary noisy data, with a trait or two changed. The number of rows varies by a quarter.

    Attributes:
        shapes: in place of that, the rows and features of successive instances.
        repeats: its instances of each shape, for every three instances of an ordinary family.
        lam: the range of λ. `l1` is that of the L1 term, over the least that gives w = 0.
        positives: the fraction of positive labels; by default near a half, but not at it.
        offset: the features' mean. `scales` are the least and the greatest standard deviation.
        density: the share of the features' entries that are kept.
        twist: a last change to the instance, in this library's conventions.
        optimum: whether it is found by solving, or chosen and then taught or planted.
        only_with: the part of an objective that it is about.
        harsh: whether a solver may say that it failed.
        extreme: whether its scales are beyond what default stopping rules are made for.
        degenerate: whether it is harsh without a quadratic penalty, having many minimisers.
    """

    name: str
    description: str
    rows: int = 200
    features: int = 10
    shapes: tuple[tuple[int, int], ...] = ()
    repeats: int = 3
    lam: tuple[float, float] = (2, 10)
    l1: tuple[float, float] = (0.03, 0.3)
    design: Callable[[Generator, int, int], Floats] = designs.normal
    noise: float = 0.7
    positives: float | None = None
    classes: int = 0
    offset: float = 0.0
    scales: tuple[float, float] = (1, 1)
    density: float = 1.0
    weights: Callable[[Generator, int], Floats] | None = None
    twist: Callable[[Generator, Contract, Instance], Instance] | None = None
    sparse: bool = False
    float32: bool = False
    column_major: bool = False
    refit: bool = False
    storage: Storage | None = None
    optimum: Literal["solved", "taught", "planted"] = "solved"
    only_with: Requirement | None = None
    harsh: bool = False
    extreme: bool = False
    degenerate: bool = False

    def missing_from(self, contract: Contract) -> list[str]:
        """What this family needs, and the solver does not take or have."""
        loss = contract.function
        has = {
            "an L1 term": contract.l1_ratio > 0,
            "bounds": contract.bounds is not None,
            "real labels": not contract.is_classifier,
            "a mean loss": contract.mean_loss is True,
            "the multinomial loss": contract.loss == "multinomial",
            "λ = 0": contract.penalty_factor > 0 and not contract.takes_c,
            "several classes": contract.multinomial or contract.loss == "multinomial",
            # Without one, scores on few or noiseless rows run off to infinity.
            "a penalty": contract.penalty_factor > 0
            or not (loss.is_classifier or isinstance(loss, Tweedie)),
        } | {kind: getattr(contract, kind) for kind in INPUTS}
        needs = [kind for kind in INPUTS if getattr(self, kind)]
        if self.only_with:
            needs.append(self.only_with)
        if self.classes:
            needs.append("several classes")
        if not self.noise or any(rows < 8 * features for rows, features in self._sizes):
            needs.append("a penalty")
        return [kind for kind in needs if not has[kind]]

    def is_harsh(self, contract: Contract) -> bool:
        """Whether a solver may say that it failed."""
        is_degenerate = self.degenerate or any(n <= 2 * d for n, d in self._sizes)
        return self.harsh or (is_degenerate and not contract.has_ridge)

    def widened(self, tolerance: float) -> float:
        """A harsh family looks for gross errors, not for the last digits."""
        return max(tolerance, min(10 * tolerance, LOOSE_TOLERANCE)) if self.harsh else tolerance

    @property
    def _sizes(self) -> tuple[tuple[int, int], ...]:
        return self.shapes or ((self.rows, self.features),)

    def members(self, contract: Contract) -> list[Family]:
        """The recipes that its instances follow."""
        return [self]

    def count(self, instances: int, contract: Contract) -> int:
        """Its share of an audit in which most families have so many instances."""
        return math.ceil(instances / 3 * self.repeats) * len(self._sizes)

    def case(self, contract: Contract, seed: int, index: int, tolerance: float) -> Case | None:
        """Instance `index` of a run. One that could not judge a solver is drawn again."""
        rng = np.random.default_rng([zlib.crc32(f"{self.name}:{seed}".encode()), index])
        for _ in range(2 if math.prod(self._sizes[-1]) > 10_000 else _MAX_DRAWS):
            rows, features = self._sizes[index % len(self._sizes)]
            if not self.shapes:
                rows = round(rows * rng.uniform(0.75, 1.25))
            if case := self.draw(contract, rng, rows, features, tolerance):
                return case
        return None

    def draw(
        self, contract: Contract, rng: Generator, rows: int, features: int, tolerance: float
    ) -> Case | None:
        """One instance of about this size, or None if it could not judge a solver."""
        if self.classes:
            contract = contract.on_several_classes
        classes = (self.classes or 3) if contract.loss == "multinomial" else 1
        w = rng.standard_normal((classes, features))
        w /= np.linalg.norm(w, axis=1, keepdims=True)
        X, y, b = self._data(contract, rng, rows + rows % 2 * (self.positives == 0.5), w)
        weights = self.weights(rng, len(y)) if self.weights else None
        forms = self.sparse, self.float32, self.column_major, self.refit, self.storage
        # The penalty keeps its share of the objective on many rows.
        lam = _log_uniform(rng, self.lam) * (max(1.0, rows / 200) if self.shapes else 1.0)
        instance, hint = Instance(X, y, lam, weights, *forms), None
        if self.optimum != "solved" and _can_be_taught(contract):
            with FLINT_PRECISION:
                instance, hint = self._with_optimum(contract, rng, instance, w[0], b)
        if contract.l1_ratio:
            l1 = _log_uniform(rng, self.l1) * emptying_l1(contract, instance, self._typical)
            # Under a tiny L1 share, that would make the quadratic term crush w.
            most = (
                math.inf if self.only_with == "an L1 term" or not contract.has_ridge else 30 * lam
            )
            instance = replace(instance, lam=min(l1 / contract.l1_ratio, most) or lam)
        if self.twist:
            instance = self.twist(rng, contract, instance)
        translated = contract.translated(instance).representable()
        return Case.of(contract, translated, self.widened(tolerance), hint)

    @property
    def _typical(self) -> Callable[[Floats], float]:
        """The feature that sets the L1 term. On uneven scales, the largest would be alone in w."""
        return np.median if self.harsh or self.scales[0] < self.scales[1] else np.max

    def _data(
        self, contract: Contract, rng: Generator, rows: int, w: Floats
    ) -> tuple[Floats, Floats, float]:
        X = self.design(rng, rows, w.shape[1])
        units = np.geomspace(*self.scales, w.shape[1])
        if self.density < 1:
            X = (X + self.offset) * (rng.random(X.shape) < self.density)
        spreads = X.std(axis=0)
        signals = w @ ((X - X.mean(axis=0)) / np.where(spreads > 1e-9, spreads, 1)).T
        positives = self.positives or 0.5 + rng.choice([-1, 1]) * rng.uniform(0.08, 0.16)
        y, b = response(contract, rng, signals, self.noise, positives)
        return X * units + (self.offset if self.density == 1 else 0), y, b

    def _with_optimum(
        self, contract: Contract, rng: Generator, instance: Instance, w: Floats, b: float
    ) -> tuple[Instance, Hint | None]:
        learner = Learner(contract.loss, instance.lam, intercept=contract.intercept)
        if self.optimum == "planted":
            size = _PLANTED_SIZES[str(contract.loss)]
            background = Problem.of(learner, instance.X, instance.y, instance.sample_weight)
            grown, hint = plan(background, size * w, size * b * contract.intercept).listed()
            weights = None if instance.sample_weight is None else grown.weights
            return replace(instance, X=grown.X, y=grown.y, sample_weight=weights), hint
        b = rng.uniform(0.5, 2) * rng.choice([-1, 1]) * contract.intercept
        data = construct(learner, w * rng.uniform(1, 1.5), b)
        # Most solvers refuse one class. Without an intercept, (x, +1) and (−x, −1) cost the same.
        flips = np.resize([1.0, 1.0 if learner.intercept else -1.0], len(data))
        return replace(instance, X=data.X * flips[:, None], y=data.y * flips), None


def emptying_l1(
    contract: Contract, standard: Instance, over_features: Callable[[Floats], float] = np.max
) -> float:
    """About the least L1 term under which w = 0: the largest gradient of the loss there."""
    task = contract.minimisation(contract.translated(standard))
    level = 0.0
    if contract.intercept and not contract.is_classifier:
        mean = np.average(task.y, weights=task.weights)
        level = math.log(mean or 1) if isinstance(task.loss, Tweedie) else float(mean)
    scores = task.scores(np.zeros(task.shape), level)
    slopes = np.atleast_2d(task.loss.slopes(scores, task.y, 0.0)[0])
    centre = np.average(task.X, axis=0, weights=task.weights) * contract.intercept
    gradients = np.abs((task.weights * slopes) @ (task.X - centre)).max(axis=0)
    return float(over_features(gradients))


def _can_be_taught(contract: Contract) -> bool:
    """A regression loss reaches a chosen optimum through real labels, which two classes lack."""
    is_plain = contract.penalty_factor and not (
        contract.l1_ratio or contract.bounds or contract.class_weight
    )
    has_own_labels = contract.function.is_classifier == contract.is_classifier
    return bool(is_plain) and has_own_labels and contract.loss in _PLANTED_SIZES


def _log_uniform(rng: Generator, ends: tuple[float, float]) -> float:
    return float(np.exp(rng.uniform(*np.log(ends))))
