"""From each family's trials to its result: a diagnosis, and for each fault one reproducer."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from verifiedml.auditing.diagnosis import FaultTheory, theories_for
from verifiedml.auditing.families import FAMILIES
from verifiedml.auditing.plans import Plan
from verifiedml.auditing.reproducers import script
from verifiedml.auditing.shrinking import CLEAR_RATIO, shrink
from verifiedml.auditing.solvers import AuditedSolver
from verifiedml.auditing.symptoms import investigate, reconciled, symptom, with_other_labels
from verifiedml.auditing.trials import FamilyTally, Trial
from verifiedml.reporting import AuditResult
from verifiedml.reporting.results import AuditVerdict
from verifiedml.workers import Lost

_MAX_SHRUNK = 6
_DECLINED = "unconverged", "refused"


@dataclass(eq=False)
class Finding:
    """What is known about one family. It is filled in step by step, and whole after each."""

    family: str
    tally: FamilyTally
    strict: bool
    theory: FaultTheory | None = None
    diagnosis: str = ""
    witness: Trial | None = None
    reproducer: str = ""
    trial: Trial = field(init=False)

    def __post_init__(self) -> None:
        self.trial = self.tally.worst[0]

    @property
    def verdict(self) -> AuditVerdict:
        """Reaching another objective's optimum is wrong, whatever the solver says."""
        return "wrong" if self.theory else self.trial.verdict

    @property
    def fails(self) -> bool:
        """A warning excuses a solver that got part of the way, but not one that diverged."""
        if self.verdict in _DECLINED:
            return self.strict or self.trial.diverged
        return self.verdict != "pass"

    def result(self, solver: str) -> AuditResult:
        """For a report."""
        trial, counts = self.trial, self.tally.counts
        share = f"{counts[trial.verdict]} of {counts.total()} instances"
        said = trial.reply.message or "the answer is outside the tolerance"
        return AuditResult(
            id=self.family,
            verdict=self.verdict,
            solver=solver,
            family=self.family,
            statement=FAMILIES[self.family].description if self.family in FAMILIES else "",
            message="" if self.verdict == "pass" else f"{said} ({share})",
            instances=counts.total(),
            worst_ratio=trial.ratio,
            seconds=round(self.tally.seconds, 3),
            errors=trial.measured(),
            diagnosis=self.diagnosis,
            witness=self.witness.case.instance.plain() if self.witness else None,
            reproducer=self.reproducer,
            strict=self.strict or (self.fails and self.verdict == "unconverged"),
        )


def remarks(findings: list[Finding], *, strict: bool) -> list[str]:
    """Why declined families fail, if the caller did not ask for that."""
    is_imposed = not strict and any(found.strict for found in findings)
    return ["Most families are unconverged or refused, so those fail."] if is_imposed else []


def findings_of(tallies: dict[str, FamilyTally], *, strict: bool) -> list[Finding]:
    """A solver may decline some families, but not most of them."""
    declined = sum(tally.worst[0].verdict in _DECLINED for tally in tallies.values())
    strict = strict or 2 * declined > len(tallies)
    return [Finding(family, tally, strict) for family, tally in tallies.items()]


def diagnose(findings: list[Finding]) -> None:
    """Say what the answers alone show."""
    theories = theories_for([trial for found in findings for trial in found.tally.worst])
    for found in findings:
        trial, theory = found.trial, theories.get(found.trial)
        if theory and (trial.verdict == "wrong" or theory.explains(trial, sharply=True)):
            found.theory, found.diagnosis = theory, str(theory)
        elif trial.verdict == "wrong" or trial.diverged:
            found.diagnosis = symptom(trial)
    _reconcile(findings)


def investigate_and_shrink(findings: list[Finding], solver: AuditedSolver, plan: Plan) -> None:
    """Ask the solver for more fits: to sharpen each diagnosis, and to shrink each fault."""
    unexplained = [found for found in findings if found.diagnosis and not found.theory]
    tasks = [(found.family, found.trial) for found in unexplained]
    by_family = {found.family: found for found in findings}
    if 2 * len(tasks) > len(findings) and solver.contract.is_classifier:
        for _, words in plan.run(partial(with_other_labels, solver), [[t for _, t in tasks]]):
            if words and not isinstance(words, Lost):
                tasks = []
                for found in unexplained:
                    found.diagnosis = words
    for (family, _), words in plan.run(partial(_investigate, solver, plan.tolerance), tasks):
        if not isinstance(words, Lost):
            by_family[family].diagnosis = words
    _reconcile(findings)

    chosen = representatives(findings)
    to_shrink = [
        (found.family, found.trial, found.theory)
        for found in chosen[:_MAX_SHRUNK]
        if not found.trial.reply.timed_out
    ]
    for found in chosen:
        _record(found, found.trial, solver)
    for (family, _, _), smallest in plan.run(partial(_shrink, solver, plan.tolerance), to_shrink):
        if not isinstance(smallest, Lost):
            _record(by_family[family], smallest, solver)


def representatives(findings: list[Finding]) -> list[Finding]:
    """For each distinct fault, the family that shows it clearly on the fewest numbers."""
    faults: dict[tuple[str, str], list[Finding]] = {}
    for found in findings:
        if found.fails:
            key = found.verdict, found.diagnosis or found.trial.reply.gist
            faults.setdefault(key, []).append(found)
    return [
        min(group, key=lambda f: (-min(f.trial.ratio, CLEAR_RATIO), f.trial.case.instance.X.size))
        for group in faults.values()
    ]


def _reconcile(findings: list[Finding]) -> None:
    for found, words in zip(findings, reconciled([f.diagnosis for f in findings]), strict=True):
        found.diagnosis = words


def _record(found: Finding, witness: Trial, solver: AuditedSolver) -> None:
    what = found.diagnosis or witness.reply.message
    found.witness = witness
    found.reproducer = script(solver, witness, f"{solver.name} is {found.verdict}: {what}")


def _investigate(solver: AuditedSolver, tolerance: float, task: tuple[str, Trial]) -> str:
    return investigate(solver, task[1], tolerance)


def _shrink(
    solver: AuditedSolver, tolerance: float, task: tuple[str, Trial, FaultTheory | None]
) -> Trial:
    return shrink(solver, task[1], task[2], tolerance)
