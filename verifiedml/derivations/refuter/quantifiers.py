"""Assumptions about optima and about all points, each in the form that has models."""

from collections.abc import Iterator

from verifiedml.derivations import building as b
from verifiedml.derivations import terms as t
from verifiedml.derivations.statements import functions_in, statement_of
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Relation


def for_models(given: Assumption) -> Iterator[Assumption]:
    """Assumptions that imply it.

    A finite set can be searched, so there a supremum serves. Over any other set, an unknown
    function must be built to meet a bound, which `classes` does for a claim about all points.
    """
    statement = statement_of(given)
    if isinstance(statement, t.ForAll):
        relations = _as_supremum(statement)
    else:
        relations = _for_all_points(given.relation)
    if not relations:
        yield given
    yield from (Assumption(relation, given.text, given.binders) for relation in relations)


def _is_finite(conditions: tuple[Relation, ...]) -> bool:
    return any(type(f) is t.DeclaredSet for f in functions_in(*(c.left for c in conditions)))


def _as_supremum(statement: t.ForAll) -> list[Relation]:
    claim = statement.claim
    if not _is_finite(statement.conditions) or claim.operator not in ("≤", "<", "≥", ">", "="):
        return []
    if claim.operator == "=":
        excess = b.squared(b.norm(b.minus(claim.left, claim.right)))
    elif claim.left.shape == SCALAR:
        sides = claim.left, claim.right
        excess = b.minus(*(sides if claim.operator in ("≤", "<") else sides[::-1]))
    else:
        return []
    waiting = statement.conditions
    for symbol in reversed(statement.symbols):
        own = [c for c in waiting if any(b.has_symbol(x, (symbol,)) for x in (c.left, c.right))]
        waiting = tuple(c for c in waiting if c not in own)
        excess = t.Optimum(SCALAR, "sup", symbol, tuple(own), excess)
    return [Relation(excess, "<" if claim.operator in ("<", ">") else "≤", b.constant(0))]


def _for_all_points(relation: Relation) -> list[Relation]:
    for one, other in (relation.left, relation.right), (relation.right, relation.left):
        problem = one.problem if isinstance(one, t.Optimisers) else one
        if not isinstance(problem, t.Optimum) or isinstance(other, t.Optimisers):
            continue
        if _is_finite(problem.conditions) or not functions_in(problem):
            continue
        order: t.Order = "≤" if problem.operator == "sup" else "≥"
        found = []
        if isinstance(one, t.Optimisers):
            found = [b.substituted_in(each, problem.symbol, other) for each in problem.conditions]
            other = b.substituted(problem.body, problem.symbol, other)
        elif relation.operator != (order if one is relation.left else {"≤": "≥", "≥": "≤"}[order]):
            continue
        x = t.Symbol(problem.symbol.name, problem.symbol.shape)
        conditions = tuple(
            Relation(
                b.renamed(c.left, problem.symbol, x),
                c.operator,
                b.renamed(c.right, problem.symbol, x),
            )
            for c in problem.conditions
        )
        claim = Relation(b.substituted(problem.body, problem.symbol, b.unknown(x)), order, other)
        return [*found, t.asserted(t.ForAll(SCALAR, (x,), conditions, claim))]
    return []
