"""Events, each read as its indicator: the term that is 1 where it happens and 0 elsewhere."""

from dataclasses import replace
from functools import reduce

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import divide, number
from verifiedml.derivations.reading.indices import ORDERS, Binding
from verifiedml.derivations.reading.names import look_up
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, split_at, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import GROUPING, SCRIPTS, commands

_OR = commands("cup sqcup uplus lor vee") | {r"\mathrm{or}", r"\dot{\cup}"}
_AND = commands("cap land wedge") | {",", r"\mathrm{and}"}
_NOT = commands("neg lnot") | {r"\mathrm{not}"}
_COMPLEMENTS = ("^c", "^C", r"^{\mathrm{c}}", r"^{\mathsf{c}}", r"^{\complement}")
_CHANCES = {r"\Omega": 1, r"\emptyset": 0, r"\varnothing": 0}
_UNIONS = commands("bigcup cup bigvee exists")
_INTERSECTIONS = commands("bigcap cap bigwedge forall")
_CONNECTIVES = _OR | _AND | _NOT | _UNIONS | _INTERSECTIONS | {r"\setminus"}


def is_compound_event(parser: Parser, nodes: Nodes) -> bool:
    """Whether it is an event, but no plain comparison."""
    if len(nodes) == 1 and nodes[0].text in GROUPING:
        return is_compound_event(parser, nodes[0].children)
    named = parser.context.candidates(nodes[0].text) if nodes else ()
    is_named = any(isinstance(d.meaning, t.Symbol) and d.meaning.kind == "event" for d in named)
    return is_named or not (_CONNECTIVES - {","}).isdisjoint(texts(nodes))


def read_event(parser: Parser, nodes: Nodes) -> Term:
    parser.context.descend()
    try:
        return _event(parser, nodes)
    finally:
        parser.context.ascend()


def _event(parser: Parser, nodes: Nodes) -> Term:
    if not nodes:
        raise Unreadable("an event is missing")
    head = nodes[0].text
    if head in (r"\exists", r"\forall"):
        indices, *claim = split(nodes[1:], (":",) if ":" in texts(nodes) else (",",))
        if len(claim) != 1:
            raise Unreadable(rf"write it as {head} i \in 1..n : EVENT")
        return _over_indices(parser, head, indices, None, claim[0])
    if head in _UNIONS | _INTERSECTIONS and texts(nodes[1:2]) in (["_"], ["^"]):
        end = next((at for at, n in enumerate(nodes) if at and n.text not in SCRIPTS), len(nodes))
        limits, body = {node.text: node.children for node in nodes[1:end]}, nodes[end:]
        if "_" not in limits or not (_OR | _AND).isdisjoint(texts(body)):
            raise Unreadable(f"{head} needs an index, and its event in brackets")
        return _over_indices(parser, head, limits["_"], limits.get("^"), body)
    parts, joints = split_at(nodes, _OR | _AND | {r"\setminus"})
    if joints:
        return _joined([read_event(parser, part) for part in parts], joints)
    if head in _NOT:
        return _complement(read_event(parser, nodes[1:]))
    if not ORDERS.isdisjoint(texts(nodes)):
        return reduce(_both, (_of_two(parser, x) or _comparison(x) for x in parser.tests(nodes)))
    if latex(nodes[-1:]) in _COMPLEMENTS:
        return _complement(read_event(parser, nodes[:-1]))
    if len(nodes) == 1 and head in GROUPING:
        return read_event(parser, nodes[0].children)
    return _named(parser, nodes)


def _named(parser: Parser, nodes: Nodes) -> Term:
    base, scripts = nodes[0].text, list(nodes[1:])
    if base in _CHANCES and not scripts and not parser.context.candidates(base):
        return number(_CHANCES[base])
    if base.startswith(r"\bar{") and not parser.context.candidates(base):
        return _complement(_named(parser, (Node(base[len(r"\bar{") : -1]), *scripts)))
    match = look_up(parser, base, scripts) if SCRIPTS.issuperset(texts(nodes[1:])) else None
    symbol = match.declaration.meaning if match else None
    if not match or match.rest or not isinstance(symbol, t.Symbol) or symbol.kind != "event":
        raise Unreadable(
            f"{latex(nodes)[:60]} is no comparison and no event; declare an event with "
            "`% vml: event A`, or a density with `% vml: density p(x)`"
        )
    return t.Variable(SCALAR, symbol, match.indices)


def _joined(events: list[Term], joints: list[str]) -> Term:
    if _AND.issuperset(joints):
        return reduce(_both, events)
    if _OR.issuperset(joints):
        return _complement(reduce(_both, map(_complement, events)))
    if len(joints) == 1:
        return _both(events[0], _complement(events[1]))
    raise Unreadable("it is unclear which events are joined first; add brackets")


def _over_indices(
    parser: Parser, head: str, lower: Nodes, upper: Nodes | None, body: Nodes
) -> Term:
    with parser.context.binding():
        binding = Binding(parser, lower, upper, counts=True)
        event = read_event(parser, body)
        binders = binding.finite_binders()
    if head in _UNIONS:
        return _any(event, binders)
    return _complement(_any(_complement(event), binders))


def _any(event: Term, binders: tuple[t.Binder, ...]) -> Term:
    """min(1, how many of them happen)."""
    for binder in reversed(binders):
        event = t.Reduction(SCALAR, "sum", binder, event)
    return t.Binary(SCALAR, "min", number(1), event)


def _of_two(parser: Parser, test: t.Relation) -> Term | None:
    """If X is a or b, then [X = a] is (X − b)/(a − b), which the normal form relates to [X = b]."""
    symbol = test.left.symbol if isinstance(test.left, t.Variable) else None
    pair = parser.context.scope.two_valued.get(symbol) if symbol else None
    value = t.as_index(test.right)
    if not (pair and value and test.operator == "=") or value.variable or value.offset not in pair:
        return None
    other = sum(pair) - value.offset
    return divide(t.Binary(SCALAR, "-", test.left, number(other)), number(value.offset - other))


def _comparison(test: t.Relation) -> Term:
    """That the largest of n terms is above a bound is a union, which the union bound is about."""
    side = test.left
    if isinstance(side, t.Reduction) and side.operator == "max" and test.operator in (">", "≥"):
        span = side.binder.variable.range
        is_size = span and span.low == t.ONE and span.high.variable and not span.high.variable.range
        if span and is_size and span.high.offset >= 0 and not side.binder.conditions:
            return _any(_comparison(replace(test, left=side.body)), (side.binder,))
    return t.Cases(SCALAR, ((test, number(1)),), number(0))


def _both(first: Term, second: Term) -> Term:
    return t.Binary(SCALAR, "*", first, second)


def _complement(event: Term) -> Term:
    return t.Binary(SCALAR, "-", number(1), event)
