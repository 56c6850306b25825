"""The results of one run. Each format is imported when it is used, to keep start-up quick."""

from __future__ import annotations

import json
import os
import platform
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import assert_never

from verifiedml import __version__
from verifiedml.errors import InvalidInput
from verifiedml.reporting.files import write_atomically
from verifiedml.reporting.formats import REPORT, Format, chosen_format
from verifiedml.reporting.json_entries import from_entry, to_entry
from verifiedml.reporting.results import AuditResult, ClaimResult, ModelResult, Result, StepResult

FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "cvxpy", "clarabel", "hypothesis", "python-flint", "z3-solver")
# The one call upwards: pictures take mathematics, and come back as the plain data of `drawing`.
_ILLUSTRATOR = "verifiedml.pictures:pictures_for"


def _installed_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"verifiedml": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True)
class Report:
    """The results of one run, with what it takes to repeat it.

    Attributes:
        notes: what a reader must know about how the run was made.
        complete: False if the run was interrupted, or lost part of its work.
    """

    results: tuple[Result, ...]
    seed: int | None
    versions: dict[str, str] = field(default_factory=_installed_versions)
    notes: tuple[str, ...] = ()
    complete: bool = True

    @property
    def ok(self) -> bool:
        """Whether the run finished, checked something, and found all of it as expected."""
        checked = any(not (result.skipped or result.declined) for result in self.results)
        return self.complete and checked and all(result.ok for result in self.results)

    def __str__(self) -> str:
        from verifiedml.reporting.terminal import plain_text

        return plain_text(self)

    @property
    def claims(self) -> list[ClaimResult]:
        """Its results on claims."""
        return [result for result in self.results if isinstance(result, ClaimResult)]

    @property
    def steps(self) -> list[StepResult]:
        """Its results on steps, apart from those within a claim."""
        return [result for result in self.results if isinstance(result, StepResult)]

    @property
    def audits(self) -> list[AuditResult]:
        """Its results on solvers, one for each family."""
        return [result for result in self.results if isinstance(result, AuditResult)]

    @property
    def models(self) -> list[ModelResult]:
        """Its results on fitted models."""
        return [result for result in self.results if isinstance(result, ModelResult)]

    def write(self, path: str | os.PathLike[str], format: Format | None = None) -> None:
        """Write the report, whole or not at all.

        Args:
            format: by default that of the suffix, which is .json, .xml, .md or .html.

        Raises:
            InvalidInput: the format is unknown, the file cannot be written, or it holds
                something other than an earlier report.
        """
        text = self._rendered(chosen_format(Path(path), format))
        steps = [*self.steps, *(step for claim in self.claims for step in claim.steps)]
        inputs = map(Path, {step.file for step in steps})
        write_atomically(Path(path), [text], REPORT, inputs)

    def _rendered(self, format: Format) -> str:
        match format:
            case "json":
                return self.to_json()
            case "junit":
                from verifiedml.reporting import junit

                return junit.document(self)
            case "markdown":
                from verifiedml.reporting import markdown

                return markdown.page(self)
            case "html":
                from verifiedml.reporting import html

                return html.page(self, list(resolve_name(_ILLUSTRATOR)(self)))
        assert_never(format)

    def to_json(self) -> str:
        """The report in the current format."""
        document = {
            "format": FORMAT,
            "ok": self.ok,
            "complete": self.complete,
            "notes": self.notes,
            "seed": self.seed,
            "versions": self.versions,
            "results": [to_entry(result) for result in self.results],
        }
        return json.dumps(document, indent=2, allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Report:
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            document = json.loads(text)
            if document["format"] != FORMAT:
                raise ValueError(f"its format is {document['format']!r}, not {FORMAT}")
            results = tuple(map(from_entry, document["results"]))
            notes, complete = tuple(document.get("notes", ())), document.get("complete", True)
            return cls(results, document["seed"], document["versions"], notes, complete)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InvalidInput(f"not a report that this release can read: {error}") from None
