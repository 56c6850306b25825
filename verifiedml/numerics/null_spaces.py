"""Guesses at the null space of a nearly singular matrix. Not trusted: callers check them."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq

from verifiedml.numerics.arrays import Integers, Matrix, shifted
from verifiedml.numerics.exact import Rationals, fraction, nearest_floats, rationals
from verifiedml.numerics.factors import cholesky
from verifiedml.numerics.sparse_rationals import SparseRationals

MAX_NULLITY = 16
# An eigenvalue below this, beside a diagonal of 1, is too near zero for doubles.
_NEGLIGIBLE = 1e-11
_INVERSE_ITERATIONS = 4
_REFINEMENTS = 5


@np.errstate(all="ignore")
def dependent_indices(matrix: Matrix) -> Integers | None:
    """A few rows and columns without which a semidefinite matrix is well conditioned."""
    from scipy.linalg import qr

    scale = 1 / np.sqrt(matrix.diagonal())
    scaled = (matrix * scale * scale[:, None]).tocsr()
    is_finite = np.isfinite(scale).all() and np.isfinite(scaled.data).all()
    factor = cholesky(shifted(scaled, _NEGLIGIBLE)) if is_finite else None
    if factor is None:
        return None
    basis = np.random.default_rng(0).normal(size=(len(scale), MAX_NULLITY + 1))
    for _ in range(_INVERSE_ITERATIONS):
        basis = np.linalg.qr(factor.solve(basis))[0]
    eigenvalues, rotation = np.linalg.eigh(basis.T @ (scaled @ basis))
    nearly_null = basis @ rotation[:, eigenvalues < _NEGLIGIBLE]
    count = nearly_null.shape[1]
    if count > MAX_NULLITY:
        return None
    return np.asarray(qr(nearly_null.T, mode="r", pivoting=True)[1][:count], dtype=np.intp)


def extensions(matrix: SparseRationals, kept: Integers, dependent: Integers) -> Iterator[Rationals]:
    """Ever better vectors z with (Az)[kept] = 0, as rows, each with a 1 at one dependent index.

    Only their entries at `kept` are returned. One that looks like a row of simple fractions is
    rounded to those, since nothing but the exact null vector proves that there is one.
    """
    factor = cholesky(matrix.ball.mid[kept][:, kept])
    vectors = np.full((len(dependent), matrix.size), fmpq(0))
    vectors[np.arange(len(dependent)), dependent] = fmpq(1)
    for _ in range(_REFINEMENTS):
        residuals = nearest_floats(np.array([matrix.times(z)[kept] for z in vectors]))
        steps = None if factor is None else factor.solve(residuals.T).T
        if steps is None or not np.isfinite(steps).all():
            return
        vectors[:, kept] -= rationals(steps, "a step")
        # What is left of the error is far below the last step.
        errors = 1e-4 * np.abs(steps).max(axis=1)
        yield np.array(list(map(_simplified, vectors[:, kept], errors)))


def _simplified(vector: Rationals, error: float) -> Rationals:
    """The fractions within `error` of `vector` that have a small common denominator, if any."""
    largest, denominator = int(0.1 / math.sqrt(error)) if error else 0, 1
    tolerance = fmpq(*Fraction(error).as_integer_ratio())
    for entry in vector:
        multiple = entry * denominator
        if abs(multiple - multiple.round()) > tolerance * denominator:
            factor = fraction(multiple).limit_denominator(largest // denominator or 1).denominator
            multiple, denominator = multiple * factor, denominator * factor
            if abs(multiple - multiple.round()) > tolerance * denominator:
                return vector
    return np.array([fmpq((entry * denominator).round(), denominator) for entry in vector])
