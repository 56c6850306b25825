"""What a solver has to minimise on one instance, in this library's conventions, and its optimum."""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from verifiedml.errors import Undecided
from verifiedml.linear import Learner
from verifiedml.linear.checker import Enclosure, Hint
from verifiedml.linear.locate import locate
from verifiedml.linear.losses import Loss, Tweedie
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.oracle import judged
from verifiedml.linear.problem import Problem
from verifiedml.linear.several_classes import locate_classes
from verifiedml.numerics.arrays import Floats

Box: TypeAlias = tuple[Any, Any]

NO_BOUNDS: Box = (-math.inf, math.inf)
FLINT_PRECISION = threading.Lock()  # it is one global setting, and audits run on threads


@dataclass(frozen=True, eq=False)
class Optimum:
    """A minimiser. For the multinomial loss, w has a row and b an entry for each class.

    Attributes:
        least_b, greatest_b: the ends of the optimal intercepts, which can differ at a kink.
        radius: a proven bound on its distance from a minimiser.
        is_unique: whether no other minimiser has another w, or only by a shift of all classes.
        w_shifts: whether a vector can be added to the w of every class, as a number can to b.
        multipliers: −s·ℓ′ for each row, where there is one score.
    """

    w: Floats
    least_b: Any
    greatest_b: Any
    radius: float = 0.0
    is_unique: bool = True
    w_shifts: bool = False
    multipliers: Floats | None = None

    @property
    def b(self) -> Any:
        """The middle of the optimal intercepts."""
        return (self.least_b + self.greatest_b) / 2

    @np.errstate(all="ignore")
    def distances(self, w: Floats, b: Any) -> Floats:
        """Those of w and of b."""
        in_w, in_b = w - self.w, b - np.clip(b, self.least_b, self.greatest_b)
        if self.w.ndim == 2:
            in_w, in_b = in_w - self.w_shifts * in_w.mean(axis=0), in_b - in_b.mean()
        return np.array([np.linalg.norm(in_w), np.linalg.norm(in_b)])

    def with_b_moved(self, shift: Any) -> Optimum:
        """The optimum for features with another origin."""
        return replace(self, least_b=self.least_b + shift, greatest_b=self.greatest_b + shift)


@dataclass(frozen=True, eq=False)
class Minimisation:
    """Σ s·ℓ(Xw + b, y) + `l2`·‖w‖²/2 + `l1`·‖w‖₁, within `bounds`.

    With a `b_penalty` k, √k·b is penalised like one more weight.
    """

    loss: Loss
    X: Floats
    y: Floats
    weights: Floats
    l2: float
    l1: float = 0.0
    bounds: Box = NO_BOUNDS
    intercept: bool = True
    b_penalty: float = 0.0

    @property
    def shape(self) -> tuple[int, ...]:
        """That of w."""
        classes = (int(self.y.max()) + 1,) if isinstance(self.loss, Multinomial) else ()
        return (*classes, self.X.shape[1])

    def scores(self, w: Floats, b: Any) -> Floats:
        """With a row for each class, if there are several."""
        return np.asarray((self.X @ w.T + b).T)

    @np.errstate(all="ignore")
    def value(self, w: Floats, b: Any) -> float:
        """The objective in plain floating point, at the nearest w within the bounds."""
        w = np.clip(w, *self.bounds)
        penalised = np.append(w, math.sqrt(self.b_penalty) * np.asarray(b))
        penalty = self.l2 * (penalised @ penalised) / 2 + self.l1 * np.abs(penalised).sum()
        return float(self.weights @ self.loss.value(self.scores(w, b), self.y) + penalty)

    @cached_property
    def floor(self) -> float:
        """The loss if every row had its own best score: 0 unless the link is a logarithm."""
        if not isinstance(self.loss, Tweedie):
            return 0.0
        return float(self.weights @ self.loss.value(np.log(np.fmax(self.y, 1e-300)), self.y))

    @np.errstate(all="ignore")
    def optimum(self, within: float, hint: Hint | None = None) -> Optimum | None:
        """To a relative `within` if possible. None if no minimiser is proven to be near."""
        if self.b_penalty:
            return self._with_b_as_a_weight(within)
        # Between two numbers within a factor of 2, the difference is exact.
        first = self.X[0]
        shift = np.where((np.abs(self.X - first) <= np.abs(first) / 2).all(axis=0), first, 0.0)
        if self.intercept and shift.any():
            near = replace(self, X=self.X - shift).optimum(within)
            return near and near.with_b_moved(-near.w @ shift)
        learner = Learner(
            self.loss, self.l2, intercept=self.intercept, l1=self.l1, bounds=self.bounds
        )
        given = Problem.of(learner, self.X, self.y, self.weights)
        problem = given.without_unweighted_rows()
        if isinstance(self.loss, Multinomial):
            return _of_several_classes(problem, given.classes)
        if isinstance(self.loss.has_minimiser(problem.y, self.intercept), str):
            return None

        def is_enough(found: Enclosure) -> bool:
            return bool(found.width <= within * np.linalg.norm(found.w))

        located = locate(problem, is_enough, hint if problem is given else None)
        found, multipliers = located.enclosure, np.zeros(len(self.y))
        if not found.width <= 100 * within * (found.size if found.w.any() else 1.0) < math.inf:
            if self.value(found.w, located.b) - self.floor <= 1e-12 * self.value(0 * found.w, 0):
                return Optimum(found.w, located.b, located.b, is_unique=False)  # it fits every row
            return None if self.l2 else _of_many_minimisers(given)
        multipliers[self.weights > 0] = located.multipliers
        ends = sum(found.least_b) / 2, sum(found.greatest_b) / 2
        return Optimum(found.w, *ends, found.width, multipliers=multipliers)

    def _with_b_as_a_weight(self, within: float) -> Optimum | None:
        height, (rows, features) = self.b_penalty**-0.5, self.X.shape
        X = np.column_stack([self.X, np.full(rows, height)])
        lower, upper = (
            np.append(np.full(features, end), free)
            for end, free in zip(self.bounds, NO_BOUNDS, strict=True)
        )
        wider = replace(self, X=X, bounds=(lower, upper), intercept=False, b_penalty=0.0)
        if (found := wider.optimum(within)) is None:
            return None
        b, radius = height * found.w[..., -1], max(height, 1) * found.radius
        return replace(found, w=found.w[..., :-1], least_b=b, greatest_b=b, radius=radius)


def _of_several_classes(problem: Problem, classes: int) -> Optimum | None:
    found = locate_classes(problem, classes)
    if not found.width < math.inf:
        return None
    w, b, shifts = found.point[:, :-1], found.point[:, -1], bool(found.is_shiftable[:-1].all())
    return Optimum(w, b, b, found.width, w_shifts=shifts)


def _of_many_minimisers(problem: Problem) -> Optimum | None:
    try:
        with FLINT_PRECISION:
            point, certificate = judged(problem, None)
    except Undecided:
        return None
    radius, b = certificate.distance[1], float(point[-1])
    if not radius <= 1e-6 * (np.linalg.norm(point) or 1.0):
        return None
    multipliers = certificate.kkt.multipliers
    return Optimum(point[:-1], b, b, radius, bool(certificate.unique), multipliers=multipliers)
