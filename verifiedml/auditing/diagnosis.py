"""Finds the objective that a wrong solver does minimise.

A theory is a candidate for that objective. It is fitted to one wrong answer, the `clue`, and
counts only if it then predicts other answers, the `evidence`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from verifiedml.auditing.alternatives import LAWS, PROPORTIONAL, Form, StrengthLaw, forms
from verifiedml.auditing.cases import distances, optimal_b, sizes
from verifiedml.auditing.trials import Trial
from verifiedml.errors import VerifiedMLError
from verifiedml.linear.checker import Enclosure

_MAX_THEORIES = 3
_MAX_CLUES = 4
_MAX_EVIDENCE = 12
# A prediction must be this much nearer to the answer than the true optimum is.
_SHARPNESS = 10
_WIDEST_LOG_FACTOR = 20.0


@dataclass(frozen=True)
class FaultTheory:
    """The solver minimises `form`, changes λ by `law` and k, and multiplies b by `b_factor`."""

    form: Form
    law: StrengthLaw = PROPORTIONAL
    k: float = 1.0
    b_factor: float = 1.0

    def __str__(self) -> str:
        in_b = {1.0: "", -1.0: "the intercept has the wrong sign", 0.0: "the intercept is left out"}
        scaled = in_b.get(
            self.b_factor, f"the intercept is {self.b_factor:#.3g} times the optimal one"
        )
        return ", and ".join(filter(None, (self.form.words, self.law.describe(self.k), scaled)))

    def explains(self, trial: Trial, *, sharply: bool = False) -> bool:
        """Whether the trial's answer is this theory's optimum, within the trial's tolerance."""
        ratio = self._error_ratio(trial)
        return ratio <= 1 and not (sharply and ratio * _SHARPNESS > trial.ratio)

    def _error_ratio(self, trial: Trial) -> float:
        predicted = _predicted(self.form, trial, self.k * _factor(self.law, trial))
        if predicted is None or trial.reply.w is None:
            return math.inf
        ends = sorted(self.b_factor * b for b in optimal_b(predicted))
        predicted = Enclosure(predicted.w, 0.0, (ends[0], ends[0]), (ends[1], ends[1]))
        with np.errstate(all="ignore"):
            scale = sizes(trial.case.instance.X, predicted) + 1e-9 * trial.case.sizes
            errors = distances(predicted, trial.reply.w, trial.reply.b) / scale
            return float(np.nan_to_num((errors / trial.case.tolerances).max(), nan=math.inf))


def theories_for(trials: Sequence[Trial]) -> dict[Trial, FaultTheory]:
    """A theory for each answer that misses and has one. There may be several faults."""
    found: dict[Trial, FaultTheory] = {}
    unexplained = [trial for trial in trials if trial.misses]
    for _ in range(_MAX_THEORIES):
        theory = _best_theory(unexplained) if unexplained else None
        if theory is None:
            break
        explained = [trial for trial in unexplained if theory.explains(trial)]
        # A solver that stalls can land where another penalty would, but then only on hard data.
        may_be_stalled = all(
            trial.verdict == "unconverged" or trial.case.instance.is_far_from_origin
            for trial in explained
        )
        form = explained[0].case.instance.form
        alike = [t for t in trials if t.reply.w is not None and t.case.instance.form == form]
        if not may_be_stalled or 2 * sum(map(theory.explains, alike)) > len(alike):
            # What an earlier theory explained may be only the limit of this one.
            if all(map(theory.explains, found)):
                explained += found
            found |= dict.fromkeys(explained, theory)
        unexplained = [trial for trial in unexplained if trial not in explained]
    return found


