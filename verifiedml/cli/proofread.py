"""`verifiedml proofread`."""

from __future__ import annotations

import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from verifiedml.cli import outputs, steps
from verifiedml.cli.interruption import Interruption
from verifiedml.cli.progress import progress

if TYPE_CHECKING:
    from verifiedml.derivations.proofreading.running import Inputs
    from verifiedml.reporting import ProofreadResult


def proofread(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="LaTeX, Markdown, notebooks or reStructuredText; a folder; or an archive from "
            "arXiv or Overleaf.",
        ),
    ],
    explain: Annotated[
        bool, typer.Option("--explain", help="Show every step, and what was guessed for it.")
    ] = False,
    annotate: Annotated[
        bool,
        typer.Option("--annotate", help="Print the guesses as a patch of directives, for `check`."),
    ] = False,
    seed: steps.Seed = 0,
    jobs: steps.Jobs = None,
    github: steps.Github = False,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Look for mistakes in a paper as it is."""
    from verifiedml.derivations.proofreading.running import Inputs, proofread_in_parts
    from verifiedml.reporting import proofreading, wording

    outputs.protect(files, json, junit, markdown, html)

    def out() -> TextIO:
        """A patch has standard output to itself. The progress bar replaces both streams."""
        return sys.stderr if annotate else sys.stdout

    done: list[list[ProofreadResult]] = []
    inputs = Inputs(files)
    with ExitStack() as stack:
        with Interruption() as interruption, suppress(KeyboardInterrupt):
            inputs.find(stack)
            with progress("Reading", len(inputs.manuscripts)) as advance:
                inputs.read(advance)
            found = inputs.passages
            parts = closing(proofread_in_parts(found, seed, jobs))
            with parts as each_part, progress("Proofreading", len(found)) as advance:
                for part in interruption.until_it_comes(each_part):
                    done.append(part)
                    for suspect in proofreading.suspects(part):
                        steps.print_step(suspect, out(), explain=explain, github=github)
                    advance(1)
            if annotate and not interruption.signal:
                _print_patch(inputs, done, seed, jobs)
        interruption.disarm()
    results = [result for part in done for result in part]
    report = steps.as_far_as_it_got(inputs.report(results, seed), interruption)
    for result in results:
        if explain and result.ok:
            print(wording.finding(result, explain=True), file=out())
    for note in inputs.notes:
        print(wording.printable(note), file=out())
    for error in inputs.errors:
        steps.print_error(error)
    if results or interruption.signal or not inputs.errors:
        print(wording.summary(report), *proofreading.reason_lines(results), sep="\n", file=out())
    outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
    raise typer.Exit(steps.exit_status(report, interruption, has_errors=bool(inputs.errors)))


def _print_patch(
    inputs: Inputs, results: list[list[ProofreadResult]], seed: int, jobs: int | None
) -> None:
    from verifiedml.derivations.proofreading.annotating import annotate
    from verifiedml.reporting.wording import printable

    with progress("Annotating", len(results)) as advance:
        patch, notes = annotate(inputs, results, seed, jobs, advance)
    sys.stdout.buffer.write(patch)
    sys.stdout.flush()
    for note in notes:
        print(printable(note), file=sys.stderr)
