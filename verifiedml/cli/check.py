"""`verifiedml check`."""

from __future__ import annotations

import sys
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifiedml.cli import outputs
from verifiedml.cli.interruption import Interruption
from verifiedml.cli.progress import progress

if TYPE_CHECKING:
    from verifiedml.derivations.checking import CheckedFile


def check(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="LaTeX, Markdown, notebooks or reStructuredText."),
    ],
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how each step was read, and what proved it.")
    ] = False,
    require: Annotated[
        str, typer.Option(metavar="tested|proved", help="The least verdict that passes.")
    ] = "tested",
    seed: Annotated[int, typer.Option(help="Seed for the points that are tried.")] = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: every core.")] = None,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Prove or refute each step of a derivation."""
    from verifiedml.derivations.checking import Checker, read_or_error, report_of
    from verifiedml.derivations.steps import Document
    from verifiedml.reporting import wording

    outputs.protect(files, json, junit, markdown, html)
    checker = Checker(require=require, seed=seed, jobs=jobs)
    checked = []
    with Interruption() as interruption, suppress(KeyboardInterrupt):
        read = [(path, read_or_error(path)) for path in files]
        steps = sum(len(each.steps) for _, each in read if isinstance(each, Document))
        with closing(checker.check_in_parts(read)) as parts, progress("Checking", steps) as advance:
            for part in parts:
                # z3's bindings may turn the interruption into an error, and so spoil this part.
                if interruption.signal:
                    break
                checked.append(part)
                _print_findings(part, explain)
                advance(len(part.results))
    interruption.disarm()
    report = report_of(checked, seed)
    print(f"{wording.tally(report.results) or 'No step'} (seed {seed}).")
    if interruption.signal:
        note = "The run was interrupted."
        report = replace(report, complete=False, notes=(*report.notes, note))
        print(note)
    outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
    if interruption.signal:
        raise typer.Exit(interruption.exit_status)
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
