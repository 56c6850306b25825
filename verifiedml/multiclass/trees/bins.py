"""Features as one byte each: the number of the bin that a value falls in."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verifiedml.errors import InvalidInput
from verifiedml.multiclass.stumps import between
from verifiedml.multiclass.trees.compiling import kernel, writable
from verifiedml.multiclass.trees.team import Team
from verifiedml.numerics.arrays import Floats, Integers, Mask, Numbers, finite_floats, whole_number

Codes: TypeAlias = NDArray[np.uint8]
# Unsigned, so that compiled code need not look out for negative indices.
Indices: TypeAlias = NDArray[np.uint32]

MAX_BINS = 255
OTHER, MISSING = 254, 255
_BLOCK_VALUES = 1 << 20
_LONG_COLUMN = 20_000
# A set of many rare categories, such as names, can fit any labels. So past the commonest few, a
# category needs some rows to get a bin of its own.
_FEW_CATEGORIES, _LEAST_ROWS = 16, 10


@dataclass(frozen=True, eq=False)
class Bins:
    """A value's code is the number of its feature's `edges` below it. Spare edges are infinite.

    A categorical feature's edges are its categories, and any other value has the code `OTHER`.
    """

    edges: Floats
    is_categorical: Mask

    @classmethod
    def of(
        cls,
        X: NDArray[Any],
        weights: Floats | None,
        max_bins: int,
        team: Team,
        categorical: Numbers = (),
        repeats: Integers | None = None,
    ) -> "Bins":
        """A bin for each value if there are few enough, and otherwise bins of equal weight.

        `repeats` is how many rows each row of X stands for. Both it and `weights` default to 1.
        """
        if whole_number(max_bins, "max_bins", 2) > MAX_BINS:
            raise InvalidInput(f"max_bins must be at most {MAX_BINS}, not {max_bins}")
        edges = np.full((X.shape[1], MAX_BINS), np.inf)
        columns = finite_floats(categorical, "categorical", 1)
        if not np.isin(columns, np.arange(X.shape[1])).all():
            raise InvalidInput(f"categorical must list columns from 0 to {X.shape[1] - 1}")
        is_categorical = np.isin(np.arange(X.shape[1]), columns)

        def fill(start: int, stop: int) -> None:
            for feature in range(start, stop):
                column = X[:, feature].astype(float)
                if is_categorical[feature]:
                    found = _commonest(*_tally(column, repeats), int(max_bins))
                else:
                    found = _edges(*_tally(column, weights), int(max_bins))
                edges[feature, : len(found)] = found

        # Short columns spend their time in the interpreter, where threads only wait on each other.
        team.share(fill, X.shape[1], X.size if len(X) > _LONG_COLUMN else 0)
        return cls(edges, is_categorical)

    def encode(self, X: NDArray[Any], team: Team) -> Codes:
        """The codes of X, with `MISSING` for NaN."""
        if X.shape[1] != len(self.edges):
            raise InvalidInput(f"X has {X.shape[1]} columns, but had {len(self.edges)} in training")
        tables = writable(self.edges), writable(self.is_categorical)
        codes = np.empty(X.shape, np.uint8)
        rows = max(_BLOCK_VALUES // X.shape[1], 1)
        for start in range(0, len(X), rows):
            # Copied by blocks, X of any type and layout needs one kernel and little memory.
            block = np.array(X[start : start + rows], dtype=float, order="C")
            team.share(_encode, len(block), 4 * block.size, block, *tables, codes[start:])
        return codes


def _tally(column: Floats, weights: NDArray[Any] | None) -> tuple[Floats, NDArray[Any]]:
    """The values in order, and the weight of each."""
    present = ~np.isnan(column)
    if weights is None:
        return np.unique(column[present], return_counts=True)
    values, which = np.unique(column[present], return_inverse=True)
    return values, np.bincount(which, weights[present])


def _commonest(values: Floats, rows: NDArray[Any], max_bins: int) -> Floats:
    """The categories that get a bin of their own. The last bin is for all others."""
    count = min(max(np.count_nonzero(rows >= _LEAST_ROWS), _FEW_CATEGORIES), max_bins - 1)
    return np.sort(values[np.argsort(-rows, kind="stable")[:count]])


def _edges(values: Floats, mass: NDArray[Any], max_bins: int) -> Floats:
    if len(values) <= max_bins:
        return between(values[:-1], values[1:])
    # A value that fills many bins by itself, such as 0, leaves all but one to the other values.
    heaviest = np.sort(np.partition(mass, -max_bins)[-max_bins:])[::-1]
    shares = (mass.sum() - heaviest.cumsum() + heaviest) / np.arange(max_bins, 0, -1)
    below = np.minimum(mass, shares[np.argmax(heaviest <= shares)]).cumsum()
    lasts = np.searchsorted(below, below[-1] * np.arange(1, max_bins) / max_bins)
    lasts = np.unique(np.minimum(lasts, len(values) - 2))
    return between(values[lasts], values[lasts + 1])


@kernel
def _encode(
    start: int, stop: int, X: Floats, edges: Floats, is_categorical: Mask, codes: Codes
) -> None:
    for row in range(start, stop):
        for feature in range(X.shape[1]):
            value, code = X[row, feature], 0
            for level in range(8):
                step = 128 >> level
                code += step * (edges[feature, code + step - 1] < value)
            if is_categorical[feature] and edges[feature, code] != value:
                code = OTHER
            codes[row, feature] = code if value == value else MISSING
