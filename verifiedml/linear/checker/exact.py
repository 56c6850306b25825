"""Checks in rational arithmetic, for small problems on which rounding hides the answer."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.enclosure import Bounds, Enclosure
from verifiedml.linear.losses.hinge import Hinge
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Integers, dense
from verifiedml.numerics.balls import Ball, norm_above
from verifiedml.numerics.exact import (
    Rationals,
    exact_matrix,
    exact_product,
    exact_solution,
    nearest_float,
    nearest_floats,
    rationals,
)

MAX_ENTRIES = 300_000
MAX_RANK = 64


def is_small(problem: Problem) -> bool:
    """Whether exact arithmetic takes no more than a few seconds."""
    rows, features = problem.X.shape
    longest_elimination = features if problem.penalty.A.is_full else min(rows, features)
    return bool(rows * features <= MAX_ENTRIES and longest_elimination <= MAX_RANK)


def has_flat_line(problem: Problem) -> bool:
    """Whether some direction is proven to change neither a score nor the penalty."""
    learner, A, (rows, features) = problem.learner, problem.penalty.A, problem.X.shape
    if problem.separable:
        return False
    if rows < A.nullity + learner.intercept:
        return True
    if not (A.nullity and is_small(problem) and features <= MAX_RANK):
        return False
    stacked = np.vstack(
        [problem.exact_rows(np.arange(features)), A.exact if A.is_full else np.diag(A.exact)]
    )
    if learner.intercept:
        stacked = np.column_stack([stacked, [1] * rows + [0] * features])
    return bool(exact_matrix(stacked).rank() < stacked.shape[1])


@dataclass(frozen=True, eq=False)
class ExactSVM:
    """An SVM with A ≻ 0 in rationals. Copies of a row are merged: row i becomes `group[i]`."""

    problem: Problem
    X: Rationals
    y: Integers
    weights: Rationals
    group: Integers

    @classmethod
    def of(cls, problem: Problem) -> "ExactSVM":
        if not isinstance(problem.loss, Hinge) or problem.separable:
            raise NotImplementedError(f"no exact check covers the loss {problem.loss.formula}")
        X, y = problem.exact_X, problem.y.astype(np.intp)
        first = group = np.arange(len(y))
        if X is None:
            table = np.column_stack([dense(problem.X), y])
            _, first, group = np.unique(table, axis=0, return_index=True, return_inverse=True)
            X = rationals(table[first, :-1], "X")
        weights = np.full(len(first), fmpq(0))
        np.add.at(weights, group, rationals(problem.weights, "sample_weight"))
        return cls(problem, X, y[first], weights, group)

    def weights_for(self, sums: Rationals) -> Rationals:
        """For each column Σ aᵢxᵢ of `sums`, the w = (λA)⁻¹·Σ aᵢxᵢ that it determines."""
        A, lam = self.problem.penalty.A, self.problem.penalty.exact_lam
        solved = exact_solution(A.exact, sums) if A.is_full else sums / A.exact.reshape(-1, 1)
        return np.asarray(solved / lam)

    def kinks(self, duals: Rationals) -> tuple[Rationals, Rationals]:
        """The w of these dual variables, and for each row the b that puts it on the margin."""
        w = self.weights_for(exact_product((self.y * duals)[None], self._matrix).T)
        return w[:, 0], self.y - exact_product(self._matrix, w)[:, 0]

    def enclose(self, duals: Rationals) -> Enclosure | None:
        """The exact optimal set, if these dual variables α = a·y meet every KKT condition."""
        intercept = self.problem.learner.intercept
        if np.any(duals < 0) or np.any(duals > self.weights):
            return None
        if intercept and self.y @ duals != 0:
            return None
        w, kinks = self.kinks(duals)
        floors, ceilings = (kinks[rows].tolist() for rows in self.limits(duals))
        if not intercept:
            floors, ceilings = [*floors, fmpq(0)], [*ceilings, fmpq(0)]
        least, greatest = max(floors, default=None), min(ceilings, default=None)
        if least is not None and greatest is not None and least > greatest:
            return None
        rounded = Ball.rounded(nearest_floats(w))
        # The dual objective, Σα − ½λ·wᵀAw, equals the least value.
        value = nearest_float((fmpq(0) + (self.y * duals) @ (self.y + kinks)) / 2)
        ends = _bounds(least, -math.inf), _bounds(greatest, math.inf)
        if not (np.isfinite(rounded.rad).all() and math.isfinite(value)) or np.isnan(ends).any():
            return None
        unique = least is not None and least == greatest
        floor = float(Ball.rounded(value).smallest)
        return Enclosure(rounded.mid, norm_above(rounded.rad), *ends, floor, unique)

    def limits(self, duals: Rationals) -> tuple[Integers, Integers]:
        """The rows whose kinks bound b from below, and those that bound it from above."""
        must_reach, must_not_pass = duals < self.weights, duals > 0
        positive = self.y > 0
        floors = np.where(positive, must_reach, must_not_pass)
        ceilings = np.where(positive, must_not_pass, must_reach)
        return np.flatnonzero(floors), np.flatnonzero(ceilings)

    @cached_property
    def _matrix(self) -> object:
        return exact_matrix(self.X)


def _bounds(value: fmpq | None, missing: float) -> Bounds:
    if value is None:
        return missing, missing
    ball = Ball.rounded(nearest_float(value))
    return float(ball.lower), float(ball.upper)
