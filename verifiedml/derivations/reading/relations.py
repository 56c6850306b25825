"""Reading whole relations."""

from collections.abc import Callable
from typing import TypeVar, cast

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import optima
from verifiedml.derivations.reading.applying import refuse_differentials
from verifiedml.derivations.reading.context import Context
from verifiedml.derivations.reading.expressions import TermParser
from verifiedml.derivations.reading.integrals import refuse_other_meanings
from verifiedml.derivations.reading.named_variables import refuse_total_derivative
from verifiedml.derivations.reading.nodes import Nodes, latex, split, split_at, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.randomness import refuse_unclear_randomness
from verifiedml.derivations.reading.scope import Declaration, Scope
from verifiedml.derivations.reading.walking import check_size
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.vocabulary import ANY_RELATION, OPTIMISERS, RELATIONS

Result = TypeVar("Result")


def read_in(scope: Scope, reading: Callable[[Parser], Result]) -> tuple[Result, set[Declaration]]:
    """What `reading` gives once every size is settled, and the declarations that it used."""
    context = Context(scope)
    result = reading(TermParser(context))
    algebra = context.algebra
    if algebra.unknowns:
        algebra.settle_zeros(map(t.Index, algebra.unknowns))
        sizes = [algebra.resolved(t.Index(unknown)) for unknown in algebra.unknowns]
        if not any(map(algebra.is_open, sizes)):
            context = Context(scope, sizes)
            result = reading(TermParser(context))
        if context.algebra.unknowns:
            raise ShapeMismatch(
                r"nothing settles the size of I, \mathbf{1}, \mathbf{0} or a unit vector; "
                r"write I_d or \mathbf{1}_d"
            )
    return result, context.used


def read_relation(
    parser: Parser, left: Nodes, operator: str, right: Nodes, shape: t.Shape | None = None
) -> t.Relation:
    """`shape` is that of the rest of the chain, for sides such as I that have none of their own."""
    if operator == r"\in" and OPTIMISERS.intersection(texts(right[:1])):
        operator = "="
    if operator not in RELATIONS:
        raise Unreadable(f"the relation {operator} is not supported")
    if operator == "=":
        refuse_differentials(left, right)
    algebra = parser.algebra
    sides, derivatives = [], []
    for side in left, right:
        parser.context.taken = []
        sides.append(optima.optimisers(parser, side) or parser.read(side))
        derivatives.append(parser.context.taken)
    refuse_total_derivative(*derivatives)
    first, second = algebra.alike(sides[0], sides[1], "compare")
    if shape:
        algebra.same_shape(first.shape, shape)
    check_size(first)
    check_size(second)
    optima.check_optimisers(first, operator, second)
    if parser.context.scope.has_random_symbols:
        refuse_unclear_randomness(first)
        refuse_unclear_randomness(second)
    refuse_other_meanings(parser, left + right, (first, second))
    if operator in "≻⪰≺⪯":
        algebra.square(first, f"each side of {operator}")
        if operator in "≺⪯":
            first, second = second, first
        return t.Relation(first, "≻" if operator in "≻≺" else "⪰", second)
    return t.Relation(first, cast(t.Order, operator), second)


def comparisons(nodes: Nodes) -> list[tuple[Nodes, str, Nodes]]:
    """Those of a list of chains, where a, b > 0 is about both."""
    found: list[tuple[Nodes, str, Nodes]] = []
    waiting: list[Nodes] = []
    lone_bound = ""
    for item in split(nodes):
        sides, operators = split_at(item, ANY_RELATION)
        if not operators:
            waiting.append(item)
            continue
        if waiting and (found or len(operators) > 1):
            break
        if len(operators) == 1 and operators[0] in lone_bound and _is_name(sides[0]):
            raise Unreadable("0 < a, b < 1 is ambiguous; give each assumption its own line")
        found += [(left, operators[0], sides[1]) for left in waiting]
        found += zip(sides, operators, sides[1:], strict=False)
        waiting = []
        is_open = len(operators) == 1 and _is_name(sides[1]) and not _is_name(sides[0])
        lone_bound = next((way for way in ("<≤", ">≥") if is_open and operators[0] in way), "")
    if waiting:
        raise Unreadable(f"{latex(waiting[0]) or 'it'} has no relation")
    return found


def _is_name(nodes: Nodes) -> bool:
    return bool(nodes) and nodes[0].is_name and all(node.text in "_^'" for node in nodes[1:])
