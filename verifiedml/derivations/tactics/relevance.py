"""Which assumptions, and which subterms, could matter to a step."""

from collections.abc import Iterator, Sequence

from verifiedml.derivations import terms as t
from verifiedml.derivations.building import subterms
from verifiedml.derivations.steps import Assumption


def plans(
    relation: t.Relation, assumptions: Sequence[Assumption]
) -> Iterator[tuple[list[Assumption], bool]]:
    """The assumptions for each attempt, and whether their equations serve as rewriting rules."""
    chosen = relevant(relation, assumptions)
    laws = [each for each in chosen if isinstance(each.relation.left, t.LawStatement)]
    others = [each for each in chosen if each not in laws]
    # Laws come first, since they shape the normal form of each expectation after them.
    rewriting = laws or any(map(defined_symbol, chosen))
    found = [(laws + definitions_first(others), True)] if rewriting else []
    # Lemmas at the iterates are shorter than at their updates, and sums of them telescope.
    is_about_points = not laws and any(isinstance(each.relation.left, t.ForAll) for each in chosen)
    has_sums = any(isinstance(x, t.Reduction) for x in subterms(relation.left, relation.right))
    place = 0 if is_about_points and (has_sums or relation.operator != "=") else len(found)
    found.insert(place, (laws + others, False))
    yield from found


def _names(relation: t.Relation) -> set[object]:
    """Its symbols and functions, and the index variables that it uses as numbers."""
    found: set[object] = set()
    seen, waiting = set(), [relation.left, relation.right]
    for term in waiting:
        if id(term) not in seen:  # Definitions share subterms.
            seen.add(id(term))
            waiting += t.children(term)
            match term:
                case t.Variable() | t.At():
                    found.add(term.symbol)
                case t.Call():
                    found.add(term.function)
                case t.IndexValue():
                    found.add(term.index.variable)
    return found


def relevant(relation: t.Relation, assumptions: Sequence[Assumption]) -> list[Assumption]:
    """Those linked to the relation by symbols, and all that speak only of sizes and indices."""
    wanted, mentions = _names(relation), {each: _names(each.relation) for each in assumptions}
    unknowns = t.Symbol, t.Function
    chosen = {a for a, used in mentions.items() if not any(isinstance(n, unknowns) for n in used)}
    while more := [a for a, used in mentions.items() if a not in chosen and used & wanted]:
        chosen.update(more)
        wanted.update(*(mentions[each] for each in more))
    return [each for each in assumptions if each in chosen]


def defined_symbol(assumption: Assumption) -> t.Symbol | None:
    """The symbol that stands alone on the left of an equation, or whose entries do."""
    left, operator = assumption.relation.left, assumption.relation.operator
    left = left.matrix if isinstance(left, t.Entry) and assumption.binders else left
    return left.symbol if operator == "=" and isinstance(left, t.Variable) else None


def definitions_first(assumptions: Sequence[Assumption]) -> list[Assumption]:
    """Each after the definitions of its symbols, since a definition rewrites only what follows it.

    A definition comes as late as it can, after the conditions that may show it to be defined.
    """
    names = {each: _names(each.relation) - {defined_symbol(each), None} for each in assumptions}
    waiting = sorted(assumptions, key=lambda each: defined_symbol(each) is not None)
    ordered = []
    while waiting:
        undefined = set(map(defined_symbol, waiting))
        ready = [each for each in waiting if names[each].isdisjoint(undefined)]
        ordered += ready or [next(filter(defined_symbol, waiting))]
        waiting = [each for each in waiting if each not in ordered]
    return ordered


def vectors(node: t.Relation | t.Term) -> Iterator[t.Term]:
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
