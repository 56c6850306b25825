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
from verifiedml.derivations.reading import read, show
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.steps import Step, location
from verifiedml.errors import InvalidInput, VerifiedMLError
from verifiedml.reporting import Report, Result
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

    results: tuple[Result, ...]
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
            cause = "every step is skipped" if document.steps else "no display was found"
            yield CheckedFile((self._blank(f"nothing was checked: {cause}", str(path)),))
        yield CheckedFile((), document.prose, name=str(path))

    def _blank(
        self, message: str, file: str, cell: int | None = None, line: int | None = None
    ) -> Result:
        place = location(file, cell, line)
        self._places[place] += 1
        return Result(
            id=place if self._places[place] == 1 else f"{place}#{self._places[place]}",
            verdict="unsupported",
            message=message,
            file=file,
            line=line,
            require_proof=self._require_proof,
        )

    def _check_step(self, step: Step, refuter: Refuter, lemmas: Lemmas) -> Result:
        started = time.perf_counter()
        result = self._blank(step.reason, step.file, step.cell, step.line)
        result = replace(result, statement=step.text, source=step.label or "", skipped=step.skipped)
        if step.relation is None:
            return result
        try:
            result = replace(result, reading=show(step.relation))
            available, remarks = lemmas.offered_to(step)
            result = _remarked(judge(step, available, refuter, result), *remarks)
        except Exception as error:
            result = replace(result, message=f"{INTERNAL_ERROR}: {crash('the check', error)}")
        if result.verdict == "proved":
            lemmas.add(step)
        return replace(result, seconds=round(time.perf_counter() - started, 6))


def _with_expectations(steps: Sequence[Step], results: list[Result]) -> list[Result]:
    """One refuted step meets the expectation of its display. Without one, all its steps fail."""
    if not steps[0].expect_refuted or steps[0].skipped:
        return results
    if any(result.verdict == "refuted" for result in results):
        return [replace(result, expect_refuted=result.verdict == "refuted") for result in results]
    remark = "its display is marked `expect refuted`, but no step of it is refuted"
    return [_remarked(replace(result, expect_refuted=True), remark) for result in results]


def _remarked(result: Result, *remarks: str) -> Result:
    if not remarks:
        return result
    return replace(result, message="; ".join(filter(None, (result.message.rstrip("."), *remarks))))
