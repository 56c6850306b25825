"""Which index is at most which, by their ranges and the plain comparisons that are in force."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import ONE, Index, IndexCondition, IndexVariable, Range, as_index

# The first index is at most the second.
_Bound: TypeAlias = tuple[Index, Index]


def _conditions(assumption: Assumption) -> list[IndexCondition]:
    relation = assumption.relation
    left, right = as_index(relation.left), as_index(relation.right)
    if assumption.binders or not (left and right) or relation.operator in ("⪰", "≻", "invertible"):
        return []
    return [IndexCondition(left, relation.operator, right)]


def _bounds(test: IndexCondition) -> Iterator[_Bound]:
    if test.operator in ("=", "≤", "<"):
        yield test.left.plus(test.operator == "<"), test.right
    if test.operator in ("=", "≥", ">"):
        yield test.right.plus(test.operator == ">"), test.left


class IndexOrder:
    """`local` has the conditions of the enclosing sums, and the premises of the step."""

    def __init__(self, assumptions: Sequence[Assumption] = ()) -> None:
        self._assumptions = assumptions
        self.local: tuple[IndexCondition, ...] = ()

    @cached_property
    def _assumed(self) -> list[IndexCondition]:
        return [test for assumption in self._assumptions for test in _conditions(assumption)]

    def assume(self, premise: Assumption) -> None:
        self.local += tuple(_conditions(premise))

    def within(self, index: Index, span: Range) -> bool:
        if index.variable and not index.offset and index.variable.range == span:
            return True
        return self.at_most(span.low, index) and self.at_most(index, span.high)

    def differ(self, first: Index, second: Index) -> bool:
        return (
            IndexCondition(first, "≠", second) in (*self._assumed, *self.local)
            or self.at_most(first.plus(1), second)
            or self.at_most(second.plus(1), first)
        )

    def at_most(self, low: Index, high: Index) -> bool:
        """True only if that is certain. It follows the bounds upwards, as Bellman–Ford does."""
        if t.ENDLESS in (low, high):
            return low != t.ENDLESS
        tests = [*self._assumed, *self.local]
        bounds = [bound for test in tests for bound in _bounds(test)]
        bounds += _bounds_of_ranges([low, high, *(end for bound in bounds for end in bound)])
        for test in tests:
            # What is at most n and not n is at most n - 1.
            for pair in [(test.left, test.right), (test.right, test.left)]:
                if test.operator == "≠" and pair in bounds:
                    bounds.append((pair[0].plus(1), pair[1]))
        # For each variable v, the least known c with low ≤ v + c.
        excess = {low.variable: low.offset}
        for _ in bounds:
            before = dict(excess)
            for below, above in bounds:
                if below.variable in excess:
                    through = excess[below.variable] - below.offset + above.offset
                    excess[above.variable] = min(through, excess.get(above.variable, through))
            if excess == before:
                break
        return high.variable in excess and excess[high.variable] <= high.offset


def _bounds_of_ranges(indices: list[Index]) -> Iterator[_Bound]:
    seen: set[IndexVariable] = set()
    while indices:
        variable = indices.pop().variable
        if variable is None or variable in seen:
            continue
        seen.add(variable)
        if span := variable.range:
            yield from ((span.low, Index(variable)), (Index(variable), span.high))
            indices += span.low, span.high
        else:
            yield ONE, Index(variable)
