"""The verdict on one thing that was checked. Each kind of thing has its own class."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

Verdict: TypeAlias = Literal["proved", "tested", "refuted", "unsupported"]
ProofreadVerdict: TypeAlias = Literal["holds", "suspect", "given", "open"]
AuditVerdict: TypeAlias = Literal["pass", "wrong", "unconverged", "refused", "crashed"]


@dataclass(frozen=True, kw_only=True)
class _BaseResult:
    """What every kind of result has.

    Attributes:
        instances: distinct instances that were checked and held.
        cross_checked: those that also agreed with cvxpy, within a sharp tolerance.
        worst_ratio: the largest error over its tolerance, among those instances.
        witness: the failing instance, as plain data.
        replay: a command that checks the witness again.
        skipped: whether the author left it out. It is then `unsupported`, yet no failure.
    """

    id: str
    verdict: Verdict | ProofreadVerdict | AuditVerdict
    expect_refuted: bool = False
    source: str = ""
    paper: str = ""
    statement: str = ""
    message: str = ""
    instances: int = 0
    cross_checked: int = 0
    worst_ratio: float = 0.0
    seconds: float = 0.0
    witness: dict[str, Any] | None = None
    replay: str | None = None
    skipped: bool = False

    @property
    def declined(self) -> bool:
        """Whether an audited solver said itself that it has no answer."""
        return self.verdict in ("unconverged", "refused")

    @property
    def as_expected(self) -> bool:
        """Whether its own verdict is the expected one."""
        if self.expect_refuted:
            return self.verdict == "refuted"
        return self.verdict in ("proved", "tested", "pass")

    @property
    def ok(self) -> bool:
        """Whether it is no failure."""
        return self.skipped or self.as_expected


@dataclass(frozen=True, kw_only=True)
class StepResult(_BaseResult):
    """The verdict on one step of a derivation, or on a whole file, which has no `line`.

    Attributes:
        reading: how the step was read.
        uses: what its proof used.
        require_proof: whether `tested` is a failure.
        latex: its formula, with the author's macros written out.
        given: whether it is a definition or an assumption. It is then `skipped` too.
        theorem: if it is the conclusion of a whole theorem, its name.
        facts, obligations: the textbook facts that the theorem rests on, and what is open in it.
    """

    kind: ClassVar = "step"
    verdict: Verdict | ProofreadVerdict
    file: str
    line: int | None = None
    reading: str = ""
    uses: tuple[str, ...] = ()
    require_proof: bool = False
    latex: str = ""
    given: bool = False
    theorem: str = ""
    facts: tuple[str, ...] = ()
    obligations: tuple[str, ...] = ()

    @property
    def as_expected(self) -> bool:
        """Whether its verdict is the expected one, and as strong as required."""
        return super().as_expected and not (self.require_proof and self.verdict == "tested")


@dataclass(frozen=True, kw_only=True)
class ProofreadResult(StepResult):
    """The verdict on one step, under guessed declarations. `message` is the reason for it.

    Attributes:
        guesses: the directives that were guessed for it, without their `% vml:`.
        suggestion: for a suspect step, an edit that would make it hold.
    """

    verdict: ProofreadVerdict
    guesses: tuple[str, ...] = ()
    suggestion: str = ""

    @property
    def declined(self) -> bool:
        """Whether it was not checked."""
        return self.verdict in ("given", "open")

    @property
    def as_expected(self) -> bool:
        """Whether it is not suspect, or its author marks it as a known error."""
        return self.verdict != "suspect" or self.expect_refuted


@dataclass(frozen=True, kw_only=True)
class ClaimResult(_BaseResult):
    """The verdict on one claim.

    Attributes:
        corrected_by: for an erratum, the id of the claim that holds instead.
        steps, prose: the steps of its derivation, and the parts that are not checked.
        facts: if it is proved, the textbook facts that its theorem rests on.
        obligations: if it has a derivation and is not proved, what is missing.
    """

    kind: ClassVar = "claim"
    verdict: Verdict
    corrected_by: str | None = None
    steps: tuple[StepResult, ...] = ()
    prose: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    obligations: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether neither it nor any of its steps is a failure."""
        return super().ok and all(step.ok for step in self.steps)


@dataclass(frozen=True, kw_only=True)
class AuditResult(_BaseResult):
    """The verdict on one solver, over one family of instances.

    Attributes:
        errors: those in "w", "b" and the "objective" on the worst instance, and its "tolerance".
        diagnosis: what a wrong solver does solve, in words.
        reproducer: a Python script that shows the finding.
        strict: whether `unconverged` and `refused` are failures.
    """

    kind: ClassVar = "audit"
    verdict: AuditVerdict
    solver: str
    family: str
    errors: dict[str, float] | None = None
    diagnosis: str = ""
    reproducer: str = ""
    strict: bool = False

    @property
    def as_expected(self) -> bool:
        """Whether the solver passed, or declined where it may, or failed where it was to."""
        if self.expect_refuted:
            return self.verdict != "pass"
        return not self.strict if self.declined else super().as_expected


@dataclass(frozen=True, kw_only=True)
class ModelResult(_BaseResult):
    """The verdict on a fitted model. `certificate` has the proven bounds."""

    kind: ClassVar = "model"
    verdict: Verdict
    certificate: dict[str, Any]


Result: TypeAlias = ClaimResult | StepResult | AuditResult | ModelResult
