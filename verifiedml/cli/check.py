"""`verifiedml check`."""

from __future__ import annotations

import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifiedml.cli import outputs, steps
from verifiedml.cli.interruption import Interruption
from verifiedml.cli.progress import progress

if TYPE_CHECKING:
    from verifiedml.derivations.checking import CheckedFile
    from verifiedml.reporting.undeclared import UndeclaredSymbols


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
    seed: steps.Seed = 0,
    jobs: steps.Jobs = None,
    github: steps.Github = False,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Prove or refute each step of a derivation."""
    from verifiedml.derivations.checking import Checker, read_or_error, report_of
    from verifiedml.derivations.steps import Document
    from verifiedml.reporting import wording
    from verifiedml.reporting.undeclared import UndeclaredSymbols

    outputs.protect(files, json, junit, markdown, html)
    checker = Checker(require=require, seed=seed, jobs=jobs)
    checked, undeclared = [], UndeclaredSymbols()
    with Interruption() as interruption, suppress(KeyboardInterrupt):
        read = [(path, read_or_error(path)) for path in files]
        total = sum(len(each.steps) for _, each in read if isinstance(each, Document))
        with closing(checker.check_in_parts(read)) as parts, progress("Checking", total) as advance:
            for part in interruption.until_it_comes(parts):
                checked.append(part)
                _print_findings(part, undeclared, explain=explain, github=github)
                advance(len(part.results))
    interruption.disarm()
    report = steps.as_far_as_it_got(report_of(checked, seed), interruption)
    for line in undeclared.summary():
        print(line)
    print(f"{wording.tally(report.results) or 'No step'} (seed {seed}).")
    if interruption.signal:
        print(steps.INTERRUPTED)
    outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
    has_errors = any(file.error for file in checked)
    raise typer.Exit(steps.exit_status(report, interruption, has_errors=has_errors))


def _print_findings(
    checked: CheckedFile, undeclared: UndeclaredSymbols, *, explain: bool, github: bool
) -> None:
    from verifiedml.reporting.wording import deserves_mention, printable

    if checked.error:
        steps.print_error(checked.error)
        return
    for step in checked.results:
        is_held_back = undeclared.holds_back(step)
        if explain or (deserves_mention(step) and not is_held_back):
            steps.print_step(step, sys.stdout, explain=explain, github=github)
    for note in checked.notes if explain else ():
        print(printable(note))
