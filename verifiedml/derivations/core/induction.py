"""Rules on whole claims: cases on the order of two indices, and induction on one.

Each rule gives claims that together imply the one that it is handed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.steps import Assumption

# What a result lists for the rules, and for the assumptions that they add.
CASES = "cases on an index"
INDUCTION = "induction"

_Part = TypeVar("_Part")
# These have an identity instead of contents. The sizes of blocks must add up to their shape.
_OPAQUE = t.IndexVariable, t.Symbol, t.Function, t.Support, t.Inclusion


@dataclass(frozen=True)
class Sequent:
    """The relation is defined and holds wherever the assumptions do."""

    relation: t.Relation
    assumptions: tuple[Assumption, ...]

    def given(self, *more: Assumption) -> Sequent:
        return Sequent(self.relation, (*self.assumptions, *more))


def by_cases(claim: Sequent, doubtful: t.Range) -> list[Sequent]:
    """The range is empty, or it is not. The variables of its ends must be free in the claim."""
    opposite = t.Range(doubtful.high.plus(1), doubtful.low)
    return [claim.given(_is_not_empty(span, CASES)) for span in (doubtful, opposite)]


def by_induction(
    claim: Sequent, variable: t.IndexVariable, start: t.Index, way: int
) -> list[Sequent]:
    """P(n) follows from P(start), and from P(k + 1) given P(k) for each k from start to below n.

    It is also to be shown by itself where n < start. If `way` is −1, k counts down instead. Only
    the relation is taken at k: the assumptions, the shapes and the families keep their n.
    """
    free = free_variables(claim.relation)
    require(way in (1, -1) and variable in free and start.variable in (None, *free))
    goal = t.Index(variable)

    def towards(first: t.Index, second: t.Index) -> t.Range:
        return t.Range(first, second) if way == 1 else t.Range(second, first)

    def at(value: t.Index, *more: Assumption) -> Sequent:
        relation = with_indices(claim.relation, {variable: value})
        return Sequent(relation, (*claim.assumptions, *more))

    passed = towards(start, goal.plus(-way))
    k = t.Index(t.IndexVariable(variable.name, passed))
    hypothesis = Assumption(at(k).relation, INDUCTION)
    return [
        claim.given(_is_not_empty(towards(goal.plus(way), start), INDUCTION)),
        at(start, _is_not_empty(towards(start, goal), INDUCTION)),
        at(k.plus(way), _is_not_empty(passed, INDUCTION), hypothesis),
    ]


def with_instances(claim: Sequent) -> Sequent:
    """Adds instances of the assumptions in which an index ends a sum, at the claim's indices."""
    added = []
    for given in (each for each in claim.assumptions if each.binders):
        binder = given.binders[0]
        offsets = {end.offset for end in _ends(given.relation) if end.variable is binder.variable}
        if offsets:
            free = free_variables(claim.relation)
            own = [
                p for p in parts(claim.relation) if isinstance(p, t.Index) and p.variable in free
            ]
            values = own + [end.plus(-n) for n in offsets for end in range_ends(claim)]
            added += [_instance(given, binder, value) for value in dict.fromkeys(values)]
    return claim.given(*added)


def _instance(given: Assumption, binder: t.Binder, value: t.Index) -> Assumption:
    """The assumption for one value of its first binder, provided that this is in range."""
    span = binder.variable.range
    assert span is not None
    only = t.IndexVariable(binder.variable.name, t.Range(value, value))
    instance = with_indices(given, {binder.variable: t.Index(only)})
    tests = [t.IndexCondition(span.low.plus(-1), "<", value)]
    tests += [t.IndexCondition(value, "<", span.high.plus(1))] if span.high != t.ENDLESS else []
    first, *others = instance.binders
    return replace(instance, binders=(t.Binder(only, (*first.conditions, *tests)), *others))


