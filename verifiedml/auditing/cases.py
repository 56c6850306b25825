"""An instance with its certified optimum, and how near to that a correct solver comes."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Instance, Reply
from verifiedml.linear import Learner
from verifiedml.linear.checker import Enclosure, Hint
from verifiedml.linear.locate import locate
from verifiedml.linear.losses.base import PiecewiseLinearLoss
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats, Matrix
from verifiedml.numerics.balls import UNIT, Ball, norm_above
from verifiedml.numerics.hessians import spreads

DEFAULT_TOLERANCE = 1e-3
# A solver is not asked to resolve the objective more finely than this fraction of it.
_RESOLUTION = 1e-9
_ROUNDINGS = 8
# A descent method stops once a step lowers the objective f by less than δ·f. That can leave f up to
# κ·δ·f above its minimum, where κ is the Hessian's condition number. This is δ for scikit-learn's
# L-BFGS: 128 times the unit roundoff of a double.
_LEAST_DECREASE = 128 * UNIT
# Where conditioning adds more than this to the relative tolerance, a pass would say too little.
_MOST_CONDITIONING = 0.05


def enclose_optimum(
    problem: Problem, b_penalty: float = 0.0, within: float = 1e-6, hint: Hint | None = None
) -> Enclosure:
    """The minimisers, with (λ/2)·`b_penalty`·b² added, to a relative `within` if possible."""

    def is_enough(found: Enclosure) -> bool:
        return found.width <= within * norm_above(found.w)

    problem = problem.without_unweighted_rows()
    if not b_penalty:
        return locate(problem, is_enough, hint).enclosure
    # A penalised intercept is one more feature.
    learner, X = problem.learner, np.column_stack([problem.X, np.ones(len(problem.y))])
    penalty = np.append(np.ones(X.shape[1] - 1), b_penalty)
    wider = replace(problem, learner=Learner(learner.loss, learner.lam, penalty=penalty), X=X)
    found = locate(wider, is_enough).enclosure
    b = Ball(found.w[-1], found.w_radius)
    ends = float(b.lower), float(b.upper)
    return replace(found, w=found.w[:-1], least_b=ends, greatest_b=ends)


def optimal_b(optimum: Enclosure) -> tuple[float, float]:
    """The ends of the interval of optimal intercepts, to working precision."""
    return sum(optimum.least_b) / 2, sum(optimum.greatest_b) / 2


def distances(optimum: Enclosure, w: Floats, b: float) -> Floats:
    """Proven lower bounds on the distances of w and of b from those of any minimiser."""
    with np.errstate(all="ignore"):
        return np.array([optimum.w_distance(Ball(w))[0], optimum.b_distance(Ball(b))[0]])


def sizes(X: Floats, optimum: Enclosure) -> Floats:
    """What errors in w and in b are relative to. b is measured against the terms of a score."""
    b = min(map(abs, optimal_b(optimum)))
    return np.array([np.linalg.norm(optimum.w), b + np.mean(np.abs(X) @ np.abs(optimum.w))])


@dataclass(frozen=True, eq=False)
class Case:
    """`X`, `y`, `lam` and `sample_weight` for a solver, and the `w` and `b` that it should find."""

    contract: Contract
    instance: Instance
    optimum: Enclosure
    sizes: Floats
    tolerances: Floats
    """For w and for b, relative to `sizes`."""

    @classmethod
    def of(
        cls, contract: Contract, instance: Instance, tolerance: float, hint: Hint | None = None
    ) -> Case | None:
        """None if the instance cannot tell a right answer from a wrong one."""
        problem = contract.problem(instance)
        if contract.is_classifier and len(set(problem.y[problem.weights > 0].tolist())) < 2:
            return None
        optimum = enclose_optimum(problem, contract.penalised_intercept, tolerance / 1e3, hint)
        with np.errstate(all="ignore"):
            scale = sizes(instance.X, optimum)
            uncertainty = (
                _unresolvable_distances(contract, instance, problem, optimum, tolerance)
                + optimum.width
            )
            conditioning = uncertainty / scale
        if not conditioning.max() <= _MOST_CONDITIONING:
            return None
        return cls(contract, instance, optimum, scale, tolerance + conditioning)

    @property
    def X(self) -> Matrix:
        """A fresh copy, sparse or float32 in the families that are."""
        return self.instance.arrays()[0]

    @property
    def y(self) -> Floats:
        """A fresh copy of the labels."""
        return self.instance.arrays()[1]

    @property
    def sample_weight(self) -> Floats | None:
        """A fresh copy, or None in a family without weights."""
        return self.instance.arrays()[2]

    @property
    def lam(self) -> float:
        """The solver's parameter: λ, or C if that was declared."""
        return self.instance.lam

    @property
    def w(self) -> Floats:
        """The optimal coefficients."""
        return self.optimum.w.copy()

    @property
    def b(self) -> float:
        """The optimal intercept, or the middle of an interval of them."""
        return sum(optimal_b(self.optimum)) / 2

    @np.errstate(all="ignore")
    def errors(self, w: Floats, b: float) -> Floats:
        """Proven lower bounds on the relative errors in w and in b."""
        return distances(self.optimum, w, b) / self.sizes

    def accepts(self, w: Any, b: Any = None) -> bool:
        """Whether (w, b) is an answer within the tolerance."""
        reply = Reply.of(w, b, len(self.optimum.w))
        return reply.w is not None and bool(
            (self.errors(reply.w, reply.b) <= self.tolerances).all()
        )

    @np.errstate(all="ignore")
    def objective(self, w: Floats, b: float) -> float:
        """The value at (w, b), in this library's scaling."""
        return _value(self.contract, self.contract.problem(self.instance), w, b)

    def __repr__(self) -> str:
        return f"Case({self.instance}, w={self.w}, b={self.b})"


