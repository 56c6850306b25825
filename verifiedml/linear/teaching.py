"""Smallest teaching sets, for a model or for its decision boundary alone."""

import math
import sys

from flint import arb, fmpq

from verifiedml.errors import InvalidInput
from verifiedml.linear.constructions import (
    TeachingSet,
    logistic_set,
    ridge_set,
    svm_set,
    zero_weights_set,
)
from verifiedml.linear.dimension import paper_size, smallest_size
from verifiedml.linear.learner import Learner
from verifiedml.linear.target import Target
from verifiedml.linear.tau_function import tau_max_ball
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.exact import Real, binary_exponent, brief, rational
from verifiedml.numerics.precision import decide


def teach(learner: Learner, w: Numbers, b: Real | None = None) -> TeachingSet:
    """A smallest training set whose only minimiser is (w, b), for A ≻ 0."""
    return _smallest_set(Target.of(learner, w, b))


def teach_boundary(
    learner: Learner, w: Numbers, b: Real | None = None, *, scale: Real | None = None
) -> TeachingSet:
    """One item, or two with an intercept, that teach the boundary xᵀw + b = 0.

    They teach `scale`·(w, b), which the result holds. By default that is the largest power of
    two, up to 1, that so few items can carry.
    """
    target = Target.of(learner, w, b)
    target.require_nonzero("a decision boundary")
    items = 2 if learner.intercept else 1
    if scale is None:
        factor = fmpq(2) ** min(0, 2 - binary_exponent(target.strength) // 2)
        factor = fmpq(1) if learner.loss == "ridge" else factor
        while paper_size(target.scaled(factor)) > items:
            factor /= 2
    else:
        factor = rational(scale, "scale")
    if factor <= 0:
        raise InvalidInput(f"scale must be positive, not {brief(factor)}")
    shrunk = target.scaled(factor)
    if paper_size(shrunk) > items:
        raise InvalidInput(f"scale must be at most {boundary_scale(learner, w, b)}")
    return _smallest_set(shrunk)


def boundary_scale(learner: Learner, w: Numbers, b: Real | None = None) -> float:
    """The largest `scale` that `teach_boundary` accepts, rounded down. Ridge has no limit."""
    target = Target.of(learner, w, b)
    target.require_nonzero("a decision boundary")
    if learner.loss == "ridge":
        return math.inf
    items = 2 if learner.intercept else 1

    def nearest() -> float:
        per_item = arb(1) if learner.loss == "svm" else tau_max_ball()
        return float((items * per_item / target.strength).sqrt())

    scale = min(decide("the largest scale", nearest), sys.float_info.max)
    fits = paper_size(target.scaled(rational(scale, "scale"))) <= items
    return scale if fits else math.nextafter(scale, 0)


def _smallest_set(target: Target) -> TeachingSet:
    size = smallest_size(target)
    if target.squared_norm == 0:
        return zero_weights_set(target, size)
    if target.learner.loss == "ridge":
        return ridge_set(target, fmpq(1))
    if target.learner.loss == "svm":
        return svm_set(target, size)
    return logistic_set(target, size, "lower")
