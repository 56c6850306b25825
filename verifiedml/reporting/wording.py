"""The words and table cells that every format shares."""

import json
import traceback
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from verifiedml.reporting.results import Report, Result

COLUMNS = ("claim", "source", "verdict", "instances", "cross-checked", "error/tol", "steps proved")


def cells(result: Result) -> tuple[str, ...]:
    """One row under `COLUMNS`."""
    start = result.id, result.source, verdict(result)
    if result.expect_refuted:
        return *start, "", "", "", ""
    counts = str(result.instances), str(result.cross_checked), f"{result.worst_ratio:.2g}"
    claimed = [step.verdict for step in result.steps if not (step.skipped or step.expect_refuted)]
    return *start, *counts, f"{claimed.count('proved')}/{len(claimed)}" if claimed else ""


def verdict(result: Result) -> str:
    """The verdict, with what it takes to see whether it is a failure."""
    if result.skipped:
        return "skipped"
    if result.expect_refuted:
        return f"{result.verdict}, {'as' if result.ok else 'NOT as'} expected"
    if result.as_expected and not result.ok:
        return f"{result.verdict}, but a step FAILED"
    return result.verdict


def summary(report: Report) -> str:
    """One line that counts the verdicts."""
    counts = Counter(_outcome(result) if result.ok else "FAILED" for result in report.results)
    return f"{_listed(counts) or 'Nothing was checked'} (seed {report.seed})."


def tally(steps: Iterable[Result]) -> str:
    """The steps by verdict, and how many of them are failures."""
    ordered = sorted(steps, key=lambda step: (step.skipped, step.verdict != "proved"))
    failures = sum(not step.ok for step in ordered)
    return _listed(Counter(map(_outcome, ordered))) + (f"; {failures} FAILED" if failures else "")


def steps_summary(report: Report) -> str:
    """The tally over the claims' derivations, each counted once. Empty if there are none."""
    steps = {step.id: step for result in report.results for step in result.steps}
    return f"Steps: {tally(steps.values())}." if steps else ""


def _outcome(result: Result) -> str:
    if result.skipped:
        return "skipped"
    return "refuted as expected" if result.expect_refuted and result.ok else result.verdict


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {label}" for label, count in counts.items())


def failure(result: Result) -> str:
    """What went wrong with a claim, on which instance, and how to see it again."""
    if result.as_expected:
        lines = [f"{result.id} has a derivation that fails:"]
    else:
        lines = [f"{result.id} is {result.verdict}: {result.message}"]
    if result.witness is not None:
        lines += ["Instance:", *(f"  {line}" for line in witness_lines(result))]
    if result.replay:
        lines += ["Replay:", f"  {result.replay}"]
    return "\n".join([*lines, *(finding(step) for step in result.steps if not step.ok)])


def finding(step: Result, *, explain: bool = False) -> str:
    """`file:line: verdict: message`, then the step and its witness."""
    place = step.file if step.line is None else f"{step.file}:{step.line}"
    details = [("step", step.statement)]
    if explain:
        details += [("read as", step.reading), *(("uses", fact) for fact in step.uses)]
    # A step's numbers are strings only to keep them exact.
    details += [("witness", ", ".join(witness_lines(step)).replace('"', ""))]
    lines = [": ".join(filter(None, (place, verdict(step), step.message)))]
    lines += [f"  {heading}: {text}" for heading, text in details if text]
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """One line with its control characters spelled out, so that a terminal obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def witness_lines(result: Result) -> list[str]:
    """The witness, one name a line."""
    entries = (result.witness or {}).items()
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entries]


def crash(culprit: str, error: Exception) -> str:
    """An unexpected exception, and where it was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"{culprit} raised {type(error).__name__} at {where}: {error}"
