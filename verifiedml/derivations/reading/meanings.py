"""What a claim means: its relation and assumptions, and what stands against a verdict on them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from verifiedml.derivations import terms as t
from verifiedml.derivations.documents.tokens import as_written
from verifiedml.derivations.reading.chains import Chain
from verifiedml.derivations.reading.claims import WrittenClaim, link_text
from verifiedml.derivations.reading.conditions import assumptions_of, quantified_by
from verifiedml.derivations.reading.indices import Binding, index_name
from verifiedml.derivations.reading.nodes import Nodes, split, structure, texts
from verifiedml.derivations.reading.parser import Parser
from verifiedml.derivations.reading.random_dependence import second_reading
from verifiedml.derivations.reading.relations import read_in, read_relation
from verifiedml.derivations.reading.remarks import Remark, Role
from verifiedml.derivations.reading.scope import Declaration, Fact, Scope
from verifiedml.derivations.reading.sets import declared_set, fitted_point, membership
from verifiedml.derivations.reading.walking import mentions_index
from verifiedml.derivations.refusals import ShapeMismatch, Unreadable
from verifiedml.derivations.steps import Assumption, Proviso, Step
from verifiedml.derivations.vocabulary import OPTIMISERS, RELATIONS

NO_RELATION = "there is no relation to check; mark it with `% vml: skip REASON`"


@dataclass
class _Meaning:
    """
    Attributes:
        rebound: the symbols that run over what a quantifier says, whatever was assumed.
        heeded: the reasons that are among its premises.
        overlapping: the most cases of one `cases` that may hold at once.
    """

    relation: t.Relation
    premises: list[Assumption]
    indices: tuple[t.IndexVariable, ...]
    rebound: set[Declaration]
    heeded: list[Remark]
    overlapping: int
    unread_laws: list[str]


class ClaimReader:
    """Reads the claims of one display, in order."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._nodes: dict[int, Nodes] = {}
        self._shapes: dict[int, t.Shape] = {}
        self._other_layouts: set[str] = set()

    def read(self, claim: WrittenClaim, blank: Step) -> Step:
        """`blank`, which has the assumptions in force, with the meaning of the claim."""
        _check_remarks(claim)
        if not claim.chain.relations:
            structure(claim.chain.sides[0])
            raise Unreadable(NO_RELATION)
        try:
            meaning = self._meaning(claim)
        except ShapeMismatch as error:
            for layout, _ in self._in_other_layouts(claim, blank):
                advice = f"its shapes fit the {layout} layout; add `% vml: layout {layout}`"
                raise Unreadable(f"{advice}, or else there is a {error}") from None
            raise
        self._shapes[id(claim.chain)] = meaning.relation.left.shape
        step = self._filled(blank, meaning)
        proviso = self._proviso(claim, blank, meaning)
        others = [self._meaning(claim, first_case=case) for case in range(1, meaning.overlapping)]
        heeding = proviso.step if proviso and proviso.step else step
        return replace(
            step,
            reason=second_reading(meaning.relation, heeding.assumptions),
            proviso=proviso,
            other_readings=tuple(self._filled(blank, other) for other in others),
            other_layouts=tuple(self._in_other_layouts(claim, blank)),
        )

    def _in_other_layouts(self, claim: WrittenClaim, blank: Step) -> list[tuple[str, Step]]:
        """Until a layout of derivatives is declared, the author may have either in mind."""
        found = []
        for layout in () if self._scope.layout else sorted(self._other_layouts):
            reader = ClaimReader(replace(self._scope, layout=layout))
            with suppress(Unreadable):
                found.append((layout, reader.read(claim, blank)))
        return found

    def _filled(self, blank: Step, meaning: _Meaning) -> Step:
        assumptions = blank.assumptions
        if meaning.rebound:
            facts = [f for f in self._scope.facts if not _is_replaced(f, meaning.rebound)]
            assumptions = tuple(fact.assumption for fact in facts if fact.assumption)
        premises = tuple(meaning.premises)
        return replace(
            blank,
            relation=meaning.relation,
            assumptions=assumptions + premises,
            premises=premises,
            quantified=meaning.indices,
        )

    def _proviso(self, claim: WrittenClaim, blank: Step, meaning: _Meaning) -> Proviso | None:
        if meaning.unread_laws:
            return Proviso("; ".join(sorted(set(meaning.unread_laws))), None)
        reasons = [remark for remark in claim.remarks if remark.role is Role.REASON]
        replaced = [
            fact.assumption.text
            for fact in (self._scope.facts if meaning.rebound else ())
            if fact.assumption and _is_replaced(fact, meaning.rebound)
        ]
        if not (reasons or claim.nearby or replaced):
            return None
        try:
            cautious = self._meaning(claim, reasons=True)
        except Unreadable:
            unread = reasons or [r for r in claim.nearby if r.restricts] or claim.nearby
            return Proviso("; ".join(remark.text for remark in unread), None)
        heeded = dict.fromkeys([*(remark.text for remark in cautious.heeded), *replaced])
        step = self._filled(blank, replace(cautious, rebound=set()))
        return Proviso("; ".join(heeded), step) if heeded else None

    def _meaning(
        self, claim: WrittenClaim, *, reasons: bool = False, first_case: int = 0
    ) -> _Meaning:
        meaning, used = read_in(self._scope, partial(self._claim, claim, reasons, first_case))
        if doubt := self._scope.doubt_about(used):
            raise Unreadable(doubt)
        return meaning

    def _claim(
        self, claim: WrittenClaim, reasons: bool, first_case: int, parser: Parser
    ) -> _Meaning:
        context = parser.context
        context.first_case, self._other_layouts = first_case, context.other_layouts
        quantifier = structure(claim.quantifier)
        if not claim.quantifier_follows_premise and self._is_already_free(quantifier):
            quantifier = ()
        binding = Binding(parser, quantifier) if quantifier else None
        premises = []
        for chain, number in claim.given:
            if number in chain.dotted:
                raise Unreadable(r"write a premise with dots as a_i \leq a_{i+1}, for i = 1..n-1")
            with context.binding():
                nodes = structure(claim.premise_quantifier)
                own = Binding(parser, nodes) if nodes else None
                given = self._link(parser, chain, number)
                binders = own.binders() if own else ()
            premises.append(Assumption(given, link_text(chain, number), binders))
            context.order.assume(premises[-1])
        conditions, rebound = _conditions(parser, claim)
        relation = self._link(parser, claim.chain, claim.number)
        heeded = _heeded(parser, claim) if reasons else {}
        conditions += [fact for facts in heeded.values() for fact in facts]
        free = binding.binders() if binding else ()
        if any(_mentions(given.relation, free) for given in conditions):
            raise Unreadable(
                "its condition may be meant for one index or for all; "
                r"state it with `% vml: assume` or \implies"
            )
        if claim.quantifier_follows_premise and not _mentions(relation, free):
            premises = [replace(given, binders=free) for given in premises]
            free = ()
        else:
            for test in (test for binder in free for test in binder.conditions):
                left, right = (t.IndexValue(t.SCALAR, end) for end in (test.left, test.right))
                text = as_written(claim.quantifier)
                premises.append(Assumption(t.Relation(left, test.operator, right), text))
        premises += conditions
        indices = tuple(binder.variable for binder in free)
        return _Meaning(
            relation,
            premises,
            indices,
            rebound,
            list(heeded),
            context.overlapping,
            context.unread_laws,
        )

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
        if operator == r"\in" and (projector := declared_set(parser, self._nodes[id(right)])):
            return membership(projector, fitted_point(parser, projector, self._nodes[id(left)]))
        names_optimisers = OPTIMISERS.intersection(texts(self._nodes[id(right)][:1]))
        if operator not in RELATIONS and not (operator == r"\in" and names_optimisers):
            raise Unreadable(
                f"the relation {as_written([chain.relations[number]])} is not supported"
            )
        return read_relation(parser, self._nodes[id(left)], operator, self._nodes[id(right)], shape)


