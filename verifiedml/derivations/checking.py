"""Checking whole files: `vml.check`, the command and the claims all end up here."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from verifiedml.derivations.judging import INTERNAL_ERROR, judge
from verifiedml.derivations.lemmas import Lemmas
from verifiedml.derivations.reading import read
from verifiedml.derivations.reading.rendering import show_ranges, show_step
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.steps import Assumption, Step, location
from verifiedml.derivations.terms import Index, IndexVariable
from verifiedml.errors import InvalidInput, VerifiedMLError
from verifiedml.reporting import Report, StepResult
from verifiedml.reporting.wording import crash

Requirement: TypeAlias = Literal["tested", "proved"]


def check(*paths: str | os.PathLike[str], require: Requirement = "tested", seed: int = 0) -> Report:
    """Check each step of these files: LaTeX, Markdown, notebooks or reStructuredText.

    Args:
        require: with "proved", a step that is only `tested` fails too.
        seed: for the points at which steps are evaluated.

    Raises:
        InvalidInput: a file cannot be read, or an argument is wrong.
        TooLarge: a document is past a limit of size.
    """
    checker = Checker(require=require, seed=seed)
    files = []
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise InvalidInput(f"give each path as an argument of its own, not {path!r:.60}")
        checked = checker.check_file(Path(path))
        if checked.error:
            raise checked.error
        files.append(checked)
    return report_of(files, seed)


def report_of(files: Sequence[CheckedFile], seed: int) -> Report:
    """Every step, and a note for each part that its author marks as prose."""
    results = tuple(result for file in files for result in file.results)
    return Report(results, seed, notes=tuple(note for file in files for note in file.notes))


@dataclass(frozen=True)
class CheckedFile:
    """A file that checked nothing has a failing result that says so; `error` if it is unread."""

    results: tuple[StepResult, ...]
    prose: tuple[str, ...] = ()
    error: VerifiedMLError | None = None
    name: str = ""

    @property
    def notes(self) -> list[str]:
        return [f"{self.name}: prose, not checked: {part}" for part in self.prose]


class Checker:
    """One run. No two of its results have the same id."""

    def __init__(self, *, require: str = "tested", seed: int = 0) -> None:
        if require not in get_args(Requirement):
            raise InvalidInput(f"require must be 'tested' or 'proved', not {require!r:.60}")
        if not isinstance(seed, int):
            raise InvalidInput(f"seed must be an int, not {seed!r:.60}")
        self._require_proof = require == "proved"
        self._seed = seed
        self._places: Counter[str] = Counter()

    def check_file(self, path: Path) -> CheckedFile:
        parts = list(self.check_in_parts(path))
        return replace(parts[-1], results=tuple(step for part in parts for step in part.results))

    def check_in_parts(self, path: Path) -> Iterator[CheckedFile]:
        """Each display's results as soon as they are known, then what concerns the whole file."""
        try:
            document = read(path)
        except VerifiedMLError as error:
            yield CheckedFile((self._blank(str(error), str(path)),), error=error)
            return
        refuter, lemmas = Refuter(self._seed), Lemmas()
        for _, display in groupby(document.steps, lambda step: step.display):
            steps = list(display)
            results = [
                replace(self._check_step(step, refuter, lemmas), latex=step.latex) for step in steps
            ]
            yield CheckedFile(tuple(_with_expectations(steps, results)))
        if all(step.skipped for step in document.steps):
            cause = "every step is skipped or given" if document.steps else "no display was found"
            yield CheckedFile((self._blank(f"nothing was checked: {cause}", str(path)),))
        yield CheckedFile((), document.prose, name=str(path))

    def _blank(
        self, message: str, file: str, cell: int | None = None, line: int | None = None
    ) -> StepResult:
        place = location(file, cell, line)
        self._places[place] += 1
        return StepResult(
            id=place if self._places[place] == 1 else f"{place}#{self._places[place]}",
            verdict="unsupported",
            message=message,
            file=file,
            line=line,
            require_proof=self._require_proof,
        )

    def _check_step(self, step: Step, refuter: Refuter, lemmas: Lemmas) -> StepResult:
        started = time.perf_counter()
        result = self._blank(step.reason, step.file, step.cell, step.line)
        result = replace(result, statement=step.text, source=step.label or "")
        result = replace(result, skipped=step.skipped, given=step.given)
        try:
            if step.relation:
                result = replace(result, reading=show_step(step, _variables(step)))
            if not step.reason:
                available, remarks = lemmas.offered_to(step)
                result = _remarked(_judge_as_meant(step, available, refuter, result), *remarks)
        except Exception as error:
            result = replace(result, message=f"{INTERNAL_ERROR}: {crash('the check', error)}")
        if result.verdict == "proved":
            lemmas.add(step)
        result = _remarked(result, *_on_unchecked_remarks(step, result))
        return replace(result, seconds=round(time.perf_counter() - started, 6))


def _variables(step: Step) -> list[IndexVariable]:
    """The sizes and free indices of its relation, its premises and its quantifier."""
    assert step.relation is not None
    premises = (mentions(given.relation, given.binders) for given in step.premises)
    found = mentions(step.relation).include(*premises)
    found.note(map(Index, step.quantified))
    return list(found.variables)


def _on_unchecked_remarks(step: Step, result: StepResult) -> list[str]:
    used = {premise.text for premise in step.premises}
    return [
        f'the remark "{text}" is not checked'
        for text in step.remarks
        if not (step.skipped or text in used or f'"{text}"' in result.message)
    ]


def _judge_as_meant(
    step: Step, lemmas: Sequence[Assumption], refuter: Refuter, blank: StepResult
) -> StepResult:
    """The verdict on the step, unless another fair reading of it has the opposite one."""
    result = judge(step, lemmas, refuter, blank)
    if result.verdict == "refuted" and step.proviso:
        if step.proviso.step:
            result = judge(step.proviso.step, lemmas, refuter, blank)
        if step.proviso.step is None or result.verdict != "refuted":
            message = (
                f'it is false as it stands, but may be meant only under "{step.proviso.text}"; '
                r"state a condition with `% vml: assume` or \implies"
            )
            return replace(blank, message=message)
    if result.verdict in ("proved", "tested"):
        for other in step.other_readings:
            if refuter.search(other).counterexample:
                message = "its cases overlap, and it is false if a later one is taken; part them"
                return replace(blank, message=message)
    ranges = {given.text: show_ranges(given) for given in (*step.assumptions, *lemmas)}
    uses = (f"{fact} [{ranges[fact]}]" if ranges.get(fact) else fact for fact in result.uses)
    return replace(result, uses=tuple(uses))


def _with_expectations(steps: Sequence[Step], results: list[StepResult]) -> list[StepResult]:
    """One refuted step meets the expectation of its display. Without one, all its steps fail."""
    if not steps[0].expect_refuted or all(step.skipped for step in steps):
        return results
    if any(result.verdict == "refuted" for result in results):
        return [replace(result, expect_refuted=result.verdict == "refuted") for result in results]
    remark = "its display is marked `expect refuted`, but no step of it is refuted"
    return [_remarked(replace(result, expect_refuted=True), remark) for result in results]


def _remarked(result: StepResult, *remarks: str) -> StepResult:
    if not remarks:
        return result
    return replace(result, message="; ".join(filter(None, (result.message.rstrip("."), *remarks))))