def range_ends(claim: Sequent) -> list[t.Index]:
    """For each sum and product, its last index and the one before its first, unless they run."""
    found = []
    for relation in (claim.relation, *(a.relation for a in claim.assumptions if not a.binders)):
        free = None, *free_variables(relation)
        found += [end for end in _ends(relation) if end.variable in free]
    return list(dict.fromkeys(found))


def _ends(relation: t.Relation) -> Iterator[t.Index]:
    for part in parts(relation):
        if isinstance(part, t.Reduction) and (span := part.binder.variable.range):
            limits = filter(None, map(part.binder.limit, part.binder.conditions))
            for side, end in (("low", span.low), ("high", span.high), *limits):
                yield end.plus(-1) if side == "low" else end


def index_bounds(relation: t.Relation) -> list[tuple[t.Index, t.Index]]:
    """The pairs low ≤ high that it states, if it only compares two indices."""
    left, right = t.as_index(relation.left), t.as_index(relation.right)
    if left is None or right is None:
        return []
    bounds = {
        "≤": [(left, right)],
        "<": [(left.plus(1), right)],
        "≥": [(right, left)],
        ">": [(right.plus(1), left)],
        "=": [(left, right), (right, left)],
    }
    return bounds.get(relation.operator, [])


def _is_not_empty(span: t.Range, text: str) -> Assumption:
    low, high = (t.IndexValue(t.SCALAR, end) for end in (span.low, span.high))
    return Assumption(t.Relation(low, "≤", high), text)


def _contents(part: Any) -> dict[str, Any]:
    """The fields in which an index may stand, other than as a dimension."""
    if not is_dataclass(part) or isinstance(part, _OPAQUE):
        return {}
    return {each.name: getattr(part, each.name) for each in fields(part) if each.name != "shape"}


def parts(whole: object) -> Iterator[object]:
    """All that it is made of, down to each index and the ranges of the bound ones."""
    waiting, seen = [whole], set()
    for part in waiting:
        if id(part) not in seen:
            seen.add(id(part))
            yield part
            waiting += part if isinstance(part, tuple) else _contents(part).values()
            waiting += [part.variable.range] if isinstance(part, t.Binder) else []


def free_variables(relation: t.Relation) -> list[t.IndexVariable]:
    """The sizes and indices that occur and that nothing binds, and the ends of their ranges."""
    everything = list(parts(relation))
    excluded = {t.ENDLESS.variable, *(p.variable for p in everything if isinstance(p, t.Binder))}
    indices = [part for part in everything if isinstance(part, t.Index)]
    found: list[t.IndexVariable] = []
    for index in indices:
        if (variable := index.variable) and variable not in excluded and variable not in found:
            found.append(variable)
            indices += [variable.range.low, variable.range.high] if variable.range else []
    return found


def with_indices(whole: _Part, values: Mapping[t.IndexVariable, t.Index]) -> _Part:
    """With these values for variables, other than in shapes and in the ranges of free indices."""
    values, done = dict(values), dict[int, Any]()
    bound = {part.variable for part in parts(whole) if isinstance(part, t.Binder)}

    def value_of(variable: t.IndexVariable) -> t.Index:
        if variable not in values and variable in bound:
            span = new(variable.range)
            if span != variable.range:
                values[variable] = t.Index(t.IndexVariable(variable.name, span))
        return values.get(variable, t.Index(variable))

    def changed(part: Any) -> Any:
        if isinstance(part, t.Index):
            value = value_of(part.variable).plus(part.offset) if part.variable else part
            return part if value == part else value
        if isinstance(part, t.Binder):
            return t.Binder(value_of(part.variable).variable or part.variable, new(part.conditions))
        if isinstance(part, tuple):
            return part if all(new(each) is each for each in part) else tuple(map(new, part))
        changes = {name: new(old) for name, old in _contents(part).items() if new(old) is not old}
        return replace(part, **changes) if changes else part

    def new(part: Any) -> Any:
        if id(part) not in done:
            done[id(part)] = changed(part)
        return done[id(part)]

    result: _Part = new(whole)
    return result
