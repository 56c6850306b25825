"""Reports as Markdown pages."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from verifiedml.reporting import audits, proofreading, wording
from verifiedml.reporting.report import Report
from verifiedml.reporting.results import ClaimResult, ModelResult, Result, StepResult

_MOST_COLUMNS = 16


def page(report: Report) -> str:
    """Any report: its summary and notes, then its claims, steps, audits and models."""
    if wording.is_proofreading(report):
        return _page(*_opening(report, "verifiedml"), *_proofreading(report))
    return _page(
        *_opening(report, "verifiedml"),
        *_claims(report, with_errata=True),
        *_derivations(report.steps),
        *_audits(report),
        *map(_section, report.models),
    )


def verification_page(report: Report) -> str:
    """The table of verdicts, and each claim's statement and steps. The errata have another page."""
    return _page(
        *_opening(report, "verifiedml verify --reports"),
        *_claims(report, with_errata=False),
        *_derivations(report.steps),
    )


def errata_page(report: Report) -> str:
    """Each statement that is false as printed, its witness, and what holds instead."""
    return _page(
        "# Errata",
        "Statements that are false as printed. Written by `verifiedml verify --reports`.",
        *(_erratum(claim, report) for claim in report.claims if claim.expect_refuted),
    )


def _opening(report: Report, command: str) -> list[str]:
    summary, versions = _text(wording.summary(report)), _text(wording.versions(report))
    return [
        f"# {wording.title(report)}",
        f"{summary} Written by `{command}`, with {versions}.",
        _list(map(_text, report.notes)),
    ]


def _claims(report: Report, *, with_errata: bool) -> Iterator[str]:
    claims = report.claims
    if not claims:
        return
    yield (
        "`proved` means that the claim's theorem is proved whole, and that its property passes. "
        "`tested` means that no counterexample was found in so many instances; it is not a proof. "
        "An instance is cross-checked if cvxpy solved it accurately and agreed. "
        "`error/tol` is the worst error over its tolerance; above 1 a claim fails."
    )
    yield from _about_steps(report)
    yield _table(wording.COLUMNS, "lllrrrr", map(wording.cells, claims))
    for claim in wording.failures_first(claims):
        if not claim.expect_refuted:
            yield _section(claim)
        elif with_errata:
            yield _erratum(claim, report)


def _erratum(erratum: ClaimResult, report: Report) -> str:
    holds = [claim.statement for claim in report.results if claim.id == erratum.corrected_by]
    return _joined(
        _section(erratum),
        f"**What holds:** {_text(str(erratum.corrected_by))}.",
        *(_text(statement.partition("\n\n")[0]) for statement in holds),
    )


def _about_steps(report: Report) -> list[str]:
    tally = wording.steps_summary(report)
    meaning = (
        "A step is one relation in a claim's derivation, and `proved` means for all sizes and "
        "values that meet its assumptions. `steps proved` leaves out the steps that are skipped or "
        "known to be false. Outside a theorem, what joins the steps is not checked."
    )
    return [f"{tally} {meaning}"] if tally else []


def _section(result: ClaimResult | ModelResult) -> str:
    citation = wording.citation(result)
    blocks = [f"## {_text(result.id)}", citation and f"{_text(citation)}."]
    blocks += map(_text, result.statement.split("\n\n"))
    if result.message:
        blocks.append(f"**{result.verdict.capitalize()}:** {_text(result.message)}")
    blocks += _witness(result)
    if isinstance(result, ClaimResult):
        blocks += [_text(wording.basis(result)), _steps(result.steps)]
        if result.prose:
            blocks += ["Prose, not checked:", _list(map(_text, result.prose))]
    return _joined(*blocks)


def _witness(result: Result) -> Iterator[str]:
    if result.witness:
        yield from ("Witness:", _code(wording.witness_lines(result)))
    if result.replay and not result.ok:
        yield from ("Replay:", _code([result.replay]))


def _steps(steps: Sequence[StepResult]) -> str:
    rows = [(wording.position(s), s.statement, wording.verdict(s), wording.note(s)) for s in steps]
    table = _table(("line", "step", "verdict", "note"), "rlll", rows) if steps else ""
    return _joined(_code(wording.finding(step) for step in steps if not step.ok), table)


