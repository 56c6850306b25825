"""Turning displays and directives, in order, into steps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.tokens import FAULT, Token, as_written
from verifiedml.derivations.reading.accounting import lost_tokens
from verifiedml.derivations.reading.chains import REACH, Chain
from verifiedml.derivations.reading.claims import WrittenClaim, claims_of
from verifiedml.derivations.reading.declarations import DECLARING, cast_doubt, declare
from verifiedml.derivations.reading.formulas import formula
from verifiedml.derivations.reading.given import GivenDirective
from verifiedml.derivations.reading.layout import Layout, lay_out
from verifiedml.derivations.reading.meanings import NO_RELATION, ClaimReader
from verifiedml.derivations.reading.remarks import Remark, Role
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.reading.skipping import reason_to_skip
from verifiedml.derivations.refusals import MAX_IN_FORCE, Unreadable
from verifiedml.derivations.steps import Document, Step
from verifiedml.errors import TooLarge

_ABOUT_NEXT_DISPLAY = ("use", "expect", "skip", "given")
_KEYWORDS = (*DECLARING, "reset", "forget", *_ABOUT_NEXT_DISPLAY, "prose")
_NUMBERED_BY_ROW = ("align", "alignat", "xalignat", "flalign", "gather", "eqnarray", "IEEEeqnarray")


def read_document(items: Iterable[Directive | Display]) -> Document:
    reader = _Reader()
    for item in items:
        if isinstance(item, Directive):
            reader.directive(item)
        else:
            reader.display(item)
    reader.report_dangling()
    return Document(tuple(reader.steps), tuple(reader.prose))


class _Reader:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.prose: list[str] = []
        self._scope = Scope()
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

    def directive(self, directive: Directive) -> None:
        try:
            self._obey(directive)
        except Unreadable as error:
            self._report(directive, f"this directive cannot be read: {error}")
            if directive.keyword == "use":
                self._problem = f"the `use` on line {directive.place.line} was not read"
            elif directive.keyword not in ("expect", "skip", "prose"):
                cast_doubt(self._scope, directive)
        if self._scope.size > MAX_IN_FORCE:
            raise TooLarge(
                f"{directive.place.location}: more than {MAX_IN_FORCE:,} "
                "names and assumptions are in force; drop some with `% vml: reset`"
            )

    def _obey(self, directive: Directive) -> None:
        keyword, argument = directive.keyword, directive.argument
        if keyword not in _KEYWORDS:
            raise Unreadable(f"it starts with none of {', '.join(_KEYWORDS)}")
        if directive.problem:
            raise Unreadable(directive.problem)
        if keyword in DECLARING:
            declare(self._scope, directive)
        elif keyword in ("reset", "forget"):
            if directive.tokens:
                raise Unreadable(f"nothing may follow `{keyword}`")
            self._scope.forget()
            if keyword == "reset":
                self._scope, self._last_side = Scope(), []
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
        place, text = directive.place, f"vml: {directive.keyword} {directive.argument}".strip()
        self.steps.append(
            Step(
                file=place.source.name,
                cell=place.source.cell,
                line=place.line,
                text=text,
                reason=reason,
            )
        )

    def report_dangling(self) -> None:
        for directive in self._waiting:
            self._report(directive, f"no display follows this `{directive.keyword}`")

    def display(self, display: Display) -> None:
        self._displays += 1
        layout = lay_out(display.tokens, self._scope, one_formula=display.environment == "multline")
        self._continue_last_display(layout)
        claims = [claim for statement in layout.statements for claim in claims_of(statement)]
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
        labelled: dict[str, list[Step]] = {}
        self._previous = []
        found: list[WrittenClaim | None] = [*claims] or [None]
        given = self._given_among(claims)
        for claim in found:
            rows = claim.rows if claim and by_row else range(1)
            names = [name for row in rows for name in labels.get(row, ())]
            step = self._step(display, claim, reader, names[0] if names else None, given)
            self._previous.append(step)
            for name in names:
                labelled.setdefault(name, []).append(step)
        self.steps += self._previous
        self._labelled |= labelled
        self._waiting, self._uses, self._given, self._problem = [], [], None, ""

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
