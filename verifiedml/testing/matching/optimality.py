"""Whether a function has returned one of the optimisers of a problem.

It need not be cvxpy's: there may be many, and cvxpy locates one to only half its digits. So a point
that is far from cvxpy's passes if it is feasible, and its objective, evaluated exactly, is as good.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from flint import arb

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import show
from verifiedml.derivations.reading.constraints import quantified
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import Indices, bindings
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.relations import Truth, judge
from verifiedml.derivations.refuter.scalars import to_float
from verifiedml.errors import Inconclusive
from verifiedml.formulas.binding import ArraySide
from verifiedml.formulas.evaluating import MAX_OPERATIONS, SOLVER_SAFETY, FormulaEvaluator
from verifiedml.formulas.points import FormulaPoint, exact
from verifiedml.formulas.precision import Precision
from verifiedml.formulas.tolerance import rounding_error
from verifiedml.formulas.values import NoValue, SideValue, value_of
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.precision import decide
from verifiedml.testing.checks import Check, Violation
from verifiedml.testing.tolerances import SHARP


def confirm_optimal(
    check: Check,
    actual: Floats,
    side: ArraySide,
    reference: SideValue,
    point: FormulaPoint,
    precision: Precision,
    what: str,
) -> None:
    assert isinstance(side.term, t.Optimisers)
    problem, choices = side.term.problem, list(side.choices(point.indices))
    if not np.isfinite(actual).all():
        check.equal(actual, reference.array, what=what)
    rows = (each.reshape(len(choices), -1) for each in (actual, reference.array))
    for indices, mine, theirs in zip(choices, *rows, strict=True):
        here = replace(point, indices=indices)
        found = f"{what}: got {_shown(mine)}, and the reference is {_shown(theirs)}"
        if isinstance(problem, t.Optimum):
            _confirm_point(check, problem, mine, theirs, here, precision, found)
        else:
            _confirm_index(check, problem, mine[0], theirs[0], here, precision, found)


def _confirm_point(
    check: Check,
    problem: t.Optimum,
    mine: Floats,
    theirs: Floats,
    point: FormulaPoint,
    precision: Precision,
    found: str,
) -> None:
    size = np.abs(theirs).max()
    if np.abs(mine - theirs).max() <= precision.sharp * size:
        check.cvxpy.equal(mine, theirs, precision.sharp * size, found, scale=size / precision.sharp)
        return

    def at(entries: Entries) -> FormulaPoint:
        return replace(point, values={**point.values, (problem.symbol, ()): entries})

    # A result such as v − θ is rounded at the size of the inputs.
    inputs = (abs(to_float(x)) for entries in point.values.values() for x in entries)
    slip = precision.safety * precision.unit * max(np.abs(mine).max(), *inputs, 0.0)
    nearby = at([arb(x, slip + precision.sharp * abs(x) / 8) for x in mine.tolist()])
    for condition, binders in map(quantified, problem.conditions):
        choices = bindings(binders, point.indices, Budget(MAX_OPERATIONS))
        if any(_is_false(condition, replace(nearby, indices=each)) for each in choices):
            broken = f"{show(condition.left)} {condition.operator} {show(condition.right)}"
            raise Violation(f"failed: {found}; it breaks the condition {broken}")

    objective, way = ArraySide(problem.body, "the objective", ()), _way(problem)
    best, allowed = _best_value(problem, objective, at(exact(theirs)))
    try:
        # Just inside, since x·log x has no value at an entry that has underflowed to 0.
        inside = np.where(mine == 0, np.sign(theirs) * np.finfo(float).tiny, mine)
        value = float(value_of(objective, at(exact(inside))).array)
    except NoValue as error:
        if not _has_value(objective, at(exact(theirs))):
            raise
        raise Violation(f"failed: {found}; there {error}") from None
    blurred = at([arb(x, slip) for x in inside.tolist()])
    errors = (rounding_error(objective, each, precision) for each in (blurred, at(exact(inside))))
    allowed += max(next(errors), 8 * next(errors), 8 * precision.unit * abs(value))
    if (excess := way * (value - best)) > allowed:
        raise Violation(
            f"failed: {found}; its objective is {value:.17g}, which is worse by {excess:.3g} "
            f"(tolerance {allowed:.3g})"
        )
    if allowed > max(SHARP, precision.sharp) * max(abs(best), abs(value)) and mine.any():
        raise Inconclusive("the optimum is not known well enough for a sharp comparison")
    check.cvxpy.at_most(max(excess, 0.0), 0, allowed, found, scale=np.inf)


def _best_value(
    problem: t.Optimum, objective: ArraySide, point: FormulaPoint
) -> tuple[float, float]:
    """A value that some feasible point attains, and its error. cvxpy's point may be infeasible."""
    if not problem.conditions:
        with suppress(NoValue):
            return float(value_of(objective, point).array), 0.0
    [found] = decide("an optimum", lambda: [FormulaEvaluator(point).solve(problem, point.indices)])
    return found.value, SOLVER_SAFETY * found.error


def _confirm_index(
    check: Check,
    problem: t.Reduction,
    mine: float,
    theirs: float,
    point: FormulaPoint,
    precision: Precision,
    found: str,
) -> None:
    index, objective = problem.binder.variable, ArraySide(problem.body, "the objective", ())
    choices = bindings([problem.binder], point.indices, Budget(MAX_OPERATIONS))
    points: dict[float, FormulaPoint] = {c[index]: replace(point, indices=c) for c in choices}
    check.true(mine in points, f"{found}; an index counts as in the document")
    pair = points[mine], points[theirs]
    value, best = (float(value_of(objective, each).array) for each in pair)
    allowed = precision.safety * sum(rounding_error(objective, each, precision) for each in pair)
    check.at_most(_way(problem) * (value - best), 0, allowed, f"{found}; the loss in the objective")


def _way(problem: t.Problem) -> int:
    return 1 if problem.operator in ("inf", "min") else -1


def _is_false(condition: t.Relation, point: FormulaPoint) -> bool:
    indices: Indices = point.indices
    budget = Budget(MAX_OPERATIONS)
    outcome = decide("a condition", lambda: judge(condition, indices, point.values, budget))
    return outcome.truth is Truth.FALSE


def _has_value(side: ArraySide, point: FormulaPoint) -> bool:
    with suppress(NoValue):
        return bool(value_of(side, point))
    return False


def _shown(entries: Floats) -> str:
    text = np.array2string(entries.squeeze(), threshold=12, precision=10, separator=", ")
    return " ".join(text.split())
