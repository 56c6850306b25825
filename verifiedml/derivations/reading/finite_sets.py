r"""Finite sets, as in \frac{1}{|B|} \sum_{i \in B}. They are written out as sums over indices."""

from dataclasses import dataclass
from typing import Literal

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import number, scalar
from verifiedml.derivations.reading.indices import index_name
from verifiedml.derivations.reading.names import declared_name
from verifiedml.derivations.reading.nodes import Nodes, latex, split_at, texts
from verifiedml.derivations.reading.open_bodies import open_body
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.scope import Declaration, Fact, FiniteSet, Name, Scope
from verifiedml.derivations.reading.scripts import apply_scripts
from verifiedml.derivations.reading.walking import mentions, mentions_index
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import SCALAR, Term
from verifiedml.derivations.vocabulary import SCRIPTS

_OPERATORS: dict[str, Literal["sum", "product", "max", "min"]] = {
    r"\sum": "sum",
    r"\prod": "product",
    r"\max": "max",
    r"\sup": "max",
    r"\min": "min",
    r"\inf": "min",
}


@dataclass(frozen=True)
class _Running:
    """An index over the set's family, and the family's member there."""

    binder: t.Binder
    member: Term

    @classmethod
    def over(cls, declared: FiniteSet, name: str) -> "_Running":
        index, family = t.IndexVariable(name, declared.family.family[0]), declared.family
        return cls(t.Binder(index), t.Variable(family.shape, family, (t.Index(index),)))

    def indicator(self, *, is_inside: bool = True) -> Term:
        test = t.Relation(self.member, ">", number(0))
        return t.Cases(SCALAR, ((test, number(int(is_inside))),), number(int(not is_inside)))


def declare_indices(scope: Scope, name: Name, span: t.Range, text: str) -> None:
    declared = FiniteSet(t.Symbol(f"{name} (where positive)", SCALAR, (span,)), has_indices=True)
    _declare(scope, name, declared, Assumption(t.Relation(_size(declared), "≥", number(1)), text))


def declare_points(scope: Scope, name: Name, shape: t.Shape, text: str) -> None:
    span = t.Range(t.ONE, t.Index(t.IndexVariable(f"|{name}|")))
    declared = FiniteSet(t.Symbol(str(name), shape, (span,)), has_indices=False)
    first, second = _Running.over(declared, "i"), _Running.over(declared, "j")
    apart = t.IndexCondition(t.Index(first.binder.variable), "≠", t.Index(second.binder.variable))
    binders = first.binder, t.Binder(second.binder.variable, (apart,))
    distinct = Assumption(t.Relation(first.member, "≠", second.member), text, binders)
    _declare(scope, name, declared, distinct)


def _declare(scope: Scope, name: Name, declared: FiniteSet, fact: Assumption) -> None:
    scope.declare(declaration := Declaration(name, declared))
    scope.add([Fact(fact, frozenset({declaration}), lasting=True)])


def _named(parser: Parser, nodes: Nodes) -> FiniteSet | None:
    candidates = parser.context.candidates(nodes[0].text) if nodes else ()
    if not any(isinstance(each.meaning, FiniteSet) for each in candidates):
        return None
    is_name = SCRIPTS.issuperset(texts(nodes[1:]))
    declaration = parser.context.find(declared_name(nodes)[0]) if is_name else None
    if declaration is None or not isinstance(declaration.meaning, FiniteSet):
        return None
    parser.context.note_use(declaration)
    return declaration.meaning


def _size(declared: FiniteSet) -> Term:
    if not declared.has_indices:
        return t.IndexValue(SCALAR, declared.family.family[0].high)
    running = _Running.over(declared, "i")
    return t.Reduction(SCALAR, "sum", running.binder, running.indicator())


def cardinality(parser: Parser, bar: str, enclosed: Nodes) -> Term | None:
    """|S|, after its opening bar. `enclosed` is what stands in \\lvert and \\rvert."""
    rest = parser.nodes[parser.place :]
    if not enclosed and bar not in texts(rest):
        return None
    inside = enclosed or rest[: texts(rest).index(bar)]
    declared = None if bar.endswith((r"\|", "Vert")) else _named(parser, inside)
    if declared is None:
        return None
    parser.place += 0 if enclosed else len(inside) + 1
    return apply_scripts(parser, _size(declared), parser.scripts())


def reduction(parser: Parser, name: str) -> Term | None:
    """What follows \\sum and its like, if it runs over a finite set."""
    if parser.peek() != "_" or name not in _OPERATORS:
        return None
    sides, signs = split_at(parser.nodes[parser.place].children, (r"\in", r"\notin"))
    declared = _named(parser, sides[1]) if len(signs) == 1 else None
    if declared is None:
        return None
    operator, bound, is_inside = _OPERATORS[name], index_name(sides[0]), signs == [r"\in"]
    is_read = operator == "sum" if declared.has_indices else is_inside
    if bound is None or len(parser.scripts()) > 1 or not is_read:
        raise Unreadable(
            rf"{name} over {latex(sides[1])} is not read; take one variable, and over indices \sum"
        )
    running = _Running.over(declared, str(bound))
    index, point = running.binder.variable, t.Symbol(str(bound), declared.family.shape)
    with parser.context.binding():
        parser.context.bind(bound, t.Index(index) if declared.has_indices else point)
        body = open_body(parser, [sides[0]])
    *leading, last = parser.last_factors
    parser.has_loose_end = bool(leading) and not (
        mentions(last, point) or mentions_index(last, index)
    )
    if operator != "sum":
        scalar(body, f"the body of {name}")
        parser.refuse_loose_end(name)
    if declared.has_indices:
        body = t.Binary(body.shape, "*", running.indicator(is_inside=is_inside), body)
    else:
        body = t.At(body.shape, body, point, running.member)
    return t.Reduction(body.shape, operator, running.binder, body)
