"""What the use of names in a formula shows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from verifiedml.derivations.guessing.kinds import Kinds, Link, Subject
from verifiedml.derivations.guessing.mentions import Mention, Position
from verifiedml.derivations.guessing.notation import Span
from verifiedml.derivations.reading.nodes import Nodes


class Occurrence(NamedTuple):
    """`spans` has the indices that are bound around it, and `averaged` numbers its expectation."""

    name: Mention
    spans: dict[str, Span]
    averaged: int | None = None
    arguments: tuple[Nodes, ...] | None = None
    separators: tuple[str, ...] = ()
    is_event: bool = False

    @property
    def is_running(self) -> bool:
        return any(place.letter in self.spans for place in self.name.positions)

    @property
    def subject(self) -> str:
        return self.name.stem if self.arguments is None else f"{self.name.stem}()"

    @property
    def parameters(self) -> list[str]:
        return [f"{self.name.stem}({place})" for place in range(len(self.arguments or ()))]


class DomainCondition(NamedTuple):
    """`term`, whose value is `subject`, must be "nonzero", "positive" or "nonnegative".

    That is for all values of the `variables`, which an integral or the like binds.
    """

    term: Nodes
    subject: Subject
    need: str
    spans: dict[str, Span]
    variables: tuple[str, ...]


class SetUse(NamedTuple):
    """A set with a subject that is in it. `kind` is "indices", "finite", "convex" or empty."""

    name: Mention
    member: Subject
    kind: str


@dataclass
class Usage:
    """
    Attributes:
        links, certain: what must hold of the kinds of its parts.
        likely: what mostly holds, such as that a transposed term is no scalar.
        entries: a part in brackets, with the indices that choose its entry.
        spans: each bound index with its range.
        variables: what derivatives are taken in.
        transposed: what has a sign of transposition.
        measured: what stands in a norm that has no subscript.
    """

    occurrences: list[Occurrence] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    certain: list[tuple[Subject, Kinds]] = field(default_factory=list)
    likely: list[tuple[Subject, Kinds]] = field(default_factory=list)
    entries: list[tuple[Subject, tuple[Position, ...], dict[str, Span]]] = field(
        default_factory=list
    )
    spans: list[tuple[str, Span]] = field(default_factory=list)
    conditions: list[DomainCondition] = field(default_factory=list)
    variables: list[Subject] = field(default_factory=list)
    transposed: list[Subject] = field(default_factory=list)
    measured: list[Subject] = field(default_factory=list)
    sets: list[SetUse] = field(default_factory=list)
