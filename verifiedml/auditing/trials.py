"""The verdict on one reply, and on the replies for a whole family."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Reply
from verifiedml.numerics.arrays import Floats
from verifiedml.reporting.results import AuditVerdict

_MILDEST_FIRST: tuple[AuditVerdict, ...] = ("pass", "refused", "unconverged", "crashed", "wrong")
_KEPT = 3
_HUGE = 1e200  # JSON has no infinity, and this stays finite over any tolerance


@dataclass(frozen=True, eq=False)
class Trial:
    """One reply to one case."""

    case: Case
    reply: Reply

    @cached_property
    def errors(self) -> Floats:
        """Proven lower bounds on the relative errors in w and b; zeros if there is no answer."""
        if self.reply.w is None:
            return np.zeros(2)
        return np.fmin(self.case.errors(self.reply.w, self.reply.b), _HUGE)

    @cached_property
    def ratio(self) -> float:
        """The larger error over its tolerance."""
        return float((self.errors / self.case.tolerances).max())

    @property
    def misses(self) -> bool:
        """Whether there is an answer, and it is proven to lie outside the tolerance."""
        return self.ratio > 1

    @property
    def verdict(self) -> AuditVerdict:
        """A right answer passes, even if the solver doubted it."""
        if self.reply.w is not None and not self.misses:
            return "pass"
        return "wrong" if self.reply.status == "answered" else self.reply.status

    @cached_property
    def excess(self) -> float:
        """The relative excess of the answer's objective over the optimal value."""
        case, reply = self.case, self.reply
        assert reply.w is not None
        excess = case.objective(reply.w, reply.b) / case.objective(case.w, case.b) - 1
        return max(excess, 0.0) if math.isfinite(excess) else _HUGE

    @property
    def diverged(self) -> bool:
        """Whether the answer is far from the optimum, and much worse than no fit at all."""
        case = self.case
        if not self.errors[0] > 1:
            return False
        return (1 + self.excess) * case.objective(case.w, case.b) > 2 * case.objective(
            0 * case.w, 0
        )

    def measured(self) -> dict[str, float] | None:
        """The errors for a report, with the tolerance of whichever is the worse."""
        if self.reply.w is None:
            return None
        tolerance = self.case.tolerances[np.argmax(self.errors / self.case.tolerances)]
        w, b = self.errors.tolist()
        return {"w": w, "b": b, "objective": self.excess, "tolerance": float(tolerance)}


@dataclass
class FamilyTally:
    """A family's verdicts, and its few worst trials, worst first."""

    counts: Counter[AuditVerdict] = field(default_factory=Counter)
    worst: list[Trial] = field(default_factory=list)
    seconds: float = 0.0
    hung: bool = False
    died: bool = False

    def add(self, trial: Trial) -> None:
        """Count one trial."""
        self.merge(
            FamilyTally(
                Counter([trial.verdict]), [trial], 0.0, trial.reply.timed_out, trial.reply.fatal
            )
        )

    def merge(self, other: FamilyTally) -> None:
        """Count another tally's trials."""
        self.counts += other.counts
        self.seconds += other.seconds
        self.hung |= other.hung
        self.died |= other.died
        self.worst = sorted(self.worst + other.worst, key=_severity, reverse=True)[:_KEPT]


def _severity(trial: Trial) -> tuple[int, float]:
    return _MILDEST_FIRST.index(trial.verdict), trial.ratio
