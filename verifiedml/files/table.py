"""What each data reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifiedml.numerics.arrays import Floats, Matrix

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "<na>"})


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """What the model says about its data, and the choices that a file can leave open.

    Attributes:
        names: the features' names, in the order of w, if the model has them.
        label, weights: a column's name, or its number from 1.
        positive: the label that means +1.
        decimal: "." or ",".
    """

    features: int
    is_classifier: bool
    names: Sequence[str] | None = None
    label: str | None = None
    weights: str | None = None
    positive: str | None = None
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Features, labels that are numbers or else words, and each row's number in the file."""

    X: Matrix
    labels: Sequence[float | str]
    rows: Sequence[int]
    weights: Floats | None = None
