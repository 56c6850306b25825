"""What is known about one family, and its result in a report."""

from __future__ import annotations

from dataclasses import dataclass

from verifiedml.auditing.causes import Cause
from verifiedml.auditing.drawing import Family
from verifiedml.auditing.plans import Plan
from verifiedml.auditing.trials import DECLINED, FamilyTally, Trial
from verifiedml.reporting import AuditResult
from verifiedml.reporting.results import AuditVerdict


@dataclass(eq=False)
class Finding:
    """It is filled in step by step, and whole after each.

    Attributes:
        strict: whether `unconverged` and `refused` fail.
        has_theory: whether the cause is that the solver minimises another objective.
        exception: a family on which it does not, although that would have shown.
    """

    family: Family
    tally: FamilyTally
    strict: bool
    cause: Cause | None = None
    has_theory: bool = False
    exception: str = ""
    witness: Trial | None = None
    reproducer: str = ""

    @classmethod
    def of(cls, family: Family, tally: FamilyTally, plan: Plan) -> Finding:
        """A solver may decline a harsh family, and those that the user expects it to."""
        is_held = plan.strict or not tally.worst[0].harsh
        return cls(family, tally, is_held and family.name not in plan.expected)

    @property
    def trial(self) -> Trial:
        """The worst."""
        return self.tally.worst[0]

    @property
    def diagnosis(self) -> str:
        """The cause in words."""
        return self.cause.words if self.cause else ""

    @property
    def verdict(self) -> AuditVerdict:
        """Reaching another objective's optimum is wrong, whatever the solver says."""
        return "wrong" if self.has_theory else self.trial.verdict

    @property
    def fails(self) -> bool:
        """Whether it fails the audit."""
        return self.strict if self.verdict in DECLINED else self.verdict != "pass"

    def result(self, solver: str) -> AuditResult:
        """For a report."""
        trial, counts = self.trial, self.tally.counts
        said = trial.reply.message or "the answer is outside the tolerance"
        if trial.case.instance.effort == "default":
            said = f"at the default settings, {said}"
        share = f"{counts[trial.verdict]} of {counts.total()} instances"
        but = self.exception and f"; it does this only on some data, and not on {self.exception}"
        return AuditResult(
            id=self.family.name,
            verdict=self.verdict,
            solver=solver,
            family=self.family.name,
            statement=self.family.description,
            message="" if self.verdict == "pass" else f"{said} ({share}){but}",
            instances=counts.total(),
            worst_ratio=trial.ratio,
            seconds=round(self.tally.seconds, 3),
            errors=trial.measured(),
            diagnosis=self.diagnosis,
            witness=self.witness.case.instance.plain() if self.witness else None,
            reproducer=self.reproducer,
            strict=self.strict,
        )


def remarks(findings: list[Finding], plan: Plan) -> list[str]:
    """What was left out, and what to do about declined families."""
    notes = []
    if cut := [found.family.name for found in findings if found.tally.too_large]:
        notes.append(
            f"The larger instances of {', '.join(cut)} were left out, as a fit took more than "
            "a thirtieth of the timeout."
        )
    declined = [f.family.name for f in findings if f.fails and f.verdict in DECLINED]
    if declined and not plan.strict:
        notes.append(
            "A solver must answer an ordinary family. To accept its word that it cannot, give "
            f"expected=[…], or --expected {','.join(declined)}."
        )
    return notes