def _value(contract: Contract, problem: Problem, w: Floats, b: float) -> float:
    return (
        problem.value(w, b) + problem.learner.float_lam * contract.penalised_intercept * b * b / 2
    )


def _unresolvable_distances(
    contract: Contract, instance: Instance, problem: Problem, optimum: Enclosure, tolerance: float
) -> Floats:
    """How far w and b can move before the objective rises by more than a solver can resolve."""
    X, y, weights, lam = instance.X, problem.y, problem.weights, problem.learner.float_lam
    w, b = optimum.w, sum(optimal_b(optimum)) / 2
    scores, value = X @ w + b, _value(contract, problem, w, b)
    # Rounding may carry a score over a kink, so the slopes on both sides of it count.
    slopes = np.abs(problem.loss.slopes(scores, y, kink_width=math.inf)).max(axis=0)
    magnitude = value + (weights * slopes) @ (np.abs(X) @ np.abs(w) + abs(b))
    unit = float(np.finfo(np.float32 if instance.float32 else np.float64).eps) / 2
    strictness = min(1.0, tolerance / DEFAULT_TOLERANCE) ** 2
    gap = strictness * _RESOLUTION * value + _ROUNDINGS * unit * magnitude

    if isinstance(problem.loss, PiecewiseLinearLoss):
        # Only the penalty has curvature, and b moves with the score of some row.
        in_w = math.sqrt(2 * gap / lam)
        in_b = in_w * np.linalg.norm(X, axis=1).max() + gap / weights[weights > 0].min()
        return np.array([in_w, in_b * contract.intercept])
    curvatures = weights * problem.loss.curvature(scores, y)
    rows = np.column_stack([X, np.ones(len(X))]) if contract.intercept else X
    penalised = np.append(np.ones(len(w)), contract.penalised_intercept)[: rows.shape[1]]
    hessian = (rows.T * curvatures) @ rows + np.diag(lam * penalised)
    if not np.isfinite(hessian).all():
        return np.full(2, math.inf)
    eigenvalues = np.linalg.eigvalsh(hessian)
    gap += strictness * max(_LEAST_DECREASE, unit) * value * eigenvalues[-1] / eigenvalues[0]
    moves = spreads(hessian) * np.sqrt(gap)
    return np.array([np.linalg.norm(moves[: len(w)]), np.linalg.norm(moves[len(w) :])])
