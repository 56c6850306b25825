"""The results for one display. They depend on nothing but its passage and the seed."""

import time
from dataclasses import replace

from verifiedml.derivations.guessing import Passage, attempts, by_itself, long_shots
from verifiedml.derivations.guessing.rereading import reread
from verifiedml.derivations.guessing.roles import WrittenStep
from verifiedml.derivations.judging import INTERNAL_ERROR
from verifiedml.derivations.proofreading.trials import (
    StepTrial,
    counterpart,
    read_leniently,
    try_step,
)
from verifiedml.derivations.proofreading.verdicts import FailureJudge
from verifiedml.derivations.reading.formulas import formula
from verifiedml.derivations.reading.rendering import show_step
from verifiedml.derivations.reading.skipping import reason_to_skip, skips_some_steps
from verifiedml.derivations.steps import location
from verifiedml.reporting import ProofreadResult
from verifiedml.reporting.wording import crash


def proofread_display(passage: Passage, seed: int) -> list[ProofreadResult]:
    started = time.perf_counter()
    if not passage.steps:
        return _without_relations(passage)
    try:
        results = _results(passage, seed)
    except Exception as error:
        results = unjudged(passage, f"{INTERNAL_ERROR}: {crash('proofreading', error)}")
    for at, step in enumerate(passage.steps):
        if reason := reason_to_skip(passage.marks, at + 1):
            results[at] = replace(_blank(step), message=reason, skipped=True)
    seconds = round((time.perf_counter() - started) / len(results), 6)
    return [replace(result, seconds=seconds) for result in results]


def unjudged(passage: Passage, message: str) -> list[ProofreadResult]:
    return [replace(_blank(step), message=message) for step in passage.steps]


def trials_of(
    passage: Passage, seed: int, steps: list[WrittenStep] | None = None
) -> dict[WrittenStep, list[StepTrial]]:
    """For each step that may be a claim, the trials up to the first that proves it."""
    wanted = passage.steps if steps is None else steps
    unsettled = [step for step in wanted if not passage.is_settled(step)]
    trials: dict[WrittenStep, list[StepTrial]] = {step: [] for step in unsettled}
    for guesses in attempts(passage, unsettled):
        guesses, read = read_leniently(passage, guesses)
        for written in guesses.steps:
            trial = try_step(counterpart(written, read), guesses, seed)
            trials[written].append(trial)
            # An equation that looks true as it is gains nothing from more facts.
            if trial.outcome == "proved" or (trial.outcome, written.sign) == ("plausible", "="):
                unsettled.remove(written)
    for written in unsettled:
        if written not in passage.given:
            trials[written] += _proof_by_long_shot(passage, written, trials[written], seed)
    return trials


def _proof_by_long_shot(
    passage: Passage, written: WrittenStep, trials: list[StepTrial], seed: int
) -> list[StepTrial]:
    """At most one trial, since those guesses are too bold to count against the step."""
    is_unread = all(each.outcome == "unread" and "shape" not in each.reason for each in trials)
    if is_unread and len(trials[0].guesses.steps) == 1:
        return []
    # It looked true already, so the search for its proof would only fail again.
    if any(each.outcome == "plausible" for each in trials):
        return []
    tried = [set(each.guesses.guesses) for each in trials]
    for guesses in [by_itself(passage, written)] if is_unread else long_shots(passage, written):
        if set(guesses.guesses) not in tried:
            guesses, steps = read_leniently(passage, guesses)
            trial = try_step(counterpart(written, steps), guesses, seed)
            if trial.outcome == "proved":
                return [trial]
    return []


def _results(passage: Passage, seed: int) -> list[ProofreadResult]:
    marks = {mark.keyword: mark.argument for mark in passage.marks if not skips_some_steps(mark)}
    if "skip" in marks:
        return [replace(each, skipped=True) for each in unjudged(passage, marks["skip"])]
    results, trials = [], trials_of(passage, seed)
    judge = FailureJudge(passage, trials, seed)
    otherwise = _holding_if_reread(passage, trials, seed)
    for step in passage.steps:
        blank, own = _blank(step), trials.get(step, [])
        if step in otherwise:
            results.append(otherwise[step])
            continue
        if own and own[-1].outcome == "proved":
            blank = _holding(own[-1], blank)
        elif role := passage.given.get(step):
            blank = replace(blank, verdict="given", message=f"it is taken as {role}")
        result = judge.verdict(step, blank)
        is_known = result.verdict == "suspect" and "expect" in marks
        results.append(replace(result, expect_refuted=is_known))
    return results


def _holding_if_reread(
    passage: Passage, trials: dict[WrittenStep, list[StepTrial]], seed: int
) -> dict[WrittenStep, ProofreadResult]:
    failed = [step for step, own in trials.items() if own[-1].outcome != "proved"]
    if not (failed and (found := reread(passage))):
        return {}
    other, notes = found
    pairs = zip(other.steps, passage.steps, strict=True)
    originals = {new: old for new, old in pairs if old in failed and old not in passage.given}
    message = f"it is read as if {' and '.join(notes)}"
    return {
        originals[new]: replace(_holding(own[-1], _blank(originals[new])), message=message)
        for new, own in trials_of(other, seed, list(originals)).items()
        if own[-1].outcome == "proved"
    }


def _holding(trial: StepTrial, blank: ProofreadResult) -> ProofreadResult:
    return replace(
        blank,
        verdict="holds",
        guesses=tuple(guess.text for guess in trial.guesses.guesses),
        uses=trial.uses,
        reading=show_step(trial.step, []),
        latex=trial.step.latex,
    )


def _blank(step: WrittenStep) -> ProofreadResult:
    place = step.claim.place
    return ProofreadResult(
        id=place.location,
        verdict="open",
        file=place.source.name,
        line=place.line,
        statement=step.claim.text,
        latex=formula(step.claim),
    )


def _without_relations(passage: Passage) -> list[ProofreadResult]:
    """Such a display claims nothing, unless it could not be read."""
    place, problem = passage.display.place, passage.display.problem
    name = location(place.source.name, place.source.cell, place.line)
    result = ProofreadResult(
        id=name, verdict="open", file=place.source.name, line=place.line, message=problem
    )
    return [result] if problem else []
