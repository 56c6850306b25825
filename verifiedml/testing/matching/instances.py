"""Arguments that meet a formula's declarations and assumptions.

Hypothesis draws the sizes and the entries, so both shrink. The refuter then moves the point onto
the assumptions that it breaks.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from itertools import product
from random import Random
from typing import Any

import numpy as np
from flint import fmpq
from hypothesis import reject
from hypothesis import strategies as st

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.evaluation import Member
from verifiedml.derivations.refuter.indices import HORIZON, Indices, bindings, count, span
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import Truth, judge
from verifiedml.derivations.refuter.sampling import Style, confine
from verifiedml.derivations.refuter.sizes import landmarks, sizes_of
from verifiedml.derivations.refuter.space import Valuation
from verifiedml.derivations.refuter.structure import Mentions, mentions
from verifiedml.derivations.steps import Assumption
from verifiedml.errors import Inconclusive, InvalidInput
from verifiedml.formulas.binding import ArraySide, BoundFormula
from verifiedml.formulas.points import FormulaPoint, axes, exact, lengths, members
from verifiedml.formulas.values import value_of
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.precision import decide
from verifiedml.testing.claims import Instance
from verifiedml.testing.strategies.numbers import whole_arrays

_LARGEST_SIZE = 6
# For sizes that the assumptions ask for, as in n ≥ 20.
_LARGEST_LANDMARK = 200
_SIZES_TRIED = 3_000
_MOVES = 20
_WORK = 300_000
# e¹⁰⁰ overflows in float32, and e¹⁰⁰⁰ in float64. Whole numbers times these are exact, so that a
# singular matrix stays singular.
_SCALES = [1.0] * 6 + [10.0, 2.0**-3, 100.0, 1000.0, 1000.0, 2.0**-10]
_WHOLE = np.array([0.0, 1, -1, 2, -2, 3, -3])
_BYTE = 256
_BYTES = st.binary(min_size=2 + _LARGEST_SIZE**2, max_size=2 + _LARGEST_SIZE**2)
_SEEDS = st.integers(0, 255)


class FormulaInstances:
    def __init__(self, bound: BoundFormula, dtype: str) -> None:
        self._bound, self._dtype = bound, dtype
        self._regions: dict[tuple[int, ...], Region] = {}

    def strategy(self) -> st.SearchStrategy[Instance]:
        @st.composite
        def formula_instances(draw: st.DrawFn) -> Instance:
            return self._draw(draw)

        return formula_instances()

    def _draw(self, draw: st.DrawFn) -> Instance:
        indices = draw(self._choices)
        arrays = {symbol: self._array(draw, symbol, indices) for symbol in self._symbols}
        rng = Random(draw(_SEEDS) if arrays and self._bound.assumptions else 0)
        found = decide("an instance", lambda: [self._admissible(arrays, indices, rng)])[0]
        if found is None:
            reject()
        point = FormulaPoint(indices, found.values)
        return {
            name: self._rounded(point, each) if isinstance(each, t.Symbol) else indices[each]
            for name, each in self._bound.inputs.items()
        }

    def _array(self, draw: st.DrawFn, symbol: t.Symbol, indices: Indices) -> Floats:
        shape = lengths(axes(symbol), indices)
        if symbol in self._bound.formula.scope.whole:
            return draw(whole_arrays(*shape, bound=_LARGEST_SIZE))
        array = _entries(draw(_BYTES), shape, self._scales)
        return array if np.isfinite(array).all() else reject()

    def _rounded(self, point: FormulaPoint, symbol: t.Symbol) -> Any:
        with np.errstate(over="ignore"):
            array = point.array(symbol).astype(self._dtype).astype(float)
        if not np.isfinite(array).all():
            reject()
        return array if array.ndim else float(array)

    def _admissible(
        self, arrays: dict[t.Symbol, Floats], indices: Indices, rng: Random
    ) -> Valuation | None:
        key, budget = tuple(indices.values()), Budget(_WORK)
        with budget.portion(_WORK):
            if key not in self._regions:
                self._regions[key] = Region(self._bound.assumptions, self._scope, indices, budget)
            region = self._regions[key]
            region.space.budget.left = _WORK
            values = {}
            for symbol, array in arrays.items():
                rows = array.reshape(len(region.space.families[symbol]), -1)
                for member, row in zip(members(symbol, indices), rows, strict=True):
                    values[member] = self._shaped(region, member, exact(row), rng)
            point = Valuation(values)
            return point if region.admits(point) else region.repaired(point, "generic", rng, _MOVES)
        return None

    def _shaped(self, region: Region, member: Member, entries: Entries, rng: Random) -> Entries:
        """Within its bounds, and symmetric or semidefinite if it is assumed so."""
        symbol = member[0]
        order = region.space.shapes[symbol][0]
        if symbol in region.definite:
            entries = matrices.product(entries, matrices.transpose(entries, order), order)
        elif symbol in region.space.symmetric:
            entries = matrices.mirrored(entries, order)
        pairs = [(x, region.bounds.get((member, position))) for position, x in enumerate(entries)]
        if symbol in self._bound.formula.scope.whole:
            return [_wrapped(x, *ends) if ends else x for x, ends in pairs]
        return [confine(x, ends, _style(x), rng) if ends else x for x, ends in pairs]

    @cached_property
    def _scope(self) -> Mentions:
        assumed = (mentions(each.relation, each.binders) for each in self._bound.assumptions)
        return Mentions().include(self._bound.mentioned, *assumed)

    @cached_property
    def _scales(self) -> list[float]:
        """Some are the formula's thresholds, so that code is tried at each and on both sides."""
        sides = (side.term for sides in self._bound.results for side in sides)
        compared = (each for part in subterms(*sides) for each in _compared(part))
        return _SCALES + 3 * sorted(set(map(_size_of, compared)) - {0.0, 1.0})

    @cached_property
    def _symbols(self) -> list[t.Symbol]:
        return [each for each in self._scope.unknowns if isinstance(each, t.Symbol)]

    @cached_property
    def _choices(self) -> st.SearchStrategy[Indices]:
        """The sizes and fixed indices, smallest first. As many sizes differ as may."""
        sizes = sizes_of(self._scope)
        small = range(1, max(_LARGEST_SIZE, len(sizes) + 1) + 1)
        marks = [each for each in landmarks(self._scope) if each <= _LARGEST_LANDMARK]
        for pool in small, sorted({*small, *marks}):
            found = [each for each in self._candidates(sizes, list(pool)) if self._allows(each)]
            if found:
                spreads = [len({each[size] for size in sizes}) for each in found]
                kept = [each for each, n in zip(found, spreads, strict=True) if n == max(spreads)]
                return st.sampled_from(sorted(kept, key=lambda each: sum(each.values())))
        raise InvalidInput(f"no sizes up to {_LARGEST_LANDMARK} meet the assumptions")

    def _candidates(self, sizes: list[t.IndexVariable], pool: list[int]) -> list[Indices]:
        rng = Random(0)
        patterns: Any = product(pool, repeat=len(sizes))
        if len(pool) ** len(sizes) > _SIZES_TRIED:
            patterns = [rng.choices(pool, k=len(sizes)) for _ in range(_SIZES_TRIED)]
        fixed = [v for v in self._scope.variables if v not in (*sizes, HORIZON)]
        binders, budget = [t.Binder(variable) for variable in fixed], Budget(_WORK * _SIZES_TRIED)
        starts = (dict(zip(sizes, pattern, strict=True)) for pattern in patterns)
        found = [each for start in starts for each in bindings(binders, start, budget)]
        return rng.sample(found, _SIZES_TRIED) if len(found) > _SIZES_TRIED else found

    def _allows(self, indices: Indices) -> bool:
        budget = Budget(_WORK)
        ranges = [extent for symbol in self._symbols for extent in symbol.family]
        return (
            all(count(span(extent, indices)) for extent in ranges)
            and all(
                value in span(variable.range, {HORIZON: value, **indices})
                for variable, value in indices.items()
                if variable.range
            )
            and all(
                judge(each.relation, choice, {}, budget).truth is Truth.TRUE
                for each in self._on_sizes
                for choice in bindings(each.binders, indices, budget)
            )
        )

    @cached_property
    def _on_sizes(self) -> list[Assumption]:
        assumptions = self._bound.assumptions
        return [each for each in assumptions if not mentions(each.relation, each.binders).unknowns]


