"""Gives the wrong families one cause between them, and each fault one small witness."""

from __future__ import annotations

from contextlib import closing
from functools import partial

from verifiedml.auditing.causes import (
    STOPS_EARLY,
    STOPS_EARLY_WHILE_SLOW,
    Cause,
    needed_traits,
    other_labels,
    unknown_causes,
)
from verifiedml.auditing.findings import Finding
from verifiedml.auditing.plans import Plan
from verifiedml.auditing.reproducers import script
from verifiedml.auditing.shrinking import CLEAR_RATIO, shrink
from verifiedml.auditing.solvers import AuditedSolver
from verifiedml.auditing.theories import theory_for
from verifiedml.auditing.trials import Trial
from verifiedml.workers import Lost

_MAX_SHRUNK = 6
_MOST_PROBED = 20
_QUICK = 5_000
_LARGEST_WITNESS = 400_000


def diagnose(findings: list[Finding]) -> None:
    """Say what the answers alone show."""
    core = _core(findings)
    missed = [trial for found in core for trial in found.tally.worst if _is_like(trial, found)]
    if missed and (theory := theory_for(missed)):
        for found in (found for found in findings if found.trial.misses):
            if found in core or (
                theory.predicts(found.trial) is not False
                if found.verdict == "wrong"
                else theory.predicts_sharply(found.trial)
            ):
                found.cause, found.has_theory = Cause.of(theory), True
        passed = [f for f in _plain(findings) if f.verdict == "pass" and f.trial.size < _QUICK]
        exception = next((f for f in passed if (theory.ratio(f.trial) or 0) > CLEAR_RATIO), None)
        for found in findings:
            found.exception = exception.family.name if exception and found.has_theory else ""
    _leave_unknown(_unexplained(findings), {})


def investigate(findings: list[Finding], solver: AuditedSolver, plan: Plan) -> None:
    """Ask the solver for more fits, about the families that no other objective explains."""
    unexplained = _unexplained(findings)
    core = [found for found in _core(findings) if found in unexplained]
    is_widespread = 2 * len(core) > len(_plain(findings))
    cause = _wrong_labels(core, solver, plan) if is_widespread else None
    if cause := cause or _stopping_early(core, solver, plan):
        others = [found for found in unexplained if found not in core]
        for found in core + _holding(cause, others, solver, plan):
            found.cause = cause
            unexplained.remove(found)

    # A fault that shows on so many families depends on none of their traits.
    tasks = _tasks(unexplained) if len(unexplained) <= _MOST_PROBED else []
    probed = plan.run(partial(_needed_traits, solver), tasks)
    traits = {name: needed for (name, _), needed in probed if not isinstance(needed, Lost)}
    _leave_unknown(unexplained, traits)


def _wrong_labels(core: list[Finding], solver: AuditedSolver, plan: Plan) -> Cause | None:
    two_classes = [found.trial for found in core if len(found.trial.case.task.shape) == 1]
    if not (solver.contract.is_classifier and two_classes):
        return None
    ((_, cause),) = plan.run(partial(other_labels, solver), [two_classes])
    return cause if isinstance(cause, Cause) and _holds_for_all(cause, core, solver, plan) else None


def _stopping_early(core: list[Finding], solver: AuditedSolver, plan: Plan) -> Cause | None:
    """A solver that nears a wrong point may gain a little everywhere, but much on few families."""
    if not core:
        return STOPS_EARLY
    if not _holds_for_all(STOPS_EARLY_WHILE_SLOW, core, solver, plan):
        return None
    clear = _holding(STOPS_EARLY, core, solver, plan)
    return STOPS_EARLY_WHILE_SLOW if 2 * len(clear) >= len(core) else None


def shrink_each_fault(findings: list[Finding], solver: AuditedSolver, plan: Plan) -> None:
    """Give each fault a witness and a reproducer."""
    chosen = {found.family.name: found for found in representatives(findings)}
    for found in chosen.values():
        _record(found, _smallest_clear_trial(found), solver)
    tasks = [
        (name, _smallest_clear_trial(found), found.cause)
        for name, found in chosen.items()
        if not found.trial.reply.timed_out
    ]
    for (name, _, _), smallest in plan.run(partial(_shrink, solver), tasks[:_MAX_SHRUNK]):
        if not isinstance(smallest, Lost):
            _record(chosen[name], smallest, solver)


