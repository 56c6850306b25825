"""A step after its trials, as one link of its chain."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.guessing.roles import WrittenStep, written_steps
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.derivations.proofreading.variations import Variations, with_sides
from verifiedml.derivations.reading.claims import WrittenClaim


@dataclass(frozen=True)
class TriedStep:
    """`all_trials` has those of the whole display, each from the barest guesses to the fullest."""

    passage: Passage
    written: WrittenStep
    all_trials: dict[WrittenStep, list[StepTrial]]
    seed: int

    @property
    def trials(self) -> list[StepTrial]:
        return self.all_trials.get(self.written, [])

    @property
    def last_refuted(self) -> StepTrial | None:
        return next((each for each in reversed(self.trials) if each.outcome == "refuted"), None)

    @property
    def holds(self) -> bool:
        return any(each.outcome == "proved" for each in self.trials)

    @property
    def is_given(self) -> bool:
        return self.written in self.passage.given

    @property
    def is_equation(self) -> bool:
        return self.written.sign == "="

    @cached_property
    def claim(self) -> WrittenClaim:
        """With the side that it goes on from, if that is in the display before."""
        claim, continued = self.written.claim, self.passage.continued
        if claim.chain.sides[0] or not continued:
            return claim
        return with_sides(claim, {0: written_steps(continued, ())[-1].claim.chain.sides[-1]})

    def neighbour(self, offset: int) -> TriedStep | None:
        place = self.written.chain, self.written.claim.number + offset
        found = (each for each in self.passage.steps if (each.chain, each.claim.number) == place)
        return next((replace(self, written=each) for each in found), None)

    def neighbour_holds(self, *offsets: int) -> bool:
        return any(each and each.holds for each in map(self.neighbour, offsets))

    def variations(self, trial: StepTrial) -> Variations:
        return Variations(self.passage, trial, self.seed)
