"""A random index in a script, as in ∇f_I(x). It is read as Σⱼ [I = j]·∇fⱼ(x)."""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import number
from verifiedml.derivations.reading.averaging import joined, random_variable
from verifiedml.derivations.reading.nodes import Node, split, texts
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
        for position, item in enumerate(items if is_bracketed or script.text == "_" else ()):
            chosen = random_variable(parser, item)
            span = parser.context.scope.discrete.get(chosen.symbol) if chosen else None
            if chosen and span:
                stand_in = Node(rf"\%{id(script)}")
                items[position] = (stand_in,)
                content = joined(items)
                script = Node(script.text, (Node("(", content),) if is_bracketed else content)
                parser.nodes = (*nodes[:place], script, *nodes[place + 1 :])
                try:
                    return _by_cases(parser, chosen, span, Name(stand_in.text))
                finally:
                    parser.nodes = nodes
    return None


def _by_cases(parser: Parser, chosen: t.Variable, span: t.Range, name: Name) -> Term:
    index = t.IndexVariable("j", span)
    with parser.context.binding():
        parser.context.bind(name, t.Index(index))
        factor = parser.factor()
    test = t.Relation(chosen, "=", t.IndexValue(SCALAR, t.Index(index)))
    taken = t.Cases(factor.shape, ((test, factor),), number(0, factor.shape))
    return t.Reduction(factor.shape, "sum", t.Binder(index), taken)
