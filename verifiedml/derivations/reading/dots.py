"""Sums, products and lists with dots, where the terms around the dots leave just one pattern.

Either the terms beside the dots differ only in whole numbers that move in step, as in a₁ + ⋯ + aₙ.
Or the last term is a formula in n that gives the two before the dots, as in 1 + 3 + ⋯ + (2n − 1).
The written terms that continue the pattern are a part of it, so a₁ + a₂ + ⋯ + aₙ is a₁ at n = 1.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Literal, NamedTuple

from verifiedml.derivations import terms as t
from verifiedml.derivations.reading.algebra import index_text, scalar
from verifiedml.derivations.reading.indices import descends, index_name, read_linear
from verifiedml.derivations.reading.linear import LinearIndex, as_linear
from verifiedml.derivations.reading.nodes import Node, Nodes, split, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.rendering import show
from verifiedml.derivations.reading.scope import Name
from verifiedml.derivations.reading.walking import parts
from verifiedml.derivations.refusals import PastLimit, Unreadable
from verifiedml.derivations.terms import SCALAR, Index, IndexVariable, Range, Term
from verifiedml.derivations.vocabulary import SIGNS

DOTS = frozenset({r"\dots", ".."})
_FIRST_POWER = Node("^", (Node("1"),))
_MAX_LEAD = 5
_MAX_FOLDED_EXPONENT = 64

_Operator = Literal["sum", "product", "max", "min"]


class Listed(NamedTuple):
    """A summand, factor or argument. The dots have no `term`.

    The term was read on trial, since the α₂ of α₁α₂⋯αₙ need not exist.
    """

    nodes: Nodes
    term: Term | None
    sign: str = "+"


@dataclass(frozen=True)
class _Pattern:
    """The term at k is `nodes`, with each `moving` name set to a value plus a slope times k.

    From left to right, k goes from `first` to `last` in steps of `way`.
    """

    nodes: Nodes
    moving: dict[Name, tuple[LinearIndex, int]]
    first: Index
    last: Index
    way: int

    def at(self, parser: Parser, k: Index) -> Term:
        with parser.context.binding():
            for name, (value, slope) in self.moving.items():
                parser.context.bind_number(name, value + LinearIndex.of(k) * slope)
            return parser.read(self.nodes)

    def gives(self, parser: Parser, k: Index, item: Listed) -> bool:
        try:
            with parser.context.trial():
                return item.term is not None and _key(self.at(parser, k)) == _key(item.term)
        except PastLimit:
            raise
        except Unreadable:
            return False


def filled_in(parser: Parser, operator: _Operator, items: list[Listed]) -> list[tuple[str, Term]]:
    """The terms with their signs, where one sum or the like stands for the dots and their kin."""
    while (
        at := next((at for at, item in enumerate(items) if item.term is None), None)
    ) is not None:
        items = _without_dots(parser, operator, items[:at], items[at].sign, items[at + 1 :])
    return [(sign, parser.read(nodes) if nodes else term) for nodes, term, sign in items if term]


def _without_dots(
    parser: Parser, operator: _Operator, before: list[Listed], sign: str, after: list[Listed]
) -> list[Listed]:
    beside = [*before[-1:], *after[:1]] if after else before[-2:]
    is_plain = len(beside) == 2 and all(item.term and item.sign == sign for item in beside)
    pattern = _pattern(parser, before, after) if is_plain and before else None
    if pattern is None:
        raise _unclear(operator)
    first, before = _extended(parser, pattern, pattern.first, -pattern.way, before[::-1], operator)
    last = pattern.last
    if after:
        last, after = _extended(parser, pattern, last, pattern.way, after, operator)
    span = Range(*(first, last)[:: pattern.way])
    # Where the dots would stand for fewer than no terms, those beside them may not be meant either.
    if (before or after) and not parser.context.order.at_most(span.low.plus(-1), span.high):
        raise Unreadable(
            f"the terms around the dots may overlap; `assume` that {index_text(span.high)} is at "
            f"least {index_text(span.low.plus(-1))}"
        )
    k = IndexVariable("k", span)
    body = pattern.at(parser, Index(k))
    if span.high == t.ENDLESS and any(_stops(part, k) for part in parts(body)):
        raise Unreadable("the dots go on past the last member; write the last term after them")
    if operator != "sum":
        scalar(body, f"a term of a {operator} with dots")
    return [
        *before[::-1],
        Listed((), reduction_of(operator, t.Binder(k), body), sign),
        *after,
    ]


def _stops(term: Term, k: IndexVariable) -> bool:
    """Whether k picks one of finitely many members or entries."""
    if isinstance(term, t.Variable):
        pairs = zip(term.indices, term.symbol.family, strict=True)
        return any(index.variable is k and span.high != t.ENDLESS for index, span in pairs)
    return isinstance(term, t.Entry) and any(i and i.variable is k for i in (term.row, term.column))


def reduction_of(operator: _Operator, binder: t.Binder, body: Term) -> Term:
    is_endless = binder.variable.range and binder.variable.range.high == t.ENDLESS
    if is_endless and (operator != "sum" or binder.conditions):
        raise Unreadable(r"without an upper end, only a plain sum is read, as in \sum_{k=0}^\infty")
    return t.Reduction(body.shape, operator, binder, body)


def monotone(parser: Parser, sides: list[Nodes], orders: list[str]) -> tuple[Term, Term, t.Binder]:
    """For a₁ ≥ a₂ ≥ ⋯ ≥ aₙ, the terms at k and after k, and the k that have one after them."""
    with parser.context.trial():
        items = [Listed(side, None if is_dots(side) else parser.read(side)) for side in sides]
    at = next(at for at, item in enumerate(items) if item.term is None)
    before, after = items[:at], items[at + 1 :]
    is_plain = before and after and all(item.term for item in after) and len(set(orders)) == 1
    if is_plain and (pattern := _in_step(parser, before[-1], after[0])):
        first, before = _extended(parser, pattern, pattern.first, -pattern.way, before[::-1], "sum")
        last, after = _extended(parser, pattern, pattern.last, pattern.way, after, "sum")
        if not (before or after):
            k = IndexVariable("k", Range(*(first, last.plus(-pattern.way))[:: pattern.way]))
            left, right = (pattern.at(parser, Index(k, n)) for n in (0, pattern.way))
            return left, right, t.Binder(k)
    raise Unreadable("a chain with dots must have one sign and one pattern; assume the rest apart")


def is_dots(nodes: Nodes) -> bool:
    return len(nodes) == 1 and nodes[0].text in DOTS


def _unclear(operator: _Operator) -> Unreadable:
    command = {"product": "prod"}.get(operator, operator)
    return Unreadable(f"the terms around the dots show no clear pattern; write it with \\{command}")


def _extended(
    parser: Parser,
    pattern: _Pattern,
    end: Index,
    way: int,
    items: list[Listed],
    operator: _Operator,
) -> tuple[Index, list[Listed]]:
    """Takes in the items that go on from the first, which is the term at `end`. The rest stay."""
    edge, *rest = items
    # The term before other dots belongs to those.
    cut = next((at - 1 for at, item in enumerate(rest) if at and item.term is None), len(rest))
    rest, beyond = rest[:cut], rest[cut:]
    while rest and rest[0].sign == edge.sign and pattern.gives(parser, end.plus(way), rest[0]):
        edge, end = rest.pop(0), end.plus(way)
    # In a₀ − a₁ − ⋯ − aₙ the first term is apart. Any other that looks related spoils the pattern.
    if rest and not (len(rest) == 1 and way != pattern.way and edge.sign == "-" != rest[0].sign):
        is_near = any(pattern.gives(parser, end.plus(way * n), rest[0]) for n in (1, 2, 3))
        if is_near or (rest[0].nodes and _Alignment(parser).of(*_by_length(rest[0], edge))):
            raise _unclear(operator)
    return end, rest + beyond


def _by_length(*items: Listed) -> list[Nodes]:
    return sorted((item.nodes for item in items), key=len)


def _pattern(parser: Parser, before: list[Listed], after: list[Listed]) -> _Pattern | None:
    if after:
        found = _in_step(parser, before[-1], after[0])
        return found or next(_from_last(parser, before, after[0]), None)
    earlier, later = before[-2:]
    # In r_t + γ r_{t+1} + ⋯, the first term has γ⁰.
    is_discounted = (
        len(later.nodes) == len(earlier.nodes) + 1 and later.nodes[1] == earlier.nodes[0]
    )
    if is_discounted := is_discounted and later.nodes[0].is_name and "_" in texts(earlier.nodes):
        earlier = earlier._replace(nodes=(later.nodes[0], Node("^", (Node("0"),)), *earlier.nodes))
    found = _in_step(parser, earlier, later)
    if found is None or found.way != 1 or found.last != found.first.plus(1):
        return None
    # Two numbers such as 1, 2 begin many sequences, so a third term must bear the pattern out.
    is_borne_out = len(before) > 2 and found.gives(parser, found.first.plus(-1), before[-3])
    if not (
        is_borne_out or is_discounted or (len(found.moving) == 1 and "_" in texts(found.nodes))
    ):
        return None
    return replace(found, first=found.last, last=t.ENDLESS)


def _in_step(parser: Parser, left: Listed, right: Listed) -> _Pattern | None:
    alignment = _Alignment(parser)
    nodes = alignment.of(left.nodes, right.nodes)
    # A subscript leads if there is one, since it must come out as a plain index.
    for lead in sorted(alignment.holes, key=lambda hole: not hole.is_subscript) if nodes else ():
        first, last, distance = lead.left.index, lead.right.index, lead.right - lead.left
        if not (nodes and first and last):
            continue
        moving, slopes = {}, (1, -1, 2, -2) if distance.multiples else (1, -1)
        for hole in alignment.holes:
            slope = next((n for n in slopes if distance * n == hole.right - hole.left), None)
            if slope is None:
                return None
            moving[hole.name] = hole.left - lead.left * slope, slope
        way = _way(parser, first, last)
        return _Pattern(nodes, moving, first, last, way) if way else None
    return None


def _way(parser: Parser, first: Index, last: Index) -> int | None:
    """1 if the dots count up, and −1 if down. Between unrelated indices they count up."""
    at_most = parser.context.order.at_most
    if descends(first, last):
        return -1
    if at_most(first, last.plus(1)):
        return 1
    if at_most(last, first.plus(1)):
        return -1
    return 1 if last.variable else None


def _from_last(parser: Parser, before: list[Listed], last: Listed) -> Iterator[_Pattern]:
    variables = _variables(parser, last.nodes)
    for name, end in variables.items() if len(before) > 1 else ():
        others = [Index(None), *(index for index in variables.values() if index != end)]
        for first in (origin.plus(n) for origin in others for n in range(_MAX_LEAD + 1)):
            pattern = _Pattern(last.nodes, {name: (LinearIndex({}), 1)}, first, end, 1)
            if all(pattern.gives(parser, first.plus(-n), before[-1 - n]) for n in (0, 1)):
                yield pattern


def _variables(parser: Parser, nodes: Nodes) -> dict[Name, Index]:
    found = {}
    for node in nodes:
        name = index_name((node,))
        declared = parser.context.find(name) if name else None
        if name and declared and isinstance(declared.meaning, Index):
            found[name] = declared.meaning
        found |= _variables(parser, node.children)
    return found


class _Hole(NamedTuple):
    name: Name
    left: LinearIndex
    right: LinearIndex
    is_subscript: bool


class _Alignment:
    """What two terms have in common, with a hole wherever they have different whole numbers."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self.holes: list[_Hole] = []

    def of(self, left: Nodes, right: Nodes, *, is_subscript: bool = False) -> Nodes | None:
        if left == right:
            return left
        if hole := self._hole(left, right, is_subscript):
            return (hole,)
        pairs: list[tuple[Nodes, Nodes]]
        if "," in texts(left) and texts(left).count(",") == texts(right).count(","):
            comma = (Node(","),), (Node(","),)
            pairs = [
                p for pair in zip(split(left), split(right), strict=True) for p in (comma, pair)
            ][1:]
        elif len(left) == len(right) == 1:
            if left[0].text != right[0].text or not (left[0].children and right[0].children):
                return None
            is_subscript |= left[0].text == "_"
            inside = self.of(left[0].children, right[0].children, is_subscript=is_subscript)
            return inside and (Node(left[0].text, inside),)
        else:
            left, right = _with_powers(left, right), _with_powers(right, left)
            if len(left) != len(right):
                return None
            pairs = [((a,), (b,)) for a, b in zip(left, right, strict=True)]
        pieces = [self.of(a, b, is_subscript=is_subscript) for a, b in pairs]
        return None if None in pieces else tuple(node for piece in pieces for node in piece or ())

    def _hole(self, left: Nodes, right: Nodes, is_subscript: bool) -> Node | None:
        # The brackets of x^{(1)} belong to the name.
        if texts(left) == texts(right) == ["("]:
            return None
        if self._is_arithmetic(left) and self._is_arithmetic(right):
            with suppress(Unreadable):
                values = read_linear(self._parser, left), read_linear(self._parser, right)
                name = Name(rf"\dots{len(self.holes)}")
                self.holes.append(_Hole(name, *values, is_subscript))
                return Node(name.base)
        return None

    def _is_arithmetic(self, nodes: Nodes) -> bool:
        """Whether they are sums of numbers, sizes and indices. In a_{i1}, nothing is multiplied."""
        names = {name.base for name in _variables(self._parser, nodes)}
        is_spaced = all(
            SIGNS & {a.text, b.text} or (a.is_number and not b.is_number)
            for a, b in pairwise(nodes)
        )
        return is_spaced and all(
            self._is_arithmetic(node.children)
            if node.text == "("
            else node.is_number or node.text in SIGNS | names
            for node in nodes
        )


