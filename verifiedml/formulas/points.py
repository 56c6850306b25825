"""Arrays as the values of symbols, and back.

An array has an axis for each index of the symbol's family, and then its rows and its columns. A
vector has one axis, and a number none.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import numpy as np
from flint import arb, fmpq

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.evaluation import Member, Unknown
from verifiedml.derivations.refuter.indices import Indices, count, span
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Scalar, to_float
from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats

# A symbol, a size or a fixed index.
Input: TypeAlias = t.Symbol | t.IndexVariable


@dataclass(frozen=True)
class FormulaPoint:
    """Values for some sizes, indices and symbols. Those that are `whole` are never rounded."""

    indices: Indices
    values: dict[Member, Entries]
    whole: Container[Unknown] = ()

    def moved(self, move: Callable[[Member, Entries], Entries]) -> FormulaPoint:
        values = {m: x if m[0] in self.whole else move(m, x) for m, x in self.values.items()}
        return FormulaPoint(self.indices, values, self.whole)

    def blurred(self, share: float) -> FormulaPoint:
        """Each entry as a ball with this relative radius."""
        return self.moved(lambda _, entries: [x * arb(1, share) for x in entries])

    def array(self, symbol: t.Symbol) -> Floats:
        """The symbol's value, rounded to doubles."""
        entries = [to_float(x) for m in members(symbol, self.indices) for x in self.values[m]]
        return np.reshape(entries, lengths(axes(symbol), self.indices))


def exact(array: Floats) -> list[Scalar]:
    return [fmpq(*x.as_integer_ratio()) for x in np.ravel(array).tolist()]


def shape_axes(shape: t.Shape) -> list[t.Range]:
    return [t.Range(t.ONE, size) for size in shape if size != t.ONE]


def axes(symbol: t.Symbol) -> list[t.Range]:
    return [*symbol.family, *shape_axes(symbol.shape)]


def lengths(ranges: list[t.Range], indices: Indices) -> tuple[int, ...]:
    return tuple(count(span(each, indices)) for each in ranges)


def members(symbol: t.Symbol, indices: Indices) -> Iterator[Member]:
    return ((symbol, place) for place in product(*(span(r, indices) for r in symbol.family)))


def sizes_shown(symbol: t.Symbol) -> list[t.IndexVariable]:
    """Those that can be told from the shape of its array."""
    return [each.high.variable for each in axes(symbol) if _shows_size(each) and each.high.variable]


def point_from(
    inputs: Mapping[str, Input], arrays: Mapping[str, Floats], whole: Container[Unknown]
) -> FormulaPoint:
    """The point at which each input has the array of its name. The shapes give the sizes."""
    indices: Indices = {}
    symbols = {name: each for name, each in inputs.items() if isinstance(each, t.Symbol)}
    for name, each in inputs.items():
        array = arrays[name]
        if isinstance(each, t.IndexVariable):
            if array.ndim or array % 1:
                raise InvalidInput(f"{name} must be a whole number")
            indices[each] = int(array)
        elif array.ndim != len(axes(each)):
            wanted = ("a number", "a vector", "a matrix", f"an array of {len(axes(each))} axes")
            raise InvalidInput(
                f"{name} must be {wanted[min(len(axes(each)), 3)]}, but has the shape {array.shape}"
            )
    for name, symbol in symbols.items():
        for axis, length in zip(axes(symbol), arrays[name].shape, strict=True):
            if _shows_size(axis) and (size := axis.high.variable):
                indices.setdefault(size, length - 1 + axis.low.offset - axis.high.offset)
    for variable, value in indices.items():
        if value < 1 if variable.range is None else not _is_within(value, variable.range, indices):
            raise InvalidInput(f"{variable.name} = {value} is outside its range")
    values: dict[Member, Entries] = {}
    for name, symbol in symbols.items():
        shape, array = lengths(axes(symbol), indices), arrays[name]
        if array.shape != shape:
            sizes = ", ".join(f"{size.name} = {indices[size]}" for size in sizes_shown(symbol))
            reason = f", since {sizes}" if sizes else ""
            raise InvalidInput(f"{name} must have the shape {shape}{reason}, not {array.shape}")
        places = np.ndindex(*shape[: len(symbol.family)])
        for member, place in zip(members(symbol, indices), places, strict=True):
            values[member] = exact(array[place])
    return FormulaPoint(indices, values, whole)


def _shows_size(axis: t.Range) -> bool:
    return axis.low.variable is None and type(axis.high.variable) is t.IndexVariable


def _is_within(value: int, extent: t.Range, indices: Indices) -> bool:
    """An end that is infinite, or a size that nothing gives, bounds nothing."""
    ends = {end.variable: value - end.offset for end in (extent.low, extent.high) if end.variable}
    return value in span(extent, ends | indices)
