"""Declared sets, the projections onto convex ones, and subdifferentials."""

from collections.abc import Callable
from functools import partial

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import describe
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.walking import check_size
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.vocabulary import GROUPING

# Gives the relation which says that a term is a member.
Membership = Callable[[t.Term], t.Relation]

_PROJECTIONS = frozenset(
    {r"\Pi", r"\pi", "P", r"\mathcal{P}", r"\mathrm{P}", r"\mathsf{P}", r"\mathbf{P}"}
    | {r"\mathrm{proj}", r"\mathrm{Proj}", r"\mathsf{proj}", r"\mathsf{Proj}"}
)
# No document can name it.
_PLACEHOLDER = Node(r"\ argument")


def read_set(parser: Parser, nodes: Nodes) -> tuple[t.Shape, Membership] | None:
    """The shape of the members and what makes one, if it is a declared set or such as ∂f(x)."""
    if projector := declared_set(parser, nodes):
        return projector.shape, partial(membership, projector)
    if len(nodes) < 3 or nodes[0].text != r"\partial" or nodes[-1].text not in GROUPING:
        return None
    point, value = parser.read(nodes[-1].children), parser.read(nodes[1:])
    symbol, body = applied(parser, nodes[1:-1], point.shape)
    algebra, other = parser.algebra, t.Variable(point.shape, symbol)

    def is_subgradient(slope: t.Term) -> t.Relation:
        rise = algebra.inner(slope, algebra.entrywise("-", other, point))
        below = t.Relation(body, "≥", algebra.entrywise("+", value, rise))
        return t.asserted(t.ForAll(t.SCALAR, (symbol,), (), below, (point, slope)))

    return point.shape, is_subgradient


def applied(parser: Parser, function: Nodes, shape: t.Shape) -> tuple[t.Symbol, t.Term]:
    r"""A new symbol, and the real function's value there. It may be written as f(\cdot, y)."""
    symbol = t.Symbol("u", shape)
    arguments: Nodes = (_PLACEHOLDER,)
    if function[-1].text in GROUPING:
        written = function[-1].children
        function = function[:-1]
        arguments = tuple(_PLACEHOLDER if node.text == r"\cdot" else node for node in written)
    with parser.context.binding():
        parser.context.bind(Name(_PLACEHOLDER.text), symbol)
        body = parser.read((*function, Node("(", arguments)))
    if body.shape != t.SCALAR or shape[1] != t.ONE or not isinstance(body, t.Call | t.At):
        raise Unreadable(f"{latex(function)} is not a real function of a scalar or a vector")
    return symbol, body


def projection(parser: Parser, base: str, scripts: list[Node]) -> t.Term | None:
    """Such as Π_C(x), if the subscript is a declared set."""
    if base not in _PROJECTIONS or texts(tuple(scripts)) != ["_"]:
        return None
    projector = declared_set(parser, scripts[0].children)
    if not isinstance(projector, t.Projector):
        return None
    if parser.peek() not in GROUPING or len(split(parser.nodes[parser.place].children)) > 1:
        raise Unreadable(f"a projection needs one argument in brackets, as in {base}_C(x)")
    point = fitted_point(parser, projector, parser.take().children)
    return apply_scripts(parser, t.Call(point.shape, projector, (point,)), parser.scripts())


def membership(projector: t.DeclaredSet, point: t.Term) -> t.Relation:
    return t.Relation(t.Call(point.shape, projector, (point,)), "=", point)


def fitted_point(parser: Parser, projector: t.DeclaredSet, nodes: Nodes) -> t.Term:
    written = parser.read(nodes)
    check_size(written)
    point = parser.algebra.fitted(written, projector.shape)
    if point is None:
        raise ShapeMismatch(
            f"shape mismatch: a member of {projector.name} is {describe(projector.shape)}, "
            f"not {describe(written.shape)}"
        )
    return point


def declared_set(parser: Parser, nodes: Nodes) -> t.DeclaredSet | None:
    try:
        declaration = parser.context.find(declared_name(nodes)[0])
    except Unreadable:
        return None
    if declaration is None or not isinstance(declaration.meaning, t.DeclaredSet):
        return None
    parser.context.note_use(declaration)
    return declaration.meaning