def _with_powers(nodes: Nodes, model: Nodes) -> Nodes:
    """With ^1 where only the model has a power."""
    result = list(nodes)
    for at, node in enumerate(model):
        if node.text == "^" and at <= len(result) and texts(tuple(result[at : at + 1])) != ["^"]:
            result.insert(at, _FIRST_POWER)
    return tuple(result)


def _key(term: Term) -> tuple[Fraction, dict[str, int]]:
    """A number and powers whose product is the term, so that r¹/1 and r have the same key."""
    match term:
        case t.Number() if term.shape == SCALAR:
            return term.value, {}
        case t.Binary(operator="*" | "/") if SCALAR in (term.left.shape, term.right.shape):
            (a, left), (b, right) = _key(term.left), _key(term.right)
            way, powers = (1 if term.operator == "*" else -1), Counter(left)
            powers.update({base: way * n for base, n in right.items()})
            if b:
                return a * b**way, {base: n for base, n in powers.items() if n}
        case t.Binary(operator="^"):
            (a, base), (n, symbolic) = _key(term.left), _key(term.right)
            if a == 1 and not base:
                return a, base
            if a and not symbolic and n.denominator == 1 and abs(n) <= _MAX_FOLDED_EXPONENT:
                return a ** int(n), {name: power * int(n) for name, power in base.items() if n}
        case t.Unary(operator="exp") if not _key(term.argument)[0]:
            return Fraction(1), {}
        case t.Unary() if term.operator != "-":
            return Fraction(1), {f"{term.operator}{_key(term.argument)}": 1}
    linear = as_linear(term)
    if linear and not linear.multiples:
        return Fraction(linear.constant), {}
    return Fraction(1), {show(linear.term if linear else term): 1}
