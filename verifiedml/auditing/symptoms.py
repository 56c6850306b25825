"""What can be said of a wrong answer that no other objective explains, from further fits."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.solvers import Solver
from verifiedml.auditing.trials import Trial

_ONLY_B = "w is right, but the intercept is not"
_STOPS_EARLY = "stops early, it seems: it gets part of the way, and no other objective tried fits"
_EARLIER_FIT, _WEIGHTS, _MEANS = "an earlier fit", "weights", "feature means far from 0"
_WITHOUT: dict[str, dict[str, Any]] = {
    _EARLIER_FIT: {"refit": False},
    "sparse input": {"sparse": False},
    "column-major input": {"column_major": False},
    "float32 input": {"float32": False},
    _WEIGHTS: {"sample_weight": None},
}


def plainer(instance: Instance) -> Iterator[tuple[str, Instance]]:
    """Each unusual trait that the instance has, and the instance without it."""
    for trait, change in _WITHOUT.items():
        if any(getattr(instance, name) is not value for name, value in change.items()):
            yield trait, replace(instance, **change)
    if instance.is_far_from_origin:
        yield _MEANS, replace(instance, X=instance.X - instance.X.mean(axis=0)).representable()
    if 1 < (rows := len(instance.y)) < instance.X.shape[1]:
        yield "fewer rows than features", replace(instance, X=instance.X[:, : rows // 2])


def investigate(solver: Solver, failed: Trial, tolerance: float) -> str:
    """Find out what the solver would have got right, and describe the fault by that."""
    if labels := _labels_that_pass(solver, failed):
        return "expects the labels {:g} and {:g}: declare them".format(*labels)
    needed = []
    for trait, instance in plainer(failed.case.instance):
        case = Case.of(solver.contract, instance, tolerance)
        if case and Trial(case, solver.fit(instance)).verdict == "pass":
            needed.append(trait)
    traits = " and ".join(needed)
    if _EARLIER_FIT in needed:
        return "an earlier fit leaks into the next one"
    if set(needed) - {_WEIGHTS, _MEANS}:
        return f"mishandles {traits}"
    if _MEANS in needed and not failed.diverged:
        return f"stops early or loses digits with {traits}; it is right on centred features"
    return f"{symptom(failed)}; only with {traits}" if needed else symptom(failed)


def symptom(trial: Trial) -> str:
    """What the answer alone shows."""
    case, w = trial.case, trial.reply.w
    assert w is not None
    if trial.diverged:
        return "diverges: its answer is far worse than w = 0"
    if trial.errors[0] <= case.tolerances[0]:
        return _ONLY_B
    if not w.any():
        return "returns w = 0"
    if np.any((w == 0) & (np.abs(case.w) > 1e-6 * case.sizes[0])):
        return "sets some coefficients to zero, as an L1 penalty or a constraint would"
    if case.objective(w, trial.reply.b) < case.objective(0 * w, 0):
        return _STOPS_EARLY
    return "no objective that was tried fits its answers"


def reconciled(symptoms: list[str]) -> list[str]:
    """A solver that stops early elsewhere has merely not finished with an intercept that is off."""
    stops_early = any(words.startswith(_STOPS_EARLY) for words in symptoms)
    return [words.replace(_ONLY_B, _STOPS_EARLY) if stops_early else words for words in symptoms]


def _labels_that_pass(solver: Solver, failed: Trial) -> tuple[float, float] | None:
    """The other usual pair of labels, if the solver is right when it gets those."""
    contract, instance = failed.case.contract, failed.case.instance
    if not contract.is_classifier:
        return None
    other = (-1.0, 1.0) if contract.labels == (0, 1) else (0.0, 1.0)
    relabelled = replace(instance, y=np.where(contract.problem(instance).y > 0, *other[::-1]))
    return other if Trial(failed.case, solver.fit(relabelled)).verdict == "pass" else None
