"""The theorems of one document, and those that it applies from other files and the library."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.documents.tokens import FAULT, Token, as_written
from verifiedml.derivations.reading.cleaning import LABELS, clean_directive
from verifiedml.derivations.reading.formulas import written_out
from verifiedml.derivations.reading.logic import refuse_namesakes
from verifiedml.derivations.reading.proofs import ProofReader, step_at
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.steps import Document, Step
from verifiedml.derivations.theorems.formulas import TRUE, Formula
from verifiedml.derivations.theorems.moves import TheoremStep
from verifiedml.errors import VerifiedMLError

LIBRARY = Path(__file__).resolve().parent.parent / "theorems" / "library"

_NAME = re.compile(r"[A-Za-z0-9][\w:.+-]*")
_RESERVED = "previous", "hypothesis"


class Loader(Protocol):
    """Reads other files for one document."""

    def __call__(self, path: Path) -> Document: ...

    def is_in_library(self, name: str) -> bool:
        """Whether the document itself is the library's file of that name."""


def as_one_step(display: Display, number: int) -> tuple[Step, list[str]]:
    """A display that is read as one statement, and its labels."""
    tokens = clean_directive(display.tokens)
    labels = [x.text[x.text.index("{") + 1 : -1] for x in tokens if x.text.startswith(LABELS)]
    shown = [x for x in tokens if not x.text.startswith((*LABELS, "&", r"\\"))]
    step = step_at(display.place, as_written(shown))
    label = next(iter(labels), None)
    return replace(step, label=label, display=number, latex=written_out(shown)), labels


def read_statement(proof: ProofReader, display: Display) -> Formula:
    tokens = clean_directive(display.tokens)
    faults = (x.text.removeprefix(FAULT) for x in tokens if x.text.startswith(FAULT))
    if problem := display.problem or next(faults, ""):
        raise Unreadable(problem)
    return proof.statements.read(proof.scope, tokens)


class Theorems:
    """`proof` is the one that is being read. `announced` is a `theorem` that awaits its display."""

    def __init__(self, load: Loader | None) -> None:
        self.proof: ProofReader | None = None
        self.announced: Directive | None = None
        self._load = load
        self._named: dict[str, TheoremStep] = {}
        self._heading = Step(file="", line=0, text="")
        self._collected = 0

    def state(self, scope: Scope, display: Display | None, number: int) -> list[Step]:
        """Starts the announced theorem, even if it is unread, so that each `qed` finds its own."""
        directive, self.announced = self.announced, None
        assert directive is not None
        name, is_lemma = directive.argument, self.proof is not None
        proof = self.proof = self.proof or ProofReader(scope, self._find)
        step, labels = step_at(directive.place, f"vml: theorem {name}"), list[str]()
        statement: Formula = TRUE
        problem = self._objection(directive, is_lemma)
        try:
            if display is None:
                raise Unreadable("its conclusion must come next, as a display")
            step, labels = as_one_step(display, number)
            statement = read_statement(proof, display)
            if not is_lemma:
                refuse_namesakes(statement)
        except Unreadable as error:
            problem = problem or str(error)
        if not is_lemma:
            self._heading = step
        try:
            proof.begin(name, directive.place, statement, labels)
        except Unreadable as error:
            problem = problem or str(error)
        if problem:
            proof.leave_open(replace(step, reason=f"the statement cannot be read: {problem}"))
        elif directive.keyword == "fact":
            fact = replace(step, skipped=True, given=True, reason="it is a textbook fact")
            self.proof, self._named[name] = None, TheoremStep.of(fact, proof.as_fact())
            return [self._named[name]]
        return []

    def _objection(self, directive: Directive, is_lemma: bool) -> str:
        name = directive.argument
        if not _NAME.fullmatch(name) or name in _RESERVED:
            return "write it as `theorem NAME`, with a name of one word, such as margin-bound"
        if name in self._named and not is_lemma:
            return f"there is a theorem {name} already"
        is_fact = self._load and self._load.is_in_library(name) and not is_lemma
        if directive.keyword == "fact" and not is_fact:
            return "only the library states facts; prove it as a `theorem`, or `assume` it"
        return directive.problem

    def new_steps(self) -> list[Step]:
        """Those of the proof since the last call, and after its last `qed` the theorem's own."""
        if self.proof is None:
            return []
        steps: list[Step] = [*self.proof.steps[self._collected :]]
        self._collected += len(steps)
        if not self.proof.is_open:
            theorem = TheoremStep.of(self._heading, self.proof.theorem())
            self._named.setdefault(theorem.theorem.name, theorem)
            self.proof, self._collected = None, 0
            steps.append(theorem)
        return steps

    def _find(self, name: str, file: str, place: Token) -> TheoremStep:
        if not file and name in self._named:
            return self._named[name]
        if file:
            path = Path(place.source.name).parent / file
        elif not (_NAME.fullmatch(name) and (path := LIBRARY / f"{name}.tex").is_file()):
            raise Unreadable(f"no earlier theorem, statement or textbook fact is named {name}")
        for step in self._document(path).steps:
            if isinstance(step, TheoremStep) and step.theorem.name == name:
                return step
        raise Unreadable(f"{path.name} has no theorem {name}")

    def _document(self, path: Path) -> Document:
        if self._load is None:
            raise Unreadable("no other file is read here")
        try:
            return self._load(path)
        except VerifiedMLError as error:
            raise Unreadable(str(error)) from None
