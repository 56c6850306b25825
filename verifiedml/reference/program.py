"""A convex objective in cvxpy: its optimum, its derivative, and the extent of its optimal set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp
import numpy as np

from verifiedml.errors import Inconclusive
from verifiedml.numerics.arrays import Floats, Matrix, dense
from verifiedml.reference.solving import solve_accurately


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where the solver stopped, the value there, and the solver's own estimate of its error."""

    point: Floats
    value: float
    error: float

    @classmethod
    def of(
        cls,
        goal: cp.Minimize | cp.Maximize,
        variable: cp.Variable,
        constraints: Sequence[cp.Constraint] = (),
    ) -> Optimum:
        """Solve any cvxpy problem."""
        value, error = solve_accurately(cp.Problem(goal, list(constraints)))
        return cls(np.array(variable.value, dtype=float), value, error)


@dataclass(frozen=True)
class Extent:
    """How far the optimum moves along a direction when the objective is tilted both ways.

    Up to the reach of the search, the optimal set lies within `error / tilt` of [low, high].
    """

    low: float
    high: float
    tilt: float
    error: float

    @property
    def width(self) -> float:
        """high − low."""
        return self.high - self.low


@dataclass(frozen=True, eq=False)
class Polyhedron:
    """The v with `rows`·v ≤ `limits`, where the first `equalities` rows hold with equality."""

    rows: Floats
    limits: Floats
    equalities: int = 0

    @classmethod
    def flat_in_box(cls, rows: Floats, levels: Floats, axes: Floats, radius: float) -> Polyhedron:
        """`rows`·v = `levels`, and |`axes`·v| ≤ `radius`."""
        limits = np.concatenate([levels, np.full(2 * len(axes), radius)])
        return cls(np.concatenate([rows, -axes, axes]), limits, len(rows))

    def constraints(self, variable: cp.Variable) -> list[cp.Constraint]:
        """The same in cvxpy."""
        rows, limits, count = self.rows, self.limits, self.equalities
        equal = [rows[:count] @ variable == limits[:count]] if count else []
        return [*equal, rows[count:] @ variable <= limits[count:]]


class Program:
    """Minimise `unit`·`objective` over the point `scale`·`variable`.

    The two factors only present the solver with numbers near 1.
    """

    def __init__(
        self,
        objective: cp.Expression,
        variable: cp.Variable,
        scale: Floats | float = 1.0,
        unit: float = 1.0,
    ) -> None:
        self.objective, self.variable, self.scale, self.unit = objective, variable, scale, unit

    @cached_property
    def optimum(self) -> Optimum:
        """A minimiser."""
        [found] = self.minima([None], None)
        return Optimum(found.point * self.scale, found.value * self.unit, found.error * self.unit)

    def value_at(self, point: Floats) -> float:
        """The objective, evaluated by cvxpy."""
        self.variable.value = point / self.scale
        return self.unit * float(self.objective.value)

    def gradient_at(self, point: Floats) -> Floats:
        """The gradient, by cvxpy's differentiation of the expression."""
        gradient = derivative(self.objective, self.variable, point / self.scale)
        return np.asarray(self.unit * np.ravel(dense(gradient)) / self.scale, dtype=float)

    def extent(self, direction: Floats, *, tilt: float, reach: float) -> Extent:
        """The range of ⟨direction, point⟩ on the optimal set, searched `reach` to either side.

        Adding ±tilt·⟨direction, point⟩ pushes the optimum to the set's two ends. That is well
        posed, where optimising over the set itself, which has no interior, is not.
        """
        centre = float(direction @ self.optimum.point)
        row = direction * self.scale / reach
        nearby = Polyhedron(
            np.array([-row, row]), np.array([1 - centre / reach, 1 + centre / reach])
        )
        slope = (tilt * reach / self.unit) * row
        ends = self.minima([slope, -slope], nearby)
        low, high = (float(direction @ (end.point * self.scale)) for end in ends)
        return Extent(low, high, tilt, self.unit * max(end.error for end in ends))

    def minima(self, slopes: Sequence[Floats | None], region: Polyhedron | None) -> list[Optimum]:
        """For each slope, the least `objective` + slope·`variable`, without `scale` and `unit`."""
        objective, variable = self.objective, self.variable
        constraints = [] if region is None else region.constraints(variable)
        tilted = (objective if slope is None else objective + slope @ variable for slope in slopes)
        return [Optimum.of(cp.Minimize(goal), variable, constraints) for goal in tilted]


def derivative(expression: cp.Expression, variable: cp.Variable, value: Floats) -> Matrix:
    """cvxpy's Jacobian of the expression, where the variable has this value."""
    variable.value = value
    jacobian = expression.grad[variable]
    if jacobian is None:
        raise Inconclusive("cvxpy has no gradient at this point")
    return jacobian
