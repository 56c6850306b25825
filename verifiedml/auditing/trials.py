"""The verdict on one reply, and on the replies for a whole family."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.instances import Reply
from verifiedml.numerics.arrays import Floats
from verifiedml.reporting.results import AuditVerdict

DECLINED = "unconverged", "refused"

_MILDEST_FIRST: tuple[AuditVerdict, ...] = ("pass", "refused", "unconverged", "crashed", "wrong")
_KEPT = 3


@dataclass(frozen=True, eq=False)
class Trial:
    """One reply to one case. On a `harsh` one, any error is the solver's word that it failed."""

    case: Case
    reply: Reply
    harsh: bool = False

    @cached_property
    def errors(self) -> Floats:
        """Those of the case; zeros if there is no answer."""
        if self.reply.w is None:
            return np.zeros(3)
        return self.case.errors(self.reply.w, self.reply.b)

    @cached_property
    def ratio(self) -> float:
        """The largest error over its tolerance."""
        return float((self.errors / self.case.tolerances).max())

    @property
    def misses(self) -> bool:
        """Whether there is an answer, and it lies outside the tolerance."""
        return self.ratio > 1

    @property
    def verdict(self) -> AuditVerdict:
        """A right answer passes, even if the solver doubted it."""
        if self.reply.w is not None and not self.misses:
            return "pass"
        if self.harsh and self.reply.raised:
            return "refused"
        return "wrong" if self.reply.status == "answered" else self.reply.status

    @property
    def size(self) -> int:
        """The entries of X."""
        return self.case.instance.X.size

    def measured(self) -> dict[str, float] | None:
        """The errors for a report, with the tolerance of whichever is the worst."""
        if self.reply.w is None:
            return None
        tolerance = self.case.tolerances[np.argmax(self.errors / self.case.tolerances)]
        w, b, objective = self.errors.tolist()
        return {"w": w, "b": b, "objective": objective, "tolerance": float(tolerance)}


@dataclass
class FamilyTally:
    """A family's verdicts, and its few worst trials, worst first.

    Attributes:
        too_large: how many instances were left out, since a smaller one was slow.
    """

    counts: Counter[AuditVerdict] = field(default_factory=Counter)
    worst: list[Trial] = field(default_factory=list)
    seconds: float = 0.0
    hung: bool = False
    died: bool = False
    too_large: int = 0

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
        self.too_large += other.too_large
        self.worst = sorted(self.worst + other.worst, key=_severity, reverse=True)[:_KEPT]


def _severity(trial: Trial) -> tuple[int, bool, float]:
    """A fault that outlasts tight settings is the graver one."""
    is_tight = trial.case.instance.effort != "default"
    return _MILDEST_FIRST.index(trial.verdict), is_tight, trial.ratio
