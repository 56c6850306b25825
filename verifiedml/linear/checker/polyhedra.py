"""A set of minimisers that is a polyhedron, and the distance to it."""

import math
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.enclosure import Bounds
from verifiedml.numerics.arrays import Floats, Integers, Mask
from verifiedml.numerics.balls import Ball, above, below, norm_above, norm_bounds
from verifiedml.numerics.exact import (
    Rationals,
    exact_matrix,
    exact_product,
    nearest_floats,
    rationals,
)


@dataclass(frozen=True, eq=False)
class ExactPolyhedron:
    """The v with `rows`·v ≤ `limits`, where the first `equations` rows hold with equality."""

    rows: Rationals
    limits: Rationals
    equations: int

    def nearest(self, point: Rationals, multipliers: dict[int, fmpq]) -> Rationals | None:
        """The projection of the point, if these multipliers of some rows prove it to be."""
        active, values = list(multipliers), np.array(list(multipliers.values()), dtype=object)
        found = point - values @ self.rows[active]
        excess = exact_product(self.rows, found[:, None])[:, 0] - self.limits
        is_feasible = not excess[: self.equations].any() and (excess <= 0).all()
        has_signs = all(value >= 0 for row, value in multipliers.items() if row >= self.equations)
        return found if is_feasible and has_signs and not excess[active].any() else None

    def fixed_entries(self) -> tuple[Mask, Rationals]:
        """Those that the equations alone determine, and their values."""
        size, is_fixed = self.rows.shape[1], np.zeros(self.rows.shape[1], dtype=bool)
        system = np.column_stack([self.rows, self.limits])[: self.equations]
        reduced = np.array(exact_matrix(system).rref()[0].entries(), dtype=object)
        reduced = reduced.reshape(-1, size + 1)
        lone = reduced[(reduced[:, :-1] != 0).sum(axis=1) == 1]
        is_fixed[np.nonzero(lone[:, :-1] != 0)[1]] = True
        return is_fixed, lone[:, -1]


@dataclass(frozen=True, eq=False)
class MinimiserSet:
    """All minimisers, as points (w, b). They are as in `centre`, but for the `moving` entries.

    Those range over the polyhedron, if it is not empty. That is true up to rounding: each point of
    either set has one of the other within `error` + `stretch`·(its distance from `centre`).

    Attributes:
        radii: how far each entry of a minimiser can be from that of `centre`.
        reason: why there may be more than one, in words.
    """

    centre: Floats
    radii: Floats
    moving: Integers
    polyhedron: ExactPolyhedron
    value_floor: float
    reason: str
    error: float = 0.0
    stretch: float = 0.0

    def distances(
        self, model: Ball, multipliers: dict[int, fmpq]
    ) -> tuple[Floats, Bounds, Bounds, Bounds] | None:
        """About the nearest minimiser; then bounds on the distance to it, in all, in w and in b."""
        moved = self.polyhedron.nearest(rationals(model.mid[self.moving], "w"), multipliers)
        if moved is None:
            return None
        nearest = self.centre.copy()
        nearest[self.moving] = nearest_floats(moved)
        difference = model - Ball.rounded(nearest)
        # A projection is no farther than the model from any point of its set.
        reach = above(norm_above((model - Ball(self.centre)).largest) + 2 * self.error)
        apart = above(self.error + self.stretch * reach)
        whole = _norm(difference, apart)
        if self.polyhedron.equations < len(self.polyhedron.rows) and (self.error or self.stretch):
            # Each of the two projections is an obtuse angle away from every point of its set.
            apart = above(math.sqrt(apart) * math.sqrt(2 * whole[1]))
        spread = above(apart + norm_above(np.full(len(nearest), model.rad)))
        in_w, in_b = (_norm(part, spread) for part in (difference[:-1], difference[-1:]))
        return nearest, whole, (in_w[0], min(in_w[1], whole[1])), (in_b[0], min(in_b[1], whole[1]))


def _norm(vector: Ball, radius: float) -> Bounds:
    low, high = norm_bounds(vector.mid)
    error = above(radius + norm_above(vector.rad))
    return float(below(low - error)), above(high + error)
