"""Proofreading whole files: `vml.proofread` and the command end up here."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from verifiedml.derivations.checking import check_arguments
from verifiedml.derivations.documents.formats import scan_with_prose
from verifiedml.derivations.guessing import Passage, passages
from verifiedml.derivations.judging import INTERNAL_ERROR
from verifiedml.derivations.proofreading.displays import proofread_display, unjudged
from verifiedml.reporting import ProofreadResult, Report
from verifiedml.workers import Lost, results_in_order


def proofread(*paths: str | os.PathLike[str], seed: int = 0, jobs: int | None = None) -> Report:
    """Look for mistakes in documents that have no directives, or only some.

    Each step `holds`, or is `suspect`, `given` or `open`. The report is ok if some step holds and
    none is suspect.

    Args:
        seed: for the points at which steps are evaluated.
        jobs: the most processes; by default one for each core. No result depends on it.

    Raises:
        InvalidInput: a file cannot be read, or an argument is wrong.
        TooLarge: a document is past a limit of size.
    """
    check_arguments(paths, seed, jobs)
    found = [passage for path in paths for passage in passages_in(Path(path))]
    results = (result for part in proofread_in_parts(found, seed, jobs) for result in part)
    return Report(tuple(results), seed)


def passages_in(path: Path) -> list[Passage]:
    return list(passages(scan_with_prose(path)))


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
