"""Lets the solvers propose and the checker judge, with more effort until the proof is good."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from verifiedml.linear.checker import Enclosure, Hint, enclose, exact
from verifiedml.linear.losses.base import PiecewiseLinearLoss, SmoothLoss
from verifiedml.linear.losses.hinge import Hinge
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.active_set import minimise_with_kinks
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.exact_svm import exact_duals
from verifiedml.linear.solvers.interior_point import minimise_by_interior_point
from verifiedml.linear.solvers.newton import minimise_smooth
from verifiedml.linear.solvers.piecewise_linear import minimise_piecewise_linear
from verifiedml.linear.solvers.refine import refine
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import nearest_floats

# The accuracy of the products, in each attempt.
_DEPTHS = (1, 2, 2, 2)
# Up to this many entries, rationals cost about as much as another attempt.
_CHEAP_EXACTLY = 500


@dataclass(frozen=True, eq=False)
class Located:
    """Proven facts about the minimisers, with the solver's b and multipliers."""

    enclosure: Enclosure
    b: float
    multipliers: Floats


def is_settled(enclosure: Enclosure) -> bool:
    """Whether the bounds are tight and uniqueness is decided."""
    return enclosure.is_tight and enclosure.unique is not None


@np.errstate(all="ignore")
@ieee_defaults()
def locate(
    problem: Problem, is_enough: Callable[[Enclosure], bool] = is_settled, hint: Hint | None = None
) -> Located:
    """The best enclosure within reach, for a problem whose weights are all positive.

    A `hint` that is right to about the working precision takes the solver's place.
    """
    problem = problem.compressed()
    has_kinks, centred = isinstance(problem.loss, PiecewiseLinearLoss), Centred.of(problem)
    if hint is None:
        hint = _first_hint(problem, centred)
    attempts: list[Located] = []
    unrefined = hint
    # With a large penalty the plain attempt is seldom tight, and its check is the costly part.
    for depth in _DEPTHS[1:] if problem.penalty.A.is_sparse else _DEPTHS:
        if depth > 1 or has_kinks:
            hint = refine(problem, centred, hint, depth)
        found = enclose(problem, hint, depth)
        attempts.append(Located(found, float(hint.point.b.hi), hint.multipliers.hi))
        if is_enough(found):
            return attempts[-1]
        if len(attempts) > 1 and not found.width < attempts[-2].enclosure.width / 2:
            break

    if has_kinks and not any(_is_narrow(attempt.enclosure) for attempt in attempts):
        # With more rows on the margin than can be held there, refinement makes a hint worse.
        found = enclose(problem, unrefined, 1)
        attempts.append(Located(found, float(unrefined.point.b.hi), unrefined.multipliers.hi))
    best = min(attempts, key=lambda attempt: attempt.enclosure.width)
    verdicts = (a.enclosure.unique for a in attempts if a.enclosure.unique is not None)
    unique = next(verdicts, None)
    is_usable = unique is not None and _is_narrow(best.enclosure)
    is_worth_it = problem.X.size <= _CHEAP_EXACTLY or not is_usable
    has_exact_check = _is_plain_svm(problem) and not problem.penalty.A.nullity
    if has_exact_check and is_worth_it and exact.is_small(problem):
        proven = _locate_exactly(problem, best)
        if proven is not None:
            return proven
    if unique is None and exact.has_flat_line(problem):
        unique = False
    return replace(best, enclosure=replace(best.enclosure, unique=unique))


def _first_hint(problem: Problem, centred: Centred) -> Hint:
    match problem.loss:
        case SmoothLoss() as loss if problem.separable:
            state = minimise_with_kinks(problem, loss, problem.separable, centred.X)
        case SmoothLoss() as loss:
            state = minimise_smooth(problem, loss, centred.X)
        case PiecewiseLinearLoss() as loss if _is_plain_svm(problem):
            state = minimise_piecewise_linear(problem, loss, centred.X)
        case PiecewiseLinearLoss() as loss:
            state = minimise_by_interior_point(problem, loss, centred.X)
        case loss:
            raise NotImplementedError(f"no solver covers the loss {loss.formula}")
    return Hint.in_doubles(centred.point(state.point), state.multipliers)


def _is_plain_svm(problem: Problem) -> bool:
    return (
        isinstance(problem.loss, Hinge)
        and bool(problem.learner.exact_lam)
        and not problem.separable
    )


def _is_narrow(enclosure: Enclosure) -> bool:
    return enclosure.width <= 1e-7 * enclosure.size


def _locate_exactly(problem: Problem, start: Located) -> Located | None:
    svm = exact.ExactSVM.of(problem)
    duals = exact_duals(svm, start.multipliers)
    found = svm.enclose(duals)
    if found is None:
        return None
    multipliers = nearest_floats(duals / svm.weights)[svm.group] * problem.y * problem.weights
    return Located(found, start.b, multipliers)
