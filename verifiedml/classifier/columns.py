"""A pandas DataFrame's text and `category` columns as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from verifiedml.errors import InvalidInput
from verifiedml.numerics.arrays import Floats

_UNSEEN = -1


@dataclass(frozen=True)
class Columns:
    """`numbers[column][category]` stands for a category, in each column that has them."""

    numbers: dict[int, dict[Any, int]]

    @classmethod
    def of(cls, X: Any) -> "Columns":
        """Categories are numbered by their text, so the order of the rows changes nothing."""
        numbers = {}
        for place, column in enumerate(_columns(X) if is_mixed_frame(X) else []):
            if _has_categories(column):
                values = sorted(_factorised(column)[1], key=repr)
                numbers[place] = {value: number for number, value in enumerate(values)}
        return cls(numbers)

    def encode(self, X: Any) -> Floats:
        """X as a matrix, with NaN for what is missing."""
        if not hasattr(X, "iloc"):
            raise InvalidInput("X must be a DataFrame, as it had categories in training")
        encoded = np.empty(X.shape, order="F")
        for place, column in enumerate(_columns(X)):
            if place in self.numbers:
                codes, values = _factorised(column)
                _check_kind(column.name, values, self.numbers[place])
                table = [self.numbers[place].get(value, _UNSEEN) for value in values]
                # pandas gives a missing value the code −1.
                encoded[:, place] = np.array([*table, np.nan])[codes]
            else:
                encoded[:, place] = _floats(column)
        return encoded


def is_mixed_frame(X: Any) -> bool:
    """Whether X is a DataFrame with a column whose type is not one of numbers."""
    return hasattr(X, "iloc") and X.ndim == 2 and any(each.kind not in "biuf" for each in X.dtypes)


def _columns(X: Any) -> list[Any]:
    return [column for _, column in X.items()]


def _has_categories(column: Any) -> bool:
    if column.dtype.kind not in "OU":
        return False
    is_declared = column.dtype.name.startswith(("category", "str", "dictionary"))
    return is_declared or any(map(_is_text, column))


def _is_text(value: object) -> bool:
    return isinstance(value, str | bytes)


def _check_kind(name: object, values: list[Any], known: dict[Any, int]) -> None:
    """A file's reader may give 7 where training had "7". Every row would then count as unseen."""
    if values and known and set(map(_is_text, values)).isdisjoint(map(_is_text, known)):
        raise InvalidInput(
            f"column {name!r} has values such as {values[0]!r}, but had {next(iter(known))!r} in "
            "training; give it the same type"
        )


def _factorised(column: Any) -> tuple[Any, list[Any]]:
    """Each row's place in the list of values, and that list."""
    if column.dtype.name == "category":
        return column.array.codes, column.dtype.categories.tolist()
    try:
        codes, values = column.factorize()
    except TypeError as error:
        raise InvalidInput(f"column {column.name!r} cannot be read: {error}") from None
    return codes, values.tolist()


def _floats(column: Any) -> Floats:
    try:
        if column.dtype.kind in "mMc":
            raise TypeError(f"its type is {column.dtype}")
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"column {column.name!r} must hold numbers: {error}") from None
