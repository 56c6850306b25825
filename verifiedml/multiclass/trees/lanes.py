"""Eight doubles at a time. Compiled, each function here is a vector instruction or a few.

A row of classes is too short for a compiler to vectorise a loop over it, so kernels ask for it.
Lanes also take + − * and /, with each other. Compiled code checks no bounds.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifiedml.numerics.arrays import Floats

LANES = 8
WORD = 32


def padded(columns: int) -> int:
    """The least width of whole lanes that holds so many columns."""
    return -(-columns // LANES) * LANES


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A matrix of zeros with padded rows, whose lanes never straddle two cache lines."""
    size = rows * padded(columns)
    spare = np.zeros(size + LANES)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + size].reshape(rows, padded(columns))


def load(matrix: Floats, row: int | np.uint32, column: int) -> Floats:
    return matrix[row, column : column + LANES].copy()


def store(matrix: Floats, row: int | np.uint32, column: int, lanes: Floats) -> None:
    matrix[row, column : column + LANES] = lanes


def prefetch(array: NDArray[Any], row: int) -> None:
    """Compiled, this starts to bring the beginning of a row into the cache."""


def take_flags(flags: NDArray[np.uint8], start: int) -> int:
    """`WORD` bytes as the bits of a number, which are set where they are not 0. They become 0."""
    bits = sum(1 << int(place) for place in np.flatnonzero(flags[start : start + WORD]))
    flags[start : start + WORD] = 0
    return bits


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def spread(value: float) -> Floats:
    return np.full(LANES, value)


def larger(first: Floats, second: Floats) -> Floats:
    return np.maximum(first, second)


def smaller(first: Floats, second: Floats) -> Floats:
    return np.minimum(first, second)


def total(lanes: Floats) -> float:
    return float(lanes.sum())


def largest(lanes: Floats) -> float:
    return float(lanes.max())
