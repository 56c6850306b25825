"""Making a failure small and readable. Each candidate is judged afresh by the evaluator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from flint import fmpq

from verifiedml.derivations.refuter import sizes
from verifiedml.derivations.refuter.evaluation import Member
from verifiedml.derivations.refuter.functions import arity
from verifiedml.derivations.refuter.indices import Indices, dimensions
from verifiedml.derivations.refuter.inquiry import Failure, Inquiry
from verifiedml.derivations.refuter.matrices import Entries, split_rows
from verifiedml.derivations.refuter.planning import Plan
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import Truth
from verifiedml.derivations.refuter.sampling import Style
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    from_float,
    to_float,
)
from verifiedml.derivations.refuter.space import Cell, Valuation, read
from verifiedml.derivations.terms import Function, IndexVariable

_STAGE_WORK = 250_000
_SMALL = 3
# Only a regular array fails at such a size, and it reads best as it is.
_MANY_CELLS = 200
_STYLES: tuple[Style, ...] = ("whole", "generic", "positive", "special", "tied", "whole")
_PLAIN = (ZERO, UNIT, -UNIT, fmpq(2), HALF)
_BALL_LENGTH = 200


class Shrinker:
    def __init__(self, inquiry: Inquiry, failure: Failure) -> None:
        self._inquiry, self._failure = inquiry, failure

    def run(self) -> Failure:
        for stage in (self._lower_sizes, self._resample, self._round):
            with self._inquiry.budget.portion(_STAGE_WORK):
                stage()
        return self._failure

    def _adopt(self, indices: Indices, point: Valuation) -> bool:
        """Takes an admissible point if the step fails there in the same way."""
        outcome = self._inquiry.outcome(indices, point)
        same_way = (outcome.undefined is None) == (self._failure.outcome.undefined is None)
        if outcome.truth is not Truth.FALSE or not same_way:
            return False
        self._failure = Failure(indices, point, outcome)
        return True

    def _lower_sizes(self) -> None:
        for size in sizes.sizes_of(self._inquiry.scope):
            self._lower(size)

    def _lower(self, size: IndexVariable) -> None:
        """Tries the smallest values, and then bisects."""
        held = 0
        while (failed := self._failure.indices[size]) > held + 1:
            value = held + 1 if held < _SMALL else sizes.between(held, failed)
            if not self._fails_with(size, value):
                held = value

    def _fails_with(self, size: IndexVariable, value: int) -> bool:
        inquiry, changed = self._inquiry, self._failure.indices | {size: value}
        pattern = [changed[other] for other in sizes.sizes_of(inquiry.everything)]
        return any(map(self._fails_at, filter(inquiry.allows, inquiry.choices([pattern]))))

    def _fails_at(self, indices: Indices) -> bool:
        region, rng = self._inquiry.region(indices), self._inquiry.rng
        if corner := self._corner(region):
            corner = region.complete(corner, region.plan(corner, rng), rng)
            if region.admits(corner) and self._adopt(indices, corner):
                return True
        if not 0 < len(region.space.cells(region.space.members)) <= _MANY_CELLS:
            return False
        points = (region.find(style, rng, 6) for style in _STYLES * 2)
        return any(self._adopt(indices, point) for point in points if point)

    def _corner(self, region: Region) -> Valuation | None:
        """The failing point, with each array cut down to the region's smaller size."""
        failure = self._failure
        values: dict[Member, Entries] = {}
        for member in region.space.members:
            unknown, entries = member[0], failure.point.values.get(member)
            rows, columns = region.space.shapes[unknown]
            if isinstance(unknown, Function):
                arities = {arity(unknown, at) for at in (failure.indices, region.space.indices)}
                entries, width = entries if len(arities) == 1 else None, 1
            else:
                width = dimensions(unknown.shape, failure.indices)[1]
            if entries is None or len(entries) < rows * columns:
                return None
            values[member] = [x for row in split_rows(entries, width)[:rows] for x in row[:columns]]
        return Valuation(values)

    def _resample(self) -> None:
        """Where equations tie the values together, a new start does more than rounding."""
        region = self._inquiry.region(self._failure.indices)
        for style in _STYLES * 3 if region.equations else ():
            point = region.find(style, self._inquiry.rng, 6)
            if point and _length(point) < _length(self._failure.point):
                self._adopt(region.space.indices, point)

    def _round(self) -> None:
        region = self._inquiry.region(self._failure.indices)
        space = region.space
        plan = region.plan(self._failure.point, self._inquiry.rng)
        is_small = len(space.cells(space.members)) <= _MANY_CELLS
        blocks = [*space.families.values(), *((member,) for member in space.members if is_small)]
        for block in dict.fromkeys(blocks):
            cells = space.cells(block)
            any(self._set(region, plan, cells, value) for value in (ZERO, UNIT))
        cells = space.cells(space.members)
        # A function reads best without its bumps and high powers.
        cells.sort(key=space.degree, reverse=True)
        for cell in cells * 2 if is_small else ():
            space.budget.spend(len(cells))
            [current] = read(self._failure.point, [cell])
            # The failure may rest on a tie.
            values = read(self._failure.point, cells)
            tied = [other for other, x in zip(cells, values, strict=True) if x == current]
            shorter = [x for x in _roundings(current) if _digits(x) < _digits(current)]
            groups = [[cell], tied] if len(tied) > 1 else [[cell]]
            any(self._set(region, plan, group, value) for value in shorter for group in groups)

    def _set(self, region: Region, plan: Plan, cells: Sequence[Cell], value: fmpq) -> bool:
        point = region.space.assign(self._failure.point, cells, [value] * len(cells))
        point = region.complete(point, plan, self._inquiry.rng)
        return (
            _length(point) < _length(self._failure.point)
            and region.admits(point)
            and self._adopt(region.space.indices, point)
        )


def _roundings(x: Scalar) -> Iterator[fmpq]:
    yield from _PLAIN
    with suppress(Indeterminate):
        yield from dict.fromkeys(from_float(to_float(x), digits) for digits in range(1, 12))


def _digits(x: Scalar) -> int:
    if type(x) is not fmpq:
        return _BALL_LENGTH
    return int(2 * abs(x.p).bit_length() + 3 * (x.q - 1).bit_length() + (x < 0))


def _length(point: Valuation) -> int:
    return sum(_digits(x) for values in point.values.values() for x in values)
