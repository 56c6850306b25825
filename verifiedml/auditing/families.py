"""The named families of instances. Each is ordinary noisy data, with a trait or two changed."""

from __future__ import annotations

import difflib
import threading
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Instance
from verifiedml.errors import InvalidInput, Undecided
from verifiedml.linear import Learner
from verifiedml.linear.checker import Hint
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats
from verifiedml.teaching import construct
from verifiedml.teaching.planting import plan

Weights: TypeAlias = Callable[[Generator, int], Floats]

_MAX_DRAWS = 100
_FLINT_PRECISION = threading.Lock()  # it is one global setting, and audits run on threads


def _uneven(rng: Generator, rows: int) -> Floats:
    return 2 * np.exp(rng.uniform(-2, 2, rows))


def _some_zero(rng: Generator, rows: int) -> Floats:
    return _uneven(rng, rows) * (rng.random(rows) < 0.6)


def _three_heavy(rng: Generator, rows: int) -> Floats:
    return np.where(rng.permutation(rows) < 3, 100.0, 1.0)


def _huge(rng: Generator, rows: int) -> Floats:
    return 1e4 * _uneven(rng, rows)


@dataclass(frozen=True)
class Family:
    """A recipe. The number of rows varies by a quarter, and λ is log-uniform in its range.

    Attributes:
        positives: the fraction of positive labels; by default near a half, but not at it.
        offset: the features' mean. `scales` are the least and the greatest standard deviation.
        optimum: whether it is found by solving, or chosen and then taught or planted.
    """

    name: str
    description: str
    rows: int = 200
    features: int = 10
    lam: tuple[float, float] = (2, 10)
    noise: float = 0.7
    positives: float | None = None
    order: Literal[-1, 0, 1] = 0
    collinear: bool = False
    offset: float = 0.0
    scales: tuple[float, float] = (1, 1)
    weights: Weights | None = None
    sparse: bool = False
    float32: bool = False
    column_major: bool = False
    refit: bool = False
    optimum: Literal["solved", "taught", "planted"] = "solved"

    def missing_from(self, contract: Contract) -> list[str]:
        """The kinds of input that this family needs and the solver does not take."""
        needs = [kind for kind in ("weights", "sparse", "float32") if getattr(self, kind)]
        return [kind for kind in needs if not getattr(contract, kind)]

    def case(self, contract: Contract, seed: int, index: int, tolerance: float) -> Case:
        """Instance `index` of a run. One that could not judge a solver is drawn again."""
        rng = np.random.default_rng([zlib.crc32(f"{self.name}:{seed}".encode()), index])
        for _ in range(_MAX_DRAWS):
            rows = round(self.rows * rng.uniform(0.75, 1.25))
            if case := self.draw(contract, rng, rows, self.features, tolerance):
                return case
        raise Undecided(f"no instance of the family {self.name} has a well-determined optimum")

    def draw(
        self, contract: Contract, rng: Generator, rows: int, features: int, tolerance: float
    ) -> Case | None:
        """One instance of about this size, or None if it could not judge a solver."""
        lam, hint = float(np.exp(rng.uniform(*np.log(self.lam)))), None
        learner = Learner(contract.loss, lam, intercept=contract.intercept)
        w = rng.standard_normal(features)
        w /= np.linalg.norm(w)
        # A regression loss reaches a chosen optimum through real labels, which two classes lack.
        has_chosen_optimum = learner.loss_function.is_classifier == contract.is_classifier
        if self.optimum == "taught" and has_chosen_optimum:
            with _FLINT_PRECISION:
                X, y = _teaching_set(learner, rng, w)
        else:
            X, y, b = self._data(contract, rng, rows + rows % 2 * (self.positives == 0.5), w)
        weights = self.weights(rng, len(y)) if self.weights else None
        if self.optimum == "planted" and has_chosen_optimum:
            with _FLINT_PRECISION:
                grown, hint = _planted(Problem.of(learner, X, y, weights), w, b)
            X, y, weights = grown.X, grown.y, None if weights is None else grown.weights
        forms = self.sparse, self.float32, self.column_major, self.refit
        instance = contract.translated(Instance(X, y, lam, weights, *forms)).representable()
        return Case.of(contract, instance, tolerance, hint)

    def _data(
        self, contract: Contract, rng: Generator, rows: int, w: Floats
    ) -> tuple[Floats, Floats, float]:
        X = rng.standard_normal((rows, len(w)))
        if self.collinear:
            X[:, 3:4], X[:, 2:3], X[:, 1:2] = X[:, :1], 1.0, 0.0
            X[: rows // 4] = X[rows - rows // 4 :]
        y = X @ w + self.noise * rng.standard_normal(rows)
        positives = self.positives or 0.5 + rng.choice([-1, 1]) * rng.uniform(0.08, 0.16)
        threshold = float(np.sort(y)[min(max(round(rows * (1 - positives)), 1), rows - 1) - 1])
        y = np.where(y > threshold, 1.0, -1.0) if contract.is_classifier else y - 4 * threshold
        X = X * np.geomspace(*self.scales, len(w)) + self.offset
        if self.sparse:
            X *= rng.random(X.shape) < 0.5
        order = np.argsort(self.order * y, kind="stable")
        return X[order], y[order], -threshold * (1 if contract.is_classifier else 4)


def _teaching_set(learner: Learner, rng: Generator, w: Floats) -> tuple[Floats, Floats]:
    b = rng.uniform(0.5, 2) * rng.choice([-1, 1]) if learner.intercept else None
    data = construct(learner, w * rng.uniform(1, 1.5), b)
    # Most solvers refuse one class. Without an intercept, (x, +1) and (−x, −1) cost the same.
    flips = np.resize([1.0, 1.0 if learner.intercept else -1.0], len(data))
    return data.X * flips[:, None], data.y * flips


def _planted(background: Problem, w: Floats, b: float) -> tuple[Problem, Hint]:
    # About the size of the background's own optimum, so that few rows are needed.
    gain = {"ridge": 1.0, "svm": 1.7, "logistic": 2.4}[str(background.learner.loss)]
    return plan(background, gain * w, gain * b * background.learner.intercept).listed()


_STRONG = 30, 300
_OFFSET = 100.1  # not a short binary number, so that float32 cannot hold its products

FAMILIES = {
    family.name: family
    for family in (
        Family("teaching-set", "a smallest teaching set", rows=8, features=3, optimum="taught"),
        Family("full-rank", "noisy data with margin violators"),
        Family("planted", "2,000 rows with a planted optimum", 2000, 20, optimum="planted"),
        Family("wide", "fewer rows than features", rows=20, features=50),
        Family("one-feature", "a single feature", features=1),
        Family("few-rows", "three to five rows", rows=4, features=2),
        Family("weak-penalty", "λ from 0.02 to 0.2", lam=(0.02, 0.2)),
        Family("strong-penalty", "λ from 30 to 300", lam=_STRONG),
        Family("noiseless", "separable classes, or exact labels", lam=(0.1, 0.5), noise=0),
        Family("collinear", "repeated rows, and zero, constant and equal columns", collinear=True),
        Family("imbalanced", "one label in eight is positive", positives=0.125),
        Family("balanced", "equal classes under strong λ", lam=(300, 600), positives=0.5),
        Family("ascending", "rows sorted by label, lowest first", order=1),
        Family("descending", "rows sorted by label, highest first", order=-1),
        Family("column-major", "X in Fortran order", column_major=True),
        Family("refit", "a fit right after one on other data", refit=True),
        Family("offset", "feature means near 100", features=5, offset=_OFFSET),
        Family("uneven-scales", "column scales from 0.03 to 30", scales=(0.03, 30)),
        Family("tiny-features", "features of size 0.001", lam=(1e-4, 1e-3), scales=(1e-3, 1e-3)),
        Family("uneven-weights", "weights from 0.3 to 15", lam=(10, 50), weights=_uneven),
        Family("zero-weights", "two weights in five are zero", lam=(10, 50), weights=_some_zero),
        Family("heavy-weights", "three weights of 100 among ones", weights=_three_heavy),
        Family("huge-weights", "weights near 10,000", lam=(1e5, 1e6), weights=_huge),
        Family("wide-weights", "fewer rows than features, with weights", 20, 50, weights=_uneven),
        Family(
            "offset-weights",
            "means near 100, with weights",
            200,
            5,
            offset=_OFFSET,
            weights=_uneven,
        ),
        Family(
            "planted-weights",
            "2,000 weighted rows with a planted optimum",
            rows=2000,
            features=20,
            lam=(10, 50),
            weights=_uneven,
            optimum="planted",
        ),
        Family("sparse", "CSR input", sparse=True),
        Family("sparse-wide", "CSC input with few rows", 20, 50, sparse=True, column_major=True),
        Family(
            "sparse-weights", "CSR with means and weights", offset=3, weights=_uneven, sparse=True
        ),
        Family("float32", "float32 input", lam=_STRONG, float32=True),
        Family(
            "float32-weights",
            "float32 with means and weights",
            features=4,
            lam=_STRONG,
            offset=1,
            weights=_uneven,
            float32=True,
        ),
        Family(
            "sparse-float32",
            "float32 CSR with means and weights",
            features=4,
            lam=_STRONG,
            offset=1,
            weights=_uneven,
            sparse=True,
            float32=True,
        ),
    )
}


def chosen_families(names: Sequence[str] | str | None, contract: Contract) -> list[Family]:
    """The named families, or else all that the solver can take."""
    if names is None:
        return [family for family in FAMILIES.values() if not family.missing_from(contract)]
    chosen = {}
    for name in [names] if isinstance(names, str) else names:
        key = str(name).strip().lower().replace("_", "-")
        if key not in FAMILIES:
            nearest = ", ".join(difflib.get_close_matches(key, FAMILIES, n=3, cutoff=0))
            raise InvalidInput(f"there is no family {name!r}; the nearest are {nearest}")
        if missing := FAMILIES[key].missing_from(contract):
            raise InvalidInput(f"the family {key} needs a solver declared to take {missing[0]}")
        chosen[key] = FAMILIES[key]
    if not chosen:
        raise InvalidInput("the list of families is empty")
    return list(chosen.values())
