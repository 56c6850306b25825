"""Refuses report paths that would cost the user a file."""

from collections.abc import Iterable
from pathlib import Path

from verifiedml.errors import InvalidInput


def protect(inputs: Iterable[Path | None], *reports: Path | None) -> None:
    """Refuse a report that would replace an input, a source, a document or another report."""
    files, taken = [path for path in inputs if path and path.is_file()], set()
    for report in filter(None, reports):
        if report.is_file() and any(map(report.samefile, files)):
            raise InvalidInput(f"a report would replace the input {report}; name another file")
        # In `--markdown *.md` or `--json *.py`, the first file is taken for the report's path.
        if _is_document(report):
            raise InvalidInput(f"a report would replace the document {report}; name another file")
        if report.suffix in (".py", ".tex"):
            raise InvalidInput(f"a report would replace the source {report}; name another file")
        if report.resolve() in taken and (report.is_file() or not report.exists()):
            raise InvalidInput(f"two reports would be written to {report}")
        taken.add(report.resolve())


def _is_document(path: Path) -> bool:
    if path.suffix.lower() not in (".md", ".markdown") or not path.is_file():
        return False
    from verifiedml.reporting.markdown import is_report

    text = path.read_text(encoding="utf-8", errors="replace")
    return bool(text.strip()) and not is_report(text)
