"""The words and table cells that every format shares."""

import json
from collections import Counter

from verifiedml.reporting.results import Report, Result

COLUMNS = ("claim", "source", "verdict", "instances", "cross-checked", "error/tol")


def cells(result: Result) -> tuple[str, ...]:
    """One row under `COLUMNS`."""
    if result.expect_refuted:
        verdict = f"{result.verdict}, {'as' if result.ok else 'NOT as'} expected"
        return result.id, result.source, verdict, "", "", ""
    counts = str(result.instances), str(result.cross_checked), f"{result.worst_ratio:.2g}"
    return result.id, result.source, result.verdict, *counts


def summary(report: Report) -> str:
    """One line that counts the verdicts."""
    counts = Counter(
        "FAILED" if not r.ok else "refuted as expected" if r.expect_refuted else r.verdict
        for r in report.results
    )
    tally = ", ".join(f"{count} {label}" for label, count in counts.items())
    return f"{tally or 'Nothing was checked'} (seed {report.seed})."


def failure(result: Result) -> str:
    """What went wrong, on which instance, and how to see it again."""
    lines = [f"{result.id} is {result.verdict}: {result.message}"]
    if result.witness is not None:
        lines += ["Instance:", *(f"  {line}" for line in witness_lines(result))]
    if result.replay:
        lines += ["Replay:", f"  {result.replay}"]
    return "\n".join(lines)


def witness_lines(result: Result) -> list[str]:
    """The witness, one name a line."""
    return [f"{name} = {json.dumps(value)}" for name, value in (result.witness or {}).items()]
