"""A convex objective in cvxpy: its optimum, its derivative, and the extent of its optimal set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp
import numpy as np

from verifiedml.errors import Inconclusive
from verifiedml.numerics.arrays import Floats, dense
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
class Program:
    """Minimise `unit`·`objective` over the point `scale`·`variable`.

    The two factors only present the solver with numbers near 1.
    """

    objective: cp.Expression
    variable: cp.Variable
    scale: Floats | float = 1.0
    unit: float = 1.0

    @cached_property
    def optimum(self) -> Optimum:
        """A minimiser."""
        found = Optimum.of(cp.Minimize(self.objective), self.variable)
        return Optimum(found.point * self.scale, found.value * self.unit, found.error * self.unit)

    def value_at(self, point: Floats) -> float:
        """The objective, evaluated by cvxpy."""
        self.variable.value = point / self.scale
        return self.unit * float(self.objective.value)

    def gradient_at(self, point: Floats) -> Floats:
        """The gradient, by cvxpy's differentiation of the expression."""
        self.variable.value = point / self.scale
        gradient = self.objective.grad[self.variable]
        if gradient is None:
            raise Inconclusive("cvxpy has no gradient at this point")
        return np.asarray(self.unit * np.ravel(dense(gradient)) / self.scale, dtype=float)

    def extent(self, direction: Floats, *, tilt: float, reach: float) -> Extent:
        """The range of ⟨direction, point⟩ on the optimal set, searched `reach` to either side.

        Adding ±tilt·⟨direction, point⟩ pushes the optimum to the set's two ends. That is well
        posed, where optimising over the set itself, which has no interior, is not.
        """
        centre = float(direction @ self.optimum.point)
        offset = ((direction * self.scale) @ self.variable - centre) / reach
        ends = [
            Optimum.of(
                cp.Minimize(self.objective + sign * (tilt * reach / self.unit) * offset),
                self.variable,
                [offset >= -1, offset <= 1],
            )
            for sign in (1, -1)
        ]
        low, high = (float(direction @ (end.point * self.scale)) for end in ends)
        return Extent(low, high, tilt, self.unit * max(end.error for end in ends))
