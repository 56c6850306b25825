"""The words and table cells that every format shares."""

import json
import re
import textwrap
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar, assert_never

from verifiedml.reporting.report import Report
from verifiedml.reporting.results import (
    AuditResult,
    ClaimResult,
    ModelResult,
    ProofreadResult,
    Result,
    StepResult,
)

AnyResult = TypeVar("AnyResult", bound=Result)

COLUMNS = ("claim", "source", "verdict", "instances", "cross-checked", "error/tol", "steps proved")
RESTATES = "it only restates the assumption"
INCOMPLETE = "The run is INCOMPLETE: it was interrupted, or lost part of its work."

# Controls, marks that reorder text, and what XML or UTF-8 cannot hold.
_UNSHOWABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_TITLES = {
    "claim": "Verification",
    "step": "Derivation check",
    "audit": "Solver audit",
    "model": "Certificate",
}
_ERRORS = {"w": "w", "b": "b", "objective": "the objective"}


def title(report: Report) -> str:
    """What kind of run it was."""
    if is_proofreading(report):
        return "Proofreading"
    kinds = {result.kind for result in report.results}
    return _TITLES[kinds.pop()] if len(kinds) == 1 else _TITLES["claim"]


def is_proofreading(report: Report) -> bool:
    """Whether `proofread` made it."""
    return bool(report.results) and all(isinstance(r, ProofreadResult) for r in report.results)


def citation(result: Result) -> str:
    """The paper, and the place in it."""
    return ": ".join(filter(None, (result.paper, result.source)))


def failures_first(results: Iterable[AnyResult]) -> list[AnyResult]:
    """Otherwise in the same order."""
    return sorted(results, key=lambda result: result.ok)


def by_file(steps: Iterable[StepResult]) -> dict[str, list[StepResult]]:
    """The steps of each file. Files with a failure come first."""
    files = grouped(steps, lambda step: step.file)
    return dict(sorted(files.items(), key=lambda item: all(step.ok for step in item[1])))


