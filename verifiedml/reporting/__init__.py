"""Results, and the formats that they are shown in. Nothing here knows any mathematics."""

from verifiedml.reporting.report import Report
from verifiedml.reporting.results import (
    AuditResult,
    ClaimResult,
    ModelResult,
    ProofreadResult,
    Result,
    StepResult,
    Verdict,
)

__all__ = [
    "AuditResult",
    "ClaimResult",
    "ModelResult",
    "ProofreadResult",
    "Report",
    "Result",
    "StepResult",
    "Verdict",
]
