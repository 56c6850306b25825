"""The densities that are tried: constant on each of a few cells, or a table on a few values.

Each row (c, d) of a density's symbol gives one combination of cells the height 1 + (c + d·s)²,
before scaling, where s is a weighted sum of the parameters. Beyond its cells a density is 0, and
so nothing is evaluated there.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import Any

from flint import fmpq

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.indices import Indices, count, locate, span
from verifiedml.derivations.refuter.integrals.integrands import Integrand
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    reciprocal,
    total,
)

CELLS = 3
# The other entries of a vector lie between these, and its first between the cuts.
REACH = fmpq(5)
# A volume has as many digits as the space has dimensions.
_MAX_DIMENSION = 10_000
_GREEK_LETTER = "\\"


@dataclass(frozen=True)
class Cell:
    cuts: tuple[fmpq, ...]
    number: int


class CellPoint(Integrand):
    """An entry of a variable of integration, while that runs over one cell."""

    cell: Cell


def _constant(term: t.Term) -> fmpq:
    match term:
        case t.Number():
            return fmpq(*term.value.as_integer_ratio())
        case t.Unary(operator="-"):
            return -_constant(term.argument)
    raise Indeterminate


@cache
def cuts(support: t.Support) -> tuple[fmpq, ...]:
    """The ends of the cells. One is narrow, so that a density can exceed 1."""
    low, high = (_constant(end) if end else None for end in support.ends)
    if low is not None and high is not None:
        return tuple(low + (high - low) * fmpq(n, 10) for n in (0, 1, 5, 10))
    if low is not None:
        return tuple(low + step for step in (ZERO, HALF, fmpq(2), REACH))
    if high is not None:
        return tuple(high - step for step in (REACH, fmpq(2), HALF, ZERO))
    return -REACH, ZERO, HALF, REACH


def points(support: t.Support) -> list[fmpq]:
    """The values of a discrete variable whose set has no name."""
    if support.ends == (None, None):
        return [fmpq(n) for n in range(CELLS)]
    return [(a + b) * HALF for a, b in pairwise(cuts(support))]


def require_members(support: t.Support, values: Mapping[tuple[Any, Any], Entries]) -> None:
    """A free z, z' or z_i is meant to be one of the values that a sum over z runs over."""
    for (unknown, _), entries in values.items():
        if type(unknown) is t.Symbol and re.fullmatch(
            re.escape(support.name) + "(['_^].*)?", unknown.name
        ):
            _cell_of(support, entries, {})


def is_parameter(condition: t.Support) -> bool:
    """A condition such as θ is mostly differentiated in, and one such as x integrated over."""
    return _GREEK_LETTER in condition.name.removeprefix(r"\mathbf{") or condition.name == "w"


