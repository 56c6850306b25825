"""What a solver says it minimises, in which conventions, and which inputs it takes."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Literal, TypedDict

import numpy as np

from verifiedml.auditing.instances import Instance
from verifiedml.errors import InvalidInput
from verifiedml.linear import Learner
from verifiedml.linear.losses import LOSSES, LossName
from verifiedml.linear.problem import Problem

_AUDITED_LOSSES = ("ridge", "svm", "logistic")


class Declared(TypedDict, total=False):
    """The keywords that state a `Contract`. None leaves one at its default."""

    loss: LossName | None
    intercept: bool | None
    mean_loss: bool | Literal["rows"] | None
    takes_c: bool | None
    penalty_factor: float | None
    penalised_intercept: bool | float | None
    labels: tuple[float, float] | None
    weights: bool | None
    sparse: bool | None
    float32: bool | None


@dataclass(frozen=True)
class Contract:
    """Σ sᵢ·ℓ(xᵢᵀw + b, yᵢ)/m + `penalty_factor`·λ·(‖w‖² + `penalised_intercept`·b²).

    Attributes:
        mean_loss: m is the sum of the weights if True, the number of rows if "rows", and else 1.
        takes_c: the solver's parameter is C = 1/λ.
        labels: the negative and the positive label. With ridge they make it a classifier.
        weights, sparse, float32: whether it takes such input.
    """

    loss: LossName
    intercept: bool = True
    mean_loss: bool | Literal["rows"] = False
    takes_c: bool = False
    penalty_factor: float = 0.5
    penalised_intercept: bool | float = False
    labels: tuple[float, float] | None = None
    weights: bool = False
    sparse: bool = False
    float32: bool = False

    @classmethod
    def of(cls, inferred: Declared, declared: Declared) -> Contract:
        """What the caller declares goes before what was read off the solver."""
        if unknown := declared.keys() - {field.name for field in fields(cls)}:
            raise InvalidInput(f"an audit has no option {min(unknown)!r}")
        given: dict[str, Any] = {
            name: value
            for source in (inferred, declared)
            for name, value in source.items()
            if value is not None
        }
        if "loss" not in given:
            raise InvalidInput("say which loss the solver minimises: ridge, svm or logistic")
        return cls(**given)

    def __post_init__(self) -> None:
        Learner(self.loss, intercept=self.intercept)  # checks both
        if self.loss not in _AUDITED_LOSSES:
            raise InvalidInput(
                f"audit has no instances for the loss {self.loss}; it takes "
                f"{', '.join(_AUDITED_LOSSES)}. certify can judge a single fit"
            )
        for name in ("takes_c", "weights", "sparse", "float32"):
            if not isinstance(getattr(self, name), bool):
                raise InvalidInput(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.mean_loss not in (False, True, "rows"):
            raise InvalidInput(f'mean_loss must be True, False or "rows", not {self.mean_loss!r}')
        require_positive(self.penalty_factor, "penalty_factor")
        if self.penalised_intercept:
            require_positive(self.penalised_intercept, "penalised_intercept")
            if not self.intercept:
                raise InvalidInput("a penalised intercept needs an intercept")
        if self.labels is not None:
            pair = tuple(self.labels) if isinstance(self.labels, tuple | list) else ()
            whole = all(isinstance(label, Real) and label in range(-999, 1000) for label in pair)
            if not (whole and len(pair) == len(set(pair)) == 2):
                raise InvalidInput(f"labels must be two small whole numbers, not {self.labels!r}")
            object.__setattr__(self, "labels", pair)

    @property
    def is_classifier(self) -> bool:
        """Whether y holds two classes."""
        return LOSSES[self.loss].is_classifier or self.labels is not None

    def translated(self, standard: Instance) -> Instance:
        """An instance with this library's λ and labels ±1, in the solver's conventions."""
        lam = standard.lam / self._lam_per_parameter(standard)
        y = standard.y if self.labels is None else np.where(standard.y > 0, *self.labels[::-1])
        return replace(standard, y=y.astype(float), lam=1 / lam if self.takes_c else lam)

    def problem(self, instance: Instance) -> Problem:
        """What the solver has to minimise, in this library's conventions, if b is not penalised."""
        lam = 1 / instance.lam if self.takes_c else instance.lam
        learner = Learner(
            self.loss, lam * self._lam_per_parameter(instance), intercept=self.intercept
        )
        y = instance.y if self.labels is None else np.where(instance.y == self.labels[1], 1.0, -1.0)
        return Problem.of(learner, instance.X, y, instance.sample_weight)

    def _lam_per_parameter(self, instance: Instance) -> float:
        by_weight = self.mean_loss is True and instance.sample_weight is not None
        total = float(np.sum(instance.sample_weight)) if by_weight else len(instance.y)  # type: ignore[arg-type]
        return 2 * self.penalty_factor * (total if self.mean_loss else 1)

    def __str__(self) -> str:
        mean = {False: "", True: "/Σs", "rows": "/n"}[self.mean_loss]
        squares = "‖w‖²"
        if self.penalised_intercept:
            squares = f"(‖w‖² + {self.penalised_intercept:g}·b²)".replace(" 1·", " ")
        penalty = f"{self.penalty_factor:g}·{squares}{'/C' if self.takes_c else '·λ'}"
        score = "xᵀw + b" if self.intercept else "xᵀw"
        labels = " and labels {:g}/{:g} for y = −1/+1".format(*self.labels) if self.labels else ""
        return f"Σ s·{LOSSES[self.loss].formula}{mean} + {penalty}, with z = {score}{labels}"


def require_positive(value: object, name: str) -> None:
    """Refuse anything but a finite number above 0."""
    if not (isinstance(value, int | float | np.floating) and 0 < value < math.inf):
        raise InvalidInput(f"{name} must be a positive number, not {value!r}")
