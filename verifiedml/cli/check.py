"""`verifiedml check`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from verifiedml.derivations.checking import CheckedFile


def check(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="LaTeX or Markdown.")],
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how each step was read, and what proved it.")
    ] = False,
    require: Annotated[
        str, typer.Option(metavar="tested|proved", help="The least verdict that passes.")
    ] = "tested",
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a JSON report.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seed for the points that are tried.")] = 0,
) -> None:
    """Prove or refute each step of a derivation."""
    from verifiedml.derivations.checking import Checker
    from verifiedml.reporting import Report, wording
    from verifiedml.reporting.files import write_atomically

    checker = Checker(require=require, seed=seed)
    checked = []
    for path in files:
        checked.append(checker.check_file(path))
        _print_findings(path, checked[-1], explain)
    report = Report(tuple(result for file in checked for result in file.results), seed)
    print(f"{wording.tally(report.results)} (seed {seed}).")
    if json:
        write_atomically(json, [report.to_json()])
    raise typer.Exit(2 if any(file.error for file in checked) else 0 if report.ok else 1)


def _print_findings(path: Path, checked: CheckedFile, explain: bool) -> None:
    from verifiedml.reporting.wording import finding, printable

    if checked.error:
        print(printable(f"error: {checked.error}"), file=sys.stderr)
        return
    for step in checked.results:
        if explain or not step.ok or step.verdict == "tested":
            print(finding(step, explain=explain))
    for part in checked.prose if explain else ():
        print(printable(f"{path}: prose, not checked: {part}"))
    sys.stdout.flush()
