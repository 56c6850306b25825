"""Telling calls from products and operators from names, before anything is declared."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.guessing.kinds import DerivativeRule
from verifiedml.derivations.guessing.mentions import Position, is_letter, lone_name, position
from verifiedml.derivations.reading.advice import is_word, letters_of
from verifiedml.derivations.reading.indices import ORDERS
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, split_at, texts
from verifiedml.derivations.vocabulary import (
    ANY_RELATION,
    BARS,
    FUNCTIONS,
    GROUPING,
    SCRIPTS,
    SIGNS,
)

DIFFERENTIALS = frozenset({r"\partial", "d", r"\mathrm{d}"})
SEPARATORS = frozenset({",", ";", ":", r"\mid", "&", "\\\\"}) | BARS

_ONE = Position("", 1)
# By the letters of their names, in any font.
_OPERATORS = {
    name: operator
    for operator, names in {
        "reduction": r"\sum \prod \max \min \sup \inf \lim \argmin \argmax argmin argmax",
        "gradient": r"\nabla \partial",
        "integral": r"\int \iint",
        "mean": "E",
        "variance": "V Var var",
        "covariance": "Cov cov",
        "probability": r"P Pr \Pr Prob",
        "of a matrix": r"tr Tr trace \det det",
        "diagonal": "diag",
        "of laws": "KL",
        "of a vector": "softmax",
    }.items()
    for name in names.split()
}
_SUBSCRIPTED = {
    **{
        rf"\{name}_{{\{end}}}": "of a matrix"
        for name in ("lambda", "sigma")
        for end in ("min", "max")
    },
    **dict.fromkeys([r"D_{\mathrm{KL}}", "D_{KL}"], "of laws"),
}


class Span(NamedTuple):
    """The range of an index. An end that is not written is None."""

    low: Position | None = None
    high: Position | None = None


@dataclass(frozen=True)
class Habits:
    """The letters that some formulas surely call, and those that they write with no bracket."""

    called: frozenset[str] = frozenset()
    bare: frozenset[str] = frozenset()
    # Those of them that also have no superscript that could be an index.
    unraised: frozenset[str] = frozenset()
    transposes_by_prime: bool = False
    derivative: DerivativeRule = "derivative"

    def is_call(self, base: str, following: Nodes) -> bool:
        if not following or following[0].text not in GROUPING:
            return False
        if following[0].text != "(":
            return is_word(base) or base.startswith(r"\mathcal")
        if _holds_arguments(following):
            return True
        if base in self.bare:
            return False
        is_named = letters_of(base) in conventions.FUNCTIONS or r"\mathcal" in base or is_word(base)
        groups = not SIGNS.isdisjoint(texts(following[0].children)) or _is_raised(following)
        is_number = base in conventions.COEFFICIENTS
        return base in self.called or is_named or not (groups or is_number)

    def is_iterate(self, base: str) -> bool:
        is_usual = letters_of(base) in conventions.ITERATES and base not in self.unraised
        return is_usual or (conventions.is_bold(base) and not conventions.is_capital(base))


def habits_of(formulas: Iterable[Nodes], around: Habits) -> Habits:
    """`around` has what the rest of the document shows."""
    called, bare, unraised = set(around.called), set(), set(around.unraised)
    waiting = list(formulas)
    while waiting:
        nodes = waiting.pop()
        for at, node in enumerate(nodes):
            if node.children and node.text != "_":
                waiting.append(node.children)
            elif is_letter(node):
                end = at + 1
                while end < len(nodes) and nodes[end].text in SCRIPTS:
                    end += 1
                following = nodes[end : end + 2]
                if not following or following[0].text != "(":
                    bare.add(node.text)
                    if "^" not in texts(nodes[at:end]):
                        unraised.add(node.text)
                elif _holds_arguments(following):
                    called.add(node.text)
    return replace(
        around, called=frozenset(called), bare=frozenset(bare), unraised=frozenset(unraised)
    )


def _is_raised(following: Nodes) -> bool:
    return len(following) > 1 and following[1].text in SCRIPTS


def _holds_arguments(following: Nodes) -> bool:
    content = following[0].children
    if len(content) == 1 or (lone_name(content) and not _is_raised(following)):
        return bool(content) and (content[0].is_number or is_letter(content[0]))
    return not SEPARATORS.isdisjoint(texts(with_paired_bars(content)))


def operator_at(nodes: Nodes, at: int, habits: Habits) -> str:
    """The kind of operator that stands there, if one does."""
    text = nodes[at].text
    letters = letters_of(text)
    operator = _OPERATORS.get(letters, "")
    if operator and len(letters) > 1:
        return operator
    if (
        texts(nodes[at + 1 : at + 3]) in (["_", "("], ["_", "["])
        and latex(nodes[at : at + 2]) in _SUBSCRIPTED
    ):
        return _SUBSCRIPTED[latex(nodes[at : at + 2])]
    if text == r"\mathcal{N}":
        return "normal"
    if text in FUNCTIONS:
        return "of a scalar"
    if not (operator or text == r"\Gamma"):
        return ""
    operand = next((node for node in nodes[at + 1 :] if node.text not in SCRIPTS), Node(""))
    bracket = operand.text
    if text == "P" and _are_arguments(operand.children):
        return ""
    if text.startswith(r"\mathbb"):
        return operator
    if text in habits.bare and bracket != "[":
        return ""
    if bracket == "[" or (bracket in GROUPING and letters != "V"):
        return operator or "of a scalar"
    return ""


def _are_arguments(content: Nodes) -> bool:
    """As in P(x), P(M - N) and P(X | Y = y), but not P(A | B), P(X = 1) or P(X > t)."""
    names = split(content, SEPARATORS | {"="})
    is_one_event = len(names) == 2 and "=" in texts(content)
    are_names = all(lone_name(name) or position(name) for name in names)
    is_term = ANY_RELATION.isdisjoint(texts(content)) and not SIGNS.isdisjoint(texts(content))
    is_plain = are_names and not is_one_event and conventions.EVENTS.isdisjoint(texts(content))
    return is_term or is_plain


def is_transposed(power: Nodes) -> bool:
    return texts(power) in ([r"\top"], ["T"], ["-", r"\top"], ["-", "T"])


def with_paired_bars(nodes: Nodes) -> Nodes:
    """A bar that is left without a partner is a separator, as in p(x | z)."""
    if BARS.isdisjoint(texts(nodes)):
        return nodes
    result: list[Node] = []
    for node in nodes:
        if node.text in BARS and node in result[:-1]:
            start = max(at for at, each in enumerate(result) if each == node)
            bracket = r"\lVert" if node.text.endswith(r"\|") else r"\lvert"
            result[start:] = [Node(bracket, tuple(result[start + 1 :]))]
        else:
            result.append(node)
    return tuple(result)


def _limit(nodes: Nodes) -> Position | None:
    """It may have a subscript, as n_0 does."""
    name = lone_name(nodes)
    is_named = name and texts(nodes[1:]) == ["_"] and not any(p.letter for p in name.positions)
    return Position(latex(nodes)) if is_named else position(nodes)


def spans_of(lower: Nodes, upper: Nodes = (), *, counts: bool = True) -> dict[str, Span]:
    """The indices that the limits of a sum or a quantifier bind.

    A letter with no range is an index only by convention, and more often where it `counts`.
    """
    spans: dict[str, Span] = {}
    items = split(lower, (",", ":", r"\dots", ".."))
    last = position(items[-1]) if {r"\dots", ".."} & set(texts(lower)) else None
    for item in items[:-1] if last else items:
        sides, orders = split_at(item, ORDERS | {r"\in"})
        ends = [position(sides[0]), *map(_limit, sides[1:])]
        span, names = Span(None, _limit(upper)), ends[:1]
        if orders == ["="]:
            span = Span(ends[1], _limit(upper) or last)
        elif orders == [r"\in"] and texts(sides[1]) in (["["], [r"\{"]):
            members = split(sides[1][0].children, (",", r"\dots"))
            is_range = len(members) != 2
            low = position(members[0]) if members[1:] else _ONE
            span = Span(low, position(members[-1])) if is_range else Span()
        elif len(orders) > 1:
            span, names = Span(ends[0], ends[-1]), ends[1:-1]
        for name in filter(None, names):
            is_usual = name.letter in (conventions.COUNTERS if counts else set("ijkl"))
            is_index = is_usual or any(span)
            if name.letter and is_index:
                spans.setdefault(name.letter, span)
    return spans
