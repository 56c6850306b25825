"""Features as one byte each: the number of the bin that a value falls in."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verifiedml.errors import InvalidInput
from verifiedml.multiclass.stumps import between
from verifiedml.multiclass.trees.compiling import kernel, writable
from verifiedml.multiclass.trees.team import Team
from verifiedml.numerics.arrays import Floats, whole_number

Codes: TypeAlias = NDArray[np.uint8]
# Unsigned, so that compiled code need not look out for negative indices.
Indices: TypeAlias = NDArray[np.uint32]

MAX_BINS = 255
MISSING = 255
_BLOCK_VALUES = 1 << 20
_LONG_COLUMN = 20_000


@dataclass(frozen=True, eq=False)
class Bins:
    """A value's code is the number of its feature's `edges` below it. Spare edges are infinite."""

    edges: Floats

    @classmethod
    def of(cls, X: NDArray[Any], weights: Floats | None, max_bins: int, team: Team) -> "Bins":
        """A bin for each value if there are few enough, and otherwise bins of equal weight."""
        if whole_number(max_bins, "max_bins", 2) > MAX_BINS:
            raise InvalidInput(f"max_bins must be at most {MAX_BINS}, not {max_bins}")
        edges = np.full((X.shape[1], MAX_BINS), np.inf)

        def fill(start: int, stop: int) -> None:
            for feature in range(start, stop):
                found = _edges(X[:, feature].astype(float), weights, int(max_bins))
                edges[feature, : len(found)] = found

        # Short columns spend their time in the interpreter, where threads only wait on each other.
        team.share(fill, X.shape[1], X.size if len(X) > _LONG_COLUMN else 0)
        return cls(edges)

    def encode(self, X: NDArray[Any], team: Team) -> Codes:
        """The codes of X, with `MISSING` for NaN."""
        if X.shape[1] != len(self.edges):
            raise InvalidInput(f"X has {X.shape[1]} columns, but had {len(self.edges)} in training")
        edges = writable(self.edges)
        codes = np.empty(X.shape, np.uint8)
        rows = max(_BLOCK_VALUES // X.shape[1], 1)
        for start in range(0, len(X), rows):
            # Copied by blocks, X of any type and layout needs one kernel and little memory.
            block = np.array(X[start : start + rows], dtype=float, order="C")
            team.share(_encode, len(block), 4 * block.size, block, edges, codes[start:])
        return codes


def _edges(column: Floats, weights: Floats | None, max_bins: int) -> Floats:
    present = ~np.isnan(column)
    if weights is None:
        values, mass = np.unique(column[present], return_counts=True)
    else:
        values, which = np.unique(column[present], return_inverse=True)
        mass = np.bincount(which, weights[present])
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
def _encode(start: int, stop: int, X: Floats, edges: Floats, codes: Codes) -> None:
    for row in range(start, stop):
        for feature in range(X.shape[1]):
            value, code = X[row, feature], 0
            for level in range(8):
                step = 128 >> level
                code += step * (edges[feature, code + step - 1] < value)
            codes[row, feature] = code if value == value else MISSING