def grouped(
    results: Iterable[AnyResult], key: Callable[[AnyResult], str]
) -> dict[str, list[AnyResult]]:
    """The results that share each key, in order of appearance."""
    groups: dict[str, list[AnyResult]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def cells(result: ClaimResult) -> tuple[str, ...]:
    """One row under `COLUMNS`."""
    start = result.id, result.source, verdict(result)
    if result.expect_refuted:
        return *start, "", "", "", ""
    counts = str(result.instances), str(result.cross_checked), figure(result.worst_ratio)
    return *start, *counts, steps_proved(result)


def steps_proved(claim: ClaimResult) -> str:
    """Such as `7/8`, without the steps that are skipped or known to be false."""
    claimed = [step.verdict for step in claim.steps if not (step.skipped or step.expect_refuted)]
    return f"{claimed.count('proved')}/{len(claimed)}" if claimed else ""


def basis(claim: ClaimResult) -> str:
    """What its theorem rests on, or else what is missing. Empty if it has no derivation."""
    if claim.verdict != "proved":
        missing = "; ".join(claim.obligations).removesuffix(".")
        return f"Not proved: {missing}." if missing else ""
    facts = ", ".join(claim.facts)
    return f"Proved from the textbook facts {facts}." if facts else "Proved with no textbook fact."


def verdict(result: Result) -> str:
    """The verdict, with what it takes to see whether it is a failure."""
    if result.skipped:
        return _outcome(result)
    if result.expect_refuted:
        return f"{result.verdict}, {'as' if result.ok else 'NOT as'} expected"
    if result.as_expected and not result.ok:
        return f"{result.verdict}, but a step FAILED"
    return result.verdict


def verdict_label(result: Result) -> str:
    """As `verdict`, but it also says so where a verdict that can pass does not."""
    label = verdict(result)
    can_pass = label == "tested" or result.declined
    return f"{label}, which fails" if can_pass and not result.ok else label


def outcome_line(result: Result) -> str:
    """The verdict, and the shortest reason for it."""
    diagnosis = result.diagnosis if isinstance(result, AuditResult) else ""
    return ": ".join(filter(None, (verdict_label(result), diagnosis or result.message)))


def summary(report: Report) -> str:
    """One line that counts the verdicts, and names any other reason why the report is not ok."""
    others = [result for result in report.results if result.kind != "claim"]
    counts = Counter(_outcome(claim) if claim.ok else "FAILED" for claim in report.claims)
    listed = "; ".join(filter(None, (_listed(counts), tally(others)))) or "Nothing was checked"
    if is_proofreading(report):
        listed = coverage(report.steps)
    seed = "" if report.seed is None else f" (seed {report.seed})"
    return " ".join([f"{listed}{seed}.", *other_failures(report)])


def coverage(steps: Iterable[StepResult]) -> str:
    """Of proofreading, such as `Checked 3 of 4 claims (75%): 2 hold, 1 suspect; 1 open`."""
    counts = Counter("skipped" if step.skipped else step.verdict for step in steps if step.line)
    checked = counts["holds"] + counts["suspect"]
    claims = checked + counts["open"]
    share = f" ({100 * checked // claims}%)" if claims else ""
    decided = f"{counted(counts['holds'], 'holds', 'hold')}, {counts['suspect']:,} suspect"
    rest = [f"{counts[name]:,} {name}" for name in ("open", "given", "skipped") if counts[name]]
    listed = "; ".join(filter(None, (decided, ", ".join(rest))))
    return f"Checked {checked:,} of {counted(claims, 'claim')}{share}: {listed}"


def other_failures(report: Report) -> list[str]:
    """Why the report is not ok, apart from its failing results."""
    reasons = [] if report.complete else [INCOMPLETE]
    results = report.results
    if results and all(r.kind == "audit" and r.verdict != "pass" for r in results):
        reasons.append("Nothing passed, so the audit is not ok.")
    elif results and all(result.skipped or result.declined for result in results):
        reasons.append("Nothing was checked.")
    return reasons


def tally(results: Iterable[Result]) -> str:
    """Steps or families by verdict, and how many of them are failures."""
    ordered = sorted(results, key=lambda r: (r.skipped, r.verdict not in ("proved", "pass")))
    failures = sum(not result.ok for result in ordered)
    return _listed(Counter(map(_outcome, ordered))) + (f"; {failures} FAILED" if failures else "")


def steps_summary(report: Report) -> str:
    """The tally over the claims' derivations, each counted once. Empty if there are none."""
    steps = claims_steps(report)
    return f"Steps: {tally(steps)}." if steps else ""


def claims_steps(report: Report) -> list[StepResult]:
    """The steps of the claims' derivations, each once."""
    return list({step.id: step for claim in report.claims for step in claim.steps}.values())


def _outcome(result: Result) -> str:
    if result.skipped:
        return "given" if isinstance(result, StepResult) and result.given else "skipped"
    return (
        f"{result.verdict} as expected" if result.expect_refuted and result.ok else result.verdict
    )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {label}" for label, count in counts.items())


def failure(result: Result) -> str:
    """What went wrong, on which instance, and how to see it again."""
    match result:
        case StepResult():
            return finding(result)
        case AuditResult():
            lines = [*_audit_failure(result), *_how_to_repeat(result, result.reproducer)]
        case ClaimResult():
            what = f"is {result.verdict}: {result.message}"
            if result.as_expected:
                what = "has a derivation that fails:"
            steps = (finding(step) for step in result.steps if not step.ok)
            lines = [f"{result.id} {what}", *_how_to_repeat(result), *steps]
        case ModelResult():
            lines = [f"{result.id} is {result.verdict}: {result.message}", *_how_to_repeat(result)]
        case _:
            assert_never(result)
    return visible("\n".join(lines))


def _how_to_repeat(result: Result, reproducer: str = "") -> Iterator[str]:
    if reproducer:
        yield from ("Reproducer:", textwrap.indent(reproducer.rstrip(), "  "))
    elif result.witness is not None:
        yield from ("Instance:", *(f"  {line}" for line in witness_lines(result)))
    if result.replay:
        yield from ("Replay:", f"  {result.replay}")


def _audit_failure(result: AuditResult) -> list[str]:
    place = f"{result.solver or 'The solver'} on {result.family}"
    headline = ": ".join(filter(None, (place, result.verdict, result.diagnosis)))
    family = result.statement and f"The family: {result.statement}"
    details = (result.message, errors(result), family)
    return [headline, *(textwrap.indent(detail, "  ") for detail in details if detail)]


def errors(result: AuditResult) -> str:
    """An audit's errors on its worst instance, as a sentence. Empty if none were measured."""
    known = result.errors or {}
    parts = [f"{figure(known[key])} in {name}" for key, name in _ERRORS.items() if key in known]
    limit = f"; the tolerance is {figure(known['tolerance'])}" if "tolerance" in known else ""
    return f"Relative errors: {', '.join(parts)}{limit}." if parts else ""


def deserves_mention(step: StepResult) -> bool:
    """Whether a step fails, is only tested, proves nothing new, or is a whole theorem."""
    is_weak = step.verdict == "tested" or step.message.startswith(RESTATES)
    return not step.ok or is_weak or bool(step.theorem)


def note(step: StepResult) -> str:
    """Its message, with the textbook facts of a theorem."""
    return f"{step.message}; it rests on {', '.join(step.facts)}" if step.facts else step.message


def position(step: StepResult) -> str:
    """Its line, or in a notebook such as `cell 3:2`, which only its id holds."""
    cell = re.match(r":(cell \d+:)", step.id.removeprefix(step.file))
    return f"{cell[1] if cell else ''}{step.line or ''}"


def place(step: StepResult) -> str:
    """Its file and position."""
    return ":".join(filter(None, (step.file, position(step))))


def finding(step: StepResult, *, explain: bool = False) -> str:
    """`file:line: verdict: message`, then the step and its witness."""
    details = [("statement" if step.theorem else "step", step.statement)]
    details += [("rests on", ", ".join(step.facts)), *(("open", x) for x in step.obligations)]
    if isinstance(step, ProofreadResult):
        details += [("edit", step.suggestion), *(("guess", g) for g in step.guesses if explain)]
    if explain:
        details += [("read as", step.reading), *(("uses", fact) for fact in step.uses)]
    # A step's numbers are strings only to keep them exact.
    details += [
        (
            "witness",
            ", ".join(shortened(line, 1_000) for line in witness_lines(step)).replace('"', ""),
        )
    ]
    lines = [": ".join(filter(None, (place(step), verdict(step), step.message)))]
    lines += [f"  {heading}: {text}" for heading, text in details if text]
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """One line with its control characters spelled out, so that a terminal obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def visible(text: str) -> str:
    """Text that every format can hold and none obeys. Its lines and tabs stay."""
    return _UNSHOWABLE.sub(lambda match: printable(match[0]), text.replace("\r\n", "\n"))


def shortened(text: str, most: int) -> str:
    """The text, or its start and an ellipsis."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def figure(value: float) -> str:
    """Two significant digits, as 330 rather than 3.3e+02."""
    return f"{float(f'{value:.2g}'):g}"


def counted(count: int, one: str, many: str = "") -> str:
    """Such as `1 step` and `1,200 steps`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def versions(report: Report) -> str:
    """Each library with its version."""
    return ", ".join(f"{name} {version}" for name, version in report.versions.items())


def witness_lines(result: Result) -> list[str]:
    """The witness, one name a line."""
    entries = (result.witness or {}).items()
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in entries]


def crash(culprit: str, error: Exception) -> str:
    """An unexpected exception, and where it was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"{culprit} raised {type(error).__name__} at {where}: {error}"
