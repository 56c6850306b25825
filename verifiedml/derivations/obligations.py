"""The verdicts on the obligations of a proof, and on its theorem."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import assert_never
from weakref import WeakKeyDictionary

from verifiedml.derivations import judging
from verifiedml.derivations.core.algebra import MAX_WORK
from verifiedml.derivations.core.series import CONVERGENCE
from verifiedml.derivations.refuter import Refuter
from verifiedml.derivations.steps import Assumption, Step, location
from verifiedml.derivations.terms import ONE
from verifiedml.derivations.theorems.branches import Obligation, ProofStep
from verifiedml.derivations.theorems.formulas import compared
from verifiedml.derivations.theorems.goals import EachOf, OneOf, Task, ToProve
from verifiedml.derivations.theorems.moves import TheoremStep
from verifiedml.derivations.theorems.satisfiability import Satisfiability
from verifiedml.reporting import StepResult
from verifiedml.reporting.wording import counted

# For an attempt that may well be in vain.
_GLANCE = MAX_WORK // 8
_ADVICE = "give values that do, with `% vml: example`"
_TRIVIAL = compared(ONE, "=", ONE).relation

# What each proof used. A theorem that several files apply is proved once.
_done: WeakKeyDictionary[Obligation, set[str]] = WeakKeyDictionary()


class _Open(Exception):
    """Says which part of a task is not done."""

    def __init__(self, reason: str, part: ToProve | None = None) -> None:
        super().__init__(reason)
        self.part = part


def judge_obligation(step: ProofStep, refuter: Refuter, blank: StepResult) -> StepResult:
    """Its verdict, if all that it leans on is proved."""
    obligation = step.obligation
    if isinstance(obligation, Satisfiability):
        problem = _vacuity(step, obligation, refuter)
        return replace(blank, verdict="unsupported" if problem else "proved", message=problem)
    try:
        if obligation not in _done:
            _done[obligation] = _do(obligation.task, obligation, refuter)
    except _Open as failure:
        blank, part = replace(blank, message=str(failure)), failure.part
    else:
        return replace(blank, verdict="proved", uses=tuple(sorted(_done[obligation])))
    if part is None or not obligation.is_refutable:
        return blank
    claim = replace(step, relation=part.relation, assumptions=obligation.in_force + part.premises)
    result = judging.refute(claim, refuter, blank)
    if result.verdict == "refuted" and not step.relation:
        return replace(result, message=f"{part.text} does not follow: {result.message}")
    return result


def is_discharged(obligation: Obligation, refuter: Refuter) -> bool:
    """Whether its task is done. No counterexample is looked for."""
    try:
        _do(obligation.task, obligation, refuter)
    except _Open:
        return False
    return True


def _vacuity(step: Step, obligation: Satisfiability, refuter: Refuter) -> str:
    """Why the theorem is not to be called proved, if there is a reason."""
    if not obligation.is_refutable:
        return rf"no values are looked for that meet a hypothesis with \exists or \lor; {_ADVICE}"
    claim = replace(step, relation=_TRIVIAL, assumptions=obligation.in_force)
    if not (refuter.spot_check(claim).admissible or refuter.search(claim).admissible):
        return f"no values were found that meet the hypotheses; {_ADVICE}"
    for relation in obligation.conclusions:
        if found := refuter.spot_check(replace(claim, relation=relation)).counterexample:
            return f"the conclusion is false: {found.message}, at {found.witness}"
    return ""


def _do(task: Task, obligation: Obligation, refuter: Refuter, *, briefly: bool = False) -> set[str]:
    """What the proof used."""
    match task:
        case EachOf():
            return {
                x for part in task.parts for x in _do(part, obligation, refuter, briefly=briefly)
            }
        case OneOf():
            # Most alternatives are dead ends, so each gets a glance before any gets more.
            for is_brief, part in product(dict.fromkeys((True, briefly)), task.parts):
                with suppress(_Open):
                    return _do(part, obligation, refuter, briefly=is_brief)
            raise _Open(task.failure)
        case ToProve():
            return _prove(task, obligation, refuter, briefly)
    assert_never(task)


def _prove(task: ToProve, obligation: Obligation, refuter: Refuter, briefly: bool) -> set[str]:
    assumptions, obstacle = obligation.in_force + task.premises, ""
    for number, (lemmas, work) in enumerate(_attempts(obligation, briefly)):
        is_in_doubt = number == 1 and obligation.is_refutable
        if is_in_doubt and refuter.is_plainly_false(task.relation, assumptions):
            break
        attempt = judging.attempt_proof(task.relation, [*assumptions, *lemmas], work)
        if attempt.uses is not None and CONVERGENCE not in attempt.uses:
            return set(attempt.uses)
        obstacle = attempt.obstacle or "its series is not shown to converge"
    raise _Open(f"{obstacle}, for {task.text}" if task.text else obstacle, task)


def _attempts(obligation: Obligation, briefly: bool) -> list[tuple[Sequence[Assumption], int]]:
    """The lemmas for each attempt, and its work. An author who names some has named enough."""
    named, near = obligation.named, obligation.near
    if briefly:
        return [(named, _GLANCE)]
    if not near:
        return [(named, MAX_WORK)]
    if named:
        return [(named, MAX_WORK), (named + near, judging.BRIEF_WORK)]
    return [(named, _GLANCE), (near, judging.BRIEF_WORK), (named, MAX_WORK)]


def applied_from_elsewhere(steps: Sequence[Step]) -> list[Step]:
    """The steps of other files that these rest on, each after those that it does."""
    own, found = set(steps), dict[Step, None]()

    def visit(step: Step) -> None:
        for needed in step.theorem.steps if isinstance(step, TheoremStep) else ():
            if needed not in own and needed not in found:
                visit(needed)
                found[needed] = None

    for step in steps:
        visit(step)
    return list(found)


class ProofLedger:
    """The final verdicts on the steps of proofs, which must be entered in order."""

    def __init__(self) -> None:
        # Each with the axioms that it rests on.
        self._proved: dict[Step, frozenset[str]] = {}
        # For each of the others, the open obligations that are the cause.
        self._causes: dict[Step, tuple[Step, ...]] = {}

    def enter(self, step: Step, result: StepResult) -> StepResult | None:
        """None for the obligation of a move, unless it is itself open."""
        if isinstance(step, TheoremStep):
            return self._enter_theorem(step, result)
        assert isinstance(step, ProofStep)
        obligation = step.obligation
        if result.verdict != "proved":
            self._causes[step] = (step,)
            return result
        if causes := self._causes_of(obligation.leans_on):
            self._causes[step] = causes
            places = ", ".join(dict.fromkeys(_place(cause, step) for cause in causes))
            message = f"it holds if the open obligations do, at {places}"
            result = replace(result, verdict="unsupported", skipped=True, message=message, uses=())
        else:
            offered = [*obligation.in_force, *obligation.named, *obligation.near]
            texts = tuple(filter(None, (each.text for each in offered)))
            self._proved[step] = frozenset(x for x in result.uses if not x.startswith(texts))
        return result if obligation.is_written else None

    def _enter_theorem(self, step: TheoremStep, result: StepResult) -> StepResult:
        theorem = step.theorem
        result = replace(result, theorem=theorem.name, facts=tuple(sorted(theorem.facts)))
        if causes := self._causes_of(theorem.steps):
            self._causes[step] = causes
        else:
            self._proved[step] = frozenset(x for each in theorem.steps for x in self._proved[each])
        # To apply it needs no example, since the hypotheses are then shown.
        if causes := causes + self._causes_of([theorem.example] if theorem.example else []):
            listed = tuple(f"{_place(cause, step)}: {cause.text}" for cause in causes)
            count = counted(len(causes), "obligation is", "obligations are")
            message = f"the theorem {theorem.name} is not proved: {count} open"
            return replace(result, verdict="unsupported", message=message, obligations=listed)
        if step.given:
            return result
        message, axioms = f"the theorem {theorem.name}", tuple(sorted(self._proved[step]))
        return replace(result, verdict="proved", message=message, uses=axioms)

    def _causes_of(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        unproved = (step for step in steps if step not in self._proved)
        return tuple(dict.fromkeys(x for step in unproved for x in self._causes.get(step, (step,))))


def _place(cause: Step, step: Step) -> str:
    is_near = (cause.file, cause.cell) == (step.file, step.cell)
    return f"line {cause.line}" if is_near else location(cause.file, cause.cell, cause.line)
