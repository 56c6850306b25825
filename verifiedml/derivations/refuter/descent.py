"""Numerical search. It only proposes points; the evaluator judges each one."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import UNDEFINED_SLACK, clipped
from verifiedml.derivations.refuter.scalars import Indeterminate, from_float
from verifiedml.derivations.refuter.space import Constraint, Valuation, read

MAX_CELLS = 48
_ITERATIONS = 40
# How far inside the assumptions the search stays, so that rounding does not take it out.
_MARGIN = 1e-7


class _Reached(Exception):
    def __init__(self, point: Valuation) -> None:
        self.point = point


def descend(
    region: Region,
    start: Valuation,
    objective: Callable[[Valuation], float],
    within: Sequence[Constraint],
    rng: Random,
    pinned: int = 0,
) -> None:
    """Calls `objective` at points that lower it, each moved onto the equations of the region.

    The first `pinned` cells keep their values.
    """
    from scipy.optimize import minimize

    space = region.space
    cells = space.cells(space.members)[pinned:]
    if not 0 < len(cells) <= MAX_CELLS:
        return
    plan = region.plan(start, rng)

    def slacks(point: Valuation) -> list[float]:
        return [space.judge(constraint, point).least_slack() for constraint in within]

    margins = np.clip(slacks(start), 0, _MARGIN)

    @lru_cache(maxsize=2 * MAX_CELLS)
    def measure(coordinates: tuple[float, ...]) -> tuple[float, list[float]]:
        space.budget.spend(30 + 5 * len(cells))
        point = space.assign(start, cells, [from_float(x, 15) for x in coordinates])
        point = region.complete(point, plan, Random(0))
        return objective(point), slacks(point)

    inside: Any = {"type": "ineq", "fun": lambda x: measure(tuple(x))[1] - margins}
    with suppress(Indeterminate), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        minimize(
            lambda x, *_: measure(tuple(x))[0],
            np.array([clipped(x) for x in read(start, cells)]),
            method="SLSQP",
            constraints=[inside] if within else [],
            tol=1e-13,
            options={"maxiter": _ITERATIONS},
        )


def enter(region: Region, start: Valuation, rng: Random) -> Valuation | None:
    """An admissible point, by lowering how far the assumptions are from being met."""
    clearance = rng.choice((1e-2, 1e-5, 1e-9))

    def shortfall(point: Valuation) -> float:
        if region.admits(point):
            raise _Reached(point)
        outcomes = (region.space.judge(constraint, point) for constraint in region.constraints)
        violations = [
            (0 if outcome.operator == "=" else clearance) - slack
            for outcome in outcomes
            for slack in outcome.slacks() or [UNDEFINED_SLACK]
        ]
        return float(np.linalg.norm(np.maximum(violations, 0)))

    try:
        descend(region, start, shortfall, [], rng)
    except _Reached as reached:
        return reached.point
    return None
