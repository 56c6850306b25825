"""What can be said of wrong answers that no other objective explains, mostly from further fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from verifiedml.auditing.solvers import AuditedSolver
from verifiedml.auditing.theories import Theory, theory_for
from verifiedml.auditing.traits import EARLIER_FIT, without_each_trait
from verifiedml.auditing.trials import Trial

UNKNOWN = "the cause is unknown"

_MOST_TRIGGERS = 3


@dataclass(frozen=True)
class Cause:
    """A diagnosis, and a test of whether it is true of a trial that fails."""

    words: str
    holds: Callable[[AuditedSolver, Trial], bool]

    @classmethod
    def of(cls, theory: Theory) -> Cause:
        """That the solver minimises another objective."""
        return cls(str(theory), lambda _, trial: theory.predicts_sharply(trial))


def _improves_with_effort(gain: float, solver: AuditedSolver, failed: Trial) -> bool:
    """Whether the error, or the excess of the objective, falls by the fraction `gain`."""
    case, efforts = failed.case, solver.efforts
    if not (higher := efforts[efforts.index(case.instance.effort) + 1 :]):
        return False
    longer = solver.trial(replace(case, instance=replace(case.instance, effort=higher[0])))
    before, after = (np.array([trial.ratio, trial.errors[2]]) for trial in (failed, longer))
    return longer.reply.w is not None and bool((after < (1 - gain) * before).any())


STOPS_EARLY = Cause(
    "stops early: more iterations or a tighter tolerance give a better answer",
    partial(_improves_with_effort, 0.1),
)
# On ill-conditioned data, ten times the steps of gradient descent gain very little.
STOPS_EARLY_WHILE_SLOW = Cause(STOPS_EARLY.words, partial(_improves_with_effort, 1e-6))


def other_labels(solver: AuditedSolver, failed: Sequence[Trial]) -> Cause | None:
    """A cause, if the other usual pair of labels makes sense of all these answers."""
    other = (-1.0, 1.0) if solver.contract.labels == (0, 1) else (0.0, 1.0)
    trials = [_relabelled(other, solver, trial) for trial in failed]
    if any(trial.reply.w is None for trial in trials):
        return None
    missed = [trial for trial in trials if trial.misses]
    theory = theory_for(missed) if missed else None
    if missed and not theory:
        return None

    def holds(solver: AuditedSolver, failed: Trial) -> bool:
        trial = _relabelled(other, solver, failed)
        return trial.verdict == "pass" or bool(trial.misses and theory and theory.predicts(trial))

    expects = "expects the labels {:g} and {:g}".format(*other)
    return Cause(f"{expects}, and {theory}" if theory else expects, holds)


def _relabelled(labels: tuple[float, float], solver: AuditedSolver, trial: Trial) -> Trial:
    case = trial.case
    if len(case.task.shape) > 1:
        return trial
    y = np.where(case.task.y > 0, *labels[::-1])
    return Trial(case, solver.trial(replace(case, instance=replace(case.instance, y=y))).reply)


def needed_traits(solver: AuditedSolver, failed: Trial) -> list[str]:
    """Those without which the solver gets the instance right."""
    needed = []
    for trait, instance in without_each_trait(failed.case):
        case = failed.case.changed(instance)
        if case and solver.trial(case).verdict == "pass":
            needed.append(trait)
    return needed


def unknown_causes(
    failed: Sequence[Trial], traits: Sequence[Sequence[str]], families: Sequence[str]
) -> list[Cause]:
    """One sentence for all the trials, each of which needs its `traits`, and comes of a family.

    Each trial gets its own test, of those traits that the sentence names.
    """
    if shared := [trait for trait in traits[0] if all(trait in others for others in traits)]:
        traits = [shared] * len(traits)
    # "Depends on weights" already covers "depends on weights and many rows".
    traits = [
        min((fewer for fewer in traits if fewer and set(fewer) <= set(own)), key=len, default=own)
        for own in traits
    ]
    if EARLIER_FIT in shared:
        cause = Cause("an earlier fit leaks into the next one", partial(_shows, "", [EARLIER_FIT]))
        return [cause] * len(failed)
    symptoms = set(map(_symptom, failed))
    symptom = symptoms.pop() if len(symptoms) == 1 else ""
    triggers = dict.fromkeys(
        f"depends on {' and '.join(needed)}" if needed else f"shows on the family {family}"
        for needed, family in zip(traits, families, strict=True)
    )
    trigger = f"the fault {', or '.join(triggers)}"
    if len(triggers) > _MOST_TRIGGERS:
        trigger, traits = "no one trait of the data accounts for it", [[]] * len(traits)
    words = "; ".join(filter(None, (UNKNOWN, symptom, trigger)))
    return [Cause(words, partial(_shows, symptom, needed)) for needed in traits]


def _shows(symptom: str, traits: Sequence[str], solver: AuditedSolver, trial: Trial) -> bool:
    if symptom and symptom != _symptom(trial):
        return False
    return not traits or set(traits) <= set(needed_traits(solver, trial))


def _symptom(trial: Trial) -> str:
    """What the answer alone shows."""
    case, w = trial.case, np.asarray(trial.reply.w)
    outside = np.abs(w - np.clip(w, *case.task.bounds)).max()
    if outside > case.tolerance * case.allowance.sizes[0]:
        return "w is outside the bounds"
    if case.allowance.locates_w and trial.errors[0] <= case.tolerances[0] < trial.errors[1]:
        return "w is right, but the intercept is not"
    return "" if w.any() else "it returns w = 0"
