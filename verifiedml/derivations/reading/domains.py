"""The sets that a symbol can be declared in."""

from __future__ import annotations

from dataclasses import dataclass, field

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.algebra import number, scalar
from verifiedml.derivations.reading.indices import read_index
from verifiedml.derivations.reading.nodes import Nodes, latex, split, structure, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.sets import Membership, declared_set, read_set
from verifiedml.derivations.reading.walking import check_size, mentions_index
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.terms import ONE, SCALAR, Shape, Term

_SIGNED: dict[str, t.Order] = {
    "+": "≥",
    "≥0": "≥",
    "++": ">",
    ">0": ">",
    "-": "≤",
    "≤0": "≤",
    "--": "<",
    "<0": "<",
    "≠0": "≠",
}


@dataclass
class Domain:
    """Every entry meets the `bounds`, and is one of the `members` if there are any.

    A declared set or a subdifferential has a `membership` instead. The members of a class of
    functions are labels, for the function `labelled`.
    """

    shape: Shape
    bounds: list[tuple[t.Order, Term]] = field(default_factory=list)
    members: list[Term] = field(default_factory=list)
    is_whole: bool = False

    @classmethod
    def of_index(cls, span: t.Range, *, is_open: bool = False) -> Domain:
        low, high = (t.IndexValue(SCALAR, end) for end in (span.low, span.high))
        bounds: list[tuple[t.Order, Term]] = [("≥", low), ("≤", high)]
        return cls(SCALAR, bounds[:1] if is_open else bounds, is_whole=True)

    membership: Membership | None = None
    labelled: t.Function | None = None

    def two_numbers(self) -> tuple[int, int] | None:
        """Its members, if they are just two whole numbers."""
        ends = [end for _, end in self.bounds] if self.is_whole else self.members
        found = [index.offset for x in ends if (index := t.as_index(x)) and not index.variable]
        if len(found) != 2 or len(ends) != 2 or found[0] == found[1]:
            return None
        is_pair = not self.is_whole or found[1] == found[0] + 1
        return (found[0], found[1]) if is_pair else None

    def uses_index(self, variables: list[t.IndexVariable]) -> bool:
        terms = [bound for _, bound in self.bounds] + self.members
        terms += [self.membership(number(0, self.shape)).left] if self.membership else []
        return any(mentions_index(term, variable) for term in terms for variable in variables)

    def relations(self, variable: Term) -> list[t.Relation]:
        relations = [t.Relation(variable, order, self._filled(end)) for order, end in self.bounds]
        if self.membership:
            relations.append(self.membership(variable))
        if self.is_whole:
            relations.append(t.Relation(t.Unary(SCALAR, "floor", variable), "=", variable))
        if self.members:
            product, *others = (
                t.Binary(self.shape, "-", variable, self._filled(member)) for member in self.members
            )
            for other in others:
                product = t.Binary(self.shape, "*" if self.shape == SCALAR else "⊙", product, other)
            relations.append(t.Relation(product, "=", number(0, self.shape)))
        for relation in relations:
            check_size(relation.left)
            check_size(relation.right)
        return relations

    def _filled(self, value: Term) -> Term:
        if self.shape == SCALAR:
            return value
        if isinstance(value, t.Number):
            return number(value.value, self.shape)
        return t.Binary(self.shape, "*", value, number(1, self.shape))


def read_domain(parser: Parser, tokens: list[Token]) -> Domain:
    opening = tokens[0].text if tokens else ""
    closing = ""
    if opening in ("(", "["):
        # The brackets of a half-open interval do not match.
        last = max((at for at, token in enumerate(tokens) if token.text in (")", "]")), default=0)
        closing = tokens[last].text
        tokens = [
            tokens[0].reading("("),
            *tokens[1:last],
            tokens[last].reading(")"),
            *tokens[last + 1 :],
        ]
    nodes = structure(tokens)
    if closing and nodes:
        nodes = (nodes[0]._replace(text=opening + closing), *nodes[1:])
    return domain_of(parser, nodes)


def domain_of(parser: Parser, nodes: Nodes) -> Domain:
    """The text of an interval's node is its opening bracket, or both of its brackets."""
    if found := read_set(parser, nodes):
        declared = declared_set(parser, nodes)
        return Domain(found[0], membership=found[1], labelled=declared and declared.labelled)
    scripts = {node.text: node.children for node in nodes[1:]}
    if not nodes or len(scripts) < len(nodes) - 1 or not set(scripts) <= {"^", "_"}:
        raise _unknown(nodes)
    if texts(scripts.get("^", ())) == ["+"]:
        raise Unreadable(r"\mathbb{R}^+ is ambiguous; write \mathbb{R}_{>0} or \mathbb{R}_{\geq 0}")
    domain = Domain(_shape(parser, scripts.get("^")))
    sign = latex(scripts.get("_", ()))
    items = split(nodes[0].children)
    if nodes[0].text == r"\mathbb{R}" and (not sign or sign in _SIGNED):
        if sign == "≠0" and domain.shape != SCALAR:
            raise _unknown(nodes)
        domain.bounds = [(_SIGNED[sign], number(0))] if sign else []
    elif nodes[0].text == r"\mathbb{N}":
        raise Unreadable(r"\mathbb{N} may hold 0 or not; write 0..\infty or 1..\infty")
    elif (brackets := nodes[0].text)[0] in "([" and len(items) == 2 and not sign:
        if texts(items[0]) != ["-", r"\infty"]:
            domain.bounds.append((">" if brackets[0] == "(" else "≥", _value(parser, items[0])))
        if texts(items[1]) not in ([r"\infty"], ["+", r"\infty"]):
            domain.bounds.append(("<" if brackets[-1] in "()" else "≤", _value(parser, items[1])))
    elif nodes[0].text == r"\{" and not sign:
        for item in items:
            has_both_signs = texts(item[:1]) == [r"\pm"] and len(item) == 2
            domain.members.append(_value(parser, item[has_both_signs:]))
            if has_both_signs:
                domain.members.append(t.Unary(SCALAR, "-", domain.members[-1]))
    else:
        raise _unknown(nodes)
    return domain


def read_space(parser: Parser, nodes: Nodes) -> Shape:
    if texts(nodes) not in ([r"\mathbb{R}"], [r"\mathbb{R}", "^"]):
        raise Unreadable(rf"{latex(nodes)} is not \mathbb{{R}} or \mathbb{{R}}^d")
    return _shape(parser, nodes[1].children if nodes[1:] else None)


def _value(parser: Parser, nodes: Nodes) -> Term:
    value = scalar(parser.read(nodes), "an end or member of a set")
    if parser.algebra.unknowns:
        raise Unreadable(r"in a set, write the size of I or \mathbf{1}, as in I_d")
    return value


def _shape(parser: Parser, script: Nodes | None) -> Shape:
    if script is None:
        return SCALAR
    sizes = [read_index(parser, part) for part in split(script, (r"\times",))]
    for size in sizes:
        if size.offset < (size.variable is None) or (size.variable and size.variable.range):
            raise Unreadable("a dimension is a positive number, or a size plus a number")
    if len(sizes) > 2:
        raise Unreadable("a value has at most two dimensions; declare a family of matrices")
    return sizes[0], sizes[1] if sizes[1:] else ONE


def _unknown(nodes: Nodes) -> Unreadable:
    return Unreadable(
        rf"the set {latex(nodes)} is not read; use \mathbb{{R}}, \mathbb{{R}}^d, an interval, "
        "a finite set, a range such as 1..n, or `size` for a whole number"
    )
