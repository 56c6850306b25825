"""An audit's results by solver, with the families that show the same fault put together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from verifiedml.reporting import wording
from verifiedml.reporting.report import Report
from verifiedml.reporting.results import AuditResult

COLUMNS = ("family", "verdict", "instances", "w", "b", "objective", "tolerance")
MARKS = {"pass": "·", "wrong": "✗", "unconverged": "U", "refused": "R", "crashed": "C"}
ABOUT_ERRORS = "The errors are relative, and are those of each family's worst instance."

_MOST_OF_AN_ARRAY = 300


@dataclass(frozen=True)
class Fault:
    """The families on which one solver fails in one way."""

    results: Sequence[AuditResult]

    @cached_property
    def example(self) -> AuditResult:
        """The result that gives a reader the most to go on, less the options that are off."""
        best = max(self.results, key=lambda r: (bool(r.reproducer), bool(r.witness), r.worst_ratio))
        entries = (best.witness or {}).items()
        return replace(best, witness={k: v for k, v in entries if v is not None and v is not False})

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self.results)

    @property
    def headline(self) -> str:
        """The verdict and the diagnosis."""
        return ": ".join(
            filter(None, (wording.verdict_label(self.example), self.example.diagnosis))
        )

    @property
    def extent(self) -> str:
        return f"In {how_many(self.results)}: {_names(self.results)}."


@dataclass(frozen=True)
class Audit:
    """The results of one solver."""

    solver: str
    results: list[AuditResult]

    @cached_property
    def findings(self) -> list[Fault]:
        """Failures first, and of those the diagnosed and the widespread."""
        others = (result for result in self.results if result.verdict != "pass")
        found = map(Fault, wording.grouped(others, _fault_key).values())
        return sorted(found, key=lambda f: (f.ok, not f.example.diagnosis, -len(f.results)))

    @property
    def ok(self) -> bool:
        return bool(self.passed) and all(result.ok for result in self.results)

    @property
    def passed(self) -> list[AuditResult]:
        return [result for result in self.results if result.verdict == "pass"]

    @property
    def passed_summary(self) -> str:
        instances = wording.counted(sum(result.instances for result in self.passed), "instance")
        worst = wording.figure(max(result.worst_ratio for result in self.passed))
        names = f" ({_names(self.passed)})" if len(self.passed) <= 5 else ""
        return f"pass: {how_many(self.passed)}{names}, {instances}, worst error/tolerance {worst}"

    def across(self, names: Iterable[str]) -> list[AuditResult | None]:
        """Its result on each of these families, or None where it did not run."""
        own = {result.family: result for result in self.results}
        return [own.get(name) for name in names]


def by_solver(report: Report) -> list[Audit]:
    """In the report's order. A family that comes again starts another solver of the same name."""
    solvers: list[Audit] = []
    latest: dict[str, Audit] = {}
    for result in report.audits:
        audit = latest.get(result.solver)
        if audit is None or any(result.family == earlier.family for earlier in audit.results):
            audit = latest[result.solver] = Audit(result.solver, [])
            solvers.append(audit)
        audit.results.append(result)
    return solvers


def families(solvers: Iterable[Audit]) -> dict[str, str]:
    """Each family that any solver ran on, and what it is."""
    return {result.family: result.statement for audit in solvers for result in audit.results}


def on_family(result: AuditResult) -> str:
    """The message, and where it arose."""
    return f"On {result.family}: {result.message or result.verdict}"


def instance_lines(result: AuditResult) -> list[str]:
    """The start of each array of the witness on its own line, and the rest on one."""
    lines = [wording.shortened(line, _MOST_OF_AN_ARRAY) for line in wording.witness_lines(result)]
    rest = ", ".join(line for line in lines if "[" not in line)
    return [*(line for line in lines if "[" in line), *filter(None, [rest])]


def mark(result: AuditResult | None) -> str:
    """One character for a cell of the grid."""
    return MARKS.get(result.verdict, "?") if result else ""


def cells(result: AuditResult) -> tuple[str, ...]:
    """One row under `COLUMNS`."""
    errors = result.errors or {}
    figures = (wording.figure(errors[name]) if name in errors else "" for name in COLUMNS[3:])
    return result.family, result.verdict, str(result.instances), *figures


def _names(results: Iterable[AuditResult]) -> str:
    return ", ".join(result.family for result in results)


def _fault_key(result: AuditResult) -> str:
    """Messages that differ only in their numbers tell of the same thing."""
    without_numbers = re.sub(r"[-+0-9.e]*[0-9]", "#", result.message[:200])
    gist = "" if result.verdict == "wrong" else without_numbers[:100]
    return f"{result.verdict} {result.ok} {result.diagnosis or gist}"


def how_many(results: Sequence[AuditResult]) -> str:
    return wording.counted(len(results), "family", "families")
