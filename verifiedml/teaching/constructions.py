"""The teaching sets of Propositions 1 to 6, for any A ≻ 0 and with their free choices.

Each point is computed exactly from its margin and rounded once. Rounding can move the optimum:
`teach` checks for that, and these functions do not.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from verifiedml.errors import InvalidInput, LostToRounding, TooLarge
from verifiedml.linear.learner import Learner
from verifiedml.numerics.arrays import Floats, Integers, Numbers
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import (
    Rationals,
    Real,
    brief,
    nearest_float,
    nearest_floats,
    rational,
    rationals,
)
from verifiedml.teaching.capacity import class_margins, even_split
from verifiedml.teaching.dimension import paper_size
from verifiedml.teaching.target import Target
from verifiedml.teaching.tau_function import Branch, inverse_of_exact

MAX_ENTRIES = 10**8


@dataclass(frozen=True, eq=False)
class TeachingSet:
    """A training set for the target (`w`, `b`): `counts[k]` copies of (`points[k]`, `labels[k]`).

    `X` and `y` list every item.
    """

    points: Floats
    labels: Floats
    counts: Integers
    w: Floats
    b: float

    @cached_property
    def X(self) -> Floats:
        """One row for each item."""
        return np.repeat(self.points, self.counts, axis=0)

    @cached_property
    def y(self) -> Floats:
        """One label for each item."""
        return np.repeat(self.labels, self.counts)

    def __len__(self) -> int:
        return int(self.counts.sum())


@ieee_defaults()
def construct(
    learner: Learner,
    w: Numbers,
    b: Real | None = None,
    *,
    a: Real | None = None,
    branch: Branch | None = None,
    offset: Numbers = None,
) -> TeachingSet:
    """The set of Proposition 1 to 6 that fits the learner.

    Args:
        a: for ridge, any nonzero number; x, or x₁ − x₂, is a·Aw. The default is 1.
        branch: for logistic regression, the branch of τ⁻¹. The default is "lower".
        offset: with an intercept, a vector that shifts every point. For a classifier only its
            part orthogonal to w is free, so a point on the positive margin is kept as x₊.
    """
    target = Target.of(learner, w, b)
    for name, choice, applies in (
        ("a", a, learner.loss == "ridge"),
        ("branch", branch, learner.loss == "logistic"),
        ("offset", offset, learner.intercept),
    ):
        if choice is not None and not applies:
            raise InvalidInput(f"this learner's construction has no free choice `{name}`")
    shift = None if offset is None else rationals(offset, "offset", 1)
    if shift is not None and shift.shape != target.w.shape:
        raise InvalidInput(f"offset has {len(shift)} entries, but w has {len(target.w)}")
    if learner.loss == "ridge" and learner.intercept and not any(target.w):
        target.require_definite("the construction")
        return zero_weights_set(target, 1, shift)
    target.require_nonzero("the construction")
    if learner.loss == "ridge":
        return ridge_set(target, rational(1 if a is None else a, "a"), shift)
    if learner.loss == "svm":
        return svm_set(target, paper_size(target), shift)
    return logistic_set(target, paper_size(target), branch or "lower", shift)


def ridge_set(target: Target, a: fmpq, offset: Rationals | None = None) -> TeachingSet:
    """Propositions 1 and 4: residuals of ±λ/a make Σ aᵢxᵢ exactly λAw."""
    if a == 0:
        raise InvalidInput("a must not be zero")
    residual = target.learner.exact_lam / a
    if not target.learner.intercept:
        return _rounded(target, [target.Aw * a], [a * target.squared_norm + residual], [1])
    half = target.Aw * (a / 2)
    rise = a * target.squared_norm / 2 + residual
    points, level = [half, -half], target.b
    if offset is not None:
        points, level = [x + offset for x in points], level + offset @ target.w
    return _rounded(target, points, [level + rise, level - rise], [1, 1])


def svm_set(target: Target, size: int, offset: Rationals | None = None) -> TeachingSet:
    """Propositions 2 and 5: items inside the margin, or with an intercept exactly on it."""
    margins = [fmpq(1), fmpq(1)] if target.learner.intercept else [target.strength / size]
    return margin_set(target, size, margins, offset)


def logistic_set(
    target: Target, size: int, branch: Branch, offset: Rationals | None = None
) -> TeachingSet:
    """Propositions 3 and 6, and the set of odd size that can undercut Proposition 6."""
    _require_modest(target, size)
    margins: Sequence[float] = (
        class_margins(size, target.strength, branch)
        if target.learner.intercept
        else [inverse_of_exact(target.strength / size, branch)]
    )
    exact = [rational(margin, "a margin") for margin in margins]
    share = target.strength / size
    if branch == "lower" and share < fmpq(1, 2**60):
        # τ⁻¹(a) = 2a to the last digit here, and as a double it could underflow.
        exact = [2 * share] * len(exact)
    return margin_set(target, size, exact, offset)


def margin_set(
    target: Target, size: int, margins: Sequence[fmpq], offset: Rationals | None = None
) -> TeachingSet:
    """Positive items at the first margin and, if there is a second, negative items at that."""
    labels = [fmpq(1), fmpq(-1)][: len(margins)]
    level = target.b if offset is None else target.b + offset @ target.w
    points = [
        target.Aw * ((label * margin - level) / target.squared_norm)
        for label, margin in zip(labels, margins, strict=True)
    ]
    if offset is not None:
        points = [x + offset for x in points]
    return _rounded(target, points, labels, even_split(size) if len(margins) == 2 else [size])


def zero_weights_set(target: Target, size: int, offset: Rationals | None = None) -> TeachingSet:
    """For w = 0 all items share one point, and only their labels matter."""
    point = target.w if offset is None else offset
    if size <= 1:
        return _rounded(target, [point] * size, [target.b] * size, [1] * size)
    majority = fmpq(-1 if target.b < 0 else 1)
    return _rounded(target, [point, point], [majority, -majority], [size - 1, 1])


def _require_modest(target: Target, size: int) -> None:
    if size * len(target.w) > MAX_ENTRIES:
        raise TooLarge(
            f"the teaching set is too large to build: {brief(size)} items of dimension "
            f"{len(target.w)}, and the limit is {MAX_ENTRIES:,} numbers"
        )


def _rounded(
    target: Target, points: Sequence[Rationals], labels: Sequence[fmpq], counts: Sequence[int]
) -> TeachingSet:
    _require_modest(target, sum(counts))
    data = TeachingSet(
        np.array([nearest_floats(x) for x in points]).reshape(len(points), len(target.w)),
        np.array([nearest_float(label) for label in labels]),
        np.array(counts, dtype=np.intp),
        nearest_floats(target.w),
        nearest_float(target.b),
    )
    if not all(np.isfinite(part).all() for part in (data.points, data.labels, data.w, data.b)):
        raise LostToRounding("the teaching set has numbers too large for doubles")
    return data
