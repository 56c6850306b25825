"""The directive `set`."""

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading import finite_sets
from verifiedml.derivations.reading.algebra import number
from verifiedml.derivations.reading.domains import read_space
from verifiedml.derivations.reading.indices import is_range, read_range
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Nodes, split, split_at
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Declaration, Fact, Name, Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption


def declare_sets(scope: Scope, parser: Parser, nodes: Nodes, kind: str, text: str) -> None:
    """`kind` is the word at the end, if there is one."""
    (written, *spaces), marks = split_at(nodes, (r"\subseteq", r"\subset", ":", r"\to"))
    is_class = marks == [":", r"\to"] and not kind
    if not (is_class or marks in ([r"\subseteq"], [r"\subset"])):
        raise Unreadable(
            r"write it as `set C \subseteq \mathbb{R}^d`, perhaps with `convex` or `finite`, "
            r"`set B \subseteq 1..n` or `set F: \mathbb{R}^d \to \mathbb{R}`"
        )
    for name in [declared_name(part)[0] for part in split(written)]:
        if is_class:
            _declare_class(scope, parser, name, spaces[0], spaces[1])
        elif is_range(spaces[0]) and kind != "convex":
            finite_sets.declare_indices(scope, name, _fixed_range(parser, spaces[0]), text)
        else:
            _declare_points(scope, name, read_space(parser, spaces[0]), kind, text)


def _fixed_range(parser: Parser, nodes: Nodes) -> t.Range:
    span = read_range(parser, nodes)
    if any(
        end == t.ENDLESS or (end.variable and end.variable.range) for end in (span.low, span.high)
    ):
        raise Unreadable("a set of indices lies between sizes or numbers")
    return span


def _declare_class(scope: Scope, parser: Parser, name: Name, source: Nodes, target: Nodes) -> None:
    arguments = (*(read_space(parser, part) for part in split(source, (r"\times",))), t.SCALAR)
    member = t.Function(f"member of {name}", arguments, read_space(parser, target))
    scope.declare(Declaration(name, t.DeclaredSet(str(name), (t.SCALAR,), labelled=member)))


def _declare_points(scope: Scope, name: Name, shape: t.Shape, kind: str, text: str) -> None:
    if shape[1] != t.ONE:
        raise Unreadable("a declared set holds scalars or vectors, not matrices")
    if kind == "finite":
        finite_sets.declare_points(scope, name, shape, text)
    elif kind == "convex":
        projector, symbol = t.Projector(str(name), (shape,), shape), t.Symbol("u", shape)
        nearest = t.Call(shape, projector, (t.Variable(shape, symbol),))
        statement = t.asserted(t.InClass(t.SCALAR, symbol, nearest, "projection", number(0)))
        scope.declare(declaration := Declaration(name, projector))
        scope.add([Fact(Assumption(statement, text), frozenset({declaration}), lasting=True)])
    else:
        scope.declare(Declaration(name, t.DeclaredSet(str(name), (shape,), shape)))
