"""The result for one step, in two passes.

The first needs only the steps that a `use` names, so it can run in any process. The second runs in
the document's order, and offers a step that is still open the proved steps before it.
"""

import time
from collections.abc import Sequence
from dataclasses import replace

from verifiedml.derivations import judging
from verifiedml.derivations.core.series import CONVERGENCE
from verifiedml.derivations.judging import INTERNAL_ERROR, judge, refute
from verifiedml.derivations.lemmas import Lemmas
from verifiedml.derivations.obligations import judge_obligation
from verifiedml.derivations.reading.random_dependence import at_each_outcome
from verifiedml.derivations.reading.rendering import show_ranges, show_step
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.refuter.endless import continued
from verifiedml.derivations.refuter.structure import mentions
from verifiedml.derivations.restating import restated_assumption
from verifiedml.derivations.steps import Assumption, Step, location
from verifiedml.derivations.terms import Index, IndexVariable
from verifiedml.derivations.theorems.branches import ProofStep
from verifiedml.derivations.theorems.moves import TheoremStep
from verifiedml.reporting import StepResult
from verifiedml.reporting.wording import RESTATES, crash


def first_pass(steps: Sequence[Step], refuter: Refuter) -> list[StepResult]:
    """The steps are in order, and include all that they use."""
    lemmas, results = Lemmas(), []
    for step in steps:
        started, result = time.perf_counter(), unjudged(step, step.reason)
        try:
            if step.relation:
                result = replace(result, reading=show_step(step, _variables(step)))
            if isinstance(step, ProofStep) and not step.reason:
                result = judge_obligation(step, refuter, result)
            elif not (step.reason or isinstance(step, TheoremStep)):
                result = _judge_as_meant(step, lemmas.named_by(step), refuter, result)
        except Exception as error:
            result = replace(result, message=f"{INTERNAL_ERROR}: {crash('the check', error)}")
        if result.verdict == "proved" and not isinstance(step, ProofStep):
            lemmas.add(step)
        results.append(_timed(result, started))
    return results


def second_pass(step: Step, result: StepResult, lemmas: Lemmas) -> StepResult:
    """The final result. `lemmas` holds the earlier proved steps, and gains this one."""
    started = time.perf_counter()
    # An instance shows that the assumptions can be met, and that the search found no fault.
    if result.verdict in ("tested", "unsupported") and result.instances and result.witness is None:
        try:
            result = _with_more_lemmas(step, result, lemmas)
        except Exception as error:
            result = unjudged(step, f"{INTERNAL_ERROR}: {crash('the check', error)}")
    if not step.reason:
        result = remarked(result, *lemmas.remarks_on(step))
    if result.verdict == "proved":
        result = replace(result, uses=tuple(sorted({*result.uses, *lemmas.add(step, result.uses)})))
        if restated := restated_assumption(step):
            result = replace(result, message=f"{RESTATES} {restated.text}")
    return _timed(remarked(result, *_on_unchecked_remarks(step, result)), started)


def unjudged(step: Step, message: str) -> StepResult:
    """Its result as `unsupported`."""
    return StepResult(
        id=location(step.file, step.cell, step.line),
        verdict="unsupported",
        message=message,
        file=step.file,
        line=step.line,
        statement=step.text,
        latex=step.latex,
        source=step.label or "",
        skipped=step.skipped,
        given=step.given,
    )


def remarked(result: StepResult, *remarks: str) -> StepResult:
    if not remarks:
        return result
    return replace(result, message="; ".join(filter(None, (result.message.rstrip("."), *remarks))))


def _timed(result: StepResult, started: float) -> StepResult:
    return replace(result, seconds=round(result.seconds + time.perf_counter() - started, 6))


