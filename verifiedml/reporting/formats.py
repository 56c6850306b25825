"""Writing a report in the format that is asked for. Each format loads when it is used."""

import os
import pkgutil
import re
from pathlib import Path
from typing import get_args

from verifiedml.errors import InvalidInput
from verifiedml.reporting.files import OutputKind, write_atomically
from verifiedml.reporting.results import Format, Report

# The one call upwards: pictures take mathematics, and come back as the plain data of `drawing`.
_ILLUSTRATOR = "verifiedml.pictures:pictures_for"
_BY_SUFFIX: dict[str, Format] = {
    ".json": "json",
    ".xml": "junit",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}
# How each format starts. When one changes, its earlier opening stays here.
_OPENINGS = (
    r'\{\s*"format": ?\d+,\s*"ok": ?(true|false),\s*"(complete|seed)":',
    r'<\?xml [^>]*>\s*<testsuites name="verifiedml" ',
    r"# (Verification|Derivation check|Solver audit|Certificate|Errata)\n\n"
    r".*\. Written by `verifiedml( verify --reports)?`(, with |\.\n)",
    r"<!doctype html>[\s\S]*?<title>.* · verifiedml</title>",
)
REPORT = OutputKind("report", lambda file: bool(re.match("|".join(_OPENINGS), file.read(4096))))


def write(report: Report, path: str | os.PathLike[str], format: Format | None) -> None:
    """The body of `Report.write`."""
    path, names = Path(path), ", ".join(get_args(Format))
    if format is None:
        format = _BY_SUFFIX.get(path.suffix.lower())
        if format is None:
            raise InvalidInput(f"the suffix of {path} names no format; give one of {names}")
    elif format not in get_args(Format):
        raise InvalidInput(f"format must be one of {names}, not {format!r:.60}")
    checked = {step.file for result in report.results for step in (result, *result.steps)}
    write_atomically(path, [_rendered(report, format)], REPORT, map(Path, filter(None, checked)))


def _rendered(report: Report, format: Format) -> str:
    if format == "json":
        return report.to_json()
    if format == "junit":
        from verifiedml.reporting import junit

        return junit.document(report)
    if format == "markdown":
        from verifiedml.reporting import markdown

        return markdown.page(report)
    from verifiedml.reporting import html

    return html.page(report, list(pkgutil.resolve_name(_ILLUSTRATOR)(report)))
