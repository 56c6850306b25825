"""The verdict on a claim that does not hold under any of the guesses: `suspect`, or else `open`.

Most such claims are true under something that the prose says, so a counterexample is not enough.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from verifiedml.derivations import judging
from verifiedml.derivations.guessing import Passage
from verifiedml.derivations.guessing.roles import WrittenStep, written_steps
from verifiedml.derivations.proofreading import doubts
from verifiedml.derivations.proofreading.clashes import stated_clash
from verifiedml.derivations.proofreading.edits import Slip
from verifiedml.derivations.proofreading.hypotheses import missing_hypothesis
from verifiedml.derivations.proofreading.mending import Correction, corrections
from verifiedml.derivations.proofreading.trials import StepTrial
from verifiedml.derivations.proofreading.variations import Variations, with_relation, with_sides
from verifiedml.derivations.reading.claims import WrittenClaim
from verifiedml.derivations.reading.nodes import latex, structure
from verifiedml.derivations.reading.rendering import show_step
from verifiedml.derivations.steps import Step
from verifiedml.reporting import ProofreadResult

_WEAKER = {"<": "≤", ">": "≥", "≻": "⪰", "≺": "⪯"}
_LONG_SEARCH = 100_000
_TELLING = {"refuted": 2, "plausible": 2, "undecided": 1}

# No natural hypothesis makes an equation true with either sign, or with either of two numbers.
_FIRM: tuple[Slip, ...] = ("direction", "sign", "number")
_SLIPS: tuple[Slip, ...] = (*_FIRM, "transpose", "exponent", "index", "order", "bracket", "factor")
_OF_NAMES: tuple[Slip, ...] = ("index", "factor")
_OF_SHAPES: tuple[Slip, ...] = ("transpose", "order")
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
class _Finding:
    trial: StepTrial
    message: str
    is_suspect: bool = False
    suggestion: str = ""


class FailureJudge:
    """Judges the steps of one display in order, since one slip may make two of them fail."""

    def __init__(
        self, passage: Passage, trials: dict[WrittenStep, list[StepTrial]], seed: int
    ) -> None:
        """Each step's `trials` go from the barest guesses to the fullest."""
        self._passage, self._trials, self._seed = passage, trials, seed
        self._explained: dict[WrittenStep, str] = {}

    def verdict(self, step: WrittenStep, blank: ProofreadResult) -> ProofreadResult:
        """`blank` is its result: `open`, `given` or `holds`. Only a slip overturns the last two."""
        finding = self._finding(step) if self._trials.get(step) else None
        if not (finding and finding.suggestion) and (clash := stated_clash(self._passage, step)):
            message, guesses, suggestion = clash
            return replace(
                blank, verdict="suspect", message=message, guesses=guesses, suggestion=suggestion
            )
        if finding is None or (blank.verdict != "open" and not finding.is_suspect):
            return blank
        trial = finding.trial
        return replace(
            blank,
            verdict="suspect" if finding.is_suspect else "open",
            message=finding.message,
            suggestion=finding.suggestion,
            witness=trial.witness,
            guesses=tuple(guess.text for guess in trial.guesses.guesses),
            uses=(),
            reading=show_step(trial.step, []) if finding.is_suspect and trial.witness else "",
        )

    def _finding(self, step: WrittenStep) -> _Finding:
        trials = self._trials[step]
        telling = max(reversed(trials), key=lambda each: _TELLING.get(each.outcome, 0))
        if step in self._explained:
            return _Finding(telling, self._explained[step])
        is_true = trials[-1].outcome in ("proved", "plausible")
        if step.sign == "=" and is_true and (finding := self._on_vanishing_term(step)):
            return finding
        if self._holds(step):
            return _Finding(telling, "")
        if telling.outcome == "unread":
            return self._on_clash(step, trials[0]) or _Finding(telling, telling.reason)
        closer = self._looked_at_closely(step)
        trial = closer or telling
        if trial.outcome != "refuted":
            return _Finding(trial, trial.reason)
        return self._on_counterexample(step, trial, is_fullest=bool(closer) or trial is trials[-1])

    def _on_vanishing_term(self, step: WrittenStep) -> _Finding | None:
        """Facts may hide a wrong sign or number, by making its term zero at the points tried."""
        refuted = [each for each in self._trials[step] if each.outcome == "refuted"]
        if not refuted or doubts.stray_names(refuted[-1].step, may_cancel=True):
            return None
        variations, number = Variations(self._passage, refuted[-1], self._seed), step.claim.number
        for correction in corrections(variations, self._claim(step), _FIRM, [number + 1, number]):
            self._mends_the_next(step, correction)
            return _corrected(refuted[-1], correction)
        return None

    def _looked_at_closely(self, step: WrittenStep) -> StepTrial | None:
        """The fullest trial with a counterexample that the first few points missed."""
        trial = self._trials[step][-1]
        if trial.outcome not in ("undecided", "plausible") or step in self._passage.given:
            return None
        variations, lighter = Variations(self._passage, trial, self._seed), trial.step
        if doubts.is_introduced(self._passage, step):
            lighter = _without_consequences(lighter)
            found = variations.counterexample(lighter, _LONG_SEARCH)
        elif trial.outcome == "plausible" and len(doubts.stray_names(lighter, may_cancel=True)) < 2:
            found = variations.counterexample(lighter)
        else:
            return None
        if found is None:
            return None
        return StepTrial(lighter, trial.guesses, "refuted", found.message, found.witness)

    def _on_counterexample(self, step: WrittenStep, trial: StepTrial, is_fullest: bool) -> _Finding:
        def doubtful(why: str) -> _Finding:
            return _Finding(trial, f"it is false under the guesses, but {why}: {trial.reason}")

        read, passage = trial.step, self._passage
        if read.other_layouts or read.other_readings or " is undefined" in trial.reason:
            return doubtful("may be meant in another way")
        if doubts.is_chosen(passage, step):
            return doubtful("may be a new definition")
        if doubts.is_denied(passage):
            return doubtful("the text may not assert it")
        variations, claim = Variations(passage, trial, self._seed), self._claim(step)
        proviso = read.proviso
        if proviso and proviso.step and variations.is_plainly_false(proviso.step):
            proviso = None
        weak = _WEAKER.get(step.sign)
        weaker = variations.read(with_relation(claim, weak)) if weak else None
        if weaker and variations.is_likely(weaker):
            return _Finding(trial, "it needs a hypothesis that rules out equality")
        fact = doubts.unused_fact(passage, step, trial)
        is_informed = is_fullest and not (fact or proviso)
        correction = self._correction(step, variations, is_informed=is_informed)
        if doubts.has_loose_index(read) and not (correction and correction.slip != "bracket"):
            return doubtful("a sum may be meant to reach further")
        if correction and self._mends_the_next(step, correction):
            return _corrected(trial, correction, ", as does the next step")
        if correction and correction.slip in _FIRM and step.sign == "=":
            return _corrected(trial, correction)
        if proviso:
            return doubtful(f'may be meant only under "{proviso.text}"')
        if step in passage.given and not correction:
            return doubtful("is taken as given")
        stray = doubts.stray_names(read, may_cancel=False)
        rare = not correction or doubts.hints_at_rare_hypothesis(passage)
        if len(stray) <= 2 and (hypothesis := missing_hypothesis(variations, claim, rare=rare)):
            return _Finding(trial, f"it seems to need a hypothesis, such as {hypothesis}")
        if correction:
            return _corrected(trial, correction)
        stray = [
            name for name in stray if name in read.latex or not doubts.is_introduced(passage, step)
        ]
        if stray:
            return doubtful(
                f"a definition or a hypothesis on {', '.join(stray[:3])} may be missing"
            )
        if fact:
            return doubtful(f"may rest on {fact}")
        if is_fullest and self._is_accounted_for(step, trial):
            message = f"it is false, and no hypothesis seems to be missing: {trial.reason}"
            return _Finding(trial, message, is_suspect=True)
        return doubtful("the text may assume more")

    def _correction(
        self, step: WrittenStep, variations: Variations, *, is_informed: bool
    ) -> Correction | None:
        """It `is_informed` if the guesses have all that the text is seen to say of its names."""
        stray = doubts.stray_names(variations.trial.step, may_cancel=True)
        slips = _OF_NAMES if stray else _SLIPS
        if step.sign != "=" and (stray or not is_informed):
            # Some edit makes nearly any inequality true.
            slips = () if stray else ("direction",)
        if step in self._passage.given and step.sign != "=":
            slips = tuple(slip for slip in slips if slip == "sign")
        elif step in self._passage.given and _has_a_formula(step, variations.trial):
            slips = tuple(slip for slip in slips if slip not in _OF_NAMES)
        if (
            step.sign != "="
            and doubts.restricting_word(self._passage)
            and not self._has_sound_link(step)
        ):
            slips = tuple(slip for slip in slips if slip != "direction")
        if not is_informed or step.subject:
            slips = tuple(slip for slip in slips if slip != "factor")
        if len(stray) > 2 or (stray and step.subject) or not slips:
            return None
        claim, number = self._claim(step), step.claim.number
        # A side that the step before arrives at soundly is right.
        sides = [number + 1] if self._holds(self._link(step, -1)) else [number + 1, number]
        if self._holds(self._link(step, 1)) and len(sides) > 1:
            sides.reverse()
        found = corrections(variations, claim, slips, sides)
        if step.subject and number == 0:
            found = (each for each in found if not _repeats_a_formula(each, variations.trial))
        return next(found, None)

    def _mends_the_next(self, step: WrittenStep, correction: Correction) -> bool:
        following = self._link(step, 1)
        if not following or correction.side != following.claim.number:
            return False
        trials = [each for each in self._trials.get(following, ()) if each.outcome != "proved"]
        if self._holds(following) or not trials:
            return False
        claim = with_sides(self._claim(following), {correction.side: correction.tokens})
        refuted = [each for each in trials if each.outcome == "refuted"]
        variations = Variations(self._passage, (refuted or trials)[-1], self._seed)
        mended = variations.read(claim)
        if mended and variations.looks_true(mended):
            line = step.claim.place.line
            self._explained[following] = f"it fails by the same slip as the step on line {line}"
        return following in self._explained and bool(refuted)

    def _on_clash(self, step: WrittenStep, trial: StepTrial) -> _Finding | None:
        if not trial.reason.startswith("shape mismatch: cannot"):
            return None
        variations, number = Variations(self._passage, trial, self._seed), step.claim.number
        for correction in corrections(
            variations, self._claim(step), _OF_SHAPES, [number + 1, number]
        ):
            self._mends_the_next(step, correction)
            return _corrected(trial, correction)
        return None

    def _is_accounted_for(self, step: WrittenStep, trial: StepTrial) -> bool:
        guesses = trial.guesses
        if guesses.overruled or guesses.has_choice or doubts.restricting_word(self._passage):
            return False
        if step.claim.remarks or step in self._passage.given:
            return False
        if doubts.is_introduced(self._passage, step):
            return True
        is_rearrangement = step.sign == "=" and self._has_sound_link(step)
        return is_rearrangement and not doubts.has_special_objects(self._passage, trial.step)

    def _claim(self, step: WrittenStep) -> WrittenClaim:
        """With the side that it goes on from, if that is in the display before."""
        continued = self._passage.continued
        if step.claim.chain.sides[0] or not continued:
            return step.claim
        last = written_steps(continued, ())[-1].claim
        return with_sides(step.claim, {0: last.chain.sides[-1]})

    def _link(self, step: WrittenStep, offset: int) -> WrittenStep | None:
        place = step.chain, step.claim.number + offset
        steps = self._passage.steps
        return next((each for each in steps if (each.chain, each.claim.number) == place), None)

    def _holds(self, step: WrittenStep | None) -> bool:
        return step is not None and any(x.outcome == "proved" for x in self._trials.get(step, ()))

    def _has_sound_link(self, step: WrittenStep) -> bool:
        return self._holds(self._link(step, -1)) or self._holds(self._link(step, 1))


def _without_consequences(step: Step) -> Step:
    """An equation that follows from the other facts only makes it harder to find a point."""
    kept = step.assumptions
    for fact in reversed(step.assumptions):
        if fact.relation.operator == "=" and not fact.binders:
            others = tuple(each for each in kept if each is not fact)
            if judging.attempt_proof(fact.relation, others, judging.BRIEF_WORK).uses is not None:
                kept = others
    return replace(step, assumptions=kept)


def _has_a_formula(step: WrittenStep, trial: StepTrial) -> bool:
    name = step.subject
    return name is not None and any(
        guess.text.startswith(f"define {name.base}") for guess in trial.guesses.guesses
    )


def _repeats_a_formula(correction: Correction, trial: StepTrial) -> bool:
    """A name is often given a slightly different formula, for a variant or another example."""
    side = latex(structure(correction.claim.chain.sides[1]))
    return any(f"= {side}" in guess.text for guess in trial.guesses.guesses)


def _corrected(trial: StepTrial, correction: Correction, also: str = "") -> _Finding:
    message = f"it holds with {_EDITED[correction.slip]}{also}; as written, {trial.reason}"
    return _Finding(trial, message, is_suspect=True, suggestion=correction.text)