def _with_more_lemmas(step: Step, result: StepResult, lemmas: Lemmas) -> StepResult:
    assert step.relation is not None
    offered = [*lemmas.named_by(step), *lemmas.near(step)]
    if offered and not step.other_readings:
        assumptions = [*step.assumptions, *offered]
        uses = judging.attempt_proof(step.relation, assumptions, judging.BRIEF_WORK).uses
        if uses is not None and _may_converge(step, uses, Refuter()):
            return replace(result, verdict="proved", message="", uses=_cited(uses, assumptions))
    return result


def _may_converge(step: Step, uses: Sequence[str], refuter: Refuter) -> bool:
    """A proof that takes series to converge says nothing if the assumptions make them diverge.

    They do converge for sequences that come to rest, so such ones must meet the assumptions.
    """
    if CONVERGENCE not in uses:
        return True
    going_on = continued(step)
    return going_on is step or bool(going_on and refuter.spot_check(going_on).admissible)


def _cited(uses: Sequence[str], assumptions: Sequence[Assumption]) -> tuple[str, ...]:
    """Each assumption with the ranges of its indices."""
    ranges = {given.text: show_ranges(given) for given in assumptions if given.text in uses}
    return tuple(f"{fact} [{ranges[fact]}]" if ranges.get(fact) else fact for fact in uses)


def _variables(step: Step) -> list[IndexVariable]:
    """The sizes and free indices of its relation, its premises and its quantifier."""
    assert step.relation is not None
    premises = (mentions(given.relation, given.binders) for given in step.premises)
    found = mentions(step.relation).include(*premises)
    found.note(map(Index, step.quantified))
    return list(found.variables)


def _on_unchecked_remarks(step: Step, result: StepResult) -> list[str]:
    used = {premise.text for premise in step.premises}
    return [
        f'the remark "{text}" is not checked'
        for text in step.remarks
        if not (step.skipped or text in used or f'"{text}"' in result.message)
    ]


def _judge_as_meant(
    step: Step, lemmas: Sequence[Assumption], refuter: Refuter, blank: StepResult
) -> StepResult:
    """The verdict on the step, unless another fair reading of it has the opposite one."""
    result = judge(step, lemmas, refuter, blank)
    if result.verdict == "refuted" and step.proviso:
        if step.proviso.step:
            result = judge(step.proviso.step, lemmas, refuter, blank)
        if step.proviso.step is None or result.verdict != "refuted":
            message = (
                f'it is false as it stands, but may be meant only under "{step.proviso.text}"; '
                r"state a condition with `% vml: assume` or \implies"
            )
            return replace(blank, message=message)
    judged = step.proviso.step or step if step.proviso else step
    if result.verdict == "refuted" and (going_on := continued(judged)) is not judged:
        result = refute(going_on, refuter, blank) if going_on else blank
        if result.verdict != "refuted":
            message = (
                "it is false for sequences that stop, but perhaps not for those that go on for "
                "ever; give them a last index, as in `for t = 0..T`"
            )
            return replace(blank, message=message)
    for layout, other in step.other_layouts if result.verdict == "refuted" else ():
        heeding = other.proviso.step if other.proviso else other
        if not (heeding and refuter.search(heeding).counterexample):
            message = (
                f"it is false unless its derivatives are in the {layout} layout; "
                f"add `% vml: layout {layout}`, or else `layout mixed`"
            )
            return replace(blank, message=message)
    if result.verdict == "proved" and not _may_converge(step, result.uses, refuter):
        return replace(blank, message="its series may diverge for the sequences that it assumes")
    if result.verdict in ("proved", "tested"):
        for other in step.other_readings:
            if refuter.search(other).counterexample:
                message = "its cases overlap, and it is false if a later one is taken; part them"
                return replace(blank, message=message)
        if (pointwise := at_each_outcome(step)) and refuter.search(pointwise).counterexample:
            message = (
                "it is false if its premise holds at some outcomes only; if that holds almost "
                "surely, state it with `% vml: assume`"
            )
            return replace(blank, message=message)
    return replace(result, uses=_cited(result.uses, [*step.assumptions, *lemmas]))
