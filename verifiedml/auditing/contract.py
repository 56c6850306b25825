"""What a solver says it minimises, in which conventions, and which inputs it takes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields, replace
from numbers import Real
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from verifiedml.auditing.instances import Instance
from verifiedml.auditing.minimisation import NO_BOUNDS, Minimisation
from verifiedml.errors import InvalidInput
from verifiedml.linear import Learner
from verifiedml.linear.losses import LOSSES, WITH_A_PARAMETER, Loss, LossName
from verifiedml.numerics.arrays import Floats

ClassWeight: TypeAlias = Literal["balanced", "balanced-rows"] | Mapping[float, float]
Bounds: TypeAlias = tuple[float | None, float | None]

INPUTS = "weights", "sparse", "float32"


class Declared(TypedDict, total=False):
    """The keywords that state a `Contract`. None leaves one at its default."""

    loss: LossName | Loss | None
    intercept: bool | None
    mean_loss: bool | Literal["rows"] | None
    takes_c: bool | None
    penalty_factor: float | None
    penalised_intercept: bool | float | None
    labels: tuple[float, float] | None
    weights: bool | None
    sparse: bool | None
    float32: bool | None
    l1_ratio: float | None
    bounds: Bounds | None
    class_weight: ClassWeight | None
    multinomial: bool | None


@dataclass(frozen=True)
class Contract:
    """Σ sᵢ·ℓ(xᵢᵀw + b, yᵢ)/m + 2·`penalty_factor`·λ·(ρ‖w‖₁ + ½(1 − ρ)‖w‖²), with ρ = `l1_ratio`.

    Attributes:
        mean_loss: m is the sum of the weights if True, the number of rows if "rows", and else 1.
        takes_c: the solver's parameter is C = 1/λ.
        penalised_intercept: k, if √k·b is penalised like a weight.
        labels: the negative and the positive label. With ridge they make it a classifier.
        weights, sparse, float32: whether it takes such input.
        bounds: the same for every weight.
        class_weight: a factor on sᵢ for each label. "balanced" gives each class the same total
            weight, and "balanced-rows" would do so if every sᵢ were 1.
        multinomial: whether it minimises that loss if it is given three or more classes.
    """

    loss: LossName | Loss
    intercept: bool = True
    mean_loss: bool | Literal["rows"] = False
    takes_c: bool = False
    penalty_factor: float = 0.5
    penalised_intercept: bool | float = False
    labels: tuple[float, float] | None = None
    weights: bool = False
    sparse: bool = False
    float32: bool = False
    l1_ratio: float = 0.0
    bounds: Bounds | None = None
    class_weight: ClassWeight | None = None
    multinomial: bool = False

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
            raise InvalidInput(f"say which loss the solver minimises, such as {', '.join(LOSSES)}")
        return cls(**given)

    def plain(self) -> dict[str, Any]:
        """As JSON data."""
        name, parameter = self.loss, None
        for family, kind in WITH_A_PARAMETER.items():
            if isinstance(self.loss, kind):
                name, parameter = family, float(*astuple(self.loss))  # type: ignore[assignment]
        weights: Any = self.class_weight
        if isinstance(weights, Mapping):
            weights = {f"{label:g}": factor for label, factor in weights.items()}
        return vars(self) | {"loss": name, "loss_parameter": parameter, "class_weight": weights}

    @classmethod
    def from_plain(cls, fields: dict[str, Any]) -> Contract:
        """The inverse of `plain`."""
        if (parameter := fields.pop("loss_parameter", None)) is not None:
            fields["loss"] = WITH_A_PARAMETER[fields["loss"]](parameter)
        if isinstance(weights := fields.get("class_weight"), dict):
            fields["class_weight"] = {float(label): factor for label, factor in weights.items()}
        return cls(**fields)

    def __post_init__(self) -> None:
        learner = Learner(self.loss, intercept=self.intercept, bounds=self.bounds)  # checks them
        names = [name for name, loss in LOSSES.items() if loss == learner.loss_function]
        self._set("loss", names[0] if names else self.loss)
        for name in ("takes_c", "multinomial", *INPUTS):
            if not isinstance(getattr(self, name), bool):
                raise InvalidInput(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.mean_loss not in (False, True, "rows"):
            raise InvalidInput(f'mean_loss must be True, False or "rows", not {self.mean_loss!r}')
        self._check_penalty()
        self._check_classes()

    def _check_penalty(self) -> None:
        if self.penalty_factor != 0:
            require_positive(self.penalty_factor, "penalty_factor")
        elif self.takes_c or self.l1_ratio:
            raise InvalidInput("penalty_factor=0 means no penalty, so there is no C or l1_ratio")
        if not (isinstance(self.l1_ratio, Real) and 0 <= self.l1_ratio <= 1):
            raise InvalidInput(f"l1_ratio must be from 0 to 1, not {self.l1_ratio!r}")
        self._set("l1_ratio", float(self.l1_ratio))
        if self.penalised_intercept:
            require_positive(self.penalised_intercept, "penalised_intercept")
            if not self.intercept:
                raise InvalidInput("a penalised intercept needs an intercept")
        if self.bounds is not None:
            if any(map(np.ndim, self.bounds)):
                raise InvalidInput("the features vary, so each bound must be one number or None")
            ends = [
                None if end is None or abs(end) == math.inf else float(end) for end in self.bounds
            ]
            self._set("bounds", None if ends == [None, None] else tuple(ends))

    def _check_classes(self) -> None:
        if self.labels is not None:
            pair = tuple(self.labels) if isinstance(self.labels, tuple | list) else ()
            whole = all(isinstance(label, Real) and label in range(-999, 1000) for label in pair)
            if not (whole and len(pair) == len(set(pair)) == 2):
                raise InvalidInput(f"labels must be two small whole numbers, not {self.labels!r}")
            if self.loss == "multinomial" or not (
                self.loss == "ridge" or self.function.is_classifier
            ):
                raise InvalidInput("labels are for a solver that separates two classes")
            self._set("labels", pair)
        if (self.class_weight is not None or self.multinomial) and not self.is_classifier:
            raise InvalidInput("class_weight and multinomial are for a classifier")
        if isinstance(self.class_weight, Mapping):
            known = range(1000) if self.loss == "multinomial" else self.labels or (-1, 1)
            for label, factor in self.class_weight.items():
                if label not in known:
                    raise InvalidInput(f"class_weight has the key {label!r}, which is no label")
                require_positive(factor, "a class weight")
            self._set("class_weight", {float(k): float(v) for k, v in self.class_weight.items()})
        elif self.class_weight not in (None, "balanced", "balanced-rows"):
            raise InvalidInput(
                'class_weight must be "balanced", "balanced-rows" or a factor for each label, '
                f"not {self.class_weight!r}"
            )

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def function(self) -> Loss:
        """ℓ."""
        return LOSSES[self.loss] if isinstance(self.loss, str) else self.loss

    @property
    def is_classifier(self) -> bool:
        """Whether y holds classes."""
        return self.function.is_classifier or self.labels is not None

    @property
    def has_ridge(self) -> bool:
        """Whether there is a quadratic penalty, which makes w unique."""
        return self.penalty_factor > 0 and self.l1_ratio < 1

    @property
    def on_several_classes(self) -> Contract:
        """What holds for three or more classes, numbered from 0."""
        return replace(self, loss="multinomial", labels=None, multinomial=False)

    def translated(self, standard: Instance) -> Instance:
        """An instance with this library's λ and labels ±1, in the solver's conventions."""
        y = standard.y if self.labels is None else np.where(standard.y > 0, *self.labels[::-1])
        instance = replace(standard, y=y.astype(float))
        if not self.penalty_factor:
            return replace(instance, lam=0.0)
        lam = standard.lam / self._lam_per_parameter(self.row_weights(instance))
        return replace(instance, lam=1 / lam if self.takes_c else lam)

    def minimisation(self, instance: Instance) -> Minimisation:
        """What the solver has to minimise."""
        weights = self.row_weights(instance)
        lam = self._lam_per_parameter(weights) * (
            1 / instance.lam if self.takes_c else instance.lam
        )
        y = instance.y if self.labels is None else np.where(instance.y == self.labels[1], 1.0, -1.0)
        given = zip(self.bounds or NO_BOUNDS, NO_BOUNDS, strict=True)
        lower, upper = (free if end is None else end for end, free in given)
        return Minimisation(
            self.function,
            instance.X,
            y,
            weights,
            l2=lam * (1 - self.l1_ratio),
            l1=lam * self.l1_ratio,
            bounds=(lower, upper),
            intercept=self.intercept,
            b_penalty=float(self.penalised_intercept),
        )

    @np.errstate(all="ignore")
    def row_weights(self, instance: Instance) -> Floats:
        """The sample weights times the class weights."""
        ones = np.ones(len(instance.y))
        weights = ones if instance.sample_weight is None else instance.sample_weight
        if self.class_weight is None:
            return weights
        labels, classes = np.unique(instance.y, return_inverse=True)
        if isinstance(self.class_weight, Mapping):
            factors = np.array([self.class_weight.get(label, 1.0) for label in labels])
        else:
            totals = np.bincount(classes, weights if self.class_weight == "balanced" else ones)
            factors = np.where(totals > 0, totals.mean() / totals, 0.0)
        return np.asarray(weights * factors[classes])

    def _lam_per_parameter(self, weights: Floats) -> float:
        divisors = {False: 1.0, True: float(weights.sum()), "rows": len(weights)}
        return 2 * self.penalty_factor * divisors[self.mean_loss]

    def __str__(self) -> str:
        mean = {False: "", True: "/Σs", "rows": "/n"}[self.mean_loss]
        parts = [f"Σ s·{self.function.formula}{mean}{self._penalty_formula()}"]
        parts.append(f"with z = xᵀw{' + b' if self.intercept else ''}")
        if self.labels:
            parts[-1] += " and labels {:g}/{:g} for y = −1/+1".format(*self.labels)
        if self.bounds:
            lower, upper = (None if end is None else f"{end:g}" for end in self.bounds)
            parts.append(f"where {' ≤ '.join(filter(None, (lower, 'w', upper)))}")
        if self.class_weight:
            parts.append(f"with s times the class weights {self.plain()['class_weight']}")
        if self.multinomial:
            parts.append("and the multinomial loss for three or more classes")
        return ", ".join(parts)

    def _penalty_formula(self) -> str:
        squares, sizes, k = "‖w‖²", "‖w‖₁", self.penalised_intercept
        if k:
            squares, sizes = f"(‖w‖² + {k:g}·b²)", f"(‖w‖₁ + {math.sqrt(k):g}·|b|)"
        terms = {sizes: 2 * self.l1_ratio, squares: 1 - self.l1_ratio}
        return "".join(
            f" + {share * self.penalty_factor:g}·{term.replace(' 1·', ' ')}"
            + ("/C" if self.takes_c else "·λ")
            for term, share in terms.items()
            if share * self.penalty_factor
        )


def require_positive(value: object, name: str) -> None:
    """Refuse anything but a finite number above 0."""
    if not (isinstance(value, int | float | np.floating | np.integer) and 0 < value < math.inf):
        raise InvalidInput(f"{name} must be a positive number, not {value!r}")
