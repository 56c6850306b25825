"""A set of minimisers that is a polyhedron, and the distance to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from verifiedml.linear.checker.enclosure import Bounds, norm_within
from verifiedml.numerics.arrays import Floats, Integers, Mask
from verifiedml.numerics.balls import Ball, above, norm_above, norm_bounds
from verifiedml.numerics.exact import (
    Rationals,
    exact_matrix,
    exact_product,
    nearest_floats,
    rational,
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
        if not all(0 <= row < len(self.rows) for row in active):
            return None
        found = point - values @ self.rows[active]
        excess = exact_product(self.rows, found[:, None])[:, 0] - self.limits
        is_feasible = not excess[: self.equations].any() and (excess <= 0).all()
        has_signs = all(value >= 0 for row, value in multipliers.items() if row >= self.equations)
        return found if is_feasible and has_signs and not excess[active].any() else None

    @cached_property
    def fixed_entries(self) -> tuple[Mask, Rationals]:
        """Those that the equations alone determine, and their values."""
        size, is_fixed = self.rows.shape[1], np.zeros(self.rows.shape[1], dtype=bool)
        system = np.column_stack([self.rows, self.limits])[: self.equations]
        reduced = np.array(exact_matrix(system).rref()[0].entries(), dtype=object)
        reduced = reduced.reshape(-1, size + 1)
        lone = reduced[(reduced[:, :-1] != 0).sum(axis=1) == 1]
        is_fixed[np.nonzero(lone[:, :-1] != 0)[1]] = True
        return is_fixed, lone[:, -1]


# Proposes the multipliers of a point's projection. Nothing that it says is taken on trust.
Projector: TypeAlias = Callable[[ExactPolyhedron, Rationals], dict[int, fmpq]]


class NearestMinimiser(NamedTuple):
    """About where it is, and proven bounds on the distance to it."""

    point: Floats
    distance: Bounds
    w_distance: Bounds
    b_distance: Bounds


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

    @property
    def is_exact(self) -> bool:
        """Whether the polyhedron is that of the minimisers themselves."""
        return not (self.error or self.stretch)

    @np.errstate(all="ignore")
    def nearest(self, model: Ball, projector: Projector) -> NearestMinimiser | None:
        """None if the projector fails, as it must if the polyhedron is empty."""
        if not np.isfinite(model.mid).all():
            return None
        start = rationals(model.mid[self.moving], "w")
        moved = self.polyhedron.nearest(start, projector(self.polyhedron, start.copy()))
        if moved is None:
            return None
        point = self.centre.copy()
        point[self.moving] = nearest_floats(moved)
        difference = model - Ball.rounded(point)
        # A projection is no farther than the model from any point of its set.
        reach = above(norm_above((model - Ball(self.centre)).largest) + 2 * self.error)
        apart = 0.0 if self.is_exact else above(self.error + self.stretch * reach)
        whole = norm_within(difference, apart)
        if apart and self.polyhedron.equations < len(self.polyhedron.rows):
            # Each of the two projections is an obtuse angle away from every point of its set.
            apart = above(math.sqrt(apart) * math.sqrt(2 * whole[1]))
        spread = above(apart + norm_above(np.full(len(point), model.rad)))
        parts = (norm_within(part, spread) for part in (difference[:-1], difference[-1:]))
        in_w, in_b = ((low, min(high, whole[1])) for low, high in parts)
        return NearestMinimiser(point, whole, in_w, in_b)

    def entries(self) -> Ball:
        """Holds every minimiser. An entry that is known exactly has the radius 0."""
        centre, radii = self.centre.copy(), self.radii.copy()
        if self.is_exact:
            is_fixed, values = self.polyhedron.fixed_entries
            rounded = Ball.rounded(nearest_floats(values))
            is_double = [
                math.isfinite(mid) and rational(mid, "") == value
                for mid, value in zip(rounded.mid, values, strict=True)
            ]
            centre[self.moving[is_fixed]] = rounded.mid
            radii[self.moving[is_fixed]] = np.where(is_double, 0.0, rounded.rad)
        return Ball(centre, radii)

    def is_one_point(self, near: Floats, projector: Projector) -> bool | None:
        """For a set that is not empty, and any point near it. None where that is undecided."""
        if self.is_exact and self.polyhedron.fixed_entries[0].all():
            return True
        own = self.nearest(Ball(near), projector)
        step = np.random.default_rng(0).standard_normal(len(near)) * (1 + np.abs(near).max())
        for probe in Ball(near + step), Ball(near - step):
            other = self.nearest(probe, projector)
            # One minimiser could not be this close to both points, by the triangle inequality.
            apart = norm_bounds((probe - Ball(near)).smallest)[0]
            if own and other and above(own.distance[1] + other.distance[1]) < apart:
                return False
        return None
