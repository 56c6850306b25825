"""Other objectives that a wrong solver may be minimising, apart from their strength."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from verifiedml.auditing.contract import Contract
from verifiedml.auditing.designs import BLOCK_SIZES
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.minimisation import NO_BOUNDS, Minimisation, Optimum
from verifiedml.auditing.trials import Trial
from verifiedml.linear.losses import LOSSES, Loss, Quantile
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.exact import fraction

Point: TypeAlias = tuple[Any, Any]

_CLASSIFYING = {
    "squared_hinge": "the loss is the squared hinge",
    "svm": "it minimises the hinge loss",
    "logistic": "it minimises the logistic loss",
    "ridge": "it minimises the squared loss",
}


@dataclass(frozen=True)
class Form:
    """What the solver minimises in place of a trial's task.

    Attributes:
        answer: the solver's (w, b), less whatever it did to them after it found that optimum.
    """

    words: str
    task: Callable[[Trial], Minimisation] = lambda trial: trial.case.task
    answer: Callable[[Trial, Optimum], Point] = lambda trial, _: (trial.reply.w, trial.reply.b)


DECLARED = Form("")


def conventions(contract: Contract) -> Iterator[Form]:
    """The forms that often come together with another strength."""
    if contract.penalised_intercept:
        yield Form("the intercept is not penalised", _with(b_penalty=0.0))
    elif contract.intercept:
        yield Form("the intercept is penalised", _with(b_penalty=1.0))
    if contract.intercept:
        yield Form("no intercept is fitted", _with(intercept=False, b_penalty=0.0))
    else:
        yield Form("an intercept is fitted", _with(intercept=True))
    yield Form("weights are ignored", _on(lambda instance: replace(instance, sample_weight=None)))
    if contract.l1_ratio != 0.5:
        yield Form("the L1 and L2 shares are swapped", _under(l1_ratio=1 - contract.l1_ratio))
    for spread in ("plain", "weighted", "unbiased"):
        words = "features are standardised"
        yield Form(words, partial(_standardised, spread, True), partial(_unscaled, spread))
        yield Form(words, partial(_standardised, spread, False))
    for name, words in _CLASSIFYING.items() if contract.is_classifier else ():
        if name != contract.loss:
            yield Form(words, partial(_with_loss, LOSSES[name]))


def slips(clue: Trial) -> Iterator[Form]:
    """The forms that are looked for only at the declared strength."""
    contract, task = clue.case.contract, clue.case.task
    yield Form("the penalty is left out", _with(l1=0.0, l2=0.0))
    if task.l1 and task.l2:
        yield Form("the L1 term is left out", _with(l1=0.0))
        yield Form("the L2 term is left out", _with(l2=0.0))
    if contract.bounds:
        yield Form("the bounds are ignored", _with(bounds=NO_BOUNDS))
        yield Form("w is clipped to the bounds after the fit", _with(bounds=NO_BOUNDS), _unclipped)
    if contract.class_weight:
        yield Form("class weights are ignored", _under(class_weight=None))
        yield Form(
            "classes are balanced by rows, not weights", _under(class_weight="balanced-rows")
        )
        yield Form("classes are balanced by weights, not rows", _under(class_weight="balanced"))
    for words, power in (("squared", 2), ("replaced by their square roots", 0.5)):
        yield Form(f"weights are {words}", _on(partial(_reweighted, power)))
    yield Form("labels are swapped", answer=_negated)
    if isinstance(task.loss, Quantile):
        yield Form(
            "it fits the quantile 1 − q", _with(loss=Quantile(1 - fraction(task.loss.share)))
        )
    if contract.intercept:
        yield from _slips_in_the_intercept(clue)
    yield Form("the first row is ignored", _on(lambda instance: instance.rows(slice(1, None))))
    yield Form("the last row is ignored", _on(lambda instance: instance.rows(slice(-1))))
    yield Form("equal rows count only once", _on(Instance.distinct_rows))
    for size in (size for size in reversed(BLOCK_SIZES) if size < len(task.y)):
        after = "rows are ignored after the"
        yield Form(f"{after} last full block of {size:,}", _on(partial(_full_blocks, size)))
        yield Form(f"{after} first {size:,}", _on(partial(Instance.rows, kept=slice(size))))


def _slips_in_the_intercept(clue: Trial) -> Iterator[Form]:
    yield Form("the intercept is left out", answer=_with_missing_b)
    yield Form("the intercept has the wrong sign", answer=partial(_with_b_over, -1.0))
    if np.ndim(clue.reply.b) == 0 and clue.reply.b and clue.case.b:
        factor = clue.reply.b / clue.case.b
        words = f"the intercept is {factor:#.3g} times the optimal one"
        yield Form(words, answer=partial(_with_b_over, factor))
    if clue.case.contract.loss == "ridge":
        for words, centres_X, corrects_b in (
            ("centring ignores the weights", True, True),
            ("y is centred, but X is not", False, True),
            ("y is centred, but X is not", False, False),
        ):
            yield Form(words, partial(_centred, centres_X), partial(_less_means, corrects_b))


def _with(**changes: Any) -> Callable[[Trial], Minimisation]:
    return lambda trial: replace(trial.case.task, **changes)


def _under(**changes: Any) -> Callable[[Trial], Minimisation]:
    return lambda trial: replace(trial.case.contract, **changes).minimisation(trial.case.instance)


def _on(change: Callable[[Instance], Instance]) -> Callable[[Trial], Minimisation]:
    return lambda trial: trial.case.contract.minimisation(change(trial.case.instance))


def _with_loss(loss: Loss, trial: Trial) -> Minimisation:
    task = trial.case.task
    return task if len(task.shape) > 1 else replace(task, loss=loss)


def _reweighted(power: float, instance: Instance) -> Instance:
    weights = instance.sample_weight
    return instance if weights is None else replace(instance, sample_weight=weights**power)


def _full_blocks(size: int, instance: Instance) -> Instance:
    return instance.rows(slice(len(instance.y) // size * size or None))


def _negated(trial: Trial, _: Optimum) -> Point:
    return -np.asarray(trial.reply.w), -trial.reply.b


def _with_b_over(factor: float, trial: Trial, _: Optimum) -> Point:
    return trial.reply.w, trial.reply.b / factor


def _with_missing_b(trial: Trial, optimum: Optimum) -> Point:
    return trial.reply.w, optimum.b + trial.reply.b


def _unclipped(trial: Trial, optimum: Optimum) -> Point:
    """It may or may not fit b again, so b is not compared."""
    beyond = optimum.w - np.clip(optimum.w, *trial.case.task.bounds)
    return np.asarray(trial.reply.w) + beyond, optimum.b


def _moments(spread: str, task: Minimisation) -> tuple[Floats, Floats]:
    weights, rows = task.weights if spread == "weighted" else None, len(task.y)
    mean = np.average(task.X, axis=0, weights=weights)
    variance = np.average((task.X - mean) ** 2, axis=0, weights=weights)
    variance *= rows / max(rows - 1, 1) if spread == "unbiased" else 1
    return mean, np.where(variance > 1e-24, np.sqrt(variance), 1.0)


def _standardised(spread: str, maps_back: bool, trial: Trial) -> Minimisation:
    task = trial.case.task
    mean, deviation = _moments(spread, task)
    if not maps_back:
        return replace(task, X=(task.X - mean) / deviation)
    lower, upper = (end * deviation for end in task.bounds)
    return replace(task, X=(task.X - mean * task.intercept) / deviation, bounds=(lower, upper))


def _unscaled(spread: str, trial: Trial, _: Optimum) -> Point:
    w, task = np.asarray(trial.reply.w), trial.case.task
    mean, deviation = _moments(spread, task)
    return w * deviation, trial.reply.b + w @ mean * task.intercept


def _centred(centres_X: bool, trial: Trial) -> Minimisation:
    """Without an intercept, after taking off means that know nothing of the weights."""
    task = trial.case.task
    X, y = task.X - task.X.mean(axis=0) * centres_X, task.y - task.y.mean()
    return replace(task, X=X, y=y, intercept=False, b_penalty=0.0)


def _less_means(corrects_b: bool, trial: Trial, _: Optimum) -> Point:
    w, task = trial.reply.w, trial.case.task
    return w, trial.reply.b - task.y.mean() + task.X.mean(axis=0) @ w * corrects_b


def _on_its_support(trial: Trial) -> Minimisation:
    """A solver that says it has not finished may well lack some features yet."""
    task = trial.case.task
    is_used = np.atleast_2d(np.asarray(trial.reply.w)).any(axis=0) | (trial.verdict != "wrong")
    lower, upper = (np.where(is_used, end, 0.0) for end in task.bounds)
    return replace(task, bounds=(lower, upper))


WRONG_SUPPORT = Form(
    "the support is wrong: it leaves out features that count, and is optimal on the others",
    _on_its_support,
)
