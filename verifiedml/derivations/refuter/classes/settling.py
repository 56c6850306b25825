"""Moves a sample onto its constraints in one pass, where each has an unknown alone on a side.

That is how an algorithm is stated: the constants, then the function, then iterate by iterate.
"""

from collections.abc import Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from random import Random
from typing import NamedTuple

from flint import fmpq

from verifiedml.derivations.refuter.evaluation import Evaluator, Member, Undefined, member_of
from verifiedml.derivations.refuter.scalars import UNIT, Indeterminate, Scalar, known_sign, rounded
from verifiedml.derivations.refuter.space import Constraint, Space, Valuation
from verifiedml.derivations.refuter.structure import members_read
from verifiedml.derivations.terms import Term, Variable

# The sign that left − right must have.
_SIDES = {"=": 0, "≥": 1, ">": 1, "≤": -1, "<": -1}
_SHARES = [fmpq(1, 2), fmpq(1, 2), fmpq(1, 4), fmpq(3, 4)]


class _Rule(NamedTuple):
    """A member is equal to `bound`, or on that side of it."""

    bound: Term
    side: int
    constraint: Constraint


class Settling:
    def __init__(self, space: Space, constraints: Sequence[Constraint]) -> None:
        self._space = space
        self._rules: dict[Member, list[_Rule]] = {}
        self._earlier: dict[Member, list[Member]] = {}
        links = [c for c in constraints if c.relation.operator in _SIDES and len(c.reads) > 1]
        for link in sorted(links, key=lambda c: c.relation.operator != "="):
            left, right, side = (
                link.relation.left,
                link.relation.right,
                _SIDES[link.relation.operator],
            )
            if not self._add(left, _Rule(right, side, link)):
                self._add(right, _Rule(left, -side, link))
        self._order = list(TopologicalSorter(self._earlier).static_order())

    def _add(self, alone: Term, rule: _Rule) -> bool:
        """Unless the member has an equation already, or the bound depends on it."""
        indices = rule.constraint.indices
        if not isinstance(alone, Variable) or member_of(alone, indices) not in self._space.members:
            return False
        member = member_of(alone, indices)
        if any(not other.side for other in self._rules.get(member, ())):
            return False
        reads = list(dict.fromkeys(members_read(rule.bound, indices, self._space.budget)))
        earlier = self._earlier | {member: [*self._earlier.get(member, ()), *reads]}
        self._space.budget.spend(len(earlier))
        try:
            TopologicalSorter(earlier).prepare()
        except CycleError:
            return False
        self._earlier = earlier
        self._rules.setdefault(member, []).append(rule)
        return True

    def __call__(self, point: Valuation, rng: Random) -> Valuation:
        values = dict(point.values)
        for member in self._order:
            for rule in self._rules.get(member, ()):
                with suppress(Undefined, Indeterminate):
                    evaluator = Evaluator(values, self._space.budget)
                    ends = evaluator.value(rule.bound, rule.constraint.indices)
                    pairs = zip(values[member], ends, strict=True)
                    values[member] = [_moved(x, end, rule, rng) for x, end in pairs]
        return point.updated(values)


def _moved(x: Scalar, end: Scalar, rule: _Rule, rng: Random) -> Scalar:
    """Often onto the bound, since that is where a claim is nearest to failing."""
    if not rule.side:
        return end
    may_touch = type(end) is fmpq and rule.constraint.relation.operator in "≤≥"
    if known_sign(x - end) == rule.side:
        return end if may_touch and end and rng.random() < 0.2 else x
    if may_touch and rng.random() < 0.5:
        return end
    end, share = rounded(end, 3), rng.choice(_SHARES)
    return end + rule.side * share * (abs(end) or UNIT)
