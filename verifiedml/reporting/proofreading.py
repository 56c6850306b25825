"""How every format words the results of proofreading."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verifiedml.reporting import wording
from verifiedml.reporting.report import Report
from verifiedml.reporting.results import ProofreadResult

MEANING = (
    "A step holds if it is true under the declarations that were guessed for it; that is no proof. "
    "A suspect step is probably a mistake. A given one is a definition, an assumption or an "
    "equation to solve. An open one was not read, or not decided."
)
_MOST_REASONS = 5
# Messages that differ only in the symbol or the words that they name count as one reason.
_PARTICULARS = (
    (r"^.* is not declared$", "what a symbol stands for could not be guessed"),
    (r"^unknown notation .*", "it has unknown notation, or a macro that is not defined"),
    (r"^(it needs a hypothesis).*", r"\1 that the text was not seen to state"),
    (r"^(it is false under the guesses), but .*", r"\1, but the text may assume more"),
    (r"the step on line \d+", "an earlier step"),
    (r"^.* (is a \w+, and needs its arguments).*", r"a name \1"),
    (r'"[^"]*"', "…"),
)


class Reason(NamedTuple):
    """Why some steps are open."""

    text: str
    steps: list[ProofreadResult]

    @property
    def where(self) -> str:
        return f"{'first at' if self.steps[1:] else 'at'} {wording.place(self.steps[0])}"


def results_of(report: Report) -> list[ProofreadResult]:
    return [result for result in report.results if isinstance(result, ProofreadResult)]


def suspects(results: Iterable[ProofreadResult]) -> list[ProofreadResult]:
    """Without those that their author marks as known errors."""
    return [result for result in results if not result.ok]


def brief_reason(result: ProofreadResult) -> str:
    """Its message without the details and advice that follow."""
    return re.split(r"[;:] (?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)", result.message[:500], maxsplit=1)[0]


def reasons(results: Iterable[ProofreadResult]) -> list[Reason]:
    """The commonest ones."""
    undecided = (each for each in results if each.verdict == "open" and not each.skipped)
    groups = wording.grouped(undecided, _general_reason)
    commonest = sorted(groups.items(), key=lambda item: -len(item[1]))[:_MOST_REASONS]
    return [Reason(text, steps) for text, steps in commonest]


def _general_reason(result: ProofreadResult) -> str:
    reason = brief_reason(result) if result.line else result.message
    for pattern, general in _PARTICULARS:
        reason = re.sub(pattern, general, reason)
    return reason or "no proof was found"


def reason_lines(results: Iterable[ProofreadResult]) -> Iterator[str]:
    if commonest := reasons(results):
        yield "The commonest reasons for an open step:"
    for reason in commonest:
        text = wording.shortened(reason.text, 200)
        yield wording.printable(f"{len(reason.steps):>6,}  {text} ({reason.where})")
