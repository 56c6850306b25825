"""One result type, and the formats it is shown in. Nothing here knows any mathematics."""

from verifiedml.reporting.results import Report, Result, Verdict

__all__ = ["Report", "Result", "Verdict"]
