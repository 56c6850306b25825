"""The claims of one display: each relation, with its premises and free indices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.reading.chains import Chain, Clause, Statement
from verifiedml.derivations.reading.remarks import Remark, Role
from verifiedml.derivations.reading.surroundings import Surroundings, doubt_about_cases


@dataclass
class WrittenClaim:
    """Relation `number` of a chain. A chain without any is one claim, which cannot be read.

    Attributes:
        remarks: its own, and those of its premise.
        closing: the quantifiers over values that end its clause in a later row.
        nearby: what other links may assume. A counterexample must meet those that can be read,
            and does not count if one that `restricts` cannot be.
    """

    chain: Chain
    number: int
    quantifier: list[Token] = field(default_factory=list)
    premise: Clause | None = None
    premise_quantifier: list[Token] = field(default_factory=list)
    quantifier_follows_premise: bool = False
    problem: str = ""
    remarks: list[Remark] = field(default_factory=list)
    closing: list[Remark] = field(default_factory=list)
    nearby: list[Remark] = field(default_factory=list)

    @property
    def given(self) -> list[tuple[Chain, int]]:
        """The links of its premise."""
        return _links(self.premise) if self.premise else []

    @property
    def place(self) -> Token:
        relations = self.chain.relations
        return relations[self.number] if relations else self.chain.sides[0][0]

    @property
    def rows(self) -> range:
        chain, number = self.chain, self.number
        if not chain.relations:
            return range(chain.rows[0], chain.rows[0] + 1)
        first = chain.relation_rows[number]
        start = min(first, chain.rows[0]) if number == 0 and chain.sides[0] else first
        return range(start, chain.rows[number + 1] + 1)

    @property
    def text(self) -> str:
        own = link_text(self.chain, self.number)
        if self.premise is None:
            return own
        return rf"{', '.join(link_text(*link) for link in self.given)} \implies {own}"


def _links(clause: Clause) -> list[tuple[Chain, int]]:
    return [(chain, number) for chain in clause.chains for number in range(len(chain.relations))]


def link_text(chain: Chain, number: int) -> str:
    if not chain.relations:
        return as_written(chain.sides[0])
    left, right = chain.sides[number : number + 2]
    return " ".join(map(as_written, (left, [chain.relations[number]], right))).strip()


def _remarks_on_premise(premise: Clause | None) -> list[Remark]:
    """A condition on a premise is no premise itself."""
    found = [r for c, n in _links(premise) for r in c.remarks.get(n, ())] if premise else []
    return [
        replace(remark, role=Role.UNCLEAR) if remark.is_premise else remark
        for remark in dict.fromkeys(found)
    ]


def _claims_in(
    statement: Statement, clause: Clause, template: WrittenClaim
) -> Iterator[WrittenClaim]:
    """One for each link of the clause, with the remarks that bear on it."""
    around = Surroundings(clause, statement.preamble)
    inherited = clause.remarks + _remarks_on_premise(template.premise)
    for place, (chain, number) in enumerate(around.links):
        own = around.attached[place] + inherited
        closing = [remark for remark in around.closing(place) if remark not in own]
        yield replace(
            template,
            chain=chain,
            number=number,
            problem=template.problem or doubt_about_cases(chain, number),
            remarks=own,
            closing=closing,
            nearby=around.nearby(place, own + closing),
        )


def claims_of(statement: Statement) -> Iterator[WrittenClaim]:
    clauses, problem = statement.clauses, statement.problem
    shared = clauses[-1].quantifier

    def claims(clause: Clause, premise: Clause | None) -> Iterator[WrittenClaim]:
        quantifier = clause.quantifier or shared
        is_shared = premise is clauses[-1] and not clause.quantifier
        given = premise.quantifier if premise and not is_shared else []
        template = WrittenClaim(Chain(), 0, quantifier, premise, given, is_shared, problem)
        return _claims_in(statement, clause, template)

    chains = [chain for clause in clauses for chain in clause.chains if chain]
    if not statement.arrows and len(chains) > 1 and not all(chain.relations for chain in chains):
        problem = problem or "a part of the row has no relation; write each relation in full"
    if not statement.arrows:
        yield from claims(clauses[0], None)
        return
    if not all(chain.relations for clause in clauses for chain in clause.chains):
        problem = problem or (
            "an implication needs a relation on each side; to lean on the display before, "
            "drop the arrow and add `% vml: use previous`"
        )
    elif any(len(clause.chains) > 1 for clause in clauses[1:-1]):
        problem = problem or "it is unclear where one implication ends; give each its own row"
    elif any(clause.quantifier_leads for clause in clauses):
        problem = problem or r"it is unclear how far \forall reaches; put it after its relation"
    if problem:
        for clause in clauses:
            yield from claims(clause, None)
        return
    # A chain over several rows is a calculation, and is checked as well as leaned on.
    worked = [chain for chain in clauses[0].chains if len(set(chain.relation_rows)) > 1]
    yield from claims(replace(clauses[0], chains=worked), None)
    for arrow, (left, right) in zip(statement.arrows, pairwise(clauses), strict=True):
        if arrow.text != r"\impliedby":
            yield from claims(right, left)
        if arrow.text != r"\implies":
            yield from claims(left, right)
