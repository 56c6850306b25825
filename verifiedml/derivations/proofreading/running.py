"""Proofreading whole files: `vml.proofread` and the command end up here."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from verifiedml.derivations.checking import check_arguments
from verifiedml.derivations.documents.formats import scan_with_prose
from verifiedml.derivations.guessing import Passage, passages
from verifiedml.derivations.guessing.macros import with_guessed_macros
from verifiedml.derivations.judging import INTERNAL_ERROR
from verifiedml.derivations.proofreading.displays import proofread_display, unjudged
from verifiedml.derivations.proofreading.manuscripts import (
    Manuscript,
    ManuscriptFiles,
    manuscripts_in,
)
from verifiedml.errors import InvalidInput
from verifiedml.reporting import ProofreadResult, Report
from verifiedml.workers import Lost, results_in_order

_MOST_NAMED = 6


def proofread(*paths: str | os.PathLike[str], seed: int = 0, jobs: int | None = None) -> Report:
    """Look for mistakes in documents that have no directives, or only some.

    Each step `holds`, or is `suspect`, `given` or `open`. The report is ok if some step holds and
    none is suspect.

    Args:
        paths: documents, folders, or archives as arXiv and Overleaf make them.
        seed: for the points at which steps are evaluated.
        jobs: the most processes; by default one for each core. No result depends on it.

    Raises:
        InvalidInput: a file cannot be read, or an argument is wrong.
        TooLarge: a document or an archive is past a limit of size.
    """
    check_arguments(paths, seed, jobs)
    inputs = Inputs([Path(path) for path in paths])
    with ExitStack() as stack:
        inputs.find(stack)
        inputs.read()
    if inputs.errors:
        raise inputs.errors[0]
    parts = proofread_in_parts(inputs.passages, seed, jobs)
    return inputs.report((result for part in parts for result in part), seed)


def passages_in(path: Path) -> list[Passage]:
    return list(passages(with_guessed_macros(scan_with_prose(path), path, None)))


class Inputs:
    """The documents of one run.

    Attributes:
        displays: for each manuscript, its passages by their number in it. One that two
            manuscripts share belongs to the first.
        errors: why the others could not be read.
        notes: what was found in each folder and archive.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.displays: dict[Manuscript, dict[int, Passage]] = {}
        self.errors: list[InvalidInput] = []
        self.manuscripts: list[Manuscript] = []
        self.notes: list[str] = []
        self._paths = paths
        self._unread: list[ProofreadResult] = []
        self._seen: set[tuple[Path, int | None, int]] = set()

    def find(self, stack: ExitStack) -> None:
        """Archives stay unpacked as long as `stack` is open."""
        for path in dict.fromkeys(self._paths):
            try:
                found = manuscripts_in(path, is_one_of_many=len(self._paths) > 1)
                own = stack.enter_context(found)
            except InvalidInput as error:
                self._give_up(str(path), error)
                continue
            self.manuscripts += own
            if own[0].path != path:
                self.notes.append(f"In {path}, {_listed(own)}.")

    def read(self, advance: Callable[[int], None] = lambda _: None) -> None:
        for manuscript in dict.fromkeys(self.manuscripts):
            try:
                self.displays[manuscript] = self._new_passages(manuscript)
            except InvalidInput as error:
                self._give_up(manuscript.name_of(manuscript.path), error)
            advance(1)

    @property
    def passages(self) -> list[Passage]:
        return [passage for own in self.displays.values() for passage in own.values()]

    def report(self, results: Iterable[ProofreadResult], seed: int) -> Report:
        """It is incomplete if a file could not be read."""
        found = (*results, *self._unread)
        blank = (_on_file(str(path), "no step was found") for path in self._paths)
        return Report(
            found or tuple(blank), seed, notes=tuple(self.notes), complete=not self.errors
        )

    def _new_passages(self, manuscript: Manuscript) -> dict[int, Passage]:
        files = ManuscriptFiles(manuscript)
        items = scan_with_prose(manuscript.path, files)
        found = list(passages(with_guessed_macros(items, manuscript.path, manuscript.unpacked)))
        real = {name: path.resolve() for name, path in files.paths.items()}
        starts = (passage.display.place for passage in found)
        places = [(real.get(at.source.name, Path()), at.source.cell, at.line) for at in starts]
        new = {number: found[number] for number, at in enumerate(places) if at not in self._seen}
        self._seen.update(places)
        return new

    def _give_up(self, name: str, error: InvalidInput) -> None:
        self.errors.append(error)
        self._unread.append(_on_file(name, str(error)))


def _listed(manuscripts: Sequence[Manuscript]) -> str:
    names = [each.name_of(each.path) for each in manuscripts]
    rest = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    verb = "files are" if names[1:] else "file is"
    return f"the main {verb} {', '.join(names[:_MOST_NAMED])}{rest}"


def _on_file(name: str, message: str) -> ProofreadResult:
    return ProofreadResult(id=name, file=name, verdict="open", message=message)


def proofread_in_parts(
    found: Sequence[Passage], seed: int, jobs: int | None
) -> Generator[list[ProofreadResult], None, None]:
    """The results of each passage, in order and as soon as they are known. Their ids are unique."""
    places: Counter[str] = Counter()
    numbers = range(len(found))
    with closing(results_in_order(_Proofreader(found, seed), numbers, jobs)) as outcomes:
        for passage, outcome in zip(found, outcomes, strict=True):
            if isinstance(outcome, Lost):
                outcome = unjudged(passage, f"{INTERNAL_ERROR}: {outcome.reason}")
            results = []
            for result in outcome:
                places[result.id] += 1
                count = places[result.id]
                results.append(result if count == 1 else replace(result, id=f"{result.id}#{count}"))
            yield results


@dataclass(frozen=True)
class _Proofreader:
    """Each process gets one copy, and then only the numbers of its displays."""

    passages: Sequence[Passage]
    seed: int

    def __call__(self, number: int) -> list[ProofreadResult]:
        return proofread_display(self.passages[number], self.seed)
