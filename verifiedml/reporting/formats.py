"""The formats of a report: how each is asked for, and how its files are recognised."""

import re
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from verifiedml.errors import InvalidInput
from verifiedml.reporting.files import OutputKind

Format: TypeAlias = Literal["json", "junit", "markdown", "html"]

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
    r"# (Verification|Derivation check|Solver audit|Certificate|Errata|Proofreading)\n\n"
    r".*\. Written by `verifiedml( verify --reports)?`(, with |\.\n)",
    r"<!doctype html>[\s\S]*?<title>.* · verifiedml</title>",
)
REPORT = OutputKind("report", lambda file: bool(re.match("|".join(_OPENINGS), file.read(4096))))


def chosen_format(path: Path, format: Format | None) -> Format:
    """The format that is given, or else that of the path's suffix."""
    names = ", ".join(get_args(Format))
    if format is None:
        format = _BY_SUFFIX.get(path.suffix.lower())
        if format is None:
            raise InvalidInput(f"the suffix of {path} names no format; give one of {names}")
    elif format not in get_args(Format):
        raise InvalidInput(f"format must be one of {names}, not {format!r:.60}")
    return format
