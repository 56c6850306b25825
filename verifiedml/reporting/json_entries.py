"""Results as the entries of a JSON report. In format 1, each has the fields of every kind."""

import json
import math
from dataclasses import MISSING, fields
from typing import Any, get_args

from verifiedml.reporting.results import (
    AuditResult,
    AuditVerdict,
    ClaimResult,
    ModelResult,
    ProofreadResult,
    ProofreadVerdict,
    Result,
    StepResult,
)

_FIELDS = {
    kind: {field.name for field in fields(kind)} for kind in (*get_args(Result), ProofreadResult)
}
# What an entry holds in the fields of the other kinds.
_EMPTY_ENTRY: dict[str, Any] = {
    field.name: None if field.default is MISSING else field.default
    for kind in get_args(Result)
    for field in fields(kind)
} | {"solver": "", "family": ""}


def to_entry(result: Result) -> dict[str, Any]:
    """Plain data for `json.dumps`."""
    entry = _EMPTY_ENTRY | {name: _spelled_out(value) for name, value in vars(result).items()}
    return entry | {"steps": list(map(to_entry, entry["steps"])), "ok": result.ok}


def from_entry(entry: dict[str, Any]) -> Result:
    """The inverse of `to_entry`. A value that the result has no field for is a `TypeError`."""
    kind = _class_of(entry)
    values: dict[str, Any] = entry | {
        "steps": tuple(map(from_entry, entry["steps"])),
        "prose": tuple(entry["prose"]),
        "uses": tuple(entry["uses"]),
        "facts": tuple(entry.get("facts", ())),
        "obligations": tuple(entry.get("obligations", ())),
        "worst_ratio": float(entry["worst_ratio"]),
        "ok": None,  # it follows from the other fields
    }
    if kind is ProofreadResult:
        values["guesses"] = tuple(entry["guesses"])
    if entry.get("errors"):
        values["errors"] = {name: float(error) for name, error in entry["errors"].items()}
    return kind(**{name: value for name, value in values.items() if value or name in _FIELDS[kind]})


def _class_of(entry: dict[str, Any]) -> type[Result]:
    """Format 1 stores no tag, but each kind has values that no other kind has."""
    if entry["verdict"] in get_args(AuditVerdict):
        return AuditResult
    if entry["verdict"] in get_args(ProofreadVerdict):
        return ProofreadResult
    if entry.get("file") is not None:
        return StepResult
    return ClaimResult if entry.get("certificate") is None else ModelResult


def _spelled_out(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become the strings that `float` reads."""
    if isinstance(value, dict):
        return {name: _spelled_out(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_spelled_out, value))
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
