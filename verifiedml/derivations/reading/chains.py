"""A display, sorted into statements, clauses and chains of relations."""

from __future__ import annotations

from dataclasses import dataclass, field

from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.reading.remarks import Remark

# How many remarks on either side may bear on a step, which keeps long chains quick to read.
REACH = 12


@dataclass
class Chain:
    """Link k is relation k with its two sides. `rows` has the row where each side ends.

    One that `is_conclusion` follows a word such as `hence`. A `dotted` link is such as a ≤ ⋯ ≤ b.
    """

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    relation_rows: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=lambda: [0])
    remarks: dict[int, list[Remark]] = field(default_factory=dict)
    is_conclusion: bool = False
    dotted: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.relations or self.sides[0])

    @property
    def last_link(self) -> int:
        return max(len(self.relations) - 1, 0)

    def link(self, number: int) -> list[Token]:
        left, *right = self.sides[number : number + 2]
        return [*left, *self.relations[number : number + 1], *(right[0] if right else ())]

    def attach(self, remark: Remark, *links: int) -> None:
        for link in links:
            self.remarks.setdefault(link, []).append(remark)


@dataclass
class Clause:
    """Chains that are claimed together, for every index that `quantifier` names.

    `remarks` belong to all of its links.
    """

    chains: list[Chain] = field(default_factory=lambda: [Chain()])
    quantifier: list[Token] = field(default_factory=list)
    quantifier_leads: bool = False
    remarks: list[Remark] = field(default_factory=list)


@dataclass
class Statement:
    """Clauses with arrows between them. A `problem` makes all of it unreadable.

    `preamble` has the remarks of other rows that may hold for it too.
    """

    clauses: list[Clause] = field(default_factory=lambda: [Clause()])
    arrows: list[Token] = field(default_factory=list)
    problem: str = ""
    preamble: list[Remark] = field(default_factory=list)
