"""`verifiedml verify`."""

from __future__ import annotations

import gc
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifiedml.cli import outputs, typed
from verifiedml.cli.interruption import Interruption
from verifiedml.cli.outputs import Html, Json, Junit, Markdown
from verifiedml.errors import InvalidInput, VerifiedMLError
from verifiedml.numerics.environment import ieee_defaults
from verifiedml.testing import TIMEOUT_SECONDS, WITNESS_FOLDER

if TYPE_CHECKING:
    from verifiedml.reporting import ClaimResult, Report
    from verifiedml.testing.campaign import Campaign
    from verifiedml.testing.suite import Selection

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def verify(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH[::ID] | ID]...",
            help="Your files and folders, and ids of shipped claims. Default: the shipped suite.",
        ),
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the claims; run none.")] = False,
    seed: Annotated[int, typer.Option(help="Seed for the random instances.")] = 0,
    examples: Annotated[
        int | None, typer.Option(min=1, help="Instances to check for each claim, in each round.")
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Keep drawing for this long: 90s, 10m or 8h.")
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help=f"The time for one instance. Default: the claim's own, or {TIMEOUT_SECONDS:g}s.",
        ),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: every core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    witnesses: Annotated[
        Path, typer.Option(metavar="DIR", help="Where witnesses are saved, to be replayed first.")
    ] = Path(WITNESS_FOLDER),
    no_witnesses: Annotated[
        bool, typer.Option("--no-witnesses", help="Neither replay nor save witnesses.")
    ] = False,
    replay: Annotated[
        str | None, typer.Option(metavar="JSON", help="Check this one instance of one claim.")
    ] = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
    reports: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Write verification.md and errata.md."),
    ] = None,
) -> None:
    """Run your theorems, or the shipped suite."""
    if list_only and (json or junit or markdown or html or reports or replay is not None):
        raise InvalidInput("--list runs nothing, so it has no report or replay")
    if replay is not None and (budget or scheduler):
        raise InvalidInput("--replay checks one instance here, so it has no budget or scheduler")
    pages = [reports / "verification.md", reports / "errata.md"] if reports else []
    outputs.protect([], json, junit, markdown, html, *pages)
    seconds = None if budget is None else typed.seconds(budget, "--budget")
    limit = None if timeout is None else typed.seconds(timeout, "--timeout")
    from verifiedml.workers import ONE_THREAD
    from verifiedml.workers.watchdog import may_end_process

    os.environ.update(ONE_THREAD)  # before numpy loads
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, may_end_process():
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = scratch  # not the user's folder
        from verifiedml.reporting import terminal
        from verifiedml.testing.campaign import Campaign
        from verifiedml.testing.witnesses import Store

        selection = _gather(arguments or [])
        if list_only:
            _list(selection)
            return
        # What is loaded by now stays, so the garbage collector need not visit it again and again.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        if replay is not None:
            report, status = _replay(selection, replay, seed, limit), None
        else:
            campaign = Campaign(
                selection,
                seed=seed,
                examples=examples,
                timeout=limit,
                budget=seconds,
                store=None if no_witnesses else Store(witnesses, Path.cwd()),
                jobs=jobs,
                scheduler=scheduler,
            )
            report, status = _run(campaign, len(selection.claims))
    # The files first: the Ctrl-C that ended a run may have ended the reader of its output too.
    with ieee_defaults():  # or a subnormal number in a witness would be written as 0
        try:
            outputs.write(report, json=json, junit=junit, markdown=markdown, html=html)
            if pages:
                _write_pages(report, *pages)
        finally:
            terminal.print_report(report)
    raise typer.Exit(status or (0 if report.ok else 1))


def _gather(arguments: list[str]) -> Selection:
    from verifiedml.testing import suite

    selection = suite.gather(arguments)
    for why, files in (
        ("Not imported, since they do not use verifiedml", selection.loader.passed_over()),
        ("Not checked, since no claim that was found leads to them", selection.loader.left_out()),
    ):
        if files:
            more = f" and {len(files) - 5} more" if len(files) > 5 else ""
            _say(f"{why}: {', '.join(map(str, files[:5]))}{more}")
    return selection


def _list(selection: Selection) -> None:
    from verifiedml.reporting.terminal import print_table

    rows = [
        ((claim.id, claim.source, claim.statement.partition("\n")[0]), "")
        for claim in selection.claims.values()
    ]
    print_table(("claim", "source", "statement"), rows, text_columns=3)


@ieee_defaults()
def _replay(selection: Selection, instance: str, seed: int, timeout: float | None) -> Report:
    from verifiedml.reporting import Report
    from verifiedml.testing import campaign, replay_claim
    from verifiedml.testing.claims import with_timeout

    claims = list(selection.claims.values())
    if len(claims) != 1:
        raise InvalidInput(f"--replay needs the id of one claim, but {len(claims)} are selected")
    result = replay_claim(with_timeout(claims[0], timeout), instance)
    return Report((campaign.with_replay(result, selection),), seed)


@ieee_defaults()
def _run(campaign: Campaign, claims: int) -> tuple[Report, int | None]:
    """The report, and the exit status if the run was cut short."""
    with Interruption() as interruption:
        try:
            with closing(campaign.run()) as rounds, _progress(campaign, claims) as show:
                for result in rounds:
                    show(result)
                    if interruption.signal:  # a destructor, say, swallowed the exception
                        break
            interruption.disarm()
        except KeyboardInterrupt:
            interruption.disarm()
            interruption.signal = interruption.signal or signal.SIGINT
        except VerifiedMLError as error:
            if not campaign.rounds:
                raise
            _say(f"error: {error}")
            return campaign.report(f"The run stopped early: {error}."), 2
        if interruption.signal:
            return campaign.report("The run was interrupted."), interruption.exit_status
        return campaign.report(), None


@contextmanager
def _progress(campaign: Campaign, claims: int) -> Iterator[Callable[[ClaimResult | None], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True)
    task, done = bar.add_task("Verifying", total=1), set()

    def show(result: ClaimResult | None) -> None:
        if result is not None:
            done.add(result.id)
            if not (console.is_terminal and result.ok):
                _say(f"[{len(done)}/{claims}] {result.id}: {result.verdict}")
        bar.update(task, completed=min(len(done) / claims, campaign.budget_spent))

    with bar if console.is_terminal else nullcontext():
        yield show


def _say(line: str) -> None:
    from verifiedml.reporting.wording import printable

    print(printable(line), file=sys.stderr, flush=True)


def _write_pages(report: Report, verification: Path, errata: Path) -> None:
    from verifiedml.reporting import markdown
    from verifiedml.reporting.files import write_atomically
    from verifiedml.reporting.formats import REPORT

    write_atomically(verification, [markdown.verification_page(report)], REPORT)
    write_atomically(errata, [markdown.errata_page(report)], REPORT)
