"""Results, and the formats that they are shown in. Nothing here knows any mathematics."""

from verifiedml.reporting.report import Report
from verifiedml.reporting.results import (
    AuditResult,
    ClaimResult,
    ModelResult,
    Result,
    StepResult,
    Verdict,
)

__all__ = ["AuditResult", "ClaimResult", "ModelResult", "Report", "Result", "StepResult", "Verdict"]
