"""An estimator's settings as exact numbers, and the refusal of those that cannot be stated."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NoReturn, TypeVar

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Numbers
from verifiedml.numerics.exact import fraction, rational, rationals

BY_HAND = "If a vml.Learner can state its objective, certify that with the model's w and b"

Meaning = TypeVar("Meaning")


@dataclass(frozen=True, eq=False)
class EstimatorSettings:
    """An estimator, with what its penalty's scale may depend on.

    Attributes:
        total_weight: the sum of the sample weights.
        output: which entry to read of a setting that has one for each output.
    """

    estimator: Any
    rows: int = 1
    total_weight: Fraction = Fraction(1)
    output: int = 0

    def get(self, name: str, default: Any = None) -> Any:
        """A setting that some classes or releases lack."""
        value = getattr(self.estimator, name, default)
        return default if is_deprecated(value) else value

    def entry(self, name: str) -> Any:
        """A setting, or this output's entry of it."""
        values = np.ravel(getattr(self.estimator, name)).tolist()
        return values[self.output if len(values) > 1 else 0]

    def number(self, name: str) -> Fraction:
        """A strength or a share, exactly."""
        number = fraction(rational(self.entry(name), name))
        if number < 0:
            self.refuse(name, "it is negative", "Refit with a positive number")
        return number

    def inverse(self, name: str) -> Fraction:
        """1/C."""
        if self.entry(name) == np.inf:
            return Fraction(0)
        if not (number := self.number(name)):
            self.refuse(name, "it has no loss", "Refit with a positive number")
        return 1 / number

    def choice(self, name: str, meanings: Mapping[Any, Meaning]) -> Meaning:
        """What the setting's value means, if it is one of these."""
        value = getattr(self.estimator, name)
        if value not in meanings:
            advice = f"Refit with {name}={' or '.join(map(repr, meanings))}"
            self.refuse(name, "that is another objective", advice)
        return meanings[value]

    def require(self, name: str, *allowed: object) -> None:
        """Refuse any other value."""
        self.choice(name, dict.fromkeys(allowed))

    def require_defaults(self, kind: type, known: Collection[str]) -> None:
        """Every argument of this class that is not `known` must have its default."""
        for name, parameter in inspect.signature(kind).parameters.items():
            default = parameter.default
            value = getattr(self.estimator, name, default)
            is_default = value is default or (np.isscalar(value) and value == default)
            if name not in known and not is_default:
                self.refuse(name, "it may change the objective", f"Refit with {name}={default!r}")

    def refuse(self, name: str, why: str, advice: str = BY_HAND) -> NoReturn:
        """Name the setting, and the next step."""
        shown = f"{type(self.estimator).__name__}({name}={getattr(self.estimator, name)!r:.60})"
        raise InvalidInput(f"{shown} is not supported: {why}. {advice}")


def library_of(kind: type) -> str:
    """The package that defines a class."""
    return kind.__module__.partition(".")[0]


def is_deprecated(value: object) -> bool:
    """Whether this is what scikit-learn puts in a setting that is on its way out, and unused."""
    return isinstance(value, str) and value == "deprecated"


def fitted(estimator: Any, attribute: str) -> Any:
    """An attribute that `fit` sets."""
    if not hasattr(estimator, attribute):
        raise InvalidInput(f"this {type(estimator).__name__} is not fitted; call its fit first")
    return getattr(estimator, attribute)


def fractions(values: Numbers, name: str) -> Numbers:
    """An array of Fractions, so that products with it are exact."""
    return np.vectorize(fraction, otypes=[object])(rationals(values, name))
