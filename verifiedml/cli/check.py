"""`verifiedml check`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifiedml.cli import outputs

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
    seed: Annotated[int, typer.Option(help="Seed for the points that are tried.")] = 0,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Prove or refute each step of a derivation."""
    from verifiedml.derivations.checking import Checker, report_of
    from verifiedml.reporting import wording

    outputs.protect(files, json, junit, markdown, html)
    checker = Checker(require=require, seed=seed)
    checked = []
    for path in files:
        checked.append(checker.check_file(path))
        _print_findings(checked[-1], explain)
    report = report_of(checked, seed)
    print(f"{wording.tally(report.results)} (seed {seed}).")
    outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
    raise typer.Exit(2 if any(file.error for file in checked) else 0 if report.ok else 1)


def _print_findings(checked: CheckedFile, explain: bool) -> None:
    from verifiedml.reporting.wording import deserves_mention, finding, printable

    if checked.error:
        print(printable(f"error: {checked.error}"), file=sys.stderr)
        return
    for step in checked.results:
        if explain or deserves_mention(step):
            print(finding(step, explain=explain))
    for note in checked.notes if explain else ():
        print(printable(note))
    sys.stdout.flush()
