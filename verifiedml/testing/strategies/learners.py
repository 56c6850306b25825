"""Penalty matrices, teaching targets and training sets."""

import math
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from verifiedml.linear import Learner
from verifiedml.linear.losses import LossName
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.exact import fraction
from verifiedml.teaching import TAU_MAX, logistic_capacity
from verifiedml.teaching.target import Target
from verifiedml.testing.strategies.numbers import (
    arrays,
    dimensions,
    magnitudes,
    nonzero_vectors,
    orthogonal_matrices,
    whole_arrays,
)

_PENALTY_KINDS = st.sampled_from(["identity", "diagonal", "full"])
_LENGTHS = st.just(1.0) | magnitudes(-6, 6)
_PLACES = st.sampled_from(["anywhere", "at a step", "beside a step"])
_NUDGES = st.integers(-3, 3)
_INTERCEPTS = st.integers(-2, 2).map(float) | st.floats(-20, 20)


@cache
@st.composite
def definite_penalties(draw: st.DrawFn, dimension: int) -> Floats | None:
    """A ≻ 0: None for the identity, a diagonal, or a full matrix, of condition up to about 1e4."""
    kind = draw(_PENALTY_KINDS)
    if kind == "identity":
        return None
    spectrum = 10 ** np.clip(draw(arrays(dimension)), -2, 2)
    if kind == "diagonal" or dimension > 12:
        return np.asarray(spectrum)
    rotation = draw(orthogonal_matrices(dimension))
    matrix = rotation * spectrum @ rotation.T
    return np.asarray(matrix + matrix.T) / 2


@cache
@st.composite
def semidefinite_penalties(draw: st.DrawFn, dimension: int) -> Floats:
    """A = BᵀB in whole numbers, of any rank from 0 up, so that a singular one is exactly so."""
    factor = draw(whole_arrays(draw(st.integers(0, dimension)), dimension, bound=2))
    return factor.T @ factor


@cache
@st.composite
def teaching_targets(draw: st.DrawFn, loss: LossName, *, intercept: bool) -> dict[str, Any]:
    """`lam`, `penalty`, a nonzero `w` and, with an intercept, `b`.

    ‖w‖ spans twelve decades. In two draws of three, Λ = λ‖w‖²_A is at a place where the teaching
    dimension steps, or within a few units in the last place of it.
    """
    dimension = draw(dimensions())
    w = draw(nonzero_vectors(dimension)) * draw(_LENGTHS)
    penalty = draw(definite_penalties(dimension))
    squared_norm = fraction(Target.of(Learner(loss, penalty=penalty), w, None).squared_norm)

    place = draw(_PLACES)
    if place == "anywhere":
        lam: float | Fraction = float(Fraction(draw(magnitudes(-4, 1))) / squared_norm)
    else:
        lam = Fraction(draw(_steps(loss, intercept))) / squared_norm
    if place == "beside a step":
        lam = float(lam) + draw(_NUDGES) * math.ulp(lam)

    instance = {"lam": lam, "penalty": penalty, "w": w}
    if intercept:
        instance["b"] = draw(_INTERCEPTS)
    return instance


@cache
@st.composite
def training_sets(
    draw: st.DrawFn, loss: LossName, rows: int, dimension: int, *, both_classes: bool = False
) -> tuple[Floats, Floats]:
    """(X, y) with entries of size about 1. A classifier's labels are ±1."""
    X = draw(arrays(rows, dimension))
    if loss == "ridge":
        return X, draw(arrays(rows))
    y = np.where(draw(whole_arrays(rows)) >= 0, 1.0, -1.0)
    if both_classes:
        y[:2] = 1.0, -1.0
    return X, y


@cache
def _steps(loss: LossName, intercept: bool) -> st.SearchStrategy[float]:
    items = st.integers(1, 6) | st.integers(1, 40)
    if loss != "logistic":
        return items
    multiples = items.map(lambda count: count * TAU_MAX)
    if not intercept:
        return multiples
    return multiples | items.map(lambda count: logistic_capacity(count + 1))
