"""What can be said of a wrong answer that no other objective explains, from further fits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.diagnosis import theories_for
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.solvers import AuditedSolver
from verifiedml.auditing.trials import Trial

_ONLY_B = "w is right, but the intercept is not"
_STOPS_EARLY = "stops early, it seems: it gets part of the way, and no other objective tried fits"
_NO_FIT = "no objective that was tried fits its answers"
_EARLIER_FIT, _WEIGHTS, _MEANS = "an earlier fit", "weights", "feature means far from 0"
_WIDE = "fewer rows than features"
_WITHOUT: dict[str, dict[str, Any]] = {
    _EARLIER_FIT: {"refit": False},
    "sparse input": {"sparse": False},
    "column-major input": {"column_major": False},
    "float32 input": {"float32": False},
    _WEIGHTS: {"sample_weight": None},
}


def simplifications(instance: Instance) -> Iterator[tuple[str, Instance]]:
    """Each unusual trait that the instance has, and the instance without it."""
    for trait, change in _WITHOUT.items():
        if any(getattr(instance, name) is not value for name, value in change.items()):
            yield trait, replace(instance, **change)
    if instance.is_far_from_origin:
        yield _MEANS, replace(instance, X=instance.X - instance.X.mean(axis=0)).representable()
    if 1 < (rows := len(instance.y)) < instance.X.shape[1]:
        yield _WIDE, replace(instance, X=instance.X[:, : rows // 2])


def investigate(solver: AuditedSolver, failed: Trial, tolerance: float) -> str:
    """Find out what the solver would have got right, and describe the fault by that."""
    needed = []
    for trait, instance in simplifications(failed.case.instance):
        case = Case.of(solver.contract, instance, tolerance)
        if case and Trial(case, solver.fit(instance)).verdict == "pass":
            needed.append(trait)
    traits = " and ".join(needed)
    if _EARLIER_FIT in needed:
        return "an earlier fit leaks into the next one"
    if set(needed) - {_WEIGHTS, _MEANS, _WIDE}:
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
    is_on_the_way = case.objective(w, trial.reply.b) < case.objective(0 * w, 0)
    return _STOPS_EARLY if is_on_the_way and np.linalg.norm(w) < case.sizes[0] else _NO_FIT


def reconciled(symptoms: list[str]) -> list[str]:
    """One answer says little about stopping early, so most of them have to agree on it."""
    counts = Counter(words.partition(";")[0] for words in symptoms)
    if counts[_STOPS_EARLY] > counts[_NO_FIT]:
        return [s.replace(_ONLY_B, _STOPS_EARLY).replace(_NO_FIT, _STOPS_EARLY) for s in symptoms]
    return [words.replace(_STOPS_EARLY, _NO_FIT) for words in symptoms]


def with_other_labels(solver: AuditedSolver, failed: list[Trial]) -> str:
    """A diagnosis, if the other usual pair of labels makes sense of most of the answers."""
    contract = solver.contract
    other = (-1.0, 1.0) if contract.labels == (0, 1) else (0.0, 1.0)
    trials = []
    for case in (trial.case for trial in failed):
        y = np.where(contract.problem(case.instance).y > 0, *other[::-1])
        trials.append(Trial(case, solver.fit(replace(case.instance, y=y))))
    expects = "expects the labels {:g} and {:g}".format(*other)
    further = Counter(map(str, theories_for(trials).values())).most_common(1)
    if 2 * (sum(t.verdict == "pass" for t in trials) + sum(n for _, n in further)) <= len(trials):
        return ""
    return ", and ".join([expects, *(words for words, _ in further)])
