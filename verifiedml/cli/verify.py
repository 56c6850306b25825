"""`verifiedml verify`."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifiedml.errors import InvalidInput

if TYPE_CHECKING:
    from verifiedml.reporting import Report, Result
    from verifiedml.testing import Claim


def verify(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID-OR-PREFIX]...", help="The claims to run. Default: all."),
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the claims; run none.")] = False,
    seed: Annotated[int, typer.Option(help="Seed for the random instances.")] = 0,
    examples: Annotated[
        int | None, typer.Option(min=1, help="Instances to cross-check for each claim.")
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a JSON report.")
    ] = None,
    reports: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Write verification.md and errata.md."),
    ] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="JSON", help="Check this one instance of one claim.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: every core.")] = None,
) -> None:
    """Run the theorem suite."""
    # The matrices are tiny, and the cores are better spent on processes.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = scratch  # not the user's folder
        from verifiedml.reporting import Report, terminal
        from verifiedml.testing import replay_claim, suite

        claims = suite.select(suite.shipped_claims(), patterns or [])
        if list_only:
            if json or reports or replay:
                raise InvalidInput("--list runs nothing, so it has no report or replay")
            _list(claims)
            return
        ids = [claim.id for claim in claims]
        if replay is None:
            cores = jobs or suite.usable_cores()
            finished = suite.run_shipped(ids, seed=seed, examples=examples, jobs=cores)
            results = sorted(_with_progress(finished, len(ids)), key=lambda r: ids.index(r.id))
        elif len(claims) == 1:
            results = [replay_claim(claims[0], replay)]
        else:
            raise InvalidInput(f"--replay needs the id of one claim, but {len(ids)} are selected")
    report = Report(tuple(results), seed)
    terminal.print_report(report)
    _write(report, json, reports)
    raise typer.Exit(0 if report.ok else 1)


def _list(claims: list[Claim]) -> None:
    from verifiedml.reporting.terminal import print_table

    rows = [((c.id, c.source, c.statement.partition("\n")[0]), "") for c in claims]
    print_table(("claim", "source", "statement"), rows, text_columns=3)


def _with_progress(results: Iterable[Result], total: int) -> Iterable[Result]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(results, "Verifying", total, console=console, transient=True)
        return
    for done, result in enumerate(results, 1):
        print(f"[{done}/{total}] {result.id}: {result.verdict}", file=sys.stderr, flush=True)
        yield result


def _write(report: Report, json: Path | None, folder: Path | None) -> None:
    from verifiedml.reporting import markdown
    from verifiedml.reporting.files import write_atomically

    if json:
        write_atomically(json, [report.to_json()])
    if folder:
        write_atomically(folder / "verification.md", [markdown.verification_page(report)])
        write_atomically(folder / "errata.md", [markdown.errata_page(report)])
