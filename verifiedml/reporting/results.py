"""What a run found, and its JSON form."""

from __future__ import annotations

import json
import platform
from dataclasses import asdict, dataclass, field
from importlib import metadata
from typing import Any, Literal, TypeAlias

from verifiedml import __version__
from verifiedml.errors import InvalidInput

Verdict: TypeAlias = Literal["proved", "tested", "refuted", "unsupported"]

FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "cvxpy", "clarabel", "hypothesis", "python-flint")


@dataclass(frozen=True, kw_only=True)
class Result:
    """The verdict on one claim or model.

    Attributes:
        instances: distinct instances that were checked and held.
        cross_checked: those that also agreed with cvxpy, within a sharp tolerance.
        worst_ratio: the largest error over its tolerance, among those instances.
        corrected_by: for an erratum, the id of the claim that holds instead.
        witness: the failing instance, as plain data.
        replay: a command that checks the witness again.
        certificate: for a certified model, the proven bounds.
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

    @property
    def ok(self) -> bool:
        """Whether the verdict is the expected one."""
        return self.verdict in (("refuted",) if self.expect_refuted else ("proved", "tested"))


def _installed_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"verifiedml": __version__, "python": platform.python_version(), **libraries}


@dataclass(frozen=True)
class Report:
    """The results of one run, with what it takes to repeat it."""

    results: tuple[Result, ...]
    seed: int | None
    versions: dict[str, str] = field(default_factory=_installed_versions)

    @property
    def ok(self) -> bool:
        """Whether something was checked, and all of it came out as expected."""
        return bool(self.results) and all(result.ok for result in self.results)

    def to_json(self) -> str:
        """The report in the current format."""
        document = {
            "format": FORMAT,
            "ok": self.ok,
            "seed": self.seed,
            "versions": self.versions,
            "results": [{**asdict(result), "ok": result.ok} for result in self.results],
        }
        return json.dumps(document, indent=2, allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Report:
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            document = json.loads(text)
            if document["format"] != FORMAT:
                raise ValueError(f"its format is {document['format']!r}, not {FORMAT}")
            results = [
                Result(**{name: value for name, value in entry.items() if name != "ok"})
                for entry in document["results"]
            ]
            return cls(tuple(results), document["seed"], document["versions"])
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InvalidInput(f"not a report that this release can read: {error}") from None
