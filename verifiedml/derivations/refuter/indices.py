"""Index arithmetic, given the values of the sizes and index variables."""

import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias, cast

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.terms import (
    ENDLESS,
    Binder,
    Index,
    IndexCondition,
    IndexVariable,
    Range,
    Shape,
    TotalSize,
)

Indices: TypeAlias = dict[IndexVariable, int]

# A sequence without an end is written down up to this index, which is past all others.
HORIZON = cast(IndexVariable, ENDLESS.variable)

ORDERS: dict[str, Callable[[int, int], bool]] = {
    "=": operator.eq,
    "≠": operator.ne,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}


def locate(index: Index, indices: Indices) -> int:
    variable = index.variable
    if variable is None:
        return index.offset
    if type(variable) is TotalSize:
        return sum(indices[part] for part in variable.parts) + index.offset
    return indices[variable] + index.offset


def span(extent: Range, indices: Indices) -> range:
    return range(locate(extent.low, indices), locate(extent.high, indices) + 1)


def is_past_horizon(family: Sequence[Range], place: Sequence[int], indices: Indices) -> bool:
    """Whether the member may exist, though it is not written down."""
    pairs = zip(family, place, strict=False)
    return any(extent.high == ENDLESS and index > indices[HORIZON] for extent, index in pairs)


def up_to_horizon(
    family: Sequence[Range], place: Sequence[int], indices: Indices
) -> tuple[int, ...]:
    pairs = zip(family, place, strict=True)
    return tuple(min(n, indices[HORIZON]) if extent.high == ENDLESS else n for extent, n in pairs)


def count(values: range) -> int:
    """`len`, which overflows on a long range."""
    return max(values.stop - values.start, 0)


def dimensions(shape: Shape, indices: Indices) -> tuple[int, int]:
    return locate(shape[0], indices), locate(shape[1], indices)


def meets(condition: IndexCondition, indices: Indices) -> bool:
    left, right = locate(condition.left, indices), locate(condition.right, indices)
    return ORDERS[condition.operator](left, right)


def runs(binder: Binder, indices: Indices) -> Iterator[range]:
    """The values that meet the binder's conditions, as ranges that are not empty."""
    assert binder.variable.range is not None
    values, at_zero = span(binder.variable.range, indices), {**indices, binder.variable: 0}
    gaps = [locate(c.right, at_zero) - locate(c.left, at_zero) for c in binder.conditions]
    # A condition changes its truth only at the value where its sides meet, and after it.
    cuts = {way * gap + after for gap in gaps for way in (1, -1) for after in (0, 1)}
    starts = sorted(cut for cut in {values.start, *cuts} if cut in values)
    for start, stop in pairwise([*starts, values.stop]):
        if all(meets(c, {**indices, binder.variable: start}) for c in binder.conditions):
            yield range(start, stop)


def bindings(binders: Sequence[Binder], indices: Indices, budget: Budget) -> Iterator[Indices]:
    """`indices`, extended by each choice of values for the binders."""
    if not binders:
        yield indices
        return
    binder = binders[0]
    assert binder.variable.range is not None
    values = span(binder.variable.range, indices)
    budget.spend(2 * count(values))
    for value in values:
        extended = {**indices, binder.variable: value}
        if all(meets(condition, extended) for condition in binder.conditions):
            yield from bindings(binders[1:], extended, budget)
