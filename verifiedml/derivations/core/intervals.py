"""Integrals of one function over different intervals: ∫ₐᵇ f = F(b) − F(a), for an unknown F."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.known_integrals import depends_on
from verifiedml.derivations.core.polynomials import OutOfReach, Polynomial, lone, total

if TYPE_CHECKING:
    from verifiedml.derivations.core.lowering import Judge, Lowering

ADDITIVITY = "the additivity of integrals"

_End: TypeAlias = Polynomial | str


class Intervals:
    """States that of each integral, once two with different ends have a term in common."""

    def __init__(self, algebra: Algebra, lowering: Lowering, judge: Judge) -> None:
        self._algebra, self._lower, self._judge = algebra, lowering, judge
        self._anywhere = e.SymbolEntry(t.Symbol("anywhere", t.SCALAR), ())
        self._waiting: list[tuple[e.ScalarIntegral, Polynomial, object]] = []
        self._has_ends = self._is_busy = False
        self._labels: dict[tuple[Polynomial, _End], str] = {}
        # For each term of an integrand, the law of each integral that has it, by the ends.
        self._laws: dict[Polynomial, dict[Polynomial, tuple[_End, _End]]] = defaultdict(dict)
        self._stated: set[Polynomial] = set()

    def note(self, node: e.ScalarIntegral, value: Polynomial) -> None:
        if self._is_busy or node.space != ("", t.SCALAR):
            return
        self._waiting.append((node, value, dict(self._lower.definitions)))
        self._has_ends |= bool(node.low or node.high)
        if self._has_ends and len(self._waiting) + len(self._laws) > 1:
            self._is_busy = True
            try:
                while self._waiting:
                    node, value, definitions = self._waiting.pop()
                    # Its symbols must still mean what they did when its value was found.
                    if definitions == self._lower.definitions:
                        self._compare(node, value)
            finally:
                self._is_busy = False

    def _compare(self, node: e.ScalarIntegral, value: Polynomial) -> None:
        algebra, lower = self._algebra, self._lower
        try:
            body = lower(
                e.substituted(node.body, node.variable, lambda *_: self._anywhere, algebra.spend)
            )
        except OutOfReach:  # It is not defined everywhere.
            return algebra.spend(0)
        ends = lower(node.low) if node.low else "-∞", lower(node.high) if node.high else "∞"
        x, differences = lower(self._anywhere).atoms[0], {}
        for monomial, factor in body.terms.items():
            varying = tuple(power for power in monomial if depends_on(lone(power[0]), x))
            rest = Polynomial({tuple(p for p in monomial if p not in varying): factor})
            term = Polynomial({varying: 1})
            low, high = (self._primitive(term, end) for end in ends)
            differences[monomial] = term, algebra.times(rest, high - low)
        law = value - total([difference for _, difference in differences.values()])
        for term, _ in differences.values():
            laws = self._laws[term]
            laws[law] = ends
            for each in laws if len(set(laws.values())) > 1 else ():
                if each not in self._stated:
                    self._stated.add(each)
                    self._judge.add_fact(each, "=", ADDITIVITY)
        return None

    def _primitive(self, term: Polynomial, end: _End) -> Polynomial:
        """A new unknown for F(end), with the generic indices that it may depend on."""
        label = self._labels.setdefault((term, end), f"primitive{len(self._labels)}")
        free = term.free | (end.free if isinstance(end, Polynomial) else frozenset())
        names = sorted(free & self._algebra.indices.generic)
        return self._algebra.variable((label,), [(name, 0) for name in names])
