"""Other objectives that a wrong solver may be minimising: a change of form, and a law for λ."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from verifiedml.auditing.cases import enclose_optimum, optimal_b
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Instance
from verifiedml.auditing.trials import Trial
from verifiedml.linear import Learner
from verifiedml.linear.checker import Enclosure
from verifiedml.linear.losses import LossName
from verifiedml.linear.problem import Problem
from verifiedml.numerics.arrays import Floats

# The optimum for a trial's instance with λ multiplied by a factor.
Predict: TypeAlias = Callable[[Trial, float], Enclosure]


@dataclass(frozen=True)
class Form:
    """An objective, up to its λ."""

    words: str
    predict: Predict


@dataclass(frozen=True)
class StrengthLaw:
    """λ becomes k·λ·`factor`(λ, rows, total weight). `words` are for k = 1."""

    words: str
    formula: str
    factor: Callable[[float, int, float], float]

    def describe(self, k: float) -> str:
        """In words."""
        if self is PROPORTIONAL:
            times = f"{k:#.3g} times larger" if k > 1 else f"{1 / k:#.3g} times smaller"
            return "" if k == 1 else f"behaves as if λ were {times.replace('. ', ' ')}"
        if self is FIXED:
            return f"λ is ignored: it behaves as if λ were always {k:#.3g}".removesuffix(".")
        return (
            self.words
            if k == 1
            else f"{self.words}, and by {k:#.3g}: it uses {k:#.3g}·{self.formula}"
        )


PROPORTIONAL = StrengthLaw("", "λ", lambda lam, rows, total: 1.0)
FIXED = StrengthLaw("", "1", lambda lam, rows, total: 1 / lam)
LAWS = (
    PROPORTIONAL,
    StrengthLaw("λ is scaled by n", "λ·n", lambda lam, rows, total: rows),
    StrengthLaw("λ is scaled by n, counted by weight", "λ·Σs", lambda lam, rows, total: total),
    StrengthLaw("λ is divided by n", "λ/n", lambda lam, rows, total: 1 / rows),
    StrengthLaw("λ is divided by n, counted by weight", "λ/Σs", lambda lam, rows, total: 1 / total),
    StrengthLaw("λ is divided by n twice", "λ/n²", lambda lam, rows, total: rows**-2),
    StrengthLaw(
        "weights are rescaled to a mean of 1", "λ·Σs/n", lambda lam, rows, total: total / rows
    ),
    StrengthLaw(
        "λ is scaled by n over the total weight", "λ·n/Σs", lambda lam, rows, total: rows / total
    ),
    FIXED,
    StrengthLaw("λ and C = 1/λ are confused", "1/λ", lambda lam, rows, total: lam**-2),
    StrengthLaw("λ is squared", "λ²", lambda lam, rows, total: lam),
    StrengthLaw("λ is replaced by its square root", "√λ", lambda lam, rows, total: lam**-0.5),
)


def forms(contract: Contract) -> Iterator[Form]:
    """The declared form, then the others that make sense beside it."""
    yield Form("", _changed())
    if contract.penalised_intercept:
        yield Form("the intercept is not penalised", _changed(penalised_intercept=False))
    elif contract.intercept:
        yield Form("the intercept is penalised", _changed(penalised_intercept=True))
    if contract.intercept:
        yield Form("no intercept is fitted", _changed(intercept=False, penalised_intercept=False))
    else:
        yield Form("an intercept is fitted", _changed(intercept=True))
    for words, power in (("ignored", 0), ("squared", 2), ("replaced by their square roots", 0.5)):
        yield Form(f"weights are {words}", partial(_reweighted, power))
    yield Form("the penalty is left out", _unpenalised)
    yield Form("labels are swapped", _negated)
    for ddof in (0, 1):
        for maps_back in (True, False):
            yield Form("features are standardised", partial(_standardised, ddof, maps_back))
    if contract.is_classifier:
        yield Form("the loss is the squared hinge", _squared_hinge)
        losses: dict[LossName, str] = {"svm": "hinge", "logistic": "logistic", "ridge": "squared"}
        for loss, name in losses.items():
            if loss != contract.loss:
                yield Form(f"it minimises the {name} loss", _changed(loss=loss))
    if contract.loss == "ridge" and contract.intercept:
        yield Form("centring ignores the weights", partial(_badly_centred, True, True))
        for corrects_b in (True, False):
            yield Form("y is centred, but X is not", partial(_badly_centred, False, corrects_b))
    yield Form("the first row is ignored", partial(_on_rows, slice(1, None)))
    yield Form("the last row is ignored", partial(_on_rows, slice(-1)))


def _problem(contract: Contract, instance: Instance, factor: float) -> Problem:
    lam = instance.lam / factor if contract.takes_c else instance.lam * factor
    return contract.problem(replace(instance, lam=lam))


def _optimum(contract: Contract, instance: Instance, factor: float) -> Enclosure:
    return enclose_optimum(_problem(contract, instance, factor), contract.penalised_intercept, 1e-4)


def _point(w: Floats, least_b: float, greatest_b: float) -> Enclosure:
    return Enclosure(w, 0.0, (least_b, least_b), (greatest_b, greatest_b))


def _changed(**changes: object) -> Predict:
    def predict(trial: Trial, factor: float) -> Enclosure:
        return _optimum(replace(trial.case.contract, **changes), trial.case.instance, factor)  # type: ignore[arg-type]

    return predict


def _reweighted(power: float, trial: Trial, factor: float) -> Enclosure:
    instance = trial.case.instance
    if instance.sample_weight is not None:
        instance = replace(instance, sample_weight=instance.sample_weight**power)
    return _optimum(trial.case.contract, instance, factor)


def _on_rows(rows: slice, trial: Trial, factor: float) -> Enclosure:
    instance = trial.case.instance.rows(rows)
    return _optimum(trial.case.contract, instance, factor)


def _unpenalised(trial: Trial, _factor: float) -> Enclosure:
    return _optimum(trial.case.contract, trial.case.instance, 1e-8)


def _negated(trial: Trial, factor: float) -> Enclosure:
    found = _optimum(trial.case.contract, trial.case.instance, factor)
    least, greatest = optimal_b(found)
    return _point(-found.w, -greatest, -least)


def _standardised(ddof: int, maps_back: bool, trial: Trial, factor: float) -> Enclosure:
    contract, instance = trial.case.contract, trial.case.instance
    mean = instance.X.mean(axis=0) * (contract.intercept or not maps_back)
    deviation = instance.X.std(axis=0, ddof=min(ddof, len(instance.y) - 1))
    deviation[deviation < 1e-12] = 1.0
    found = _optimum(contract, replace(instance, X=(instance.X - mean) / deviation), factor)
    if not maps_back:
        return found
    w = found.w / deviation
    return _point(w, *(b - float(mean @ w) for b in optimal_b(found)))


def _squared_hinge(trial: Trial, factor: float) -> Enclosure:
    """It is the optimum if it is that of least squares on the rows that violate its own margin."""
    contract, reply = trial.case.contract, trial.reply
    problem = _problem(contract, trial.case.instance, factor)
    violates = problem.y * (problem.X @ reply.w + reply.b) < 1
    ridge = Learner("ridge", problem.learner.lam, intercept=contract.intercept)
    squares = replace(problem, learner=ridge, weights=2 * problem.weights * violates)
    return enclose_optimum(squares, contract.penalised_intercept, 1e-4)


def _badly_centred(centres_X: bool, corrects_b: bool, trial: Trial, factor: float) -> Enclosure:
    """Ridge without an intercept, after taking off means that know nothing of the weights."""
    problem = _problem(trial.case.contract, trial.case.instance, factor)
    X_mean, y_mean = problem.X.mean(axis=0), problem.y.mean()
    centred = Problem(
        Learner("ridge", problem.learner.lam),
        problem.X - X_mean * centres_X,
        problem.y - y_mean,
        problem.weights,
    )
    w = enclose_optimum(centred, within=1e-4).w
    b = float(y_mean - X_mean @ w * corrects_b)
    return _point(w, b, b)
