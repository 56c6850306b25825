"""Failing steps as workflow commands, which GitHub Actions shows beside the lines of a change."""

import os
from pathlib import Path

from verifiedml.reporting import wording
from verifiedml.reporting.results import StepResult

_IN_A_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_A_PROPERTY = _IN_A_MESSAGE | {":": "%3A", ",": "%2C"}


def annotation(step: StepResult) -> str:
    properties = {"file": _in_repository(step.file), "title": f"verifiedml: {step.verdict}"}
    # The lines of a notebook's cell are not those of its file.
    if wording.position(step).isdecimal():
        properties["line"] = str(step.line)
    listed = ",".join(
        f"{name}={wording.printable(value).translate(str.maketrans(_IN_A_PROPERTY))}"
        for name, value in properties.items()
    )
    return f"::error {listed}::{wording.finding(step).translate(str.maketrans(_IN_A_MESSAGE))}"


def _in_repository(file: str) -> str:
    """GitHub looks from the root of the checkout, whatever the job's working directory is."""
    path, root = Path(file).resolve(), Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else file
