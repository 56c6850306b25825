"""The report files that a command can write: their options, and writing them."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifiedml.errors import InvalidInput

if TYPE_CHECKING:
    from verifiedml.reporting import Report
    from verifiedml.reporting.formats import Format


def _option(name: str, what: str) -> Any:
    return typer.Option(name, metavar="FILE", dir_okay=False, readable=False, help=f"Write {what}.")


Json = Annotated[Path | None, _option("--json", "a JSON report")]
Junit = Annotated[Path | None, _option("--junit", "a JUnit XML report")]
Markdown = Annotated[Path | None, _option("--markdown", "a Markdown report")]
Html = Annotated[Path | None, _option("--html", "a self-contained HTML report")]


def protect(inputs: Iterable[Path | None], *reports: Path | None) -> None:
    """Refuse report paths that would cost the user a file."""
    if any(reports):
        from verifiedml.reporting import files, formats

        files.protect(formats.REPORT, reports, inputs)


def write(
    report: Report,
    *,
    json: Path | None = None,
    junit: Path | None = None,
    markdown: Path | None = None,
    html: Path | None = None,
) -> None:
    """Write each file that was asked for.

    Raises:
        InvalidInput: some cannot be written. All the others have been.
    """
    paths: dict[Format, Path | None]
    paths = {"json": json, "junit": junit, "markdown": markdown, "html": html}
    problems = []
    for format, path in paths.items():
        if path is not None:
            try:
                report.write(path, format)
            except InvalidInput as error:
                problems.append(str(error))
    if problems:
        raise InvalidInput("; ".join(problems))