def representatives(findings: list[Finding]) -> list[Finding]:
    """For each distinct fault, the family that shows it clearly on the fewest numbers.

    A fault on the user's own data always gets a witness from that data.
    """
    faults: dict[tuple[bool, str, str], list[Finding]] = {}
    for found in findings:
        if found.fails:
            is_drawn = found.family.name != "data"
            key = is_drawn, found.verdict, found.diagnosis or found.trial.reply.gist
            faults.setdefault(key, []).append(found)
    return [
        min(group, key=lambda found: (not _is_plain(found), *_clearest_first(found.trial)))
        for _, group in sorted(faults.items(), key=lambda fault: fault[0][0])
    ]


def _clearest_first(trial: Trial) -> tuple[bool, float, int]:
    is_trivial = trial.reply.w is not None and not trial.reply.w.any()
    return is_trivial, -min(trial.ratio, CLEAR_RATIO), trial.size


def _smallest_clear_trial(found: Finding) -> Trial:
    """A theory was tested on all of a family's worst trials, and any other cause on the first."""
    alike = [trial for trial in found.tally.worst if _is_like(trial, found)]
    is_tested = found.has_theory and _is_plain(found)
    return min(alike, key=_clearest_first) if is_tested else found.trial


def _is_like(trial: Trial, found: Finding) -> bool:
    efforts = trial.case.instance.effort, found.trial.case.instance.effort
    return trial.verdict == found.trial.verdict and efforts[0] == efforts[1]


def _may_stall(found: Finding) -> bool:
    instance = found.trial.case.instance
    return instance.effort == "default" or bool(instance.far_columns.any())


def _is_plain(found: Finding) -> bool:
    """On hard data or at loose settings, a solver may stall on top of any other fault."""
    return not (found.family.harsh or found.family.name == "data" or _may_stall(found))


def _plain(findings: list[Finding]) -> list[Finding]:
    return [found for found in findings if _is_plain(found)]


def _core(findings: list[Finding]) -> list[Finding]:
    """The families of which a cause must be true, before it is named for any."""
    # Far from the origin, a solver that stalls looks just like one that penalises its intercept.
    plain = _plain(findings) or [found for found in findings if not _may_stall(found)]
    missed = [found for found in plain if found.trial.misses]
    silent = [found for found in missed if found.trial.verdict == "wrong"]
    return silent or (missed if 2 * len(missed) > len(plain) else [])


def _unexplained(findings: list[Finding]) -> list[Finding]:
    return [found for found in findings if found.verdict == "wrong" and not found.has_theory]


def _leave_unknown(unexplained: list[Finding], traits: dict[str, list[str]]) -> None:
    if unexplained:
        causes = unknown_causes(
            [found.trial for found in unexplained],
            [traits.get(found.family.name, []) for found in unexplained],
            [f"{found.family.name} ({found.family.description})" for found in unexplained],
        )
        for found, cause in zip(unexplained, causes, strict=True):
            found.cause = cause


def _tasks(findings: list[Finding]) -> list[tuple[str, Trial]]:
    return [(found.family.name, found.trial) for found in findings]


def _holds_for_all(cause: Cause, core: list[Finding], solver: AuditedSolver, plan: Plan) -> bool:
    with closing(plan.run(partial(_holds, cause, solver), _tasks(core))) as finished:
        return all(holds is True for _, holds in finished)


def _holding(
    cause: Cause, findings: list[Finding], solver: AuditedSolver, plan: Plan
) -> list[Finding]:
    finished = plan.run(partial(_holds, cause, solver), _tasks(findings))
    names = {name for (name, _), holds in finished if holds is True}
    return [found for found in findings if found.family.name in names]


def _holds(cause: Cause, solver: AuditedSolver, task: tuple[str, Trial]) -> bool:
    return cause.holds(solver, task[1])


def _needed_traits(solver: AuditedSolver, task: tuple[str, Trial]) -> list[str]:
    return needed_traits(solver, task[1])


def _shrink(solver: AuditedSolver, task: tuple[str, Trial, Cause | None]) -> Trial:
    return shrink(solver, task[1], task[2])


def _record(found: Finding, witness: Trial, solver: AuditedSolver) -> None:
    if witness.size <= _LARGEST_WITNESS:
        what = found.diagnosis or witness.reply.message
        found.witness = witness
        found.reproducer = script(solver, witness, f"{solver.name} is {found.verdict}: {what}")
