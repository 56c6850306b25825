"""Reading and judging variations of one step, under the guesses of one trial."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from verifiedml.derivations import judging
from verifiedml.derivations.core.algebra import MAX_WORK
from verifiedml.derivations.documents.tokens import Token
from verifiedml.derivations.guessing import Guess, Passage
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.declarations import declare
from verifiedml.derivations.reading.meanings import ClaimReader
from verifiedml.derivations.reading.scope import Scope
from verifiedml.derivations.refusals import Unreadable
from verifiedml.derivations.refuter import Counterexample, Refuter
from verifiedml.derivations.restating import restated_assumption
from verifiedml.derivations.steps import Step

_SEARCH_WORK = 25_000
_MANY = 10


class Variations:
    """They share their symbols and assumptions, and so the points at which they are evaluated."""

    def __init__(self, passage: Passage, trial: StepTrial, seed: int) -> None:
        self.trial, self._passage, self._seed = trial, passage, seed
        self._refuter = Refuter(seed, brief=True)

    @cached_property
    def scope(self) -> Scope:
        scope = Scope()
        guessed = (guess.directive for guess in self.trial.guesses.guesses)
        for directive in [*self._passage.directives, *guessed]:
            if directive.keyword == "forget":
                scope.forget()
            else:
                with suppress(Unreadable):
                    declare(scope, directive)
        return scope

    def read(self, claim: WrittenClaim, *hypotheses: str) -> Step | None:
        scope = self.scope
        try:
            for hypothesis in hypotheses:
                scope = replace(scope, names=dict(scope.names))
                declare(scope, Guess(f"assume {hypothesis}").directive)
            blank = Step(file="", line=0, text="", assumptions=scope.assumptions)
            step = ClaimReader(scope).read(claim, blank)
        except Unreadable:
            return None
        return None if step.reason else step

    def is_plainly_false(self, step: Step) -> bool:
        assert step.relation
        return self._refuter.is_plainly_false(step.relation, step.assumptions)

    def looks_true(self, step: Step) -> bool:
        if self.is_plainly_false(step):
            return False
        evidence = self._refuter.spot_check(step)
        return evidence.instances > 0 and not evidence.counterexample

    def is_likely(self, step: Step) -> bool:
        """A false step often holds at the first few points, if they are hard to find."""
        if not self.looks_true(step):
            return False
        evidence = Refuter(self._seed, work=_SEARCH_WORK).search(step)
        return not evidence.counterexample and (evidence.instances >= _MANY or self.has_proof(step))

    def counterexample(self, step: Step, work: int = _SEARCH_WORK) -> Counterexample | None:
        """From a longer search than the other methods make."""
        return Refuter(self._seed, work=work).search(step).counterexample

    def has_proof(self, step: Step) -> bool:
        """One that only repeats an assumption has none."""
        assert step.relation
        if restated_assumption(step):
            return False
        attempt = judging.attempt_proof(step.relation, step.assumptions, MAX_WORK // 2)
        return attempt.uses is not None


def with_sides(claim: WrittenClaim, sides: dict[int, list[Token]]) -> WrittenClaim:
    """`sides` are by their numbers in the chain."""
    new = [sides.get(number, side) for number, side in enumerate(claim.chain.sides)]
    return replace(claim, chain=replace(claim.chain, sides=new))


def with_relation(claim: WrittenClaim, sign: str) -> WrittenClaim:
    relations = list(claim.chain.relations)
    relations[claim.number] = claim.place.reading(sign)
    return replace(claim, chain=replace(claim.chain, relations=relations))
