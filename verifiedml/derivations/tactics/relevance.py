"""Which assumptions, and which subterms, could matter to a step."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from verifiedml.derivations import terms as t
from verifiedml.derivations.steps import Assumption

_NAMED = t.Symbol, t.Function, t.IndexVariable


def plans(
    relation: t.Relation, assumptions: Sequence[Assumption]
) -> Iterator[tuple[list[Assumption], bool]]:
    """The assumptions for each attempt, and whether their equations serve as rewriting rules."""
    chosen = relevant(relation, assumptions)
    if any(map(defined_symbol, chosen)):
        yield definitions_first(chosen), True
    yield chosen, False


def parts(node: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """The node and everything in it, once each."""
    seen = set() if seen is None else seen
    if id(node) in seen:
        return
    seen.add(id(node))
    yield node
    if isinstance(node, tuple):
        children = node
    elif is_dataclass(node) and not isinstance(node, _NAMED):
        children = tuple(
            getattr(node, field.name) for field in fields(node) if field.name != "shape"
        )
    else:
        return
    for child in children:
        yield from parts(child, seen)


def relevant(relation: t.Relation, assumptions: Sequence[Assumption]) -> list[Assumption]:
    """Those linked to the relation by symbols, and all that speak only of sizes and indices."""

    def names(of: t.Relation) -> set[object]:
        found = (p for p in parts(of) if isinstance(p, t.Symbol | t.Function | t.IndexValue))
        return {part.index.variable if isinstance(part, t.IndexValue) else part for part in found}

    wanted, mentions = names(relation), {each: names(each.relation) for each in assumptions}
    unknowns = t.Symbol, t.Function
    chosen = {a for a, used in mentions.items() if not any(isinstance(n, unknowns) for n in used)}
    while more := [a for a, used in mentions.items() if a not in chosen and used & wanted]:
        chosen.update(more)
        wanted.update(*(mentions[each] for each in more))
    return [each for each in assumptions if each in chosen]


def defined_symbol(assumption: Assumption) -> t.Symbol | None:
    """The symbol that stands alone on the left of an equation."""
    left, operator = assumption.relation.left, assumption.relation.operator
    return left.symbol if operator == "=" and isinstance(left, t.Variable) else None


def definitions_first(assumptions: Sequence[Assumption]) -> list[Assumption]:
    """Each after the definitions of its symbols, since a definition rewrites only what follows it.

    A definition comes as late as it can, after the conditions that may show it to be defined.
    """
    symbols = {
        each: {part for part in parts(each.relation) if isinstance(part, t.Symbol)}
        - {defined_symbol(each)}
        for each in assumptions
    }
    waiting = sorted(assumptions, key=lambda each: defined_symbol(each) is not None)
    ordered = []
    while waiting:
        undefined = set(map(defined_symbol, waiting))
        ready = [each for each in waiting if symbols[each].isdisjoint(undefined)]
        ordered += ready or [next(filter(defined_symbol, waiting))]
        waiting = [each for each in waiting if each not in ordered]
    return ordered


def vectors(node: Any) -> Iterator[t.Term]:
    """Vectors that stand in a norm or a product, and terms whose powers are summed from 1."""
    match node:
        case t.Reduction(operator="sum"):
            ends, body = node.binder.variable.range, node.body
            if ends and ends.low == t.ONE and isinstance(body, t.Binary) and body.operator == "^":
                yield body.left
            return
        case t.Relation() | t.Binary():
            children = [node.left, node.right]
        case t.Unary():
            children = [node.argument]
        case _:
            return
    for child in children:
        is_operand = node.operator in ("norm", "*", "transpose")
        if is_operand and child.shape[1] == t.ONE and child.shape[0] != t.ONE:
            yield child
        yield from vectors(child)