def _is_replaced(fact: Fact, rebound: set[Declaration]) -> bool:
    """`for n > 1` replaces the bounds on a size n, but not what holds for i = 1..n."""
    values = {each for each in fact.about if not isinstance(each.meaning, t.Index)}
    return not rebound.isdisjoint(values or fact.about)


def _mentions(relation: t.Relation, binders: tuple[t.Binder, ...]) -> bool:
    sides = relation.left, relation.right
    return any(mentions_index(side, binder.variable) for side in sides for binder in binders)


def _check_remarks(claim: WrittenClaim) -> None:
    if claim.problem:
        raise Unreadable(claim.problem)
    conditions = [remark for remark in claim.remarks if remark.is_premise]
    for remark in claim.remarks:
        # In `A if a > 0, B if a < 0`, the first condition has taken in the claim B.
        holds_a_claim = remark in conditions[:-1] and len(remark.facts or ()) > 1
        if remark.role is Role.UNCLEAR or holds_a_claim:
            raise Unreadable(remark.objection)


def _conditions(parser: Parser, claim: WrittenClaim) -> tuple[list[Assumption], set[Declaration]]:
    """The premises that its remarks state, and the symbols that they quantify."""
    premises: list[Assumption] = []
    rebound: set[Declaration] = set()
    for remark in [*(each for each in claim.remarks if each.is_premise), *claim.closing]:
        try:
            stated = assumptions_of(parser, remark)
            rebound |= quantified_by(parser, remark) if remark.role is Role.QUANTIFIER else set()
            premises += stated
        except Unreadable as error:
            if remark in claim.remarks:
                raise Unreadable(f'the condition "{remark.text}" is not read: {error}') from None
    for premise in premises:
        parser.context.order.assume(premise)
    return premises, rebound


def _heeded(parser: Parser, claim: WrittenClaim) -> dict[Remark, list[Assumption]]:
    """What its reasons and the conditions nearby say, and what can be read of other remarks."""
    heeded = {r: assumptions_of(parser, r) for r in claim.remarks if r.role is Role.REASON}
    for remark in claim.nearby:
        try:
            heeded[remark] = assumptions_of(parser, remark)
        except Unreadable:
            if remark.restricts:
                raise
    return heeded
