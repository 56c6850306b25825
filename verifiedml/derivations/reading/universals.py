r"""The real variables of a clause such as `for all x, y \in \mathbb{R}^d, t = 1..T`."""

from itertools import pairwise
from typing import NamedTuple

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.reading.domains import Domain, read_domain
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Nodes, split, structure
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.relations import comparisons, read_relation
from verifiedml.derivations.reading.scope import Name, Scope
from verifiedml.derivations.reading.signs import is_number, items_of, sides_of, signs_in
from verifiedml.derivations.refusals import Unreadable


class RealRange(NamedTuple):
    """Variables with their set, or else with the shape that each is declared with."""

    names: list[Name]
    where: list[Token]
    bounds: Nodes = ()


def real_ranges(
    scope: Scope, head: list[Token], clause: list[Token]
) -> tuple[list[RealRange], list[Token]]:
    """The ranges of the real variables, and the rest of the clause, which is about indices."""
    ranges: list[RealRange] = []
    rest: list[Token] = []
    scripts = {token.text for mark, token in pairwise(head) if mark.text == "_"}
    for item in items_of([token for token in clause if token.text != r"\forall"]) if clause else ():
        found = _real_range(scope, item)
        if found and not any(name.base in scripts and not found.where for name in found.names):
            ranges.append(found)
        else:
            rest += [clause[0].reading(","), *item]
    _refuse_unclear_bounds(ranges, head)
    return ranges, rest[1:]


def _refuse_unclear_bounds(ranges: list[RealRange], head: list[Token]) -> None:
    """In `f(x) ≤ f(y) for all x ≤ y`, y may be meant to run too."""
    written, running = as_written(head), {name.base for each in ranges for name in each.names}
    for names, _, bounds in ranges:
        other = bounds[-1].text if len(bounds) == 3 and bounds[-1].is_name else ""
        if other and other not in running and f"({other})" in written:
            raise Unreadable(
                f"it is unclear whether {other} runs too; give it a set in the `for` clause, "
                f"or write an interval for {names[0]}"
            )


def bind_reals(
    parser: Parser, ranges: list[RealRange]
) -> tuple[tuple[t.Symbol, ...], tuple[t.Relation, ...]]:
    """A new symbol for each variable, and the conditions on them."""
    symbols: dict[Name, t.Symbol] = {}
    conditions = []
    # A variable that has both a set and a bound is one variable, which is bound with its set.
    in_sets = {name for each in ranges if each.where for name in each.names}
    for names, where, bounds in ranges:
        domain = read_domain(parser, where) if where else None
        if domain and not symbols.keys().isdisjoint(names):
            raise Unreadable("give each variable of `for all` one set")
        for name in [name for name in names if where or name not in {*symbols, *in_sets}]:
            own = domain or _declared_domain(parser.context.scope, name, is_bounded=bool(bounds))
            symbol = symbols[name] = t.Symbol(str(name), own.shape)
            label = t.Variable(t.SCALAR, symbol) if own.labelled else None
            parser.context.bind(name, own.labelled or symbol, label)
            conditions += own.relations(t.Variable(own.shape, symbol))
    for bounds in filter(None, (each.bounds for each in ranges)):
        conditions += [read_relation(parser, *each) for each in comparisons(bounds)]
    return tuple(symbols.values()), tuple(conditions)


def _real_range(scope: Scope, item: list[Token]) -> RealRange | None:
    sides, is_membership = sides_of(item), signs_in(item) == [r"\in"]
    subjects = sides[1:-1] or [side for side in sides if not is_number(side)][:1]
    try:
        names = [declared_name(part)[0] for side in subjects for part in split(structure(side))]
    except Unreadable:
        return None
    if is_membership:
        return None if _is_whole(sides[1]) else RealRange(names, sides[1])
    declared = [scope.find(name) for name in names]
    are_real = all(each and isinstance(each.meaning, t.Symbol) for each in declared)
    if not (names and are_real) or "=" in signs_in(item):
        return None
    return RealRange(names, [], structure(item) if signs_in(item) else ())


def _is_whole(where: list[Token]) -> bool:
    """Whether the set is such as [n], 1..n or \\{1, \\dots, n\\}."""
    written = [token.text for token in where]
    has_dots = r"\dots" in written or ".." in as_written(where)
    return has_dots or (written[:1] == ["["] and "," not in written)


def _declared_domain(scope: Scope, name: Name, *, is_bounded: bool) -> Domain:
    declared = scope.find(name)
    assert declared
    assert isinstance(declared.meaning, t.Symbol)
    if not is_bounded and any(declared in fact.about for fact in scope.facts if fact.lasting):
        raise Unreadable(
            rf"{name} may run over its declared set or over all values; write {name} \in ..."
        )
    return Domain(declared.meaning.shape)
