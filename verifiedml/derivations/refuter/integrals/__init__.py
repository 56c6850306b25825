"""The value of an integral: in closed form, cell by cell under a density, or by quadrature."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import count, pairwise

from flint import fmpq

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.integrals import step_densities
from verifiedml.derivations.refuter.integrals.integrands import (
    Coordinate,
    Integrand,
    SignChange,
    integrate,
)
from verifiedml.derivations.refuter.integrals.quadrature import ComplexBall, over_unit_interval
from verifiedml.derivations.refuter.integrals.step_densities import REACH, Cell, CellPoint
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import UNIT, ZERO, Indeterminate, Scalar, total

_OVERLAP = fmpq(1, 1 << 20)

# The entries of the body, given those of the variable.
Body = Callable[[Entries], Entries]
ScalarBody = Callable[[Scalar], Entries]


class Integrator:
    """One for an evaluator, since nested integrals must not share a variable."""

    def __init__(self, budget: Budget, is_differentiating: Callable[[], bool]) -> None:
        self._budget, self._is_differentiating = budget, is_differentiating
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
            if not any(isinstance(part, t.Call) for part in subterms(term)):
                raise Indeterminate
            return self._closed_form(body, ["unit"] * length)
        if support := _support_of_densities(term):
            self._require_no_tail(support, term, body, length, (low, high))
            return self._by_cells(support, body, length, low, high)
        if length > 1:
            return self._closed_form(body, ["real"] * length)
        return self._between(lambda x: body([x]), low, high)

    def _between(self, body: ScalarBody, low: Scalar | None, high: Scalar | None) -> Entries:
        """The interval is mapped to a standard one, and cut where the body changes its form."""
        if low is not None and high is not None:
            start, scale, u = low, high - low, Coordinate(next(self._numbers), "unit")
        elif low is None and high is None:
            start, scale, u = ZERO, UNIT, Coordinate(next(self._numbers), "real")
        else:
            start, scale = (high, -UNIT) if low is None else (low, UNIT)
            u = Coordinate(next(self._numbers), "positive")
        try:
            entries = body(start + scale * Integrand.of(u, self._budget))
            entries = [integrate(entry, u, self._budget) for entry in entries]
        except SignChange as change:
            # Under a derivative, the cut might move.
            if change.x != u or self._is_differentiating():
                raise
            cut = start + scale * change.root
            return _added([self._between(body, low, cut), self._between(body, cut, high)])
        except Indeterminate:
            if u.domain != "unit":
                raise
            entries = self._by_quadrature(lambda u: body(start + scale * u))
        return [scale * entry for entry in entries] if u.domain == "unit" else entries

    def _closed_form(self, body: Body, domains: list[Scalar]) -> Entries:
        variables = [Coordinate(next(self._numbers), domain) for domain in domains]
        entries = body([Integrand.of(x, self._budget) for x in variables])
        for x in variables:
            entries = [integrate(entry, x, self._budget) for entry in entries]
        return entries

    def _by_quadrature(self, body: ScalarBody) -> Entries:
        if self._is_in_quadrature:
            raise Indeterminate
        self._is_in_quadrature = True
        try:
            places = range(len(body(ComplexBall.middle())))
            return [over_unit_interval(_entry(body, place)) for place in places]
        finally:
            self._is_in_quadrature = False

    def _require_no_tail(
        self, support: t.Support, term: t.Integral, body: Body, length: int, ends: Entries
    ) -> None:
        """A positive density has some mass beyond the cells, so no end or test may lie there."""
        cuts = step_densities.cuts(support)
        edges = (cuts[0], Cell(cuts, 0), -UNIT), (cuts[-1], Cell(cuts, len(cuts) - 2), UNIT)
        for true_end, end, (edge, cell, way) in zip(support.ends, ends, edges, strict=True):
            if true_end is None and type(end) is fmpq and end == edge:
                raise Indeterminate
            if true_end is None and end is None and any(map(_is_test, subterms(term.body))):
                outwards = Integrand.of(Coordinate(next(self._numbers), "positive"), self._budget)
                # It raises `SignChange` if there is a test in that tail.
                self._across(body, length - 1, cell, edge + way * (outwards - _OVERLAP))

    def _by_cells(
        self, support: t.Support, body: Body, length: int, low: Scalar | None, high: Scalar | None
    ) -> Entries:
        cuts = step_densities.cuts(support)
        low, high = cuts[0] if low is None else low, cuts[-1] if high is None else high
        if not (type(low) is type(high) is fmpq and cuts[0] <= low < high <= cuts[-1]):
            raise Indeterminate
        parts = []
        for number, (a, b) in enumerate(pairwise(cuts)):
            if max(a, low) < min(b, high):
                across = partial(self._across, body, length - 1, Cell(cuts, number))
                parts.append(self._between(across, max(a, low), min(b, high)))
        return _added(parts)

    def _across(self, body: Body, others: int, cell: Cell, first: Scalar) -> Entries:
        """Over the other entries of a vector, with its first in the cell."""
        if not isinstance(first, Integrand):
            raise Indeterminate
        point = CellPoint(first.terms.items(), self._budget)
        point.cell = cell
        entries = self._closed_form(
            lambda units: body([point, *(u * (2 * REACH) - REACH for u in units)]),
            ["unit"] * others,
        )
        return [entry * (2 * REACH) ** others for entry in entries]


def _entry(body: ScalarBody, place: int) -> Callable[[Scalar], Scalar]:
    return lambda x: body(x)[place]


def _is_test(term: t.Term) -> bool:
    is_kink = isinstance(term, t.Binary | t.Unary) and term.operator in ("max", "min", "abs")
    return is_kink or isinstance(term, t.Cases)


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