def _best_theory(trials: list[Trial]) -> FaultTheory | None:
    """The simplest of those that predict the most."""
    # Each large error says most about λ, unless there are too few features to tell theories apart.
    ranked = sorted(trials, key=lambda trial: (len(trial.case.w) < 3, -trial.ratio))
    clues, evidence = _evenly_spaced(ranked, _MAX_CLUES), _evenly_spaced(ranked, _MAX_EVIDENCE)
    best, best_score = None, 0
    for fits_lam in (False, True):
        for rank, clue in enumerate(clues):
            if best and best.explains(clue):
                continue
            # Two faults at once are rare, and costly to look for.
            tried = list(forms(clue.case.contract))[: 1 if fits_lam and rank > 1 else None]
            for theory in (_with_fitted_lam if fits_lam else _with_declared_lam)(clue, tried):
                score = sum(theory.explains(trial, sharply=True) for trial in evidence)
                if score > best_score and (score > 1 or _one_answer_confirms(theory, evidence)):
                    best, best_score = theory, score
                if best_score == len(evidence):
                    return best
    return best


def _one_answer_confirms(theory: FaultTheory, evidence: list[Trial]) -> bool:
    """A theory needs a second answer, unless there is none and the first leaves no doubt."""
    if theory.law is PROPORTIONAL and theory.k == theory.b_factor == 1:
        return len(evidence) <= 2
    only, *others = evidence
    return not others and theory.b_factor == 1 and min(only.case.instance.X.shape) >= 5


def _evenly_spaced(ranked: list[Trial], count: int) -> list[Trial]:
    """The first, and others evenly spaced after it."""
    return ranked[:: math.ceil(len(ranked) / count)]


def _with_declared_lam(clue: Trial, tried: list[Form]) -> Iterator[FaultTheory]:
    same, *others = tried
    theories = [FaultTheory(form) for form in others]
    least, greatest = optimal_b(clue.case.optimum)
    if clue.errors[0] <= clue.case.tolerances[0] and least * greatest > 0:
        factor = _rounded_to(clue.reply.b / clue.case.b, (-1.0, 0.0))
        theories.append(FaultTheory(same, b_factor=factor))
    return (theory for theory in theories if theory.explains(clue, sharply=True))


def _with_fitted_lam(clue: Trial, tried: list[Form]) -> Iterator[FaultTheory]:
    for form in tried:
        factor = _factor_that_matches_norm(form, clue)
        if factor is None or not FaultTheory(form, k=factor).explains(clue, sharply=True):
            continue
        theories = [FaultTheory(form, law, factor / _factor(law, clue)) for law in LAWS]
        plain = [
            replace(theory, k=1.0) for theory in theories if _rounded_to(theory.k, (1.0,)) == 1
        ]
        yield from plain + theories


def _factor_that_matches_norm(form: Form, clue: Trial) -> float | None:
    """The optimum's norm falls as λ grows, so one λ gives it the norm of the answer."""
    from scipy.optimize import brentq  # slow to import, and a right solver never needs it

    assert clue.reply.w is not None
    with np.errstate(all="ignore"):
        wanted = np.log(np.linalg.norm(clue.reply.w))

    def excess(log_factor: float) -> float:
        predicted = _predicted(form, clue, math.exp(log_factor))
        if predicted is None or not np.isfinite(wanted):
            raise ValueError
        return math.log(np.linalg.norm(predicted.w) + 1e-300) - float(wanted)

    try:
        near, step = 0.0, math.copysign(1.0, excess(0.0))
        while excess(near + step) * step > 0:
            near, step = near + step, 2 * step
            if abs(near + step) > _WIDEST_LOG_FACTOR:
                return None
        return math.exp(brentq(excess, near, near + step, xtol=1e-6, maxiter=30, disp=False))
    except ValueError:
        return None


def _predicted(form: Form, trial: Trial, factor: float) -> Enclosure | None:
    try:
        with np.errstate(all="ignore"):
            predicted = form.predict(trial, factor)
    except VerifiedMLError:  # λ out of range
        return None
    return predicted if math.isfinite(predicted.width + sum(optimal_b(predicted))) else None


def _factor(law: StrengthLaw, trial: Trial) -> float:
    instance = trial.case.instance
    total = len(instance.y) if instance.sample_weight is None else instance.sample_weight.sum()
    lam = 1 / instance.lam if trial.case.contract.takes_c else instance.lam
    return law.factor(lam, len(instance.y), float(total))


def _rounded_to(value: float, to: tuple[float, ...]) -> float:
    return next((round_value for round_value in to if abs(value - round_value) < 3e-3), value)
