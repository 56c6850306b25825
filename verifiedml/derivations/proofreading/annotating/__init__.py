"""Writing the guesses down as a patch of directives, so that `check` proves the steps that held.

`plans` picks the directives of each display, `sequence` leaves out those that are still in force,
`spots` finds where they can stand, and `patches` writes the patch. None of it is trusted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.proofreading.annotating.patches import can_patch, patch
from verifiedml.derivations.proofreading.annotating.plans import (
    AnnotationPlan,
    plan_for,
    skipping_all,
)
from verifiedml.derivations.proofreading.annotating.sequence import DirectiveSequence
from verifiedml.derivations.proofreading.annotating.spots import Insertion, spots_in
from verifiedml.derivations.proofreading.running import Inputs
from verifiedml.reporting import ProofreadResult
from verifiedml.reporting.wording import counted
from verifiedml.workers import Lost, results_in_order


class Annotation(NamedTuple):
    """A patch, and what its user must know about it."""

    patch: bytes
    notes: list[str]


def annotate(
    inputs: Inputs,
    results: Sequence[list[ProofreadResult]],
    seed: int,
    jobs: int | None,
    advance: Callable[[int], None] = lambda _: None,
) -> Annotation:
    """`results` are those of each of the inputs' passages."""
    insertions: dict[Path, list[Insertion]] = {}
    roots: dict[Path, Path | None] = {}
    left_out: list[str] = []
    planner = _Planner(inputs.passages, results, seed)
    with closing(results_in_order(planner, range(len(results)), jobs)) as plans:
        for manuscript, own in inputs.displays.items():
            spots, paths = spots_in(manuscript, own)
            writable = {name for name, path in paths.items() if can_patch(path)}
            sequence = DirectiveSequence()
            for number, passage in own.items():
                plan, spot = next(plans), spots.get(number)
                if isinstance(plan, Lost):
                    plan = skipping_all(plan.reason)
                if number and number - 1 not in own:
                    sequence.lose_track()  # another manuscript wrote the directives before it
                if spot is None or spot.file not in writable:
                    left_out.append(passage.display.place.location)
                elif directives := sequence.before(passage, plan):
                    path = paths[spot.file].resolve()
                    insertions.setdefault(path, []).append(Insertion(spot, directives))
                    roots[path] = manuscript.unpacked
                advance(1)
    names, folder = _names(roots)
    text = b"".join(patch(path, names[path], own) for path, own in insertions.items())
    return Annotation(text, list(_notes(folder, left_out)))


def _names(roots: dict[Path, Path | None]) -> tuple[dict[Path, str], Path]:
    """Neither git nor patch follows `..`, so they start from a folder that holds every file."""
    loose, here = [path for path, root in roots.items() if root is None], Path.cwd().resolve()
    folders = (here, *(loose[0].parents if loose else ()))
    folder = next((each for each in folders if all(p.is_relative_to(each) for p in loose)), here)
    names = {path: path.relative_to(root or folder).as_posix() for path, root in roots.items()}
    return names, folder


def _notes(folder: Path, left_out: list[str]) -> Iterator[str]:
    if folder != Path.cwd().resolve():
        yield f"Apply the patch in {folder}."
    if left_out:
        yield (
            f"No directive can be put before {counted(len(left_out), 'display')}, "
            f"first at {left_out[0]}, so `check` may fail there."
        )


@dataclass(frozen=True)
class _Planner:
    passages: Sequence[Passage]
    results: Sequence[list[ProofreadResult]]
    seed: int

    def __call__(self, number: int) -> AnnotationPlan:
        return plan_for(self.passages[number], self.results[number], self.seed)
