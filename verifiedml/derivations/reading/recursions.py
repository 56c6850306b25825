"""A family that is defined by its earlier members, such as v_t = βv_{t−1} + g_t for t ≥ 1."""

from collections.abc import Iterator
from itertools import pairwise

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.context import Context
from verifiedml.derivations.reading.expressions import TermParser
from verifiedml.derivations.reading.indices import Binding
from verifiedml.derivations.reading.nodes import Nodes, texts
from verifiedml.derivations.reading.randomness import kind_of
from verifiedml.derivations.reading.scope import Declaration, Name, Scope, Script
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable


def recursive_name(scope: Scope, left: Nodes, body: Nodes) -> Name | None:
    """That of the family on the left, if the body has it too and it can mean nothing else."""
    if len(left) != 2 or not left[0].is_name or left[1].text not in ("_", "^"):
        return None
    script = Script((None,), "(" if texts(left[1].children) == ["("] else "")
    name = Name(left[0].text, 0, *((script, None) if left[1].text == "_" else (None, script)))
    rivals = [
        each
        for each in scope.names.get(name.base, ())
        if not (each.name == name and isinstance(each.meaning, t.Symbol))
        and not _is_starred(each.name)
    ]
    pairs = (pair for nodes in _sequences(body) for pair in pairwise(nodes))
    is_used = any((a.text, b.text) == (name.base, left[1].text) for a, b in pairs)
    return name if is_used and not rivals else None


def _is_starred(name: Name) -> bool:
    return any(script.parts in (("*",), (r"\star",)) for _, script in name.scripts)


def _sequences(nodes: Nodes) -> Iterator[Nodes]:
    yield nodes
    for node in nodes:
        yield from _sequences(node.children)


def declare_family(scope: Scope, name: Name, left: Nodes, body: Nodes, clause: Nodes) -> None:
    """Declares it with the plainest shape that fits, and with each member that is mentioned."""
    letters = {node.text for nodes in _sequences(body) for node in nodes}
    meanings = [each.meaning for base in sorted(letters) for each in scope.names.get(base, ())]
    shapes = [each.shape for each in meanings if isinstance(each, t.Symbol | t.Function)]
    shapes += [a for each in meanings if isinstance(each, t.Function) for a in each.arguments]
    columns = [(size, t.ONE) for shape in shapes for size in shape]
    for shape in dict.fromkeys([t.SCALAR, *columns, *shapes]):
        symbol = t.Symbol(str(name), shape, (t.Range(t.ONE, t.ENDLESS),))
        parser = TermParser(Context(scope))
        parser.context.bind(name, symbol)
        binding = Binding(parser, clause, hides=True)
        binders = binding.binders()
        try:
            sides = parser.read(left), parser.read(body)
        except ShapeMismatch:
            continue
        if parser.algebra.same_shape(*(side.shape for side in sides)):
            family = t.Symbol(
                str(name), shape, (_members(symbol, binders, sides),), kind_of(sides[1])
            )
            scope.declare(Declaration(name, family))
            return
    raise Unreadable(f"the shape of {name} is unclear; declare it first, with `let`")


def _members(
    symbol: t.Symbol, binders: tuple[t.Binder, ...], sides: tuple[t.Term, t.Term]
) -> t.Range:
    found = [p for side in sides for p in parts(side) if isinstance(p, t.Variable)]
    indices = [each.indices[0] for each in found if each.symbol is symbol]
    running, span = binders[0].variable, binders[0].variable.range
    is_plain = len(binders) == 1 and not binders[0].conditions
    if not (span and is_plain and all(index.variable is running for index in indices)):
        raise Unreadable(f"the range of {symbol.name} is unclear; declare it first, with `let`")
    offsets = [index.offset for index in indices]
    high = span.high if span.high == t.ENDLESS else span.high.plus(max(offsets))
    return t.Range(span.low.plus(min(offsets)), high)
