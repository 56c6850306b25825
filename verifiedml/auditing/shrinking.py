"""Makes a failing instance as plain and small as it can be while it fails in the same way."""

from __future__ import annotations

import time
from dataclasses import replace

import numpy as np

from verifiedml.auditing.causes import Cause
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.solvers import AuditedSolver
from verifiedml.auditing.traits import without_each_trait
from verifiedml.auditing.trials import Trial
from verifiedml.numerics.arrays import Floats

_MAX_FITS = 150
_SECONDS = 5.0
# A failure this far beyond the tolerance survives another machine's rounding.
CLEAR_RATIO = 5.0


def shrink(solver: AuditedSolver, failed: Trial, cause: Cause | None) -> Trial:
    """Drop traits, then rows and columns, then digits. The cause must stay true of it."""
    search = _Search(solver, failed, cause)
    while search.may_go_on and any(
        search.attempt(instance) for _, instance in without_each_trait(search.best.case)
    ):
        pass
    before = None
    while search.best is not before:
        before = search.best
        for axis in np.argsort(before.case.instance.X.shape):  # the longer could use up the fits
            search.cut(int(axis))
    for decimals in (0, 1, 2, 4):
        if search.attempt(_rounded(search.best.case.instance, decimals)):
            break
    return search.best


class _Search:
    def __init__(self, solver: AuditedSolver, failed: Trial, cause: Cause | None):
        self.best, self._solver, self._cause = failed, solver, cause
        self._least_ratio = min(failed.ratio / 2, CLEAR_RATIO)
        self._fits, self._deadline = 0, time.monotonic() + _SECONDS

    @property
    def may_go_on(self) -> bool:
        return self._fits < _MAX_FITS and time.monotonic() < self._deadline

    def attempt(self, instance: Instance) -> bool:
        """Keep the instance if it fails in the same way."""
        self._fits += 1
        if (case := self.best.case.changed(instance)) is None:
            return False
        trial = self._solver.trial(case, self.best.harsh)
        if not self._is_same_failure(trial):
            return False
        self.best = trial
        return True

    def cut(self, axis: int) -> None:
        """Delete halves, then quarters and so on, of the rows or of the columns."""
        size = self.best.case.instance.X.shape[axis]
        while size := size // 2:
            start = 0
            while self.may_go_on:
                instance = self.best.case.instance
                kept = np.delete(np.arange(instance.X.shape[axis]), slice(start, start + size))
                if len(kept) in (0, instance.X.shape[axis]):
                    break
                if not self.attempt(instance.columns(kept) if axis else instance.rows(kept)):
                    start += size

    def _is_same_failure(self, trial: Trial) -> bool:
        if trial.verdict != self.best.verdict:
            return False
        if self.best.reply.w is None:
            return trial.reply.gist == self.best.reply.gist
        is_clear = trial.ratio >= self._least_ratio
        return is_clear and (self._cause is None or self._cause.holds(self._solver, trial))


def _rounded(instance: Instance, decimals: int) -> Instance:
    def short(values: Floats) -> Floats:
        # Digits are counted from the spread's first, which a large mean does not hide.
        spread = np.ptp(values) or np.abs(values).max() or 1.0
        return np.round(values, decimals + max(0, -int(np.floor(np.log10(spread)))))

    weights = None if instance.sample_weight is None else short(instance.sample_weight)
    lam = float(f"{instance.lam:.{decimals + 1}g}")
    return replace(
        instance, X=short(instance.X), y=short(instance.y), lam=lam, sample_weight=weights
    )
