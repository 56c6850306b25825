"""Spreads the first pass over the cores."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from verifiedml.derivations.judging import INTERNAL_ERROR
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.step_results import first_pass, unjudged
from verifiedml.derivations.steps import Step
from verifiedml.reporting import StepResult
from verifiedml.workers import Lost, results_in_order


def first_results(
    steps: Sequence[Step], seed: int, jobs: int | None
) -> Generator[StepResult, None, None]:
    """One for each step, in order."""
    groups = _joined_by_use(steps)
    known: dict[Step, StepResult] = {}
    with closing(results_in_order(_FirstPass(steps, seed), groups, jobs)) as outcomes:
        finished = zip(groups, outcomes, strict=True)
        for step in steps:
            if step not in known:
                group, outcome = next(finished)
                if isinstance(outcome, Lost):
                    message = f"{INTERNAL_ERROR}: {outcome.reason}"
                    outcome = [unjudged(steps[place], message) for place in group]
                known |= zip((steps[place] for place in group), outcome, strict=True)
            yield known.pop(step)


@dataclass(frozen=True)
class _FirstPass:
    """Each process gets one copy, so that its steps share their assumptions and their points."""

    steps: Sequence[Step]
    seed: int

    def __call__(self, places: list[int]) -> list[StepResult]:
        return first_pass([self.steps[place] for place in places], self._refuter)

    @cached_property
    def _refuter(self) -> Refuter:
        return Refuter(self.seed)

    def __getstate__(self) -> dict[str, object]:
        return {"steps": self.steps, "seed": self.seed}


def _joined_by_use(steps: Sequence[Step]) -> list[list[int]]:
    """The steps' places, in the smallest groups that no `use` leaves, by their first members."""
    places = {step: place for place, step in enumerate(steps)}
    parents = list(range(len(steps)))

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    for place, step in enumerate(steps):
        for used in step.uses:
            parents[root(place)] = root(places[used])
    groups: dict[int, list[int]] = {}
    for place in range(len(steps)):
        groups.setdefault(root(place), []).append(place)
    return list(groups.values())
