"""One summary in place of a message for each step that has an undeclared symbol."""

import re
from collections.abc import Iterator

from verifiedml.reporting import wording
from verifiedml.reporting.results import StepResult

_UNDECLARED = re.compile(r"(.+?) is not declared;")
_MOST_IN_FULL, _MOST_LISTED = 3, 10


class UndeclaredSymbols:
    """The first step with each of the first few symbols is shown in full, for its advice."""

    def __init__(self) -> None:
        self._steps: dict[str, list[StepResult]] = {}

    def holds_back(self, step: StepResult) -> bool:
        """Whether the step is left to the summary. Ask once for each step, in order."""
        found = _UNDECLARED.match(step.message)
        if step.ok or not found:
            return False
        same = self._steps.setdefault(found[1], [])
        same.append(step)
        return len(same) > 1 or len(self._steps) > _MOST_IN_FULL

    def summary(self) -> Iterator[str]:
        if not self._steps:
            return
        total = sum(map(len, self._steps.values()))
        if total > min(len(self._steps), _MOST_IN_FULL):
            yield f"{total:,} steps have a symbol that is not declared; `--explain` shows each:"
            commonest = sorted(self._steps.items(), key=lambda item: -len(item[1]))
            for symbol, steps in commonest[:_MOST_LISTED]:
                first = wording.place(steps[0])
                yield wording.printable(f"{len(steps):>6,}  {symbol} (first at {first})")
            if others := commonest[_MOST_LISTED:]:
                yield f"        and {wording.counted(len(others), 'more symbol')}"
        yield "`verifiedml proofread` guesses the declarations, and its `--annotate` writes them."
