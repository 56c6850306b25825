"""Whether a step is `suspect`, and why one that is `open` is not.

Most steps that fail are true under what the prose says, so a counterexample is not enough.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from verifiedml.derivations import judging
from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.guessing.roles import WrittenStep
from verifiedml.derivations.proofreading import doubts, slips
from verifiedml.derivations.proofreading.clashes import stated_clash
from verifiedml.derivations.proofreading.edits import Slip
from verifiedml.derivations.proofreading.hypotheses import missing_hypothesis, only_lacks_strictness
from verifiedml.derivations.proofreading.links import TriedStep
from verifiedml.derivations.proofreading.mending import Correction
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.derivations.proofreading.variations import Variations
from verifiedml.derivations.reading.rendering import show_step
from verifiedml.derivations.steps import Step
from verifiedml.reporting import ProofreadResult

_TELLING = {"refuted": 2, "plausible": 2, "undecided": 1}
_LONG_SEARCH = 100_000
_EDITED: dict[Slip, str] = {
    "sign": "another sign",
    "number": "another number",
    "exponent": "another power",
    "transpose": "one transpose changed",
    "index": "another index or limit",
    "bracket": "other grouping",
    "order": "two factors exchanged",
    "factor": "one factor changed",
    "direction": "the inequality reversed",
}


@dataclass(frozen=True)
class _Diagnosis:
    """`explains` is the next step, if it fails by the same slip."""

    trial: StepTrial
    message: str
    is_suspect: bool = False
    suggestion: str = ""
    explains: TriedStep | None = None


class FailureJudge:
    """Judges the steps of one display in order, since one slip may make two of them fail."""

    def __init__(
        self, passage: Passage, trials: dict[WrittenStep, list[StepTrial]], seed: int
    ) -> None:
        self._passage, self._trials, self._seed = passage, trials, seed
        self._explained: dict[WrittenStep, str] = {}

    def verdict(self, written: WrittenStep, blank: ProofreadResult) -> ProofreadResult:
        """`blank` is its result: `open`, `given` or `holds`. Only a slip overturns the last two."""
        if written in self._explained:
            return replace(blank, message=self._explained[written])
        step = TriedStep(self._passage, written, self._trials, self._seed)
        found = _diagnosis(step) if step.trials else None
        if not (found and found.suggestion) and (clash := stated_clash(self._passage, written)):
            return replace(blank, verdict="suspect", uses=(), **clash._asdict())
        if found is None or (blank.verdict != "open" and not found.is_suspect):
            return blank
        if found.explains:
            message = f"it fails by the same slip as the step on line {blank.line}"
            self._explained[found.explains.written] = message
        trial = found.trial
        return replace(
            blank,
            verdict="suspect" if found.is_suspect else "open",
            message=found.message,
            suggestion=found.suggestion,
            witness=trial.witness,
            guesses=tuple(guess.text for guess in trial.guesses.guesses),
            uses=(),
            reading=show_step(trial.step, []) if found.is_suspect and trial.step.relation else "",
        )


def _diagnosis(step: TriedStep) -> _Diagnosis | None:
    fullest = step.trials[-1]
    if fullest.outcome in ("proved", "plausible") and (hidden := _hidden_by_facts(step)):
        return hidden
    if step.holds:
        return None
    if closer := _looked_at_closely(step):
        return _on_counterexample(step, closer, is_fullest=True)
    trial = max(reversed(step.trials), key=lambda each: _TELLING.get(each.outcome, 0))
    if trial.outcome == "refuted":
        return _on_counterexample(step, trial, is_fullest=trial is fullest)
    barest = step.trials[0]
    if trial.outcome == "unread" and barest.reason.startswith("shape mismatch: cannot"):
        correction = slips.correction_of(step, step.variations(barest), slips.OF_SHAPES)
        if correction:
            return _corrected(step, barest, correction)
    return _Diagnosis(trial, trial.reason)


def _hidden_by_facts(step: TriedStep) -> _Diagnosis | None:
    """A fact that makes a term zero lets it have any sign, though one is right without the fact."""
    trial = step.last_refuted
    if not (trial and step.is_equation) or doubts.stray_names(trial.step, may_cancel=True):
        return None
    correction = slips.correction_of(step, step.variations(trial), slips.FIRM)
    return _corrected(step, trial, correction) if correction else None


def _looked_at_closely(step: TriedStep) -> StepTrial | None:
    """The fullest trial, if it has a counterexample that the first few points missed."""
    trial = step.trials[-1]
    if trial.outcome not in ("undecided", "plausible") or step.is_given:
        return None
    variations, read = step.variations(trial), trial.step
    if doubts.is_introduced(step.passage, step.written):
        read = _without_consequences(read)
        found = variations.counterexample(read, _LONG_SEARCH)
    elif trial.outcome == "plausible" and len(doubts.stray_names(read, may_cancel=True)) < 2:
        found = variations.counterexample(read)
    else:
        return None
    if found is None:
        return None
    return StepTrial(read, trial.guesses, "refuted", found.message, found.witness)


def _without_consequences(step: Step) -> Step:
    """An equation that follows from the other facts only makes it harder to find a point."""
    kept = step.assumptions
    for fact in reversed(step.assumptions):
        if fact.relation.operator == "=" and not fact.binders:
            others = tuple(each for each in kept if each is not fact)
            if judging.attempt_proof(fact.relation, others, judging.BRIEF_WORK).uses is not None:
                kept = others
    return replace(step, assumptions=kept)


def _on_counterexample(step: TriedStep, trial: StepTrial, *, is_fullest: bool) -> _Diagnosis:
    """From the strongest evidence, for or against it, to the weakest."""
    passage, read, variations = step.passage, trial.step, step.variations(trial)
    if doubt := doubts.other_meaning(passage, step.written, trial):
        return _doubtful(trial, doubt)
    if only_lacks_strictness(variations, step.claim):
        return _Diagnosis(trial, "it needs a hypothesis that rules out equality")
    condition = _unmet_condition(variations)
    fact = condition or doubts.unused_fact(passage, step.written, trial)
    is_informed = is_fullest and not fact
    telling = slips.telling_slips(step, trial, is_informed=is_informed)
    correction = slips.correction_of(step, variations, telling) if telling else None
    if doubts.has_loose_index(read) and not (correction and correction.slip != "bracket"):
        return _doubtful(trial, "a sum may be meant to reach further")
    corrected = correction and _corrected(step, trial, correction)
    is_firm = step.is_equation and correction and correction.slip in slips.FIRM
    if corrected and (is_firm or corrected.explains):
        return corrected
    if condition or (step.is_given and not corrected):
        return _doubtful(trial, f"may rest on {fact}")
    stray = doubts.stray_names(read, may_cancel=False)
    if len(stray) <= 2 and (
        hypothesis := missing_hypothesis(passage, variations, step.claim, is_mended=bool(corrected))
    ):
        return _Diagnosis(trial, f"it seems to need a hypothesis, such as {hypothesis}")
    # Almost any inequality can be weakened by an edit, so its names must all be explained.
    if corrected and (step.is_equation or not stray):
        return corrected
    if is_fullest and (following := slips.also_bypassed(step, variations)):
        message = f"the chain holds without its right side; as written, {trial.reason}"
        return _Diagnosis(trial, message, is_suspect=True, explains=following)
    if doubts.is_introduced(passage, step.written):
        stray = [name for name in stray if name in read.latex]
    if stray:
        names = ", ".join(stray[:3])
        return _doubtful(trial, f"a definition or a hypothesis on {names} may be missing")
    if is_informed and _is_accounted_for(step, trial):
        message = f"it is false, and no hypothesis seems to be missing: {trial.reason}"
        return _Diagnosis(trial, message, is_suspect=True)
    return _doubtful(trial, f"may rest on {fact}" if fact else "the text may assume more")


def _unmet_condition(variations: Variations) -> str:
    """A remark beside the step, unless the step is false even with that assumed."""
    proviso = variations.trial.step.proviso
    if proviso is None or (proviso.step and variations.is_plainly_false(proviso.step)):
        return ""
    return f'"{proviso.text}"'


def _is_accounted_for(step: TriedStep, trial: StepTrial) -> bool:
    guesses, passage = trial.guesses, step.passage
    if guesses.overruled or guesses.has_choice or step.claim.remarks:
        return False
    is_rearrangement = step.is_equation and step.neighbour_holds(-1, 1)
    return not doubts.has_condition(passage) and (
        doubts.is_introduced(passage, step.written)
        or (is_rearrangement and not doubts.has_special_objects(passage, trial.step))
    )


def _doubtful(trial: StepTrial, why: str) -> _Diagnosis:
    return _Diagnosis(trial, f"it is false under the guesses, but {why}: {trial.reason}")


def _corrected(step: TriedStep, trial: StepTrial, correction: Correction) -> _Diagnosis:
    following = slips.also_mended(step, correction)
    also = ", as does the next step" if following else ""
    message = f"it holds with {_EDITED[correction.slip]}{also}; as written, {trial.reason}"
    return _Diagnosis(trial, message, True, correction.text, following)
