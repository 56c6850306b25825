"""Smallest teaching sets, for a model or for its decision boundary alone."""

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial

from flint import arb, fmpq

from verifiedml.errors import InvalidInput, LostToRounding
from verifiedml.linear.checker import Enclosure
from verifiedml.linear.learner import Learner
from verifiedml.linear.locate import locate
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.balls import Ball, norm_bounds
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import (
    Real,
    binary_exponent,
    brief,
    nearest_float,
    nearest_floats,
    rational,
)
from verifiedml.numerics.precision import decide
from verifiedml.teaching.constructions import (
    TeachingSet,
    logistic_set,
    margin_set,
    ridge_set,
    svm_set,
    zero_weights_set,
)
from verifiedml.teaching.dimension import paper_size, smallest_size
from verifiedml.teaching.target import Target
from verifiedml.teaching.tau_function import tau_max_ball

TOLERANCE = 1e-9


@ieee_defaults()
def teach(learner: Learner, w: Numbers, b: Real | None = None) -> TeachingSet:
    """A smallest training set whose only minimiser is (w, b), for A ≻ 0.

    The set is in doubles, and certified as it stands: its minimiser is unique, within 1e-9·‖w‖ of
    w (or 1e-9 of w = 0) and within 1e-9·max(|b|, 1) of b.

    Raises:
        NotTeachable: if no set teaches the target, or none that survives rounding.
        TooLarge: if the set would hold more than 10⁸ numbers.
    """
    return _smallest_set(Target.of(learner, w, b))


@ieee_defaults()
def teach_boundary(
    learner: Learner, w: Numbers, b: Real | None = None, *, scale: Real | None = None
) -> TeachingSet:
    """One item, or two with an intercept, that teach the boundary xᵀw + b = 0.

    They teach `scale`·(w, b), which the result holds. By default that is the largest power of
    two, up to 1, that so few items can carry. Beyond what `teach` certifies, the boundary is
    proven to be off by at most about 1e-6 of a unit of x.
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
    # The boundary lies at −b/‖w‖, so a small w leaves b less room for error.
    b_unit = max(abs(nearest_float(shrunk.b)), 1e3 * norm_bounds(nearest_floats(shrunk.w))[0])
    return _smallest_set(shrunk, b_unit=min(b_unit, 1.0) if shrunk.b != 0 else 1.0)


@ieee_defaults()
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


def _smallest_set(target: Target, b_unit: float = 1.0) -> TeachingSet:
    """The first construction whose rounded points are proven to teach the target."""
    for build in _constructions(target, smallest_size(target)):
        try:
            data = build()
        except LostToRounding:
            continue
        if _is_proven_to_teach(data, target, b_unit):
            return data
    raise LostToRounding(
        "a teaching set exists, but no construction of it in doubles is proven to keep the optimum "
        f"within {TOLERANCE} of the target: λ, w and b are too large, too small or too unequal, "
        "or the penalty is too ill-conditioned"
    )


def _constructions(target: Target, size: int) -> Iterator[Callable[[], TeachingSet]]:
    learner = target.learner
    if target.squared_norm == 0:
        yield partial(zero_weights_set, target, size)
    elif learner.loss == "ridge":
        # First the a at which the data and the penalty weigh the same, then points so far apart
        # that b cannot swamp their labels.
        balanced = binary_exponent(learner.exact_lam / target.squared_norm) // 2
        spread_out = binary_exponent((abs(target.b) + 1) / target.squared_norm)
        for exponent in (balanced, spread_out, (balanced + spread_out) // 2):
            yield partial(ridge_set, target, fmpq(2) ** exponent)
    elif learner.loss == "logistic":
        yield partial(logistic_set, target, size, "lower")
        yield partial(logistic_set, target, size, "upper")
    else:
        yield partial(svm_set, target, size)
        # If Λ = n, classes that round the least bit closer together leave b an interval.
        for bits in range(50, 30, -4) if learner.intercept else ():
            yield partial(margin_set, target, size, [1 + fmpq(1, 2**bits)] * 2)


def _is_proven_to_teach(data: TeachingSet, target: Target, b_unit: float) -> bool:
    w_limit = TOLERANCE * (norm_bounds(data.w)[0] if target.squared_norm != 0 else 1.0)

    def is_near(found: Enclosure) -> bool:
        return (
            found.unique is True
            and found.w_distance(Ball.rounded(data.w))[1] <= w_limit
            and found.b_distance(Ball.rounded(data.b))[1] <= TOLERANCE * max(abs(data.b), b_unit)
        )

    problem = Problem.of(target.learner, data.points, data.labels, data.counts)
    return is_near(locate(problem, is_near).enclosure)
