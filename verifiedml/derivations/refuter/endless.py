"""Sequences without an end. A witness lists their first members, so the others must exist.

They do where an update gives each next member, and nothing else is assumed about it. Any other
sequence must come to rest within the witness, so that its last member can be repeated for ever.
"""

from collections import Counter
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.refuter.indices import HORIZON, Indices, locate
from verifiedml.derivations.refuter.structure import term_mentions
from verifiedml.derivations.steps import Assumption, Step

_AT_REST = "the sequence comes to rest"

# A sequence, and an offset from the running index.
_Member: TypeAlias = tuple[t.Symbol, int]
_Rules: TypeAlias = dict[Assumption, list[_Member]]


def is_endless(assumption: Assumption) -> bool:
    return bool(_endless_indices(assumption))


def is_later(assumption: Assumption, indices: Indices) -> bool:
    """Whether this instance of it is about a member past the horizon."""
    running = _endless_indices(assumption)
    return any(
        index.variable in running and locate(index, indices) > indices[HORIZON]
        for part in (_sides(assumption.relation) if running else ())
        if isinstance(part, t.Variable | t.Call)
        for index in part.indices
    )


def up_to_the_horizon(assumption: Assumption) -> Assumption:
    """With conditions that leave out the instances that are later."""
    members = [p for p in _sides(assumption.relation) if isinstance(p, t.Variable | t.Call)]
    indices = {index: None for member in members for index in member.indices if index.offset > 0}

    def limited(binder: t.Binder) -> t.Binder:
        own = [i for i in indices if i.variable is binder.variable and _has_no_end(i.variable)]
        tests = (t.IndexCondition(index, "≤", t.ENDLESS) for index in own)
        return t.Binder(binder.variable, (*binder.conditions, *tests))

    return replace(assumption, binders=tuple(map(limited, assumption.binders)))


def has_series(*relations: t.Relation) -> bool:
    return any(_is_series(part) for relation in relations for part in _sides(relation))


def _is_series(term: t.Term) -> bool:
    return isinstance(term, t.Reduction) and _has_no_end(term.binder.variable)


def _endless_indices(assumption: Assumption) -> set[t.IndexVariable]:
    return {binder.variable for binder in assumption.binders if _has_no_end(binder.variable)}


def continued(step: Step) -> Step | None:
    """The step with what makes any witness go on for ever, or None if that is not known."""
    rules = {given: _members(given) for given in step.assumptions if is_endless(given)}
    rules = _without_updates(rules, _in_series(step))
    if not all(_is_stationary(given) for given in rules):
        return None
    # A running index stops at the horizon, so a rule on xₜ₋₁ leaves the last member free.
    depths = [
        max(0, *offsets) - min(offsets)
        for members in rules.values()
        if (offsets := [n for _, n in members])
    ]
    depth, symbols = max(depths, default=0), {s: None for found in rules.values() for s, _ in found}
    if not depth:
        return step
    if any(len(symbol.family) > 1 for symbol in symbols):
        return None
    rests = [
        Assumption(t.Relation(_last(symbol, back), "=", _last(symbol, back + 1)), _AT_REST)
        for symbol in symbols
        for back in range(depth)
    ]
    return replace(step, assumptions=(*step.assumptions, *rests))


def _last(symbol: t.Symbol, back: int) -> t.Term:
    return t.Variable(symbol.shape, symbol, (t.ENDLESS.plus(-back),))


def _sides(relation: t.Relation) -> list[t.Term]:
    return list(subterms(relation.left, relation.right))


def _in_series(step: Step) -> set[t.Symbol]:
    assert step.relation is not None
    relations = step.relation, *(given.relation for given in step.assumptions)
    return {
        inner.symbol
        for part in (part for relation in relations for part in _sides(relation))
        if _is_series(part)
        for inner in subterms(part)
        if isinstance(inner, t.Variable)
    }


def _has_no_end(variable: t.IndexVariable) -> bool:
    return variable.range is not None and variable.range.high == t.ENDLESS


def _members(given: Assumption) -> list[_Member]:
    """Each use of a sequence at a running index, with its offset."""
    return [
        (part.symbol, index.offset)
        for part in _sides(given.relation)
        if isinstance(part, t.Variable)
        for index, extent in zip(part.indices, part.symbol.family, strict=True)
        if extent.high == t.ENDLESS and index.variable is not None
    ]


def _without_updates(rules: _Rules, repeated: set[t.Symbol]) -> _Rules:
    """All but the updates, if the members that those give can be computed one after another."""
    updates = {given: newest for given in rules if (newest := _updated(given))}
    uses = Counter(symbol for symbol, _ in updates.values())
    updates = {given: newest for given, newest in updates.items() if uses[newest[0]] == 1}
    while True:
        rest = {given: members for given, members in rules.items() if given not in updates}
        bound = repeated | {symbol for members in rest.values() for symbol, _ in members}
        if not (spoiled := [given for given, (symbol, _) in updates.items() if symbol in bound]):
            break
        del updates[spoiled[0]]
    given_by_update = {symbol for symbol, _ in updates.values()}
    # A member may need those of earlier times, and those of its own time that do not need it.
    needs: dict[t.Symbol, set[t.Symbol]] = {}
    for given, (symbol, time) in updates.items():
        others = [(s, n) for s, n in rules[given] if s is not symbol and s in given_by_update]
        if any(n > time for _, n in others):
            return rules
        needs[symbol] = {s for s, n in others if n == time}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        return rules
    return rest


def _updated(given: Assumption) -> _Member | None:
    """The member that stands alone on the left, if the right has only earlier ones of its kind."""
    left, running = given.relation.left, _endless_indices(given)
    if not (isinstance(left, t.Variable) and len(left.indices) == len(given.binders) == 1):
        return None
    [index] = left.indices
    right = [part for part in subterms(given.relation.right) if isinstance(part, t.Variable)]
    is_newest = all(p.indices[0].offset < index.offset for p in right if p.symbol is left.symbol)
    return (left.symbol, index.offset) if index.variable in running and is_newest else None


def _is_stationary(given: Assumption) -> bool:
    """Whether it says the same at every index: that only picks members of sequences."""
    running = _endless_indices(given)

    def allows(term: t.Term) -> bool:
        if isinstance(term, t.Variable) or running.isdisjoint(term_mentions(term).variables):
            return True
        is_plain = isinstance(term, t.Binary | t.Unary | t.At | t.Derivative)
        is_plain |= isinstance(term, t.InClass | t.ForAll | t.Expectation)
        is_call = isinstance(term, t.Call) and not any(i.offset for i in term.indices if i.variable)
        return (is_plain or is_call) and all(map(allows, t.children(term)))

    has_conditions = any(binder.conditions for binder in given.binders)
    return not has_conditions and allows(given.relation.left) and allows(given.relation.right)
