"""Following one kind of point to large sizes, for as long as it heads for a failure.

An array with thousands of entries is slow to evaluate. So the step's slack is measured at doubling
sizes and extrapolated, and a true step, whose slack does not run out, is soon left alone.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.relations import Outcome

_MAX_DOUBLINGS = 20
_MEASURES_NEEDED = 3


class Trail:
    """`evaluate` gives the step's outcome at the trail's point of a size, if there is one."""

    def __init__(
        self, evaluate: Callable[[int], Outcome | None], first: int, budget: Budget
    ) -> None:
        self._evaluate, self._budget = evaluate, budget
        self._size = first
        self._outcomes: list[Outcome] = []
        self._costs: list[int] = []

    def start(self) -> str:
        """Both sides, as text, at the first size."""
        self.advance()
        return repr([(outcome.left, outcome.right) for outcome in self._outcomes])

    def measure(self) -> None:
        """Goes on until there is enough to extrapolate from."""
        while 0 < len(self._outcomes) < _MEASURES_NEEDED and self.advance():
            pass

    def work_to_failure(self) -> float:
        """An estimate, which is infinite if no failure is in sight."""
        if len(self._outcomes) < _MEASURES_NEEDED:
            return math.inf
        last = self._outcomes[-_MEASURES_NEEDED:]
        measures = [each.least_slack() for each in last], [each.relative_slack() for each in last]
        doublings = min(map(_doublings_to_zero, measures))
        # The lesser ratio, since a size costs more on the first trail that reaches it.
        growth = max(min(b / a for a, b in pairwise(self._costs[-_MEASURES_NEEDED:])), 2.0)
        return self._costs[-1] * math.pow(growth, doublings)

    def advance(self) -> bool:
        before = self._budget.left
        outcome = self._evaluate(self._size)
        self._size *= 2
        if outcome is not None:
            self._outcomes.append(outcome)
            self._costs.append(max(before - self._budget.left, 1))
        return outcome is not None


def _doublings_to_zero(slacks: Sequence[float]) -> float:
    """Supposes that the falls are geometric, as for a power or a logarithm of the size."""
    first, second, slack = slacks
    if not first > second > slack:
        return math.inf
    fall, ratio = second - slack, (second - slack) / (first - second)
    for doublings in range(1, _MAX_DOUBLINGS):
        fall *= ratio
        slack -= fall
        if slack < 0:
            return doublings
    return math.inf
