"""What a document says of its names: what they are, and what holds of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.guessing.kinds import ANY, Kinds
from verifiedml.derivations.guessing.mentions import (
    Mention,
    Position,
    is_letter,
    lone_name,
)
from verifiedml.derivations.guessing.notation import Habits, Span, operator_at
from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.reading.nodes import Node, Nodes, latex, split, split_at, texts
from verifiedml.derivations.vocabulary import ANY_RELATION, SCRIPTS

_COMMANDS = {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "⪰": r"\succeq", "≻": r"\succ"}


@dataclass(frozen=True)
class Typing:
    """What a name is. For a function, `kinds` and `sizes` are those of its value.

    Attributes:
        role: "value", "size", "random", "function" or "density".
        domain: the set that it is in, if that says more than its shape.
    """

    name: Mention
    kinds: Kinds = ANY
    sizes: tuple[Position | None, ...] = ()
    role: str = "value"
    domain: str = ""
    parameters: tuple[Typing, ...] = ()

    def faded(self) -> Typing:
        """What is likely to stay true of the name after the part of the text that says it."""
        sizes = tuple(size if size and size.letter else None for size in self.sizes)
        parameters = tuple(each.faded() for each in self.parameters)
        role = "value" if self.role == "random" else self.role
        return Typing(self.name, self.kinds, sizes, role, "", parameters)


@dataclass(frozen=True, eq=False)
class Saying:
    """A relation, or with `trait` the names that have it, as in `f convex`.

    Attributes:
        place: where it is said.
        spans: the indices that it is said for.
        constant: that of its trait, as in `f L-smooth`.
    """

    nodes: Nodes
    place: Token
    trait: str = ""
    spans: dict[str, Span] = field(default_factory=dict)
    constant: Nodes = ()

    @cached_property
    def sides(self) -> list[Nodes]:
        return split(self.nodes, ANY_RELATION)

    @cached_property
    def relation(self) -> str:
        return "".join(split_at(self.nodes, ANY_RELATION)[1])

    @cached_property
    def text(self) -> str:
        sign = _COMMANDS.get(self.relation, self.relation)
        trait = self.trait.replace("#", latex(self.constant))
        return f"{f' {sign} '.join(map(latex, self.sides))} {trait}".strip()

    def restates(self, other: Saying) -> bool:
        is_mirrored = self.relation == other.relation == "=" and self.sides == other.sides[::-1]
        return self.nodes == other.nodes or is_mirrored

    @cached_property
    def letters(self) -> frozenset[str]:
        return letters_in(self.nodes)

    @cached_property
    def parameters(self) -> frozenset[str]:
        """Those of the function that it defines."""
        last = self.sides[0][-1]
        return letters_in(last.children) if self.defined and last.text == "(" else frozenset()

    @cached_property
    def defined(self) -> Mention | None:
        """The name that it gives a formula for."""
        name = defined_name(self.sides[0]) if self.relation == "=" else None
        last = self.sides[0][-1] if self.sides[0] else None
        # L(w^*) = p gives one value, and does not make L constant.
        if last and last.text == "(" and SCRIPTS.intersection(texts(last.children)):
            name = name if letters_in(last.children) & letters_in(self.sides[-1]) else None
        if name is None:
            return None
        is_call = self.sides[0][-1].text == "("
        body = self.sides[1]
        # A recurrence has the same letter at another index.
        is_circular = _holds(body, name)
        # Such as F(w) = 0.
        is_equation = is_call and not letters_in(body)
        return None if is_circular or is_equation else name

    @cached_property
    def topic(self) -> str:
        """A later saying on the same topic takes its place."""
        if self.defined:
            return self.defined.spelling
        is_lower = self.sides[0][0].is_number
        way = {"≤": "<", "≥": ">"}.get(self.relation, self.relation)
        way = {"<": ">", ">": "<"}.get(way, way) if is_lower else way
        trait = self.trait.replace("concave", "convex")
        return f"{latex(self.sides[-1 if is_lower else 0])} {way}{trait}"

    @property
    def is_identity(self) -> bool:
        """Whether it only works out an operator, as E[aX] = a E[X] does, and so says nothing."""
        left, right = self.sides[0], letters_in(self.sides[-1])
        return bool(operator_at(left, 0, Habits()) and right and right <= letters_in(left))

    @property
    def is_value(self) -> bool:
        """Such as t = 1."""
        return bool(self.defined) and len(self.letters) == 1 and len(self.sides[1]) <= 2

    @property
    def is_property(self) -> bool:
        """Whether it is of the kind that is taken for granted, such as a > 0 or X ∼ N(0, 1)."""
        is_bound = any(map(lone_name, self.sides)) and len(self.letters) <= 2
        return bool(self.trait) or self.relation == r"\sim" or (is_bound and self.relation != "=")


def letters_in(nodes: Nodes) -> frozenset[str]:
    """The bases of its names, apart from those in subscripts."""
    found: set[str] = set()
    for node in nodes:
        if node.children and node.text != "_":
            found |= letters_in(node.children)
        elif is_letter(node):
            found.add(node.text)
    return frozenset(found)


def defined_name(side: Nodes) -> Mention | None:
    """That of a side such as z_i or L(w, b)."""
    if len(side) > 1 and side[-1].text == "(":
        parameters = split(side[-1].children, (",", ";", "|", r"\mid"))
        if not all(map(lone_name, parameters)) or operator_at(side, 0, Habits()):
            return None
        side = side[:-1]
        if Node("'") in side:
            return None
    name = lone_name(side)
    return None if name and letters_of(name.base) in ("0", "1", "I") else name


def _holds(nodes: Nodes, name: Mention) -> bool:
    for at, node in enumerate(nodes):
        end = at + 1
        while node.text == name.base and end < len(nodes) and nodes[end].text in SCRIPTS:
            end += 1
        if node.text == name.base:
            spellings = [lone_name(nodes[at:cut]) for cut in range(end, at, -1)]
            if next(filter(None, spellings), Mention("")).spelling == name.spelling:
                return True
        elif node.text != "_" and _holds(node.children, name):
            return True
    return False


def is_quantity(side: Nodes) -> bool:
    """Whether it is one name or operator with its scripts and brackets, as σ² and E[X] are."""
    rest = tuple(node for node in side[1:] if node.text not in SCRIPTS)
    if side and side[0].text == r"\nabla":
        return is_quantity(rest)
    return bool(side) and is_letter(side[0]) and texts(rest) in ([], ["("], ["["])