def volumes_of(support: t.Support, indices: Indices) -> list[fmpq]:
    if support.values:
        values = span(support.values, indices)
        return [fmpq(max(count(values) - cell + CELLS - 1, 0) // CELLS) for cell in range(CELLS)]
    if support.is_discrete:
        return [UNIT] * CELLS
    dimension = locate(support.shape[0], indices)
    if dimension > _MAX_DIMENSION:
        raise Indeterminate
    across = (2 * REACH) ** (dimension - 1)
    return [(b - a) * across for a, b in pairwise(cuts(support))]


def _cell_of(support: t.Support, value: Entries, indices: Indices) -> int:
    first = value[0]
    if type(first) is CellPoint and not support.is_discrete and first.cell.cuts == cuts(support):
        return first.cell.number
    if any(type(x) is not fmpq for x in value):
        raise Indeterminate
    if support.values:
        values = span(support.values, indices)
        if first.q == 1 and int(first.p) in values:
            return (int(first.p) - values.start) % CELLS
    elif support.is_discrete:
        if first in points(support) and all(x == first for x in value):
            return points(support).index(first)
    elif cuts(support)[0] < first < cuts(support)[-1] and all(abs(x) < REACH for x in value[1:]):
        return sum(first >= cut for cut in cuts(support)[1:-1])
    raise Indeterminate


def row(joint: t.JointDensity, cells: Sequence[int]) -> int:
    """Where many variables share the rows, it wraps around."""
    return sum(cell * CELLS**place for place, cell in enumerate(cells)) % joint.shape[0].offset


def marginal(
    term: t.Density,
    rows: Entries,
    point: Sequence[Entries | None],
    fixed: Sequence[Entries],
    indices: Indices,
    budget: Budget,
) -> Scalar:
    joint = term.joint
    given, parameters = [], [x for value in fixed[len(joint.conditions) :] for x in value]
    for support, value in zip(joint.conditions, fixed, strict=False):
        if is_parameter(support):
            parameters += value
        else:
            given.append(_cell_of(support, value, indices))
    s = total(x * fmpq(weight) for weight, x in enumerate(parameters, 1))
    volumes = [volumes_of(support, indices) for support in joint.variables]
    chosen = {
        place: _cell_of(support, value, indices)
        for place, (support, value) in enumerate(zip(joint.variables, point, strict=True))
        if value is not None
    }
    budget.spend(6 * CELLS ** len(volumes))
    part, whole = [], []
    for cells in product(range(CELLS), repeat=len(volumes)):
        at = 2 * row(joint, [*cells, *given])
        level = rows[at] + rows[at + 1] * s
        height, sizes = level * level + UNIT, [v[c] for v, c in zip(volumes, cells, strict=True)]
        whole.append(height * math.prod(sizes))
        if all(cells[place] == cell for place, cell in chosen.items()):
            part.append(
                height * math.prod((v for p, v in enumerate(sizes) if p not in chosen), start=UNIT)
            )
    return total(part) * reciprocal(total(whole))


def supports_at(term: t.Term, symbols: frozenset[t.Symbol]) -> list[t.Support]:
    """Those of the densities that are taken at one of the symbols, each of which stands for x."""
    if isinstance(term, t.At) and _is_one_of(term.value, symbols):
        symbols |= {term.symbol}
    found = [each for child in t.children(term) for each in supports_at(child, symbols)]
    if isinstance(term, t.Density):
        pairs = zip(term.joint.variables, term.point, strict=True)
        found += [support for support, value in pairs if _is_one_of(value, symbols)]
    return found


def _is_one_of(term: t.Term | None, symbols: frozenset[t.Symbol]) -> bool:
    return isinstance(term, t.Variable) and term.symbol in symbols


def order_of_vanishing(term: t.Term, symbols: frozenset[t.Symbol]) -> Fraction:
    """The n for which the term is like εⁿ, up to logarithms, where the densities of x are like ε.

    If it is positive, the term adds nothing to its integral beyond the cells.
    """

    def order(part: t.Term) -> Fraction:
        return order_of_vanishing(part, symbols)

    match term:
        case _ if not supports_at(term, symbols):
            return Fraction(0)
        case t.Density():
            return Fraction(any(_is_one_of(value, symbols) for value in term.point))
        case t.Unary(operator="log"):
            order(term.argument)
            return Fraction(0)
        case t.Binary(operator="*" | "⊙"):
            return order(term.left) + order(term.right)
        case t.Binary(operator="/"):
            return order(term.left) - order(term.right)
        case t.Binary(operator="+" | "-"):
            return min(order(term.left), order(term.right))
        case t.Binary(operator="^", right=t.Number(value=n)):
            return order(term.left) * n
        case t.Unary(operator="-" | "abs" | "transpose" | "norm"):
            return order(term.argument)
        case t.Integral() | t.Derivative() | t.Reduction(operator="sum"):
            return order(term.body)
        case t.At() if not supports_at(term.value, symbols):
            more = {term.symbol} if _is_one_of(term.value, symbols) else set()
            return order_of_vanishing(term.body, symbols | more)
    raise Indeterminate
