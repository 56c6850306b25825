"""The claims of one display: each relation, with its premises and free indices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import Token, as_written
from verifiedml.derivations.reading.expressions import Parser
from verifiedml.derivations.reading.indices import Binding, index_name
from verifiedml.derivations.reading.layout import Chain, Clause, Statement
from verifiedml.derivations.reading.nodes import Nodes, split, structure
from verifiedml.derivations.reading.relations import read_in, read_relation
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.walking import mentions_index
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.vocabulary import RELATIONS

NO_RELATION = "there is no relation to check; mark it with `% vml: skip REASON`"


@dataclass
class Claim:
    """Relation `number` of a chain. A chain without any is one claim, which cannot be read."""

    chain: Chain
    number: int
    quantifier: list[Token] = field(default_factory=list)
    premise: Clause | None = None
    premise_quantifier: list[Token] = field(default_factory=list)
    quantifier_follows_premise: bool = False
    problem: str = ""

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
        own = _link_text(self.chain, self.number)
        if self.premise is None:
            return own
        given = [_link_text(c, n) for c in self.premise.chains for n in range(len(c.relations))]
        return rf"{', '.join(given)} \implies {own}"


def _link_text(chain: Chain, number: int) -> str:
    if not chain.relations:
        return as_written(chain.sides[0])
    left, right = chain.sides[number : number + 2]
    return " ".join(map(as_written, (left, [chain.relations[number]], right))).strip()


def claims_of(statement: Statement) -> Iterator[Claim]:
    clauses, problem = statement.clauses, statement.problem
    shared = clauses[-1].quantifier

    def claims(clause: Clause, premise: Clause | None, chains: list[Chain]) -> Iterator[Claim]:
        quantifier = clause.quantifier or shared
        is_shared = premise is clauses[-1] and not clause.quantifier
        given = premise.quantifier if premise and not is_shared else []
        for chain in filter(None, chains):
            for number in range(len(chain.relations) or 1):
                yield Claim(chain, number, quantifier, premise, given, is_shared, problem)

    chains = [chain for clause in clauses for chain in clause.chains if chain]
    if not statement.arrows and len(chains) > 1 and not all(chain.relations for chain in chains):
        problem = problem or "a part of the row has no relation; write each relation in full"
    if not statement.arrows:
        yield from claims(clauses[0], None, clauses[0].chains)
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
            yield from claims(clause, None, clause.chains)
        return
    # A chain over several rows is a calculation, and is checked as well as leaned on.
    worked = [chain for chain in clauses[0].chains if len(set(chain.relation_rows)) > 1]
    yield from claims(clauses[0], None, worked)
    for arrow, (left, right) in zip(statement.arrows, pairwise(clauses), strict=True):
        if arrow.text != r"\impliedby":
            yield from claims(right, left, right.chains)
        if arrow.text != r"\implies":
            yield from claims(left, right, left.chains)


class ClaimReader:
    """Reads the claims of one display, in order."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._nodes: dict[int, Nodes] = {}
        self._shapes: dict[int, t.Shape] = {}

    def read(self, claim: Claim) -> tuple[t.Relation, list[Assumption]]:
        """The relation, and its premises."""
        if claim.problem:
            raise Unreadable(claim.problem)
        if not claim.chain.relations:
            structure(claim.chain.sides[0])
            raise Unreadable(NO_RELATION)
        (relation, premises), used = read_in(self._scope, lambda parser: self._claim(parser, claim))
        if doubt := self._scope.doubt_about(used):
            raise Unreadable(doubt)
        self._shapes[id(claim.chain)] = relation.left.shape
        return relation, premises

    def _claim(self, parser: Parser, claim: Claim) -> tuple[t.Relation, list[Assumption]]:
        quantifier = structure(claim.quantifier)
        if not claim.quantifier_follows_premise and self._is_already_free(quantifier):
            quantifier = ()
        binding = Binding(parser, quantifier) if quantifier else None
        premises = []
        for chain in claim.premise.chains if claim.premise else ():
            for number in range(len(chain.relations)):
                with parser.context.binding():
                    nodes = structure(claim.premise_quantifier)
                    own = Binding(parser, nodes) if nodes else None
                    given = self._link(parser, chain, number)
                    binders = own.binders() if own else ()
                premises.append(Assumption(given, _link_text(chain, number), binders))
        relation = self._link(parser, claim.chain, claim.number)
        free = binding.binders() if binding else ()
        sides = relation.left, relation.right
        if claim.quantifier_follows_premise and not any(
            mentions_index(side, binder.variable) for side in sides for binder in free
        ):
            return relation, [replace(given, binders=free) for given in premises]
        for binder in free:
            for test in binder.conditions:
                left, right = (t.IndexValue(t.SCALAR, end) for end in (test.left, test.right))
                text = as_written(claim.quantifier)
                premises.append(Assumption(t.Relation(left, test.operator, right), text))
        return relation, premises

    def _is_already_free(self, quantifier: Nodes) -> bool:
        """A fixed index that nothing is assumed about already stands for all of its values."""
        for part in split(quantifier):
            name = index_name(part)
            declared = self._scope.find(name) if name else None
            meaning = declared.meaning if declared else None
            if not (isinstance(meaning, t.Index) and meaning.variable) or any(
                declared in fact.about for fact in self._scope.facts
            ):
                return False
        return True

    def _link(self, parser: Parser, chain: Chain, number: int) -> t.Relation:
        left, right = chain.sides[number : number + 2]
        if not left and number == 0:
            raise Unreadable(
                "it starts with a relation, and there is nothing before it to continue"
            )
        for side in left, right:
            if id(side) not in self._nodes:
                self._nodes[id(side)] = structure(side)
        operator, shape = chain.relations[number].text, self._shapes.get(id(chain))
        if operator not in RELATIONS:
            raise Unreadable(
                f"the relation {as_written([chain.relations[number]])} is not supported"
            )
        return read_relation(parser, self._nodes[id(left)], operator, self._nodes[id(right)], shape)