def _entries(drawn: bytes, shape: tuple[int, ...], scales: list[float]) -> Floats:
    """Whole numbers, eighths or normal numbers, times a scale. Each byte shrinks by itself.

    The draw is the same for all shapes, so that a failure survives as the sizes shrink.
    """
    kind, scale, *others = drawn
    normal = np.random.default_rng(others).standard_normal(shape)
    if kind < _BYTE / 2:
        array = _WHOLE[np.resize(others, shape) * len(_WHOLE) // _BYTE]
    else:
        array = normal if kind > _BYTE * 9 / 16 else np.round(8 * normal) / 8
    return np.asarray(array * scales[scale * len(scales) // _BYTE])


def _compared(term: t.Term) -> list[t.Term]:
    """The terms whose order decides which branch it takes."""
    if isinstance(term, t.Cases):
        return [side for test, _ in term.branches for side in (test.left, test.right)]
    is_extreme = isinstance(term, t.Binary) and term.operator in ("max", "min")
    return list(t.children(term)) if is_extreme else []


def _size_of(term: t.Term) -> float:
    """That of a constant, and 0 for any other term."""
    side = ArraySide(term, "", ())
    if not (side.reads.unknowns or side.reads.variables):
        with suppress(Inconclusive):
            return float(np.abs(value_of(side, FormulaPoint({}, {})).array).max())
    return 0.0


def _style(x: fmpq) -> Style:
    """A whole number that is out of bounds may be put on the bound."""
    return "special" if x.q == 1 else "generic"


def _wrapped(x: fmpq, low: fmpq | None, high: fmpq | None) -> fmpq:
    """A whole number between the bounds."""
    if low is None or high is None or high < low:
        return x if low is None else low + abs(x)
    return low + int(x) % (int(high - low) + 1)
