"""The ways in which a wrong solver may change λ."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from verifiedml.auditing.cases import Case
from verifiedml.auditing.minimisation import Minimisation

Term: TypeAlias = Literal["L1", "L2"]


@dataclass(frozen=True)
class Law:
    """λ becomes λ·`factor`, which is `formula`."""

    words: str
    formula: str
    factor: Callable[[Case], float]


def _rows(case: Case) -> int:
    return len(case.instance.y)


def _total(case: Case) -> float:
    weights = case.instance.sample_weight
    return _rows(case) if weights is None else float(weights.sum())


def _lam(case: Case) -> float:
    lam = np.float64(case.lam)  # it may be 0, and then a law that divides by it has no optimum
    return 1 / lam if case.contract.takes_c else lam


def _over_spread(case: Case, *, weighted: bool = False, ddof: int = 0) -> float:
    """Without an intercept, a solver that counts the weights does not centre y either."""
    y, weights = case.task.y, case.task.weights if weighted else None
    mean = np.average(y, weights=weights) * (case.task.intercept or not weighted)
    variance = np.average((y - mean) ** 2, weights=weights) * len(y) / max(len(y) - ddof, 1)
    return 1 / math.sqrt(variance or 1.0)


_OverSpread = partial(Law, "λ is divided by the standard deviation of y", "λ/sd(y)")
_Rescaled = partial(Law, "weights are rescaled to a mean of 1", "λ·Σs/n")
PROPORTIONAL = Law("", "λ", lambda case: 1.0)
FIXED = Law("", "1", lambda case: 1 / _lam(case))
LAWS = (
    PROPORTIONAL,
    Law("λ is scaled by n", "λ·n", _rows),
    Law("λ is scaled by n, counted by weight", "λ·Σs", _total),
    Law("λ is divided by n", "λ/n", lambda case: 1 / _rows(case)),
    Law("λ is divided by n, counted by weight", "λ/Σs", lambda case: 1 / _total(case)),
    Law("λ is divided by n twice", "λ/n²", lambda case: _rows(case) ** -2),
    _Rescaled(lambda case: _total(case) / _rows(case)),
    _Rescaled(lambda case: _total(case) / np.count_nonzero(case.task.weights)),
    Law(
        "λ is scaled by n over the total weight", "λ·n/Σs", lambda case: _rows(case) / _total(case)
    ),
    FIXED,
    Law("λ and C = 1/λ are confused", "1/λ", lambda case: _lam(case) ** -2),
    Law("λ is squared", "λ²", _lam),
    Law("λ is replaced by its square root", "√λ", lambda case: _lam(case) ** -0.5),
    _OverSpread(_over_spread),
    _OverSpread(partial(_over_spread, weighted=True)),
    _OverSpread(partial(_over_spread, ddof=1)),
)


@dataclass(frozen=True)
class Strength:
    """λ is changed by `law` and multiplied by k, in the whole penalty or in one `term`."""

    law: Law = PROPORTIONAL
    k: float = 1.0
    term: Term | None = None

    def applied(self, task: Minimisation, case: Case) -> Minimisation:
        """The task at this strength."""
        factor = self.k * self.law.factor(case)
        l1, l2 = (factor if self.term in (None, term) else 1.0 for term in ("L1", "L2"))
        return replace(task, l1=l1 * task.l1, l2=l2 * task.l2)

    def __str__(self) -> str:
        return f"in the {self.term} term, {self._words}" if self.term else self._words

    @property
    def _words(self) -> str:
        law, k = self.law, self.k
        if law is FIXED:
            return f"λ is ignored: it behaves as if λ were always {k:#.3g}".removesuffix(".")
        if k == 1:
            return law.words
        if law is PROPORTIONAL:
            times = f"{k:#.3g} times larger" if k > 1 else f"{1 / k:#.3g} times smaller"
            return f"behaves as if λ were {times.replace('. ', ' ')}"
        return f"{law.words}, and by {k:#.3g}: it uses {k:#.3g}·{law.formula}"
