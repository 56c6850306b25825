"""What assumptions say about symmetry. A ⪰ B makes A − B symmetric, but neither A nor B."""

from collections.abc import Container, Sequence

from verifiedml.derivations import terms
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Index, Relation, Symbol, Term

SEMIDEFINITE_ORDERS = ("⪰", "≻")


def symmetric_symbols(assumptions: Sequence[Assumption]) -> set[Symbol]:
    """Matrices, and whole families of them, that are plainly symmetric by the assumptions."""
    found: set[Symbol] = set()
    compared = [
        (side, assumption.relation.operator, other)
        for assumption in assumptions
        for sides in [(assumption.relation.left, assumption.relation.right)]
        for side, other in (sides, sides[::-1])
        if isinstance(side, terms.Variable) and _is_whole_square(side, assumption)
    ]
    while more := {
        side.symbol
        for side, operator, other in compared
        if side.symbol not in found
        if (operator in SEMIDEFINITE_ORDERS and _is_symmetric(other, found))
        or (operator == "=" and other == _transposed(side))
    }:
        found |= more
    return found


def implied_equation(relation: Relation) -> Relation:
    """The equation that left − right is its own transpose."""
    gap = terms.Binary(relation.left.shape, "-", relation.left, relation.right)
    return Relation(gap, "=", _transposed(gap))


def _transposed(square: Term) -> Term:
    return terms.Unary(square.shape, "transpose", square)


def _is_whole_square(side: terms.Variable, assumption: Assumption) -> bool:
    """Whether it is a square matrix, and the assumption covers every member of its family."""
    ranges = {Index(b.variable): b.variable.range for b in assumption.binders if not b.conditions}
    covered = tuple(ranges.pop(index, None) for index in side.indices)
    return side.shape[0] == side.shape[1] != terms.ONE and covered == side.symbol.family


def _is_symmetric(term: Term, symbols: Container[Symbol]) -> bool:
    match term:
        case terms.Number() | terms.Identity():
            return True
        case terms.Variable():
            return term.symbol in symbols
        case terms.Binary(operator="*") if term.left.shape == SCALAR:
            return _is_symmetric(term.right, symbols)
    return False