def _derivations(steps: Sequence[StepResult]) -> Iterator[str]:
    for file, own in wording.by_file(steps).items():
        yield from (f"## {_text(file)}", f"{wording.tally(own)}.", _steps(own))


def _proofreading(report: Report) -> Iterator[str]:
    """The suspects and the reasons for open steps. Only a count of the rest, for each file."""
    results = proofreading.results_of(report)
    yield proofreading.MEANING
    if suspects := proofreading.suspects(results):
        yield "## Suspects"
        yield from (_code([wording.finding(suspect, explain=True)]) for suspect in suspects)
    if reasons := proofreading.reasons(results):
        rows = [(str(len(r.steps)), r.text, wording.place(r.steps[0])) for r in reasons]
        yield from ("## Open steps", _table(("steps", "reason", "first at"), "rll", rows))
    files = [(file, wording.coverage(own)) for file, own in wording.by_file(results).items()]
    if len(files) > 1:
        yield from ("## Files", _table(("file", "result"), "ll", files))


def _audits(report: Report) -> Iterator[str]:
    solvers = audits.by_solver(report)
    if len(solvers) == 1:
        yield from _findings(solvers[0], with_instances=True)
        rows = [(*audits.cells(result), result.statement) for result in solvers[0].results]
        yield from ("## Families", audits.ABOUT_ERRORS)
        yield _table((*audits.COLUMNS, "what it is"), "llrrrrrl", rows)
    elif solvers:
        yield from _grid(solvers)
        for audit in solvers:
            if audit.findings:
                yield from _findings(audit, with_instances=False)
        families = audits.families(solvers)
        yield from ("## Families", _table(("family", "what it is"), "ll", families.items()))


def _grid(solvers: Sequence[audits.Audit]) -> Iterator[str]:
    """Columns are numbered and split over tables, so that each fits the width of a page."""
    key = ", ".join(f"{mark} {verdict}" for verdict, mark in audits.MARKS.items())
    yield from ("## Solvers by families", f"The marks: {key}. An empty cell was not run.")
    families = list(audits.families(solvers))
    width = math.ceil(len(families) / math.ceil(len(families) / _MOST_COLUMNS))
    for start in range(0, len(families), width):
        names = dict(enumerate(families[start : start + width], start + 1))
        rows = [(a.solver, *map(audits.mark, a.across(names.values()))) for a in solvers]
        yield ", ".join(f"**{number}** {_text(name)}" for number, name in names.items()) + "."
        yield _table(("solver", *map(str, names)), "l" + "c" * len(names), rows)


def _findings(audit: audits.Audit, *, with_instances: bool) -> Iterator[str]:
    yield from (f"## {_text(audit.solver or 'The solver')}", f"{wording.tally(audit.results)}.")
    for finding in audit.findings:
        example = finding.example
        yield f"**{_text(finding.headline)}**"
        details = (finding.extent, audits.on_family(example), wording.errors(example))
        yield _list(_text(detail) for detail in details if detail)
        if with_instances and example.witness:
            yield from ("An instance that shows it:", _code(audits.instance_lines(example)))
        if example.replay:
            yield from ("Replay:", _code([example.replay]))


def _page(*blocks: str) -> str:
    return _joined(*blocks) + "\n"


def _joined(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _code(lines: Iterable[str]) -> str:
    return textwrap.indent(wording.visible("\n".join(lines)), "    ")


def _table(headings: Iterable[str], alignments: str, rows: Iterable[Iterable[str]]) -> str:
    rule = " | ".join({"l": "---", "r": "---:", "c": ":-:"}[side] for side in alignments)
    return "\n".join([_row(headings), f"| {rule} |", *map(_row, rows)])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    """One paragraph that Markdown shows as it stands."""
    escaped = re.sub(r"[\\`*_\[\]<>|&#$~]", r"\\\g<0>", wording.visible(" ".join(text.split())))
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+](?:[- ]|$)))", r"\1\\", escaped)  # not a list
