"""The value of an integral: in closed form, cell by cell under a density, or by quadrature."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import count, pairwise

from flint import fmpq

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.integrals import step_densities
from verifiedml.derivations.refuter.integrals.integrands import Coordinate, Integrand, integrate
from verifiedml.derivations.refuter.integrals.quadrature import ComplexBall, over_unit_interval
from verifiedml.derivations.refuter.integrals.step_densities import REACH, Cell, CellPoint
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import UNIT, Indeterminate, Scalar, total

# The entries of the body, given those of the variable.
Body = Callable[[Entries], Entries]


class Integrator:
    """One for an evaluator, since nested integrals must not share a variable."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._numbers = count()
        self._is_in_quadrature = False

    def value(
        self, term: t.Integral, body: Body, length: int, low: Scalar | None, high: Scalar | None
    ) -> Entries:
        """`length` is the variable's number of entries."""
        if term.support and term.support.is_discrete:
            return _added(body([x] * length) for x in step_densities.points(term.support))
        if term.region:
            # Any set will do, unless the step is one about a set that the author has in mind.
            if not _has_unknown_function(term):
                raise Indeterminate
            return self._closed_form(body, ["unit"] * length)
        if support := _support_of_densities(term):
            return self._by_cells(support, body, length, low, high)
        if low is not None and high is not None:
            width = high - low
            return [width * x for x in self._unit(lambda u: body([low + width * u]))]
        if low is None and high is None:
            return self._closed_form(body, ["real"] * length)
        return self._closed_form(
            lambda s: body([high - s[0] if low is None else low + s[0]]), ["positive"]
        )

    def _closed_form(self, body: Body, domains: list[Scalar]) -> Entries:
        variables = [Coordinate(next(self._numbers), domain) for domain in domains]
        entries = body([Integrand.of(x, self._budget) for x in variables])
        for x in variables:
            entries = [integrate(entry, x, self._budget) for entry in entries]
        return entries

    def _unit(self, body: Callable[[Scalar], Entries]) -> Entries:
        with suppress(Indeterminate):
            return self._closed_form(lambda u: body(u[0]), ["unit"])
        if self._is_in_quadrature:
            raise Indeterminate
        self._is_in_quadrature = True
        try:
            places = range(len(body(ComplexBall.middle())))
            return [over_unit_interval(_entry(body, place)) for place in places]
        finally:
            self._is_in_quadrature = False

    def _by_cells(
        self, support: t.Support, body: Body, length: int, low: Scalar | None, high: Scalar | None
    ) -> Entries:
        cuts = step_densities.cuts(support)
        low, high = cuts[0] if low is None else low, cuts[-1] if high is None else high
        if not (type(low) is type(high) is fmpq and cuts[0] <= low < high <= cuts[-1]):
            raise Indeterminate
        parts = []
        for number, (a, b) in enumerate(pairwise(cuts)):
            box = [(max(a, low), min(b, high)), *[(-REACH, REACH)] * (length - 1)]
            if box[0][0] < box[0][1]:
                parts.append(self._over_box(body, box, Cell(cuts, number)))
        return _added(parts)

    def _over_box(self, body: Body, box: list[tuple[fmpq, fmpq]], cell: Cell) -> Entries:
        def stretched(units: Entries) -> Entries:
            first, *others = (u * (b - a) + a for u, (a, b) in zip(units, box, strict=True))
            point = CellPoint(first.terms.items(), self._budget)
            point.cell = cell
            return body([point, *others])

        volume = math.prod((b - a for a, b in box), start=UNIT)
        return [x * volume for x in self._closed_form(stretched, ["unit"] * len(box))]


def _entry(body: Callable[[Scalar], Entries], place: int) -> Callable[[Scalar], Scalar]:
    return lambda x: body(x)[place]


def _has_unknown_function(term: t.Term) -> bool:
    return isinstance(term, t.Call) or any(map(_has_unknown_function, t.children(term)))


def _added(parts: Iterable[Entries]) -> Entries:
    return [total(entry) for entry in zip(*parts, strict=True)]


@lru_cache(maxsize=256)
def _support_of_densities(term: t.Integral) -> t.Support | None:
    """That of the densities of its variable, if there are any. They must be factors of the body."""
    symbols = frozenset([term.symbol])
    supports = step_densities.supports_at(term.body, symbols)
    if supports and step_densities.order_of_vanishing(term.body, symbols) <= 0:
        raise Indeterminate
    return supports[0] if supports else None
