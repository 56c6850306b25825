"""Checking whole files: `vml.check`, the command and the claims all end up here."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from verifiedml.derivations.lemmas import Lemmas
from verifiedml.derivations.obligations import ProofLedger, applied_from_elsewhere
from verifiedml.derivations.reading import read
from verifiedml.derivations.scheduling import first_results
from verifiedml.derivations.step_results import remarked, second_pass
from verifiedml.derivations.steps import Document, Step
from verifiedml.derivations.theorems.branches import ProofStep
from verifiedml.derivations.theorems.moves import TheoremStep
from verifiedml.errors import InvalidInput, VerifiedMLError
from verifiedml.reporting import Report, StepResult

Requirement: TypeAlias = Literal["tested", "proved"]


def check(
    *paths: str | os.PathLike[str],
    require: Requirement = "tested",
    seed: int = 0,
    jobs: int | None = None,
) -> Report:
    """Check each step of these files: LaTeX, Markdown, notebooks or reStructuredText.

    Args:
        require: with "proved", a step that is only `tested` fails too.
        seed: for the points at which steps are evaluated.
        jobs: the most processes; by default one for each core. No result depends on it.

    Raises:
        InvalidInput: a file cannot be read, or an argument is wrong.
        TooLarge: a document is past a limit of size.
    """
    check_arguments(paths, seed, jobs)
    checker = Checker(require=require, seed=seed, jobs=jobs)
    files = [(Path(path), read(Path(path))) for path in paths]
    return report_of(list(checker.check_in_parts(files)), seed)


def check_arguments(paths: Sequence[object], seed: int, jobs: int | None) -> None:
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise InvalidInput(f"give each path as an argument of its own, not {path!r:.60}")
    if not isinstance(seed, int):
        raise InvalidInput(f"seed must be an int, not {seed!r:.60}")
    if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise InvalidInput(f"jobs must be a whole number from 1 up, not {jobs!r:.60}")


def read_or_error(path: Path) -> Document | VerifiedMLError:
    try:
        return read(path)
    except VerifiedMLError as error:
        return error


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

    def __init__(self, *, require: str = "tested", seed: int = 0, jobs: int | None = 1) -> None:
        if require not in get_args(Requirement):
            raise InvalidInput(f"require must be 'tested' or 'proved', not {require!r:.60}")
        check_arguments((), seed, jobs)
        self._require_proof = require == "proved"
        self._seed, self._jobs = seed, jobs
        self._places: Counter[str] = Counter()

    def check_file(self, path: Path) -> CheckedFile:
        parts = list(self.check_in_parts([(path, read_or_error(path))]))
        return replace(parts[-1], results=tuple(step for part in parts for step in part.results))

    def check_in_parts(
        self, files: Sequence[tuple[Path, Document | VerifiedMLError]]
    ) -> Generator[CheckedFile, None, None]:
        """Each display's results as soon as they are known, then what concerns its whole file."""
        documents = [each for _, each in files if isinstance(each, Document)]
        steps = list(dict.fromkeys(step for each in documents for step in _all_steps(each)))
        with closing(first_results(steps, self._seed, self._jobs)) as results:
            # A step that several files share gets its result when it is first asked for.
            result_of = cache(lambda _: next(results))
            for path, document in files:
                if isinstance(document, Document):
                    yield from self._parts(path, document, result_of)
                else:
                    yield CheckedFile((self._on_file(path, str(document)),), error=document)

    def _parts(
        self, path: Path, document: Document, first: Callable[[Step], StepResult]
    ) -> Iterator[CheckedFile]:
        lemmas, ledger = Lemmas(), ProofLedger()
        for step in applied_from_elsewhere(document.steps):
            ledger.enter(step, first(step))
        for _, display in groupby(document.steps, lambda step: step.display):
            steps = list(display)
            found = (
                ledger.enter(step, first(step))
                if isinstance(step, ProofStep | TheoremStep)
                else second_pass(step, first(step), lemmas)
                for step in steps
            )
            results = [self._enrolled(result) for result in found if result]
            yield CheckedFile(tuple(_with_expectations(steps, results)))
        if all(step.skipped for step in document.steps):
            cause = "every step is skipped or given" if document.steps else "no display was found"
            yield CheckedFile((self._on_file(path, f"nothing was checked: {cause}"),))
        yield CheckedFile((), document.prose, name=str(path))

    def _on_file(self, path: Path, message: str) -> StepResult:
        file = str(path)
        return self._enrolled(
            StepResult(id=file, file=file, verdict="unsupported", message=message)
        )

    def _enrolled(self, result: StepResult) -> StepResult:
        """With an id of its own, and this run's requirement."""
        self._places[result.id] += 1
        count = self._places[result.id]
        unique = result.id if count == 1 else f"{result.id}#{count}"
        return replace(result, id=unique, require_proof=self._require_proof)


def _all_steps(document: Document) -> list[Step]:
    return [*applied_from_elsewhere(document.steps), *document.steps]


def _with_expectations(steps: Sequence[Step], results: list[StepResult]) -> list[StepResult]:
    """One refuted step meets the expectation of its display. Without one, all its steps fail."""
    if not steps[0].expect_refuted or all(step.skipped for step in steps):
        return results
    if any(result.verdict == "refuted" for result in results):
        return [replace(result, expect_refuted=result.verdict == "refuted") for result in results]
    remark = "its display is marked `expect refuted`, but no step of it is refuted"
    return [remarked(replace(result, expect_refuted=True), remark) for result in results]
