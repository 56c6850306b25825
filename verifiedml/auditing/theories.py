"""Finds the objective that a wrong solver does minimise.

A theory is a candidate for that objective. It is fitted to one wrong answer, the `clue`, and
counts only if every other wrong answer is right for it too.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np

from verifiedml.auditing.alternatives import DECLARED, WRONG_SUPPORT, Form, conventions, slips
from verifiedml.auditing.minimisation import Minimisation
from verifiedml.auditing.strengths import LAWS, Strength, Term
from verifiedml.auditing.trials import Trial
from verifiedml.errors import VerifiedMLError

# A prediction must be this much nearer to the answer than the true optimum is.
_SHARPNESS = 10
_WIDEST_LOG_FACTOR = 20.0
_QUICK_SIZE = 10_000
_SECONDS = 30.0  # only the user's own data is large enough to take that long


@dataclass(frozen=True)
class Theory:
    """The solver minimises `form`, at `strength`."""

    form: Form
    strength: Strength = field(default_factory=Strength)

    def __str__(self) -> str:
        return ", and ".join(filter(None, (self.form.words, str(self.strength))))

    def task(self, trial: Trial) -> Minimisation:
        """What the solver minimised in this trial."""
        return self.strength.applied(self.form.task(trial), trial.case)

    @np.errstate(all="ignore")
    def ratio(self, trial: Trial) -> float | None:
        """The answer's error over its tolerance, for this objective. None if it has no optimum."""
        try:
            case = trial.case.for_task(self.task(trial))
        except VerifiedMLError:  # such as a λ out of range
            return None
        if case is None or case.task.shape != trial.case.task.shape:  # a class may have gone
            return None
        return float((case.errors(*self.form.answer(trial, case.optimum)) / case.tolerances).max())

    def predicts(self, trial: Trial) -> bool | None:
        """Whether the answer is its optimum, or far nearer to that than to the true one."""
        ratio = self.ratio(trial)
        return None if ratio is None else ratio <= max(1, trial.ratio / _SHARPNESS)

    def predicts_sharply(self, trial: Trial) -> bool:
        """Whether it is both. Many objectives have the optimum w = 0, so that shows little."""
        ratio = self.ratio(trial) if np.any(trial.reply.w) else None
        return ratio is not None and ratio <= min(1, trial.ratio / _SHARPNESS)


def theory_for(missed: Sequence[Trial]) -> Theory | None:
    """The simplest that predicts all of these answers."""
    ranked = sorted(missed, key=_worth_as_a_clue, reverse=True)
    deadline = time.monotonic() + _SECONDS
    in_time = takewhile(lambda _: time.monotonic() < deadline, _candidates(ranked[0]))
    return next((theory for theory in in_time if _is_confirmed(theory, ranked)), None)


def _worth_as_a_clue(trial: Trial) -> tuple[bool | float, ...]:
    """A large error says most about λ, unless there are too few numbers to tell theories apart."""
    is_telling = np.count_nonzero(np.asarray(trial.reply.w)) >= 3 and trial.case.allowance.locates_w
    is_plain = not (trial.harsh or trial.case.instance.float32) and len(trial.case.task.shape) == 1
    return bool(is_telling), trial.size <= _QUICK_SIZE, is_plain, trial.ratio


def _is_confirmed(theory: Theory, ranked: Sequence[Trial]) -> bool:
    """One answer with few digits can fit by chance, so then a second must bear it out."""
    clue, *others = ranked
    if not theory.predicts_sharply(clue):
        return False
    undecided = 0
    for trial in others:
        if (predicts := theory.predicts(trial)) is False:
            return False
        undecided += predicts is None
    numbers = int(np.count_nonzero(np.asarray(clue.reply.w)))
    is_no_accident = numbers >= 5 or (numbers >= 2 and (theory.ratio(clue) or 0) < 0.01)
    return 2 * undecided <= len(others) and (
        is_no_accident or any(map(theory.predicts_sharply, others))
    )


def _candidates(clue: Trial) -> Iterator[Theory]:
    """Simplest first."""
    task, forms = clue.case.task, list(conventions(clue.case.contract))
    yield from map(Theory, (*forms, *slips(clue)))
    terms: list[Term | None] = [None, "L1", "L2"] if task.l1 and task.l2 else [None]
    if task.l1 or task.l2:
        # The optimum of a linear program stays put over a range of λ, so no factor can be fitted.
        yield from (Theory(DECLARED, Strength(k=k)) for k in (2, 0.5))
        for form in (DECLARED, *forms):
            yield from (Theory(form, Strength(law, 1, term)) for term in terms for law in LAWS[1:])
            for term in terms:
                yield from _with_a_fitted_factor(form, term, clue)
    yield Theory(WRONG_SUPPORT)


def _with_a_fitted_factor(form: Form, term: Term | None, clue: Trial) -> Iterator[Theory]:
    factor = _factor_that_matches_norm(form, term, clue)
    if factor is None or not Theory(form, Strength(k=factor, term=term)).predicts_sharply(clue):
        return
    fitted = [Strength(law, factor / law.factor(clue.case), term) for law in LAWS]
    whole = [replace(strength, k=1.0) for strength in fitted if abs(strength.k - 1) < 3e-3]
    yield from (Theory(form, strength) for strength in whole + fitted)


@np.errstate(all="ignore")
def _factor_that_matches_norm(form: Form, term: Term | None, clue: Trial) -> float | None:
    """The optimum's norm falls as λ grows, so one λ gives it the norm of the answer."""
    from scipy.optimize import brentq  # slow to import, and a right solver never needs it

    def excess(log_factor: float) -> float:
        theory = Theory(form, Strength(k=math.exp(log_factor), term=term))
        if (optimum := theory.task(clue).optimum(1e-6)) is None:
            raise ValueError
        norm, wanted = np.linalg.norm(optimum.w), np.linalg.norm(form.answer(clue, optimum)[0])
        return float((norm - wanted) / (norm + wanted))

    try:
        near, step = 0.0, math.copysign(1.0, excess(0.0))
        while excess(near + step) * step > 0:
            near, step = near + step, 2 * step
            if abs(near + step) > _WIDEST_LOG_FACTOR:
                return None
        return math.exp(brentq(excess, near, near + step, xtol=1e-5, maxiter=20, disp=False))
    except (ValueError, VerifiedMLError):
        return None
