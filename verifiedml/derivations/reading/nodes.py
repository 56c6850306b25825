"""The tree that TeX would typeset: brackets, scripts, fractions, numbers and decorated letters."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from verifiedml.derivations.documents.tokens import FAULT, Stream, Token
from verifiedml.derivations.reading.cleaning import MIXED_TEXT, TEXT
from verifiedml.derivations.refusals import (
    MAX_DIGITS,
    MAX_NESTING,
    MAX_TERM_SIZE,
    PastLimit,
    Unreadable,
    too_deep,
    too_large,
)
from verifiedml.derivations.vocabulary import (
    ACCENTS,
    ANY_RELATION,
    BARS,
    BRACKETS,
    CLOSERS,
    EVALUATED_AT,
    EXTREMES,
    FONTS,
    GAPS,
    GIVEN_BARS,
    INTEGRALS,
    MATRIX,
    NAMED_OPERATORS,
    OPERATORS,
    OPTIMISERS,
    RESERVED,
    ROW_BREAK,
    SCRIPTS,
    SIGNS,
)

# Rows and columns are a matrix only in brackets. Without, they may just lay a formula out.
_GRID = r"\begin{array}"
_MATRIX_BRACKETS = {
    "{pmatrix}": "(",
    "{bmatrix}": "[",
    "{vmatrix}": r"\lvert",
    "{matrix}": "",
    "{smallmatrix}": "",
    "{array}": "",
}
_DIGITS = frozenset("0123456789")
_AFTER_ARG = EXTREMES - OPTIMISERS
_FONT_SWITCHES = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\cal": r"\mathcal", r"\sf": r"\mathsf"}
_INFIXES = {r"\over": r"\frac", r"\choose": r"\binom"}
_TRANSPOSES = frozenset({r"\mathrm{T}", r"\mathsf{T}", r"\mathrm{\top}", r"\mathsf{\top}"})
# What follows the 2 of 2e-3, in any font. A difference is written 2e - 3.
_E = r" ?(\\mathrm ?|\\text ?|\\mathtt ?)?\{?(\\rm )?[eE]\}?"
_EXPONENT = re.compile(_E + r"(\\text)?\{?[-+]?\}?\d")
_TIMES_E = re.compile(_E + r"[ ^{]*[-+]")
_EVALUATING_BARS = GIVEN_BARS - {r"\mid"} | {EVALUATED_AT}
_GREEK_REDUCTIONS = {r"\Sigma": r"\sum", r"\Pi": r"\prod"}
_BESIDE_A_GAP = OPERATORS | ANY_RELATION | GAPS | {",", ":", ROW_BREAK}


class Node(NamedTuple):
    """A bracket or script holds its content as `children`, and \\frac its two parts."""

    text: str
    children: tuple[Node, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.text[-1:] in _DIGITS and self.text[0] != "\\"

    @property
    def is_name(self) -> bool:
        text = self.text
        return (text.isalpha() or text[:1] == "\\") and text not in RESERVED


Nodes: TypeAlias = tuple[Node, ...]


def structure(tokens: Sequence[Token]) -> Nodes:
    for token in tokens:
        if token.text.startswith(FAULT):
            raise Unreadable(token.text.removeprefix(FAULT))
    if len(tokens) > 4 * MAX_TERM_SIZE:
        raise too_large()
    return _Builder(tokens).sequence("")


def latex(nodes: Sequence[Node]) -> str:
    """For messages, and for comparing the scripts that are part of a name."""
    text = ""
    for node in nodes:
        if text[-1:].isalpha() and node.text[:1].isalpha() and "\\" in text:
            text += " "
        inside = latex(node.children)
        if node.text in BRACKETS:
            space = " " if node.text[-1].isalpha() else ""
            text += f"{node.text}{space}{inside}{BRACKETS[node.text]}{space}"
        elif node.text in ("^", "_"):
            text += node.text + (inside if len(inside) == 1 else f"{{{inside}}}")
        else:
            text += node.text + inside
    return text.strip()


def split(nodes: Nodes, separators: Collection[str] = (",",)) -> list[Nodes]:
    return split_at(nodes, separators)[0]


def split_at(nodes: Nodes, separators: Collection[str]) -> tuple[list[Nodes], list[str]]:
    """The parts, and the separators between them."""
    cuts = [place for place, node in enumerate(nodes) if node.text in separators]
    parts = [nodes[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(nodes)], strict=True)]
    return parts, [nodes[place].text for place in cuts]


def texts(nodes: Nodes) -> list[str]:
    return [node.text for node in nodes]


class _Builder:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.stream = Stream(tokens)
        self.depth = 0

    def sequence(self, closer: str, *, keep_layout: bool = False) -> Nodes:
        nodes: list[Node] = []
        while not (self.stream.accept(closer) if closer else not self.stream):
            text = self.stream.peek()
            if not text:
                raise Unreadable(f"a closing {closer} is missing")
            if text in GAPS or text == ROW_BREAK:
                self._layout(nodes, keep=keep_layout and text != r"\quad")
            elif text in ("(", "[") and texts(tuple(nodes[-1:])) == [r"\in"]:
                nodes.append(self._interval())
            elif text == "{":
                nodes += self._invisible_group(nodes)
            elif text in _DIGITS or (text == "." and self.stream.peek(1) in _DIGITS):
                nodes.append(self._number())
            elif text == "." and self.stream.peek(1) == ".":
                while self.stream.accept("."):
                    pass
                nodes.append(Node(".."))
            else:
                nodes += self._item()
        found = texts(tuple(nodes))
        if not _GREEK_REDUCTIONS.keys().isdisjoint(found):
            nodes = _with_greek_reductions(nodes)
        if "^" in found and not _EVALUATING_BARS.isdisjoint(found):
            nodes = _with_bracketed_ends(nodes)
            found = texts(tuple(nodes))
        while r"\arg" in found[:-1] and found[(at := found.index(r"\arg")) + 1] in _AFTER_ARG:
            is_max = found[at + 1] in (r"\max", r"\sup")
            nodes[at : at + 2] = [Node(r"\argmax" if is_max else r"\argmin")]
            found = texts(tuple(nodes))
        if infix := next((text for text in found if text in _INFIXES), None):
            cut = found.index(infix)
            parts = Node("{", tuple(nodes[:cut])), Node("{", tuple(nodes[cut + 1 :]))
            return (Node(_INFIXES[infix], parts),)
        return with_double_bars(nodes) if "|" in found else tuple(nodes)

    def _interval(self) -> Node:
        """Its brackets need not match. Then both are its text."""
        opening, depth, content = self.stream.take().text, 0, []
        while self.stream and (depth or self.stream.peek() not in (")", "]")):
            content.append(self.stream.take())
            depth += (content[-1].text in "([") - (content[-1].text in ")]")
        if not self.stream:
            raise Unreadable(f"a closing {BRACKETS[opening]} is missing")
        closing, inner = self.stream.take().text, _Builder(content)
        inner.depth = self.depth + 1
        if inner.depth > MAX_NESTING:
            raise too_deep()
        return Node(opening + closing.replace(BRACKETS[opening], ""), inner.sequence(""))

    def _layout(self, nodes: list[Node], *, keep: bool) -> None:
        text, following = self.stream.take().text, self.stream.peek()
        if keep:
            nodes.append(Node(text))
        elif not (
            text == "&"
            or not nodes
            or not following
            or nodes[-1].text in _BESIDE_A_GAP
            or following in _BESIDE_A_GAP
            or following in CLOSERS
            or following.startswith((TEXT, MIXED_TEXT[0]))
        ):
            raise Unreadable(rf"only {text} stands between two terms; for a product, write \cdot")

    def _invisible_group(self, before: list[Node]) -> Nodes:
        """Braces do not show on the page, so they are not brackets."""
        content = self._item()
        outside_bars = [node for part in split(content, BARS)[::2] for node in part]
        if any(node.text in SIGNS for node in outside_bars[1:]):
            following = self.stream.peek()
            opens = not before or before[-1].text in ANY_RELATION | {"+", ",", "&", ROW_BREAK}
            ends = (
                following in _BESIDE_A_GAP | CLOSERS | {""} and following not in OPERATORS - SIGNS
            )
            if not ((opens or content[0].text in SIGNS) and ends):
                raise Unreadable(f"braces do not show as brackets; write ({latex(content)})")
        return content

    def _number(self) -> Node:
        stream = self.stream
        text = stream.take().text
        while (
            stream.peek() in _DIGITS
            or (stream.peek() == "." and "." not in text and stream.peek(1) in _DIGITS)
        ) and not stream.waiting[-1].spaced:
            text += stream.take().text
            if len(text) > MAX_DIGITS:
                raise PastLimit(f"a number has more than {MAX_DIGITS} digits")
        if stream.peek()[:1] in ("e", "E", "{", "\\"):
            ahead = "".join(token.with_space for token in stream.waiting[:-10:-1])
            if _EXPONENT.match(ahead) or (text == "1" and _TIMES_E.match(ahead)):
                raise Unreadable(
                    rf"write {text}e-3 as {text} \cdot 10^{{-3}}, or a product with \cdot"
                )
        return Node(text)

    def _argument(self) -> Nodes:
        if self.stream.peek() in CLOSERS or self.stream.peek() in ("", "^", "_"):
            raise Unreadable("a command or script lacks its argument")
        if self.stream.peek() in BRACKETS and self.stream.peek() != "{":
            raise Unreadable(
                f"put braces around the argument that starts with {self.stream.peek()}"
            )
        return self._item()

    def _item(self) -> Nodes:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_deep()
        nodes = self._nodes_of(self.stream.take().text)
        self.depth -= 1
        return nodes

    def _nodes_of(self, text: str) -> Nodes:
        if text == "{":
            font = _FONT_SWITCHES.get(self.stream.peek())
            if font:
                self.stream.take()
                return _decorated(font, self.sequence("}"))
            return self.sequence("}")
        if text in BRACKETS:
            inside = self.sequence(BRACKETS[text])
            if [text] == texts(inside) == [r"\lvert"]:  # a norm, with each of its bars sized
                return (Node(r"\lVert", inside[0].children),)
            if texts(inside) == [_GRID] and text in ("(", "[", r"\lvert"):
                inside = (Node(MATRIX, inside[0].children),)
            return (Node(text, inside),)
        if text in CLOSERS:
            raise Unreadable(f"the bracket {text} has no partner")
        if text in ("^", "_"):
            return self._script(text)
        if text[0] != "\\":
            return (Node(text),)
        if text in (r"\frac", r"\binom"):
            return (Node(text, (Node("{", self._argument()), Node("{", self._argument()))),)
        if text == r"\sqrt":
            degree = (Node("[", self.sequence("]")),) if self.stream.accept("[") else ()
            return (Node(text, (*degree, Node("{", self._argument()))),)
        if text in FONTS or text in ACCENTS:
            return _decorated(text, self._argument())
        if text == r"\substack" and self.stream.accept("{"):
            rows = self.sequence("}", keep_layout=True)
            return tuple(Node(",") if node.text == ROW_BREAK else node for node in rows)
        if text == r"\begin{cases}":
            return (Node(r"\cases", self.sequence(r"\end{cases}", keep_layout=True)),)
        if text == MIXED_TEXT[0]:
            return self.sequence(MIXED_TEXT[1])
        if text.removeprefix(r"\begin") in _MATRIX_BRACKETS:
            return self._matrix(text.removeprefix(r"\begin"))
        if text.startswith(r"\begin{"):
            raise Unreadable(f"{text} is not supported")
        if text.startswith(TEXT):
            return (Node(upright_name(text[len(TEXT) : -1])),)
        return (Node(text),)

    def _matrix(self, name: str) -> Nodes:
        if name == "{array}":
            self.stream.optional_argument()
            self.stream.argument()
        cells, bracket = self.sequence(rf"\end{name}", keep_layout=True), _MATRIX_BRACKETS[name]
        return (Node(bracket, (Node(MATRIX, cells),)) if bracket else Node(_GRID, cells),)

    def _script(self, mark: str) -> Nodes:
        lone_digit = self.stream.peek() in _DIGITS
        content = self._argument()
        if lone_digit and self.stream.peek() in _DIGITS and not self.stream.waiting[-1].spaced:
            raise Unreadable(f"only one digit follows {mark} without braces; write {mark}{{...}}")
        if not content:
            return ()
        return _superscripts(content) if mark == "^" else (Node(mark, content),)


def upright_name(word: str) -> str:
    name = NAMED_OPERATORS.get(word) or rf"\mathrm{{{word}}}"
    return r"\top" if name in _TRANSPOSES else name


def _superscripts(content: Nodes) -> Nodes:
    """Takes apart those that share one place, as in w^{*2} and x^{(i)\\top}."""
    first, last = content[0].text, content[-1].text
    if len(content) > 8 or set(texts(content)) <= {"*", r"\star"}:
        return (Node("^", content),)
    if first == r"\prime":
        return (Node("'"), *(_superscripts(content[1:]) if content[1:] else ()))
    if len(content) > 1 and first in ("*", r"\star"):
        return (Node("^", content[:1]), *_superscripts(content[1:]))
    if len(content) == 2 and first != "-" and last == r"\top":
        return Node("^", content[:1]), Node("^", content[1:])
    if texts(content) == ["(", "T"] and len(content[0].children) == 1:
        return Node("^", content[:1]), Node("^", content[1:])
    return (Node("^", content),)


def _decorated(command: str, content: Nodes) -> Nodes:
    """A font or accent becomes part of the name: \\hat{w_i} is \\hat{w} with the subscript i."""
    outside = {"_"} if command in ACCENTS else SCRIPTS
    end = len(content)
    while end > 1 and content[end - 1].text in outside:
        end -= 1
    if not content or any(node.children or node.text in SIGNS for node in content[:end]):
        raise Unreadable(f"{command} is read only as part of a name, not on {latex(content)}")
    word = "".join(texts(content[:end]))
    is_derivative = command in FONTS and word in (r"\nabla", r"\partial")
    if len(content[:end]) == 1 and (word in EXTREMES or is_derivative):
        name = word
    elif command == r"\mathrm":
        name = upright_name(word)
    elif command == r"\mathbf" and word.partition("{")[0] in ACCENTS:
        accent, _, rest = word.partition("{")
        name = rf"{accent}{{\mathbf{{{rest}}}"
    else:
        name = f"{command}{{{word}}}"
    return (Node(r"\top" if name in _TRANSPOSES else name), *content[end:])


def _with_greek_reductions(nodes: list[Node]) -> list[Node]:
    """Σ and Π are typed for the sum and the product. With limits such as i = 1 and n, they are."""
    result = list(nodes)
    for place, node in enumerate(nodes):
        limits = {script.text: script.children for script in nodes[place + 1 : place + 3]}
        has_limits = limits.keys() == {"_", "^"} and texts(limits["_"])[1:2] == ["="]
        if has_limits and node.text in _GREEK_REDUCTIONS:
            result[place] = Node(_GREEK_REDUCTIONS[node.text])
    return result


def _with_bracketed_ends(nodes: list[Node]) -> list[Node]:
    """F|_a^b is [F]_a^b, where the bar closes no other and F is plainly the product before it."""
    result: list[Node] = []
    for place, node in enumerate(nodes):
        before, following = texts(tuple(result)), set(texts(tuple(nodes[place + 1 : place + 3])))
        is_lone = node.text in _EVALUATING_BARS and before.count(node.text) % 2 == 0
        if is_lone and following == {"_", "^"} and before:
            start = max((at + 1 for at, text in enumerate(before) if text in SIGNS), default=0)
            is_apart = start <= 1 or not INTEGRALS.keys().isdisjoint(before[:start])
            if is_apart and before[start:] and INTEGRALS.keys().isdisjoint(before[start:]):
                result[start:] = [Node("[", tuple(result[start:]))]
                continue
        result.append(node)
    return result


def with_double_bars(nodes: list[Node]) -> Nodes:
    """||x|| is a norm, where every bar comes doubled."""
    result: list[Node] = []
    for node in nodes:
        if node.text == "|" and result and result[-1].text == "|":
            result[-1] = Node(r"\|")
        else:
            result.append(node)
    return tuple(nodes if any(node.text == "|" for node in result) else result)
