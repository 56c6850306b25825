"""What `check` and `proofread` share: options, printing a step, and how a run ends."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

if TYPE_CHECKING:
    from verifiedml.cli.interruption import Interruption
    from verifiedml.reporting import Report, StepResult

INTERRUPTED = "The run was interrupted."

Seed = Annotated[int, typer.Option(help="Seed for the points that are tried.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes. Default: every core.")]
Github = Annotated[
    bool, typer.Option("--github", help="Also print each failure as a GitHub Actions annotation.")
]


def print_step(step: StepResult, file: TextIO, *, explain: bool, github: bool) -> None:
    from verifiedml.reporting.github import annotation
    from verifiedml.reporting.wording import finding

    print(finding(step, explain=explain), file=file, flush=True)
    if github and not step.ok:
        print(annotation(step), file=file, flush=True)


def print_error(error: Exception) -> None:
    from verifiedml.reporting.wording import printable

    print(printable(f"error: {error}"), file=sys.stderr)


def as_far_as_it_got(report: Report, interruption: Interruption) -> Report:
    if interruption.signal:
        return replace(report, complete=False, notes=(*report.notes, INTERRUPTED))
    return report


def exit_status(report: Report, interruption: Interruption, *, has_errors: bool) -> int:
    if interruption.signal:
        return interruption.exit_status
    return 2 if has_errors else 0 if report.ok else 1
