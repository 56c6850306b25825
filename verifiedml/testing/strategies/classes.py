"""Codewords, class probabilities and predictions."""

from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from verifiedml.multiclass import simplex_codewords
from verifiedml.numerics.arrays import Floats
from verifiedml.testing.strategies.numbers import (
    arrays,
    dimensions,
    magnitudes,
    orthogonal_matrices,
    whole_arrays,
)

_KINDS = st.sampled_from(["simplex", "any", "subspace"])
_LEADS = st.just(0.0) | magnitudes(-1, 4)


def class_counts(*, largest: int = 16) -> st.SearchStrategy[int]:
    """M: mostly small, often 2, and sometimes large."""
    return dimensions(smallest=2, largest=largest)


@cache
@st.composite
def simplices(draw: st.DrawFn, classes: int, *, dimension: int | None = None) -> Floats:
    """A regular simplex in any orientation, in ℝ^(M−1) or a larger space."""
    rotation = draw(orthogonal_matrices(dimension or classes - 1))
    return simplex_codewords(classes) @ rotation[: classes - 1]


@cache
@st.composite
def codeword_sets(draw: st.DrawFn, classes: int, *, dimension: int | None = None) -> Floats:
    """M unit vectors: a simplex, generic ones, or ones in a subspace. They may coincide."""
    if dimension is None:
        dimension = draw(_code_lengths(classes))
    kind = draw(_KINDS)
    if kind == "simplex" and dimension >= classes - 1:
        return draw(simplices(classes, dimension=dimension))
    if kind == "subspace":
        rank = draw(st.integers(1, dimension))
        flat = _unit_rows(draw(whole_arrays(classes, rank)))
        return flat @ draw(orthogonal_matrices(dimension))[:rank]
    return _unit_rows(draw(arrays(classes, dimension)))


@cache
@st.composite
def probability_vectors(draw: st.DrawFn, classes: int, *, zeros: bool = False) -> Floats:
    """Class probabilities: even, uneven, or some as small as 1e-12; with `zeros`, or exactly 0."""
    mass = np.exp(draw(arrays(classes)))
    rare = draw(_few_of(classes))
    for index in sorted(rare):
        mass[index] = 0.0 if zeros and draw(st.booleans()) else draw(magnitudes(-12, 0))
    return np.asarray(mass / mass.sum())


@cache
@st.composite
def labelled_predictions(draw: st.DrawFn) -> dict[str, Any]:
    """`codewords`, and for some rows their `labels` and current predictions `f`."""
    codewords = draw(codeword_sets(draw(class_counts())))
    classes, dimension = codewords.shape
    rows = draw(st.integers(1, 8))
    labels = draw(st.lists(st.integers(0, classes - 1), min_size=rows, max_size=rows))
    f = draw(arrays(rows, dimension)) * draw(magnitudes(-3, 1)) / np.sqrt(dimension)
    # Late in boosting, the rows are right by a wide margin.
    f += draw(_LEADS) * codewords[labels]
    return {"codewords": codewords, "labels": np.array(labels), "f": f}


@cache
def _code_lengths(classes: int) -> st.SearchStrategy[int]:
    return st.just(classes - 1) | st.integers(1, classes + 2)


@cache
def _few_of(classes: int) -> st.SearchStrategy[set[int]]:
    return st.sets(st.integers(0, classes - 1), max_size=min(2, classes - 1))


def _unit_rows(rows: Floats) -> Floats:
    largest = np.abs(rows).max(axis=1, keepdims=True)
    scaled = np.where(
        largest > 0, rows / np.where(largest > 0, largest, 1), np.eye(1, rows.shape[1])
    )
    return np.asarray(scaled / np.linalg.norm(scaled, axis=1, keepdims=True))
