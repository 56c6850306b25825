"""Reports on a terminal, and as plain text."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from verifiedml.reporting import audits, proofreading, wording
from verifiedml.reporting.report import Report
from verifiedml.reporting.results import AuditResult

_BAD, _DOUBTFUL, _GOOD = "bold red", "yellow", "green"
_LOG_WIDTH = 1000  # a log keeps one row a line
_PROSE_WIDTH = 100


def print_table(
    headings: Sequence[str], rows: Iterable[tuple[Sequence[str], str]], *, text_columns: int
) -> None:
    """Print (cells, style) rows. The columns after the first `text_columns` hold numbers."""
    _show([_table(headings, rows, text_columns)], Console())


def print_report(report: Report) -> None:
    """The verdicts, then each failure, then the notes and the summary."""
    _show(_blocks(report), Console())


def plain_text(report: Report) -> str:
    """What `print_report` shows, without colour."""
    text = io.StringIO()
    _show(_blocks(report), Console(file=text, force_terminal=False, force_jupyter=False))
    return text.getvalue().rstrip("\n")


def _show(blocks: Iterable[Table | Text], console: Console) -> None:
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    for block in blocks:
        # A command that is broken over lines could not be pasted.
        console.print(block, soft_wrap=isinstance(block, Text))


def _table(
    headings: Sequence[str], rows: Iterable[tuple[Sequence[str], str]], text_columns: int
) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        justify_left = index < text_columns
        table.add_column(
            heading, justify="left" if justify_left else "right", no_wrap=not index, overflow="fold"
        )
    for cells, style in rows:
        table.add_row(*(Text(wording.printable(cell)) for cell in cells), style=style)
    return table


def _text(text: str = "", style: str = "") -> Text:
    return Text(wording.visible(text), style)


def _blocks(report: Report) -> Iterator[Table | Text]:
    if claims := report.claims:
        rows = [(wording.cells(claim), "" if claim.ok else _BAD) for claim in claims]
        yield _table(wording.COLUMNS, rows, text_columns=3)
        yield from (_text(f"\n{wording.failure(claim)}") for claim in claims if not claim.ok)
        yield _text()
        for claim in (each for each in claims if each.ok and (each.facts or each.obligations)):
            yield _text(wording.printable(f"{claim.id}: {wording.basis(claim)}"))
    for step in report.steps:
        if wording.deserves_mention(step):
            yield _text(wording.finding(step))
    for model in report.models:
        yield _text("\n".join(filter(None, (model.statement, model.message))))
    for audit in audits.by_solver(report):
        yield from _audit(audit)
    yield from (_text(f"Note: {note}") for note in report.notes)
    if steps := wording.steps_summary(report):
        yield _text(steps)
    yield _text(wording.summary(report), _GOOD if report.ok else _BAD)
    yield from map(_text, proofreading.reason_lines(proofreading.results_of(report)))


def _audit(audit: audits.Audit) -> Iterator[Text]:
    if audit.solver:
        yield _text(wording.printable(audit.solver), "bold")
    for finding in audit.findings:
        yield _text(finding.headline, _DOUBTFUL if finding.ok else _BAD)
        yield _text(_wrapped(finding.extent))
        yield _text(textwrap.indent("\n".join(_evidence(finding.example)), "  "))
    if audit.passed:
        yield _text(audit.passed_summary, _GOOD)
    yield _text()


def _evidence(example: AuditResult) -> Iterator[str]:
    yield audits.on_family(example)
    yield from filter(None, [wording.errors(example)])
    if example.witness:
        yield "An instance that shows it:"
        yield from (f"  {line}" for line in audits.instance_lines(example))
    if example.replay:
        yield f"Replay:\n  {example.replay}"


def _wrapped(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, _PROSE_WIDTH - 2, break_on_hyphens=False), "  ")
