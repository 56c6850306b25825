"""Turning displays and directives, in order, into steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.tokens import FAULT, Token, as_written
from verifiedml.derivations.reading.accounting import lost_tokens
from verifiedml.derivations.reading.chains import REACH, Chain
from verifiedml.derivations.reading.claims import WrittenClaim, claims_of
from verifiedml.derivations.reading.cleaning import clean_directive
from verifiedml.derivations.reading.declarations import DECLARING, cast_doubt, declare
from verifiedml.derivations.reading.formulas import formula
from verifiedml.derivations.reading.given import GivenDirective
from verifiedml.derivations.reading.layout import Layout, lay_out
from verifiedml.derivations.reading.logic import StatementReader, assume_statement, is_statement
from verifiedml.derivations.reading.meanings import NO_RELATION, ClaimReader
from verifiedml.derivations.reading.proofs import MOVES, ProofReader, step_at
from verifiedml.derivations.reading.remarks import Remark, Role
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.skipping import reason_to_skip
from verifiedml.derivations.reading.theorems import Loader, Theorems, as_one_step, read_statement
from verifiedml.derivations.refusals import MAX_IN_FORCE, Unreadable
from verifiedml.derivations.steps import Document, Step
from verifiedml.errors import TooLarge

_ABOUT_NEXT_DISPLAY = ("use", "expect", "skip", "given")
_KEYWORDS = (*DECLARING, "reset", "forget", *_ABOUT_NEXT_DISPLAY, "prose")
_IN_PROOFS = (*MOVES, "take")
_NUMBERED_BY_ROW = ("align", "alignat", "xalignat", "flalign", "gather", "eqnarray", "IEEEeqnarray")
# Is shown each claim before it is read, with its labels, what is in force, and any problem.
Watcher: TypeAlias = Callable[[WrittenClaim, list[str], Scope, str], None]


def read_document(
    items: Iterable[Directive | Display],
    *,
    load: Loader | None = None,
    watch: Watcher | None = None,
) -> Document:
    reader = _Reader(load, watch)
    for item in items:
        if isinstance(item, Directive):
            reader.directive(item)
        else:
            reader.display(item)
    reader.finish()
    return Document(tuple(reader.steps), tuple(reader.prose))


class _Reader:
    def __init__(self, load: Loader | None, watch: Watcher | None) -> None:
        self._watch = watch
        self.steps: list[Step] = []
        self.prose: list[str] = []
        self._outer_scope = Scope()
        self._theorems = Theorems(load)
        self._displays = 0
        self._labelled: dict[str, list[Step]] = {}
        self._previous: list[Step] = []
        self._last_side: list[Token] = []
        self._last_remarks: list[Remark] = []
        # These are about the next display.
        self._waiting: list[Directive] = []
        self._uses: list[Step] = []
        self._given: GivenDirective | None = None
        self._problem = ""

    @property
    def _scope(self) -> Scope:
        proof = self._theorems.proof
        return proof.scope if proof else self._outer_scope

    def directive(self, directive: Directive) -> None:
        self._state_theorem(None)
        try:
            self._obey(directive)
        except Unreadable as error:
            self._report(directive, f"this directive cannot be read: {error}")
            if directive.keyword == "use" and not self._theorems.proof:
                self._problem = f"the `use` on line {directive.place.line} was not read"
            elif directive.keyword not in ("use", "expect", "skip", "prose", *_IN_PROOFS):
                cast_doubt(self._scope, directive)
        self.steps += self._theorems.new_steps()
        if self._scope.size > MAX_IN_FORCE:
            raise TooLarge(
                f"{directive.place.location}: more than {MAX_IN_FORCE:,} "
                "names and assumptions are in force; drop some with `% vml: reset`"
            )

    def _obey(self, directive: Directive) -> None:
        keyword, argument = directive.keyword, directive.argument
        proof = self._theorems.proof
        if keyword in ("theorem", "fact"):
            self._report_dangling()
            self._theorems.announced = directive
            return
        if keyword not in (*_KEYWORDS, *_IN_PROOFS):
            known = *_KEYWORDS, "theorem", *(_IN_PROOFS if proof else ())
            raise Unreadable(f"it starts with none of {', '.join(known)}")
        if directive.problem:
            raise Unreadable(directive.problem)
        if keyword in DECLARING:
            self._declare(directive)
        elif keyword in _IN_PROOFS:
            if proof is None:
                raise Unreadable(f"`{keyword}` belongs to a proof, which starts with `theorem`")
            if keyword != "take":
                self._report_dangling()
            proof.move(directive)
        elif proof and keyword in ("reset", "forget", "prose"):
            self._report(directive, f"`{keyword}` leaves a proof unfinished")
        elif proof and keyword == "use":
            for label in map(str.strip, argument.split(",")):
                self._use_in_proof(proof, label)
        elif keyword in ("reset", "forget"):
            if directive.tokens:
                raise Unreadable(f"nothing may follow `{keyword}`")
            self._scope.forget()
            if keyword == "reset":
                self._outer_scope, self._last_side = Scope(), []
        elif keyword == "expect" and argument.partition("%")[0].split() != ["refuted"]:
            raise Unreadable("write it as `expect refuted`")
        elif keyword == "given":
            self._given = GivenDirective.read(directive)
            self._waiting.append(directive)
        elif not argument:
            raise Unreadable(f"`{keyword}` needs {'a label' if keyword == 'use' else 'a text'}")
        elif keyword == "prose":
            self.prose.append(argument)
        else:
            if keyword == "use":
                self._uses += [step for label in argument.split(",") for step in self._named(label)]
            self._waiting.append(directive)

    def _declare(self, directive: Directive) -> None:
        proof, before = self._theorems.proof, self._scope.assumptions
        if directive.keyword == "assume" and is_statement(
            tokens := clean_directive(directive.tokens)
        ):
            formula = StatementReader().read(self._scope, tokens)
            if proof:
                proof.assumed(formula, directive)
            else:
                assume_statement(self._scope, formula, tokens)
            return
        declare(self._scope, directive)
        if proof:
            proof.declared(directive, before)

    def _use_in_proof(self, proof: ProofReader, label: str) -> None:
        """What is given is simply in force."""
        try:
            proof.use(label)
        except Unreadable:
            if not any(step.given for step in self._labelled.get(label, ())):
                raise

    def _named(self, label: str) -> list[Step]:
        label = label.strip()
        if label == "previous":
            steps = self._previous
        else:
            steps = self._labelled.get(label) or self._labelled.get(label.strip("()"), [])
        if not steps:
            raise Unreadable(f"no earlier step is named {label}")
        return steps

    def _report(self, directive: Directive, reason: str) -> None:
        text = f"vml: {directive.keyword} {directive.argument}".strip()
        step = replace(step_at(directive.place, text), reason=reason)
        if proof := self._theorems.proof:
            proof.leave_open(step)
        else:
            self.steps.append(step)

    def _report_dangling(self) -> None:
        for directive in self._waiting:
            self._report(directive, f"no display follows this `{directive.keyword}`")
        self._waiting, self._uses, self._given, self._problem = [], [], None, ""

    def finish(self) -> None:
        self._state_theorem(None)
        self._report_dangling()
        if proof := self._theorems.proof:
            proof.abandon()
        self.steps += self._theorems.new_steps()

    def _state_theorem(self, display: Display | None) -> None:
        if self._theorems.announced:
            self.steps += self._theorems.state(self._scope, display, self._displays)
            self._previous, self._last_side = [], []

    def display(self, display: Display) -> None:
        self._displays += 1
        proof = self._theorems.proof
        if self._theorems.announced:
            self._state_theorem(display)
        elif proof and not any(directive.keyword == "expect" for directive in self._waiting):
            self._display_in_proof(proof, display)
        else:
            self._keep(self._steps_of(display, *self._laid_out(display)))
        self.steps += self._theorems.new_steps()
        self._waiting, self._uses, self._given, self._problem = [], [], None, ""

    def _display_in_proof(self, proof: ProofReader, display: Display) -> None:
        before = self._scope.assumptions
        layout, claims = self._laid_out(display)
        remarks = (remark for claim in claims for remark in (*claim.remarks, *claim.closing))
        has_logic = any(remark.role is Role.QUANTIFIER for remark in remarks)
        has_logic = has_logic or is_statement(clean_directive(display.tokens))
        if has_logic and not self._waiting:
            step, labels = as_one_step(display, self._displays)
            self._last_side, statement = [], None
            try:
                statement = read_statement(proof, display)
            except Unreadable as error:
                step = replace(step, reason=str(error))
            proof.start_display()
            proof.claim(step, labels, statement)
            proof.end_display()
            return
        found = self._steps_of(display, layout, claims)
        self._keep([each for each in found if each[0].given])
        if self._given:
            proof.declared(Directive(display.place, "given", found[0][0].text, []), before)
        if claimed := [each for each in found if not each[0].given]:
            proof.start_display()
            for step, labels in claimed:
                proof.claim(step, labels)
            proof.end_display()

    def _keep(self, found: list[tuple[Step, list[str]]]) -> None:
        """They are steps of the document itself, and of no proof."""
        labelled: dict[str, list[Step]] = {}
        for step, labels in found:
            for label in labels:
                labelled.setdefault(label, []).append(step)
        self._previous = [step for step, _ in found]
        self.steps += self._previous
        self._labelled |= labelled

    def _laid_out(self, display: Display) -> tuple[Layout, list[WrittenClaim]]:
        layout = lay_out(display.tokens, self._scope, one_formula=display.environment == "multline")
        self._continue_last_display(layout)
        claims = [claim for statement in layout.statements for claim in claims_of(statement)]
        return layout, claims

    def _steps_of(
        self, display: Display, layout: Layout, claims: list[WrittenClaim]
    ) -> list[tuple[Step, list[str]]]:
        """Each with its labels."""
        lost = lost_tokens(display.tokens, layout, claims)
        faults = [token.text.removeprefix(FAULT) for token in lost if token.text.startswith(FAULT)]
        self._problem = display.problem or next(iter(faults), self._problem)
        if lost and not faults:
            problem = (
                f"the sign {lost[0].text} stands in no step; write its relation in full, "
                "and part it from a quantifier before it with a colon"
            )
            claims.append(WrittenClaim(Chain(sides=[lost]), 0, problem=problem))
        by_row = display.environment in _NUMBERED_BY_ROW or len({r for r, _ in layout.labels}) > 1
        reader = ClaimReader(self._scope)
        labels: dict[int, list[str]] = {}
        for row, label in sorted((row, token.text) for row, token in layout.labels):
            labels.setdefault(row if by_row else 0, []).append(label[label.index("{") + 1 : -1])
        steps = []
        self._previous = []
        found: list[WrittenClaim | None] = [*claims] or [None]
        given = self._given_among(claims)
        for claim in found:
            rows = claim.rows if claim and by_row else range(1)
            names = [name for row in rows for name in labels.get(row, ())]
            if self._watch and claim:
                self._watch(claim, names, self._scope, self._problem)
            step = self._step(display, claim, reader, names[0] if names else None, given)
            self._previous.append(step)
            steps.append((step, names))
        return steps

    def _given_among(self, claims: list[WrittenClaim]) -> list[WrittenClaim]:
        given = self._given
        if given is None:
            return []
        if max(given.numbers, default=0) > len(claims):
            self._problem = f"`given` names relation {max(given.numbers)} of {len(claims)}"
            return claims
        return [claim for claim in claims if given.takes(claim, claims, self._scope)]

    def _continue_last_display(self, layout: Layout) -> None:
        clause = layout.statements[0].clauses[0]
        first = clause.chains[0]
        if first.relations and not first.sides[0] and not clause.quantifier_leads:
            first.sides[0] = self._last_side
            layout.statements[0].preamble[:0] = self._last_remarks
        last = layout.statements[-1]
        chain, *others = last.clauses[-1].chains
        is_in_doubt = any(r.role is Role.UNCLEAR for r in chain.remarks.get(chain.last_link, ()))
        self._last_side = [] if last.problem or others or is_in_doubt else chain.sides[-1]
        own = [remark for remarks in chain.remarks.values() for remark in remarks]
        self._last_remarks = (last.preamble + last.clauses[-1].remarks + own)[-REACH:]

    def _step(
        self,
        display: Display,
        claim: WrittenClaim | None,
        reader: ClaimReader,
        label: str | None,
        given: list[WrittenClaim],
    ) -> Step:
        marks = {directive.keyword for directive in self._waiting}
        skip = reason_to_skip(self._waiting, len(self._previous) + 1)
        place = claim.place if claim else display.place
        remarks = [remark.text for remark in claim.remarks] if claim else []
        blank = Step(
            file=place.source.name,
            cell=place.source.cell,
            line=place.line,
            text=claim.text if claim else as_written(display.tokens[:200]),
            label=label,
            assumptions=self._scope.assumptions,
            remarks=tuple(dict.fromkeys(remarks)),
            uses=tuple(dict.fromkeys(self._uses)),
            expect_refuted="expect" in marks,
            skipped=bool(skip),
            display=self._displays,
            latex=formula(claim) if claim else "",
        )
        reason = skip or self._problem
        if claim is None or blank.skipped:
            return replace(blank, reason=reason or NO_RELATION)
        try:
            if self._given and any(claim is each for each in given):
                taken = self._given.take(claim, self._scope, reason)
                return replace(blank, reason=f"it is taken as {taken}", skipped=True, given=True)
            return replace(blank, reason=reason) if reason else reader.read(claim, blank)
        except Unreadable as error:
            quantifiers = filter(
                None, map(as_written, (claim.premise_quantifier, claim.quantifier))
            )
            return replace(blank, reason=str(error), remarks=(*blank.remarks, *quantifiers))
