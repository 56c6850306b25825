"""Reports as Markdown pages."""

import re
from collections.abc import Iterable

from verifiedml.reporting import wording
from verifiedml.reporting.results import Report, Result


def verification_page(report: Report) -> str:
    """The table of verdicts, and each claim's statement and steps."""
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    table = [_row(wording.COLUMNS), "| --- | --- | --- | ---: | ---: | ---: | ---: |"]
    table += [_row(wording.cells(result)) for result in report.results]
    return _page(
        "# Verification",
        f"{wording.summary(report)} Written by `verifiedml verify --reports`, with {versions}.",
        "`tested` means that no counterexample was found in so many instances; it is not a proof. "
        "An instance is cross-checked if cvxpy solved it accurately and agreed. "
        "`error/tol` is the worst error over its tolerance; above 1 a claim fails.",
        *_about_steps(report),
        "\n".join(table),
        *(_section(result) for result in report.results if not result.expect_refuted),
    )


def errata_page(report: Report) -> str:
    """Each statement that is false as printed, its witness, and what holds instead."""
    statements = {result.id: result.statement for result in report.results}
    blocks = [
        "# Errata",
        "Statements that are false as printed. Written by `verifiedml verify --reports`.",
    ]
    for result in report.results:
        if result.expect_refuted:
            corrected = statements.get(result.corrected_by or "", "").partition("\n\n")[0]
            blocks += [_section(result), f"**What holds:** {_text(str(result.corrected_by))}."]
            blocks += [_text(corrected)] if corrected else []
    return _page(*blocks)


def _about_steps(report: Report) -> list[str]:
    tally = wording.steps_summary(report)
    meaning = (
        "A step is one relation in a claim's derivation, and `proved` means for all sizes and "
        "values that meet its assumptions. `steps proved` leaves out the steps that are skipped or "
        "known to be false. The prose that joins the steps is not checked."
    )
    return [f"{tally} {meaning}"] if tally else []


def _section(result: Result) -> str:
    blocks = [f"## {_text(result.id)}", f"{_text(result.paper)}: {_text(result.source)}."]
    blocks += map(_text, result.statement.split("\n\n"))
    if result.message:
        blocks.append(f"**{result.verdict.capitalize()}:** {_text(result.message)}")
    if result.witness is not None:
        blocks += ["Witness:", "\n".join(f"    {line}" for line in wording.witness_lines(result))]
    if result.steps:
        table = [_row(("line", "step", "verdict", "note")), "| ---: | --- | --- | --- |"]
        table += [
            _row((str(step.line or ""), step.statement, wording.verdict(step), step.message))
            for step in result.steps
        ]
        blocks.append("\n".join(table))
    if result.prose:
        blocks += ["Prose, not checked:", "\n".join(f"- {_text(part)}" for part in result.prose)]
    return "\n\n".join(blocks)


def _page(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    """One paragraph that Markdown shows as it stands."""
    return re.sub(r"[\\`*_\[\]<>|&#$~]", r"\\\g<0>", " ".join(text.split()))
