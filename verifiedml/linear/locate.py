"""Lets the solvers propose and the checker judge, with more effort until the proof is good."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from verifiedml.linear.checker import Enclosure, Hint, enclose, exact
from verifiedml.linear.problem import Problem
from verifiedml.linear.solvers.centring import Centred
from verifiedml.linear.solvers.exact_svm import exact_shares
from verifiedml.linear.solvers.newton import minimise_smooth
from verifiedml.linear.solvers.refine import refine
from verifiedml.linear.solvers.svm import minimise_svm
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.numerics.exact import nearest_floats
from verifiedml.numerics.wide import Wide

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
    is_svm, centred = problem.learner.loss == "svm", Centred.of(problem)
    if hint is None:
        state = (minimise_svm if is_svm else minimise_smooth)(problem, centred.X)
        hint = Hint(Wide(centred.point(state.point), 0 * state.point), Wide(state.multipliers))
    attempts: list[Located] = []
    unrefined = hint
    # With a large penalty the plain attempt is seldom tight, and its check is the costly part.
    for depth in _DEPTHS[1:] if problem.learner.A.is_sparse else _DEPTHS:
        if depth > 1 or is_svm:
            hint = refine(problem, centred, hint, depth)
        found = enclose(problem, hint, depth)
        attempts.append(Located(found, float(hint.point.hi[-1]), hint.multipliers.hi))
        if is_enough(found):
            return attempts[-1]
        if len(attempts) > 1 and not found.width < attempts[-2].enclosure.width / 2:
            break

    if is_svm and not any(_is_narrow(attempt.enclosure) for attempt in attempts):
        # With more rows on the margin than can be held there, refinement makes a hint worse.
        found = enclose(problem, unrefined, 1)
        attempts.append(Located(found, float(unrefined.point.hi[-1]), unrefined.multipliers.hi))
    best = min(attempts, key=lambda attempt: attempt.enclosure.width)
    verdicts = (a.enclosure.unique for a in attempts if a.enclosure.unique is not None)
    unique = next(verdicts, None)
    is_usable = unique is not None and _is_narrow(best.enclosure)
    is_worth_it = problem.X.size <= _CHEAP_EXACTLY or not is_usable
    if is_svm and not problem.learner.A.nullity and is_worth_it and exact.is_small(problem):
        proven = _locate_exactly(problem, best)
        if proven is not None:
            return proven
    if unique is None and exact.has_flat_line(problem):
        unique = False
    return replace(best, enclosure=replace(best.enclosure, unique=unique))


def _is_narrow(enclosure: Enclosure) -> bool:
    return enclosure.width <= 1e-7 * enclosure.size


def _locate_exactly(problem: Problem, start: Located) -> Located | None:
    svm = exact.ExactSVM.of(problem)
    shares = exact_shares(svm, start.multipliers)
    found = svm.enclose(shares)
    if found is None:
        return None
    multipliers = nearest_floats(shares / svm.weights)[svm.group] * problem.y * problem.weights
    return Located(found, start.b, multipliers)
