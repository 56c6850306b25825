"""How trees are grown and boosted."""

from dataclasses import dataclass
from numbers import Real
from typing import get_args

from verifiedml.errors import InvalidInput
from verifiedml.multiclass.boosting import Variant
from verifiedml.numerics.arrays import whole_number


@dataclass(frozen=True)
class Settings:
    """The checked arguments of `tree_rounds` of the same names."""

    variant: Variant
    max_depth: int
    learning_rate: float
    max_features: int | None
    subsample: float | None

    def __post_init__(self) -> None:
        if self.variant not in get_args(Variant):
            raise InvalidInput(f'variant must be "newton", "gd" or "cd", not {self.variant!r}')
        whole_number(self.max_depth, "max_depth", 1)
        share(self.learning_rate, "learning_rate")
        if self.max_features is not None:
            whole_number(self.max_features, "max_features", 1)
        if self.subsample is not None:
            share(self.subsample, "subsample")


def share(value: object, name: str) -> float:
    """`value` as a float in (0, 1]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InvalidInput(f"{name} must be a number above 0 and at most 1, not {value!r}")
    return float(value)
