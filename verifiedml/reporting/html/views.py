"""What the templates show of a result."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from verifiedml.reporting import audits, proofreading, wording
from verifiedml.reporting.drawing import Picture
from verifiedml.reporting.html.mathml import typeset
from verifiedml.reporting.report import Report
from verifiedml.reporting.results import ClaimResult, Result, StepResult

MOST_ROWS, MOST_COLUMNS = 20, 12
MOST_CHARACTERS = 5_000

_SIGNS = {**audits.MARKS, "pass": "✓", "proved": "✓", "tested": "○", "refuted": "✗", "suspect": "!"}
_PROOFREAD = {"holds": ("good", "✓"), "given": ("tested", "≔"), "open": ("skipped", "?")}
_TONES = ("bad", "good", "tested", "expected", "doubtful", "skipped")
# As in Markdown, "$5 and $6" is no formula.
_INLINE = re.compile(r"(\$\$[^$]+\$\$|\$(?!\s)[^$]+(?<!\s)\$(?!\d))")
# As in e^(−m) and ‖w‖_A, but not in a name such as max_n.
_SCRIPT = re.compile(
    r"(?<=\S)(?:\^\((?P<group>[^()]+)\)|(?:\^|(?<![A-Za-z]{2})_)(?P<single>[^\W_])(?![\w.]?\w))"
)


class Badge(NamedTuple):
    """A verdict as a colour, a sign and words, so that none of them must do alone."""

    tone: str
    sign: str
    label: str


def badge(result: Result) -> Badge:
    label, sign = wording.verdict_label(result), _SIGNS.get(result.verdict, "?")
    if not result.ok:
        return Badge("bad", "✗" if sign in "✓○" else sign, label)
    if result.skipped:
        return Badge("skipped", "–", label)
    if result.expect_refuted:
        return Badge("expected", "†", label)
    if result.verdict in _PROOFREAD:
        return Badge(*_PROOFREAD[result.verdict], label)
    tone = "doubtful" if result.declined else "tested" if result.verdict == "tested" else "good"
    return Badge(tone, sign, label)


def badge_counts(results: Iterable[Result]) -> list[tuple[Badge, int]]:
    """Failures first."""
    counts = Counter(map(badge, results))
    return sorted(counts.items(), key=lambda item: (_TONES.index(item[0].tone), -item[1]))


def status(report: Report) -> Badge:
    if suspects := proofreading.suspects(proofreading.results_of(report)):
        return Badge("bad", "!", wording.counted(len(suspects), "suspect"))
    if report.ok and wording.is_proofreading(report):
        return Badge("good", "✓", "No suspect")
    if report.ok:
        return Badge("good", "✓", "Passed")
    if not all(result.ok for result in report.results):
        return Badge("bad", "✗", "Failed")
    return Badge("doubtful", "!", "Nothing passed" if report.complete else "Incomplete")


def populations(report: Report) -> Iterator[tuple[str, Sequence[Result]]]:
    """Each kind of result that the report has, under a heading such as `36 claims`."""
    solvers = audits.by_solver(report)
    families = wording.counted(len(audits.families(solvers)), "family", "families")
    if solvers:
        prefix = f"{len(solvers)} solvers, " if solvers[1:] else ""
        yield prefix + families, report.audits
    if claims := report.claims:
        yield wording.counted(len(claims), "claim"), claims
    if steps := [*wording.claims_steps(report), *report.steps]:
        yield wording.counted(len(steps), "step"), steps


class Anchors:
    """Ids are numbers, so that no text of a user's becomes part of a link."""

    def __init__(self, report: Report) -> None:
        self._numbers = {id(result): number for number, result in enumerate(report.results)}
        self.claims = {claim.id: claim for claim in report.claims}

    def __call__(self, result: Result) -> str:
        return f"r{self._numbers[id(result)]}"


class Chapter(NamedTuple):
    heading: str
    claims: list[ClaimResult]
    pictures: list[Picture]


def chapters(report: Report, pictures: Sequence[Picture]) -> Iterator[Chapter]:
    """The claims by paper, and then the errata. A picture goes with the first that it explains."""
    claims = sorted(report.claims, key=lambda claim: claim.expect_refuted)
    for heading, own in wording.grouped(claims, _chapter).items():
        ids = {claim.id for claim in own}
        yield Chapter(heading, own, [p for p in pictures if not ids.isdisjoint(p.explains)])
        pictures = [picture for picture in pictures if ids.isdisjoint(picture.explains)]


def _chapter(claim: ClaimResult) -> str:
    return "Errata: false as printed" if claim.expect_refuted else claim.paper or "Claims"


def prose(text: str) -> Markup:
    """Text, with its scripts and what stands between dollars typeset."""
    parts = enumerate(_INLINE.split(wording.visible(text)))
    return Markup().join(
        (formula(part.strip("$")) or part) if place % 2 else _with_scripts(part)
        for place, part in parts
    )


def _with_scripts(text: str) -> Markup:
    def script(match: re.Match[str]) -> str:
        tag = "sup" if match[0][0] == "^" else "sub"
        return f"<{tag}>{match['group'] or match['single']}</{tag}>"

    return Markup(_SCRIPT.sub(script, str(escape(text))))


def formula(latex: str) -> Markup:
    """Empty if it cannot be typeset."""
    return Markup("".join(typeset(wording.visible(latex))))


def latex(step: StepResult) -> str:
    """A stored report may have only the text, which will do if it has no macros."""
    return step.latex or (step.statement if step.reading else "")


def formulas(steps: Iterable[StepResult]) -> Iterator[tuple[StepResult, Markup, bool]]:
    """Each step, its formula, and whether that leaves out a left side which stands just above."""
    last_side = ""
    for step in steps:
        parts = typeset(wording.visible(latex(step)))
        continues = len(parts) == 3 and parts[0] == last_side and step.ok and not step.witness
        yield step, Markup("".join(parts[continues:])), continues
        last_side = parts[-1] if len(parts) == 3 else ""


def in_order(steps: Iterable[StepResult]) -> list[tuple[str, list[StepResult]]]:
    """The runs of steps that stand in one file."""
    return [(file, list(run)) for file, run in groupby(steps, lambda step: step.file)]


class Value(NamedTuple):
    """One entry of a witness: a text, or the rows of an array with a remark on what is left out."""

    text: str
    rows: Sequence[Sequence[str]] = ()


def value(data: Any) -> Value:
    if not (isinstance(data, list) and data):
        return Value(entry(data))
    rows = data if all(isinstance(row, list) for row in data) else [data]
    columns = max(map(len, rows))
    is_cut = len(rows) > MOST_ROWS or columns > MOST_COLUMNS
    remark = f"part of {len(rows)} × {columns}; the JSON report has all of it" if is_cut else ""
    return Value(remark, [list(map(entry, row[:MOST_COLUMNS])) for row in rows[:MOST_ROWS]])


def entry(data: Any) -> str:
    if isinstance(data, dict) and data.keys() == {"fraction"}:
        data = data["fraction"]
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return wording.shortened(text, MOST_CHARACTERS)
