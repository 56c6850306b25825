"""Random exact values, in styles that bring out different kinds of error."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from random import Random
from typing import Literal, TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter import functions, matrices
from verifiedml.derivations.refuter.evaluation import Member, Unknown
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.profiles import PROFILES, Profile, normalized
from verifiedml.derivations.refuter.scalars import HALF, UNIT, ZERO, Scalar, total
from verifiedml.derivations.refuter.space import Cell, Space, Valuation
from verifiedml.derivations.terms import ONE, SCALAR, DeclaredSet, Function, Symbol

Style: TypeAlias = Literal[
    "generic",
    "whole",
    "positive",
    "special",
    "tied",
    "sparse",
    "scaled",
    "wild",
    "constants",
    "regular",
    "extreme",
]
STYLES: tuple[Style, ...] = (
    "generic",
    "whole",
    "special",
    "positive",
    "tied",
    "scaled",
    "sparse",
    "wild",
    "constants",
    "regular",
    "extreme",
)
# The lower and the upper bound of a cell, either of which may be absent.
Bounds: TypeAlias = tuple[fmpq | None, fmpq | None]
Draw: TypeAlias = Callable[[], fmpq]


class Sampler:
    """Draws values that already meet the simplest assumptions: bounds and definiteness."""

    def __init__(
        self,
        space: Space,
        bounds: dict[Cell, Bounds],
        definite: set[Unknown],
        constants: Sequence[fmpq],
    ) -> None:
        self._space, self._bounds, self._definite = space, bounds, definite
        self._constants = [UNIT, *constants]

    def point(self, members: Iterable[Member], style: Style, rng: Random) -> Valuation:
        """In the style "regular", equal states of `rng` give like points at different sizes."""
        unknowns = self._space.families
        shared = self._draw(style, rng) if rng.random() < 0.3 else None
        draws = {unknown: shared or self._draw(style, rng) for unknown in unknowns}
        regular = self._regular_arrays(rng) if style == "regular" else {}
        values: dict[Member, Entries] = {}
        for member in members:
            unknown = member[0]
            self._space.budget.spend(5 + 4 * math.prod(self._space.shapes[unknown]))
            entries = regular.get(member) or self._entries(unknown, draws[unknown], style, rng)
            values[member] = [
                confine(x, self._bounds[member, position], style, rng)
                if (member, position) in self._bounds
                else x
                for position, x in enumerate(entries)
            ]
        return Valuation(values)

    def _draw(self, style: Style, rng: Random) -> Draw:
        def generic() -> fmpq:
            return fmpq(rng.choice((-1, 1)) * rng.randint(1, 13), rng.choice((3, 4, 5, 7)))

        def magnitude() -> fmpq:
            return fmpq(10) ** rng.choice((-9, -6, -3, -2, -1, -1, 0, 0, 1, 1, 2, 2, 3, 6, 9))

        def special() -> fmpq:
            return rng.choice((ZERO, ZERO, ZERO, UNIT, UNIT, -UNIT, -UNIT, HALF, fmpq(2), fmpq(4)))

        def near_constant() -> fmpq:
            nudge = rng.choice((0, 0, fmpq(1, 1000), fmpq(-1, 1000), 1, -1))
            return rng.choice((1, 1, -1)) * rng.choice(self._constants) + nudge

        if style in ("tied", "regular"):
            value = rng.choice((special, special, generic))()
            return lambda: value
        if style in ("scaled", "extreme"):
            scale = magnitude() ** (1 if style == "scaled" else rng.choice((3, 10, 30)))
            return lambda: scale * generic()
        draws: dict[Style, Draw] = {
            "generic": generic,
            "whole": lambda: fmpq(rng.randint(-3, 3)),
            "positive": lambda: abs(generic()),
            "special": special,
            "sparse": lambda: generic() if rng.random() < 0.4 else ZERO,
            "wild": lambda: magnitude() * generic(),
            "constants": near_constant,
        }
        return draws[style]

    def _entries(self, unknown: Unknown, draw: Draw, style: Style, rng: Random) -> Entries:
        if type(unknown) is DeclaredSet:
            return [draw() for _ in range(self._space.shapes[unknown][0])]
        if isinstance(unknown, Function):
            polynomial = _coefficients(functions.arity(unknown, self._space.indices), draw, rng)
            # Mostly without bumps, since a polynomial is easier to solve for and to read.
            has_bumps = style != "generic" and rng.random() < 0.25
            bumps = range(self._space.shapes[unknown][0] - len(polynomial))
            return [*polynomial, *(draw() if has_bumps else ZERO for _ in bumps)]
        rows, columns = self._space.shapes[unknown]
        if unknown in self._definite and (unknown in self._space.symmetric or rng.random() < 0.5):
            self._space.budget.spend(rows**3)
            return _gram(rows, rows if style == "generic" else rng.randint(1, rows + 1), draw)
        entries = [draw() for _ in range(rows * columns)]
        by_chance = rows == columns and style != "generic" and rng.random() < 0.25
        if unknown in self._space.symmetric or by_chance:
            return matrices.mirrored(entries, rows)
        return entries

    def _regular_arrays(self, rng: Random) -> dict[Member, Entries]:
        """Mostly all have one profile. Under assumptions, some are scaled to a norm of 1."""
        space = self._space
        arrays: dict[Member, Entries] = {}
        common = PROFILES[int(len(PROFILES) * rng.random() ** 2)]
        for symbol, family in space.families.items():
            if isinstance(symbol, Function) or (symbol.shape == SCALAR and not symbol.family):
                continue
            space.budget.spend(3 * len(family) * math.prod(space.shapes[symbol]))
            profile = common if rng.random() < 0.7 else rng.choice(PROFILES)
            norm = rng.choice((None, None, 1, 2)) if any(space.groups) else None
            entries = [self._regular(symbol, place, profile) for _, place in family]
            if norm and symbol.shape == SCALAR:
                entries = [[x] for x in normalized([x for [x] in entries], norm)]
            elif norm:
                entries = [normalized(each, norm) for each in entries]
            arrays.update(zip(family, entries, strict=True))
        return arrays

    def _regular(self, symbol: Symbol, place: tuple[int, ...], profile: Profile) -> Entries:
        rows, columns = self._space.shapes[symbol]
        if symbol in self._definite:
            return matrices.diagonal([abs(profile([i + 1])) for i in range(rows)])
        first = self._space.families[symbol][0][1]
        axes: list[Sequence[int]] = [[i - i0 + 1] for i, i0 in zip(place, first, strict=True)]
        lengths = zip(symbol.shape, (rows, columns), strict=True)
        axes += [range(1, length + 1) for dimension, length in lengths if dimension != ONE]
        if symbol in self._space.symmetric:
            return [profile([*at[:-2], *sorted(at[-2:])]) for at in product(*axes)]
        return [profile(at) for at in product(*axes)]


def confine(x: fmpq, bounds: Bounds, style: Style, rng: Random) -> fmpq:
    """`x` if it lies inside, and otherwise a value inside that is as special as `x` is."""
    low, high = bounds
    if (low is None or x > low) and (high is None or x < high):
        return x
    if style in ("special", "sparse", "constants") and rng.random() < 0.5:
        return rng.choice([end for end in bounds if end is not None])
    if style == "regular":
        margin = fmpq(1, 10**6) * (UNIT if low is None or high is None else high - low)
        return low + margin if low is not None and x <= low else high - margin
    depth = abs(x) or UNIT
    if low is None:
        return high - depth
    return low + depth if high is None else low + (high - low) * depth / (1 + depth)


def _gram(order: int, rank: int, draw: Draw) -> list[Scalar]:
    factor = [draw() for _ in range(order * rank)]
    return matrices.product(factor, matrices.transpose(factor, rank), rank)


def _coefficients(arity: int, draw: Draw, rng: Random) -> Entries:
    """Half of the time a convex quadratic, which meets the usual assumptions of optimization."""
    monomials = functions.monomials(arity)
    if rng.random() < 0.5:
        return [draw() for _ in monomials]
    if arity > 12:
        return [abs(draw()) if len(factors) <= 2 else ZERO for factors in monomials]
    hessian = _gram(arity, arity, draw)

    def coefficient(factors: tuple[int, ...]) -> fmpq:
        if len(factors) != 2:
            return draw() if len(factors) < 2 else ZERO
        i, j = factors
        return hessian[i * arity + j] * (HALF if i == j else UNIT)

    return [coefficient(factors) for factors in monomials]


def _reflection(order: int, rng: Random) -> list[Scalar]:
    normal = [fmpq(rng.choice((-2, -1, 1, 2, 3))) for _ in range(order)]
    scale = 2 / total(x * x for x in normal)
    outer = matrices.product(normal, normal, 1)
    return [one - scale * x for one, x in zip(matrices.identity(order), outer, strict=True)]


def orthogonal(order: int, rng: Random) -> list[Scalar]:
    return matrices.product(_reflection(order, rng), _reflection(order, rng), order)


def structured_matrices(rows: int, columns: int, rng: Random) -> list[Entries]:
    """Solutions of the usual matrix equations: orthogonal, a reflection, a projection, I, 0."""
    order = max(rows, columns)
    unit, mirror, way = matrices.identity(order), _reflection(order, rng), rng.choice((1, -1))
    projection = [(one + way * x) * HALF for one, x in zip(unit, mirror, strict=True)]
    varied = rng.sample([orthogonal(order, rng), mirror, projection], 3)
    squares = [*varied, unit, [ZERO] * order**2]
    return [[m[i * order + j] for i in range(rows) for j in range(columns)] for m in squares]
