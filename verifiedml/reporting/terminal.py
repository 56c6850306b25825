"""Reports on a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from verifiedml.reporting import wording
from verifiedml.reporting.results import Report


def print_table(
    headings: Sequence[str], rows: Iterable[tuple[Sequence[str], str]], *, text_columns: int
) -> None:
    """Print (cells, style) rows. The columns after the first `text_columns` hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        justify_left = index < text_columns
        table.add_column(
            heading, justify="left" if justify_left else "right", no_wrap=not index, overflow="fold"
        )
    for cells, style in rows:
        table.add_row(*map(Text, cells), style=style)
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a log keeps one row a line
    console.print(table)


def print_report(report: Report) -> None:
    """The table of verdicts, then each failure, then the summary."""
    rows = [(wording.cells(result), "" if result.ok else "bold red") for result in report.results]
    print_table(wording.COLUMNS, rows, text_columns=3)
    for result in report.results:
        if not result.ok:
            print(f"\n{wording.failure(result)}")
    print()
    if steps := wording.steps_summary(report):
        print(steps)
    Console().print(Text(wording.summary(report), "green" if report.ok else "bold red"))
