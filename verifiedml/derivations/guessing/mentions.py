"""A name as a formula writes it: which scripts are part of it, and which are indices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from verifiedml.derivations.guessing import conventions
from verifiedml.derivations.reading.advice import is_word, letters_of
from verifiedml.derivations.reading.indices import index_parts
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, texts
from verifiedml.derivations.vocabulary import GREEK, SCRIPTS, SIGNS

_NO_NAMES = frozenset(
    [rf"\mathbb{{{letter}}}" for letter in "RNZ"]
    + [rf"\mathrm{{{word}}}" for word in ("and", "or", "if", "const", "constant")]
)
_LABELS = frozenset({"*", r"\star", "+", "-", r"\dagger", r"\pi", r"\circ"})


class Position(NamedTuple):
    """An index as written: a letter, or none, plus a whole number."""

    letter: str
    offset: int = 0

    def plus(self, shift: int) -> Position:
        return Position(self.letter, self.offset + shift)

    def __str__(self) -> str:
        if not self.letter:
            return str(self.offset)
        return f"{self.letter}{self.offset:+}" if self.offset else self.letter

    @property
    def nodes(self) -> Nodes:
        if not self.letter:
            return (Node(str(self.offset)),)
        name = Node(self.letter.rstrip("'")), *[Node("'")] * self.letter.count("'")
        shift = Node("-" if self.offset < 0 else "+"), Node(str(abs(self.offset)))
        return (*name, *shift) if self.offset else name


def is_letter(node: Node) -> bool:
    """Whether it could be declared: a letter or a word, in any font."""
    text = node.text
    is_known = text[0:1] != "\\" or text.partition(" ")[0] in GREEK or "{" in text
    return node.is_name and is_known and not node.children and text not in _NO_NAMES


def position(nodes: Nodes) -> Position | None:
    found, offset = texts(nodes), 0
    if len(found) == 1 and found[0].isdecimal():
        return Position("", int(found[0]))
    if len(found) > 2 and found[-2] in SIGNS and found[-1].isdecimal():
        found, offset = found[:-2], int("".join(found[-2:]))
    if found == [r"\infty"]:
        return Position(found[0])
    if found and is_letter(nodes[0]) and "{" not in found[0] and set(found[1:]) <= {"'"}:
        return Position("".join(found), offset)
    return None


@dataclass(frozen=True)
class Mention:
    """`labels` are the scripts that are no indices. `written` is all of it."""

    base: str
    labels: Nodes = ()
    lower: tuple[Position, ...] = ()
    upper: tuple[Position, ...] = ()
    is_bracketed: bool = False
    written: str = ""

    @property
    def positions(self) -> tuple[Position, ...]:
        return self.lower + self.upper

    @cached_property
    def stem(self) -> str:
        """What x_0, x_t and x_{t+1} have in common."""
        return self.indexed_by(["#"] * len(self.positions))

    @cached_property
    def spelling(self) -> str:
        """The same for x_{ij} and x_{i,j}."""
        return self.indexed_by(list(map(str, self.positions)))

    def indexed_by(self, indices: list[str]) -> str:
        lower, upper = (",".join(indices[: len(self.lower)]), ",".join(indices[len(self.lower) :]))
        upper = f"({upper})" if self.is_bracketed else upper
        scripts = [
            mark + (text if len(text) == 1 else f"{{{text}}}")
            for mark, text in (("_", lower), ("^", upper))
            if text
        ]
        return self.base + latex(self.labels) + "".join(scripts)

    def wholes(self) -> Iterator[tuple[Mention, int]]:
        """What it may be an entry of, each with the number of indices that choose the entry."""
        for count in (1, 2)[: len(self.lower)]:
            yield replace(self, lower=self.lower[:-count]), count


@lru_cache(maxsize=4096)
def mention(
    base: str, scripts: Nodes, *, is_iterate: bool = False, is_called: bool = False
) -> tuple[Mention, Nodes]:
    """The name, and the scripts that are left: powers and transposes."""
    name, own, rest = Mention(base), [], []
    for script in scripts:
        content = script.children
        is_bracketed = texts(content) == ["("]
        indices = _positions(content[0].children if is_bracketed else content)
        if script.text == "_" and indices and not is_bracketed:
            name = replace(name, lower=indices)
        elif (
            script.text == "^" and indices and (is_bracketed or _counts(indices, is_iterate, name))
        ):
            name = replace(name, upper=indices, is_bracketed=is_bracketed)
        elif script.text != "^" or _is_label(content) or (is_called and content[-1].is_name):
            name = replace(name, labels=(*name.labels, script))
        else:
            rest.append(script)
            continue
        own.append(script)
    return replace(name, written=latex([Node(base), *own])), tuple(rest)


def _positions(script: Nodes) -> tuple[Position, ...]:
    found = [position(part) for part in index_parts(script, 2)]
    return tuple(filter(None, found)) if all(found) and len(found) <= 3 else ()


def _counts(indices: tuple[Position, ...], is_iterate: bool, name: Mention) -> bool:
    letter, offset = indices[0]
    is_index = letter in conventions.INDICES or (not letter and offset == 0)
    is_iterate |= bool(name.lower) and letter in ("s", "t") and name.base != r"\lambda"
    return is_iterate and len(indices) == 1 and is_index


def _is_label(script: Nodes) -> bool:
    first = script[0]
    if first.text == "(":
        return len(script) == 1 and len(first.children) == 1
    return len(script) == 1 and (
        first.text in _LABELS or (is_letter(first) and is_word(first.text))
    )


def lone_name(nodes: Nodes) -> Mention | None:
    """The name that is all of `nodes`, if one is."""
    if not (nodes and is_letter(nodes[0]) and SCRIPTS.issuperset(texts(nodes[1:]))):
        return None
    base = nodes[0].text
    name, rest = mention(base, nodes[1:], is_iterate=letters_of(base) in conventions.ITERATES)
    return None if rest else name


def every_node(nodes: Nodes) -> Iterator[Node]:
    for node in nodes:
        yield node
        if node.children:
            yield from every_node(node.children)


def shifted(nodes: Nodes, letter: str, value: Position) -> Nodes:
    """With `value` in the place of an index."""
    result: list[Node] = []
    at = 0
    while at < len(nodes):
        node = nodes[at]
        if node.text != letter:
            result.append(Node(node.text, shifted(node.children, letter, value)))
            at += 1
            continue
        starts = at == 0 or nodes[at - 1].text == ","
        whole = position(nodes[at : at + 3]) if starts else None
        length = len(whole.nodes) if whole and whole.letter == letter else 1
        new = value.plus(whole.offset if whole and length > 1 else 0).nodes
        is_alone = starts and texts(nodes[at + length : at + length + 1]) in ([], [","])
        result += new if is_alone or len(new) == 1 else [Node("(", new)]
        at += length
    return tuple(result)
