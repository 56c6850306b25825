"""Sizes, scales and arrays.

Hypothesis spends longer on validating a new strategy than on drawing from it. So every strategy
here is built once, and none is built inside a draw.
"""

import math
from functools import cache

import numpy as np
from hypothesis import strategies as st

from verifiedml.numerics.arrays import Floats

# Larger arrays come from a seed alone: drawing them entry by entry is slow.
_MAX_DRAWN_ENTRIES = 24
# Below this many, Hypothesis must see each entry, to tell when it has drawn them all.
_MANY_ARRAYS = 2000
_MAX_BOUND_IN_A_BYTE = 15
_SEEDS = st.integers(0, 2**32 - 1)


@cache
def dimensions(*, smallest: int = 1, largest: int = 40) -> st.SearchStrategy[int]:
    """Mostly small, often the smallest, and sometimes large."""
    small = st.integers(smallest, min(smallest + 4, largest))
    return st.one_of(small, small.map(int), st.integers(max(smallest, largest // 2), largest))


@cache
def magnitudes(low: int, high: int) -> st.SearchStrategy[float]:
    """Positive numbers spread evenly over the decades from 10^low to 10^high."""
    decades = st.sampled_from(sorted(range(low, high), key=abs))
    return st.tuples(decades, st.floats(1, 10)).map(lambda pair: float(10.0 ** pair[0] * pair[1]))


@cache
def whole_arrays(*shape: int, bound: int = 3) -> st.SearchStrategy[Floats]:
    """Small whole numbers, so that ties, zeros and exact dependence are common."""
    size = math.prod(shape)
    if size > _MAX_DRAWN_ENTRIES:
        generators = _SEEDS.map(np.random.default_rng)
        return generators.map(lambda rng: rng.integers(-bound, bound + 1, shape).astype(float))
    if (2 * bound + 1) ** size < _MANY_ARRAYS or bound > _MAX_BOUND_IN_A_BYTE:
        return _filled(st.integers(-bound, bound), shape)
    # One draw of bytes costs as much as one integer, and each byte shrinks by itself.
    values = np.array(sorted(range(bound, -bound - 1, -1), key=abs), float)
    by_byte = values[np.arange(256) * len(values) // 256]
    return st.binary(min_size=size, max_size=size).map(
        lambda drawn: by_byte[np.frombuffer(drawn, np.uint8)].reshape(shape)
    )


@cache
def generic_arrays(*shape: int) -> st.SearchStrategy[Floats]:
    """Standard normal entries."""
    return _SEEDS.map(lambda seed: np.random.default_rng(seed).standard_normal(shape))


@cache
def arrays(*shape: int) -> st.SearchStrategy[Floats]:
    """Entries of size about 1: whole numbers, awkward doubles, or generic normal ones."""
    generic = generic_arrays(*shape)
    if math.prod(shape) > _MAX_DRAWN_ENTRIES:
        return whole_arrays(*shape) | generic
    return whole_arrays(*shape) | generic | _filled(st.floats(-2, 2), shape)


@cache
def nonzero_vectors(dimension: int) -> st.SearchStrategy[Floats]:
    """As `arrays`, with a largest entry of size about 1."""

    def lift(vector: Floats) -> Floats:
        largest = np.abs(vector).max()
        return (
            vector if largest >= 0.1 else vector / largest if largest else np.eye(1, dimension)[0]
        )

    return arrays(dimension).map(lift)


@cache
def orthogonal_matrices(dimension: int) -> st.SearchStrategy[Floats]:
    """The identity, or any rotation or reflection."""

    def generic(seed: int) -> Floats:
        q, r = np.linalg.qr(np.random.default_rng(seed).standard_normal((dimension, dimension)))
        return np.asarray(q * np.sign(r.diagonal()), dtype=float)

    return st.just(dimension).map(np.eye) | _SEEDS.map(generic)


def _filled(entries: st.SearchStrategy[float], shape: tuple[int, ...]) -> st.SearchStrategy[Floats]:
    return st.tuples(*[entries] * math.prod(shape)).map(
        lambda values: np.array(values, dtype=float).reshape(shape)
    )
