"""A random index in a script, as in ∇f_I(x). It is read as Σⱼ [I = j]·∇fⱼ(x).

So is a label, as in z_{i, y_i}, in a formula that is to be computed.
"""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import number
from verifiedml.derivations.reading.averaging import joined, named_variable
from verifiedml.derivations.reading.nodes import Node, Nodes, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import SCRIPTS


def read_at_random_index(parser: Parser) -> Term | None:
    """The next factor, if it is a declared name or its gradient, with such an index."""
    nodes, place = parser.nodes, parser.place + (parser.peek() == r"\nabla")
    if place >= len(nodes) or not parser.context.candidates(nodes[place].text):
        return None
    while (place := place + 1) < len(nodes) and nodes[place].text in SCRIPTS:
        script = nodes[place]
        is_bracketed = texts(script.children) == ["("]
        items = split(script.children[0].children if is_bracketed else script.children)
        if len(items) == 1 and texts(items[0])[2:] == ["_"] and _choice(parser, items[0][1:]):
            items = [items[0][:1], items[0][1:]]  # z_{i y_i}
        for position, item in enumerate(items if is_bracketed or script.text == "_" else ()):
            if choice := _choice(parser, item):
                stand_in = Node(rf"\%{id(script)}")
                items[position] = (stand_in,)
                content = joined(items)
                script = Node(script.text, (Node("(", content),) if is_bracketed else content)
                parser.nodes = (*nodes[:place], script, *nodes[place + 1 :])
                try:
                    return _by_cases(parser, *choice, Name(stand_in.text))
                finally:
                    parser.nodes = nodes
    return None


def _choice(parser: Parser, item: Nodes) -> tuple[t.Variable, t.Range] | None:
    """The random index or label that the item names, and its range."""
    scope = parser.context.scope
    spans = scope.discrete | (scope.labels if scope.is_computed else {})
    chosen = named_variable(parser, item)
    return (chosen, span) if chosen and (span := spans.get(chosen.symbol)) else None


def _by_cases(parser: Parser, chosen: t.Variable, span: t.Range, name: Name) -> Term:
    index = t.IndexVariable("j", span)
    with parser.context.binding():
        parser.context.bind(name, t.Index(index))
        factor = parser.factor()
    test = t.Relation(chosen, "=", t.IndexValue(SCALAR, t.Index(index)))
    taken = t.Cases(factor.shape, ((test, factor),), number(0, factor.shape))
    return t.Reduction(factor.shape, "sum", t.Binder(index), taken)
