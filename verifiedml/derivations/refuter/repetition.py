"""Assumptions such as "aᵢ > 0 for i = 1..n", which can be met at every n if they can at one.

They say the same of each member of a family. So copies of the first member meet them at any size,
and a step about n alone can be refuted at a size at which no family could be written down.
"""

from collections.abc import Sequence

from verifiedml.derivations import terms
from verifiedml.derivations.refuter.structure import Mentions, term_mentions
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import Index, IndexVariable, Range, Term


def sufficient_sizes(
    assumptions: Sequence[Assumption], scope: Mentions
) -> dict[IndexVariable, int]:
    """For each size that only counts repetitions, the least value that leaves no range empty."""
    if any(variable.range is not None for variable in scope.variables):
        return {}
    ranges = [b.variable.range for a in assumptions for b in a.binders if b.variable.range]
    return {
        size: max([1, *(r.low.offset - r.high.offset for r in ranges if r.high.variable is size)])
        for size in scope.variables
        if all(_only_repeats(assumption, size) for assumption in assumptions)
    }


def _only_repeats(assumption: Assumption, size: IndexVariable) -> bool:
    repeated: dict[Index, Range] = {}
    for binder in assumption.binders:
        extent = binder.variable.range
        assert extent is not None
        end = extent.high.variable
        if binder.conditions or extent.low.variable is not None or (end and end.range):
            return False
        if end is size:
            repeated[Index(binder.variable)] = extent
    varying = {size, *(index.variable for index in repeated)}

    def allows(term: Term) -> bool:
        if varying.isdisjoint(term_mentions(term).variables):
            return True
        if any(length.variable is size for length in term.shape):
            return False
        match term:
            case terms.Variable():
                return all(
                    repeated.get(index) == extent
                    or varying.isdisjoint(i.variable for i in (index, extent.low, extent.high))
                    for index, extent in zip(term.indices, term.symbol.family, strict=True)
                )
            case terms.Call() if term.indices:
                return False
            case terms.Binary() | terms.Unary() | terms.Call():
                return all(map(allows, terms.children(term)))
        return False

    return allows(assumption.relation.left) and allows(assumption.relation.right)
