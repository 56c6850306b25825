"""Checking the steps of one display under one set of guesses."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from verifiedml.derivations import judging
from verifiedml.derivations.core.algebra import MAX_WORK
from verifiedml.derivations.core.induction import Sequent
from verifiedml.derivations.documents.items import Directive, Display
from verifiedml.derivations.guessing import Guess, Guesses, Passage
from verifiedml.derivations.guessing.roles import WrittenStep
from verifiedml.derivations.proofreading.vacuity import doubt_on_proof
from verifiedml.derivations.reading.document import read_document
from verifiedml.derivations.reducing import needs_reduction
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.restating import restated_assumption
from verifiedml.derivations.steps import Step

# A step is "plausible" if it has no proof, but held at the few points that were tried.
TrialOutcome: TypeAlias = Literal["proved", "plausible", "refuted", "undecided", "unread"]

_ADMISSION_WORK = 250_000
_FEW_ASSUMPTIONS = 8
_NO_VALUES = "no values were found that meet the guesses"


@dataclass(frozen=True)
class StepTrial:
    """A step as it was read under the guesses, and what came of it.

    Attributes:
        reason: why it is not proved.
        uses: what its proof used.
    """

    step: Step
    guesses: Guesses
    outcome: TrialOutcome
    reason: str = ""
    witness: dict[str, Any] | None = None
    uses: tuple[str, ...] = ()


def read_under(passage: Passage, guesses: Iterable[Guess]) -> list[Step]:
    """The steps of the display, after the author's directives and the guessed ones."""
    items: list[Directive | Display] = [*passage.directives, *(each.directive for each in guesses)]
    if passage.continued:
        items += [Guess("skip it is only continued").directive, passage.continued]
    steps = read_document([*items, passage.display]).steps
    return [step for step in steps if step.display == 1 + bool(passage.continued)]


def read_leniently(passage: Passage, guesses: Guesses) -> tuple[Guesses, list[Step]]:
    """Without the guessed assumptions that the reader gives as its reason to refuse a step."""
    steps = read_under(passage, guesses.guesses)
    reasons = " ".join(counterpart(written, steps).reason for written in guesses.steps)
    kept = [each for each in guesses.guesses if f'"{each.text.partition(" ")[2]}"' not in reasons]
    if len(kept) == len(guesses.guesses):
        return guesses, steps
    return read_leniently(passage, replace(guesses, guesses=tuple(kept)))


def counterpart(written: WrittenStep, steps: list[Step]) -> Step:
    """The same relation among the steps that were read. Declarations may change a layout."""
    claim = written.claim
    same_line = [step for step in steps if step.line == claim.place.line] or steps
    texts = [step for step in same_line if step.text == claim.text]
    endings = [step for step in same_line if step.text.endswith(claim.text)]
    return (texts or endings or [_not_found(same_line[0], claim.text)])[0]


def _not_found(near: Step, text: str) -> Step:
    reason = near.reason or "its words may be a name or a remark"
    return Step(file=near.file, cell=near.cell, line=near.line, text=text, reason=reason)


def try_step(step: Step, guesses: Guesses, seed: int) -> StepTrial:
    """As `check` judges it, but with a brief search for a proof and for a counterexample."""
    if step.reason or step.relation is None:
        return StepTrial(step, guesses, "unread", step.reason)
    if restated := restated_assumption(step):
        return StepTrial(step, guesses, "undecided", f"it only restates {restated.text}")
    evidence = Refuter(seed, brief=True).spot_check(step)
    if found := evidence.counterexample:
        return StepTrial(step, guesses, "refuted", found.message, found.witness)
    if not evidence.admissible and _is_costly(Sequent(step.relation, step.assumptions)):
        return StepTrial(step, guesses, "undecided", _NO_VALUES)
    # Most steps of a paper cannot be proved, so only one that looks true gets much effort.
    work = MAX_WORK // (2 if evidence.instances else 24)
    attempt = judging.attempt_proof(step.relation, step.assumptions, work)
    if attempt.uses is None:
        outcome: TrialOutcome = "plausible" if evidence.instances else "undecided"
        return StepTrial(step, guesses, outcome, attempt.obstacle)
    if not evidence.admissible:
        return _with_fewer_guesses(step, guesses, attempt.uses, seed)
    if any(Refuter(seed).search(other).counterexample for other in step.other_readings):
        return StepTrial(step, guesses, "undecided", "its cases overlap")
    return _proved(step, guesses, attempt.uses, seed)


def _is_costly(claim: Sequent) -> bool:
    """Whether a search for a proof is likely to be long, however little work it is allowed."""
    return len(claim.assumptions) > _FEW_ASSUMPTIONS or needs_reduction(claim)


def _proved(step: Step, guesses: Guesses, uses: tuple[str, ...], seed: int) -> StepTrial:
    if doubt := doubt_on_proof(step, guesses, uses, seed):
        return StepTrial(step, guesses, "undecided", doubt)
    return StepTrial(step, guesses, "proved", uses=uses)


def _with_fewer_guesses(
    step: Step, guesses: Guesses, uses: tuple[str, ...], seed: int
) -> StepTrial:
    """Contradictory guesses would prove anything, so some point must meet those that are used."""
    assumed = {f"assume {each.text}" for each in step.assumptions}
    idle = assumed - {f"assume {text}" for text in uses}
    kept = tuple(each for each in guesses.guesses if each.text not in idle)
    if len(kept) < len(guesses.guesses):
        dropped = {each.text for each in guesses.guesses} & idle
        left = tuple(each for each in step.assumptions if f"assume {each.text}" not in dropped)
        return try_step(replace(step, assumptions=left), replace(guesses, guesses=kept), seed)
    evidence = Refuter(seed, work=_ADMISSION_WORK).spot_check(step)
    if evidence.admissible and not (evidence.counterexample or step.other_readings):
        return _proved(step, guesses, uses, seed)
    return StepTrial(step, guesses, "undecided", _NO_VALUES)
