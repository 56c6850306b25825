"""What a run found, and its JSON form."""

from __future__ import annotations

import json
import math
import os
import platform
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any, Literal, TypeAlias, get_args

from verifiedml import __version__
from verifiedml.errors import InvalidInput

AuditVerdict: TypeAlias = Literal["pass", "wrong", "unconverged", "refused", "crashed"]
Verdict: TypeAlias = Literal["proved", "tested", "refuted", "unsupported"] | AuditVerdict
Kind: TypeAlias = Literal["claim", "step", "audit", "model"]
Format: TypeAlias = Literal["json", "junit", "markdown", "html"]

FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "cvxpy", "clarabel", "hypothesis", "python-flint", "z3-solver")


@dataclass(frozen=True, kw_only=True)
class Result:
    """The verdict on one claim, model, step of a derivation, or family of an audit.

    Attributes:
        instances: distinct instances that were checked and held.
        cross_checked: those that also agreed with cvxpy, within a sharp tolerance.
        worst_ratio: the largest error over its tolerance, among those instances.
        corrected_by: for an erratum, the id of the claim that holds instead.
        witness: the failing instance, as plain data.
        replay: a command that checks the witness again.
        certificate: for a certified model, the proven bounds.
        steps, prose: for a claim, the steps of its derivation, and the parts that are not checked.
        file, line: where a step stands. A finding about a whole file has no line.
        reading: how a step was read.
        uses: what the proof of a step used.
        skipped: whether the author left the step out. It is then `unsupported`, yet no failure.
        require_proof: whether `tested` is a failure.
        solver, family: for an audit, what ran on which family of instances.
        errors: for an audit, the errors in "w", "b" and the "objective" on the worst instance, and
            the "tolerance" there.
        diagnosis: what a wrong solver does solve, in words.
        reproducer: a Python script that shows an audit's finding.
        strict: whether `unconverged` and `refused` are failures.
        latex: a step's formula, with the author's macros written out.
    """

    id: str
    verdict: Verdict
    expect_refuted: bool = False
    source: str = ""
    paper: str = ""
    statement: str = ""
    message: str = ""
    instances: int = 0
    cross_checked: int = 0
    worst_ratio: float = 0.0
    seconds: float = 0.0
    corrected_by: str | None = None
    witness: dict[str, Any] | None = None
    replay: str | None = None
    certificate: dict[str, Any] | None = None
    steps: tuple[Result, ...] = ()
    prose: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    reading: str = ""
    uses: tuple[str, ...] = ()
    skipped: bool = False
    require_proof: bool = False
    solver: str = ""
    family: str = ""
    errors: dict[str, float] | None = None
    diagnosis: str = ""
    reproducer: str = ""
    strict: bool = False
    latex: str = ""

    @property
    def kind(self) -> Kind:
        """What the verdict is about. A finding about a whole file counts as a step."""
        if self.family or self.solver or self.verdict in get_args(AuditVerdict):
            return "audit"
        if self.file is not None:
            return "step"
        return "claim" if self.certificate is None else "model"

    @property
    def declined(self) -> bool:
        """Whether an audited solver said itself that it has no answer."""
        return self.verdict in ("unconverged", "refused")

    @property
    def as_expected(self) -> bool:
        """Whether its own verdict is the expected one."""
        if self.expect_refuted:
            return self.verdict == "refuted"
        if self.declined:
            return not self.strict
        if self.verdict == "tested":
            return not self.require_proof
        return self.verdict in ("proved", "pass")

    @property
    def ok(self) -> bool:
        """Whether neither it nor any of its steps is a failure."""
        return (self.skipped or self.as_expected) and all(step.ok for step in self.steps)


def _to_entry(result: Result) -> dict[str, Any]:
    return {**vars(result), "steps": [_to_entry(step) for step in result.steps], "ok": result.ok}


def _spelled_out(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become the strings that `float` reads."""
    if isinstance(value, dict):
        return {name: _spelled_out(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_spelled_out, value))
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def _from_entry(entry: dict[str, Any]) -> Result:
    fields = {name: value for name, value in entry.items() if name != "ok"}
    fields["steps"] = tuple(map(_from_entry, entry["steps"]))
    fields["prose"], fields["uses"] = tuple(entry["prose"]), tuple(entry["uses"])
    fields["worst_ratio"] = float(entry["worst_ratio"])
    if entry.get("errors"):
        fields["errors"] = {name: float(error) for name, error in entry["errors"].items()}
    return Result(**fields)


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

    def of_kind(self, kind: Kind) -> list[Result]:
        """Its claims, steps, families of an audit, or certified models."""
        return [result for result in self.results if result.kind == kind]

    def write(self, path: str | os.PathLike[str], format: Format | None = None) -> None:
        """Write the report, whole or not at all.

        Args:
            format: by default that of the suffix, which is .json, .xml, .md or .html.

        Raises:
            InvalidInput: the format is unknown, the file cannot be written, or it holds
                something other than an earlier report.
        """
        from verifiedml.reporting.formats import write

        write(self, path, format)

    def to_json(self) -> str:
        """The report in the current format."""
        document = {
            "format": FORMAT,
            "ok": self.ok,
            "complete": self.complete,
            "notes": self.notes,
            "seed": self.seed,
            "versions": self.versions,
            "results": [_to_entry(result) for result in self.results],
        }
        return json.dumps(_spelled_out(document), indent=2, allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Report:
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            document = json.loads(text)
            if document["format"] != FORMAT:
                raise ValueError(f"its format is {document['format']!r}, not {FORMAT}")
            results = tuple(map(_from_entry, document["results"]))
            notes, complete = tuple(document.get("notes", ())), document.get("complete", True)
            return cls(results, document["seed"], document["versions"], notes, complete)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InvalidInput(f"not a report that this release can read: {error}") from None
