"""Spares the evaluator the parts of a relation whose inputs have not changed.

A search moves one value at a time, and a definition is written out at each use, so most parts were
evaluated before. A value is reused only for the very same inputs, and is charged its first cost
again. So the search is the same, only quicker.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import is_

from flint import ctx

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.evaluation import Evaluator, Member, member_of
from verifiedml.derivations.refuter.indices import Indices
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Scalar
from verifiedml.derivations.refuter.structure import term_mentions

# Their values depend on nothing but the symbols and indices that are written in them.
_PLAIN = t.Binary, t.Unary, t.Variable, t.Number, t.At, t.Entry, t.IndexValue, t.Identity, t.Pi
# Looking for the parts costs about as much as this many evaluations.
_EVALUATIONS_FIRST = 8
_LEAST_SIZE = 4


@dataclass(frozen=True, eq=False)
class _Reusable:
    """What a part reads: symbols, members of families, and indices."""

    symbols: list[Member]
    members: list[t.Variable]
    indices: list[t.IndexVariable]


@dataclass(eq=False)
class _Usage:
    """It holds the relation, so that the `id`s of its parts stay theirs.

    `latest` has each part's last setting, inputs, value and cost.
    """

    relation: t.Relation
    evaluations: int = 0
    parts: dict[int, _Reusable] = field(default_factory=dict)
    latest: dict[_Reusable, tuple[object, Entries, Entries, int]] = field(default_factory=dict)


def evaluator_for(
    relation: t.Relation, values: Mapping[Member, Entries], budget: Budget
) -> Evaluator:
    usage = budget.usage.get(id(relation))
    if not isinstance(usage, _Usage):
        usage = budget.usage[id(relation)] = _Usage(relation)
    usage.evaluations += 1
    if usage.evaluations == _EVALUATIONS_FIRST:
        usage.parts = _reusable_parts(relation, id(relation))
    return _ReusingEvaluator(values, budget, usage) if usage.parts else Evaluator(values, budget)


class _ReusingEvaluator(Evaluator):
    def __init__(self, values: Mapping[Member, Entries], budget: Budget, usage: _Usage) -> None:
        super().__init__(values, budget)
        self._reusable, self._latest = usage.parts, usage.latest

    def _reused(self, part: _Reusable, term: t.Term, indices: Indices) -> Entries:
        inputs: list[Scalar] = []
        members = part.symbols
        if part.members:
            members = members + [member_of(variable, indices) for variable in part.members]
        for member in members:
            entries = self._overrides.get(member) or self._values.get(member)
            if entries is None:
                return self._computed(term, indices)
            inputs += entries
        setting = len(inputs), self._depth, ctx.prec, *map(indices.get, part.indices)
        latest = self._latest.get(part)
        if latest and latest[0] == setting and all(map(is_, inputs, latest[1])):
            self._budget.spend(latest[3])
            return latest[2]
        before = self._budget.left
        value = self._computed(term, indices)
        self._latest[part] = setting, inputs, value, before - self._budget.left
        return value

    def value(self, term: t.Term, indices: Indices) -> Entries:
        part = self._reusable.get(id(term))
        return self._reused(part, term, indices) if part else self._computed(term, indices)

    _computed = Evaluator.value


@lru_cache(maxsize=64)
def _reusable_parts(relation: t.Relation, identity: int) -> dict[int, _Reusable]:
    """By `id`, the plain parts that recur, or that read less than what they are a part of.

    `identity` keeps equal relations apart in the cache.
    """
    reads: dict[int, dict[t.Variable, None] | None] = {}
    sizes: dict[int, int] = {}
    found: list[tuple[t.Term, t.Term | None]] = []

    def visit(term: t.Term, parent: t.Term | None) -> None:
        found.append((term, parent))
        if id(term) in reads:
            return
        children = t.children(term)
        for child in children:
            visit(child, term)
        sizes[id(term)] = 1 + sum(sizes[id(child)] for child in children)
        reads[id(term)] = _variables_read(term, [reads[id(child)] for child in children])

    visit(relation.left, None)
    visit(relation.right, None)
    plain = [
        (term, parent)
        for term, parent in found
        if reads[id(term)] is not None and sizes[id(term)] >= _LEAST_SIZE
    ]
    counts = Counter(term for term, _ in plain)
    shared: dict[t.Term, _Reusable] = {}
    parts = {}
    for term, parent in plain:
        own = reads[id(term)]
        if parent is None or own != reads[id(parent)] or counts[term] > counts[parent]:
            if term not in shared:
                symbols: list[Member] = [(v.symbol, ()) for v in own or () if not v.indices]
                members = [variable for variable in own or () if variable.indices]
                shared[term] = _Reusable(symbols, members, list(term_mentions(term).variables))
            parts[id(term)] = shared[term]
    return parts


def _variables_read(
    term: t.Term, of_children: list[dict[t.Variable, None] | None]
) -> dict[t.Variable, None] | None:
    """None unless the term is plain."""
    known = [each for each in of_children if each is not None]
    if not isinstance(term, _PLAIN) or len(known) < len(of_children):
        return None
    if isinstance(term, t.Variable):
        return {term: None}
    if isinstance(term, t.At):
        in_body, in_value = known
        return {each: None for each in in_body if each.symbol is not term.symbol} | in_value
    return {each: None for read in known for each in read}
