"""Every rounding-error bound, against exact arithmetic."""

import operator

import mpmath
import numpy as np
import pytest
from enclosing import holds, wide_holds
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import exact
from scipy import sparse

from verifiedml.numerics import products
from verifiedml.numerics.balls import Ball, norm_bounds
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.elementary import DECAY_ERROR, decay, softplus
from verifiedml.numerics.products import Design
from verifiedml.numerics.semidefinite import semidefinite_rank
from verifiedml.numerics.sparse_rationals import SparseRationals
from verifiedml.numerics.wide import Wide

doubles = st.floats(-1e150, 1e150)
radii = st.just(0.0) | st.floats(0, 1e150)
sides = st.sampled_from([-1, 1])


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul])
@given(doubles, radii, sides, doubles, radii, sides)
def test_balls_hold_their_corners(operation, a, a_rad, a_side, b, b_rad, b_side):
    value = operation(exact(a) + a_side * exact(a_rad), exact(b) + b_side * exact(b_rad))
    ball = operation(Ball(a, a_rad), Ball(b, b_rad))
    assert holds(ball, value)
    assert exact(ball.lower) <= value <= exact(ball.upper)
    assert exact(ball.smallest) <= abs(value) <= exact(ball.largest)


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=8))
def test_norms_and_sums(entries):
    vector = np.array(entries)
    low, high = exact(norm_bounds(vector))
    assert low**2 <= exact(vector) @ exact(vector) <= high**2
    assert holds(Ball(vector).sum(), exact(vector).sum())
    assert wide_holds(Wide(0.0).plus(*entries), exact(vector).sum())


@st.composite
def awkward_arrays(draw, *shape):
    """Full mantissas, all of one sign or not, over no decades or hundreds."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    values = rng.uniform(draw(st.sampled_from([-1, 0.99])), 1, shape)
    values *= rng.random(shape) < draw(st.sampled_from([1, 0.4]))
    spread = draw(st.sampled_from([0, 5, 60, 400]))
    exponents = rng.integers(-spread, spread + 1, shape[-1:] if draw(st.booleans()) else shape)
    return np.ldexp(values, exponents + draw(st.sampled_from([0, 0, -650])))


@settings(max_examples=300)
@given(st.data(), st.integers(1, 70), st.integers(1, 33), st.integers(1, 3), st.booleans())
def test_products(data, rows, features, depth, is_sparse):
    X = data.draw(awkward_arrays(rows, features))
    point, vector = data.draw(awkward_arrays(features + 1)), data.draw(awkward_arrays(rows))
    low = data.draw(st.sampled_from([0, 2.0**-54, 0.3]))
    is_rounded = data.draw(st.booleans())
    Z = exact(np.column_stack([X, np.ones(rows)]))
    Z[:, :-1] *= 1 + exact(2.0**-54 * is_rounded)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "_BLOCK", 64)  # several blocks
        design = Design(sparse.csr_array(X) if is_sparse else X, rounded=is_rounded)
        truth = Z @ (exact(point) + exact(point * low))
        assert wide_holds(design.times_accurately(Wide(point, point * low), depth), truth)
        some = np.arange(0, rows, 3)
        assert wide_holds(
            design.times_accurately(Wide(point, point * low), depth, some), truth[some]
        )
        truth = (exact(vector) + exact(vector * low)) @ Z
        assert wide_holds(design.transposed_times(Wide(vector, vector * low), depth), truth)
    assert holds(design.times(Ball(point)), Z @ exact(point))


@given(st.data(), st.integers(1, 30), st.integers(1, 4), st.booleans())
def test_gram(data, rows, features, is_sparse):
    X, roots = data.draw(awkward_arrays(rows, features)), np.abs(data.draw(awkward_arrays(rows)))
    with np.errstate(all="ignore"):
        gram = Design(sparse.csr_array(X) if is_sparse else X).gram_ball(roots)
    weighted = exact(np.column_stack([X, np.ones(rows)])) * exact(roots)[:, None]
    finite = np.isfinite(gram.rad) & np.isfinite(gram.mid)
    assert holds(Ball(gram.mid[finite], gram.rad[finite]), (weighted.T @ weighted)[finite])


@given(st.data(), st.integers(1, 30), st.integers(1, 4), st.booleans())
def test_mean_sizes(data, rows, features, is_sparse):
    X, weights = data.draw(awkward_arrays(rows, features)), abs(data.draw(awkward_arrays(1, rows)))
    with np.errstate(all="ignore"):
        sizes = Design(sparse.csr_array(X) if is_sparse else X).mean_sizes(weights)
    if weights.any():
        assert holds(Ball(0 * sizes, sizes), exact(weights) @ exact(X) / exact(weights).sum())


def test_no_mean_where_the_weights_overflow():
    with np.errstate(all="ignore"):
        assert np.isnan(Design(np.ones((2, 1))).mean_sizes(np.full((1, 2), 1e308))).all()


def test_accurate_products_see_through_cancellation():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4000, 30))
    point = np.append(rng.standard_normal(30), 0.5)
    assert Design(X).times_accurately(Wide(point), 2).rad.max() < 1e-27
    assert Design(X).transposed_times(Wide(X[:, 0]), 1).rad.max() < 1e-15


@given(st.floats(0, 700) | st.floats(0, 1))
def test_decay(t):
    with mpmath.workdps(40):
        assert abs(decay(np.array([t]))[0] / mpmath.exp(-t) - 1) <= DECAY_ERROR


@given(st.floats(-1e4, 1e4) | st.floats(-3, 3))
def test_softplus_catches_a_wrong_logarithm(t):
    with pytest.MonkeyPatch.context() as patch, mpmath.workdps(40):
        truth = mpmath.log1p(mpmath.exp(t))
        right = softplus(Ball(np.array([t])))
        patch.setattr(np, "log1p", lambda x: x)
        for ball in (right, softplus(Ball(np.array([t])))):
            assert abs(ball.mid[0] - truth) <= ball.rad[0]
    assert right.rad[0] < 1e-13 * (1 + abs(t))


@given(st.integers(0, 2**32 - 1), st.integers(1, 5), st.integers(0, 20))
def test_the_diagonal_floor_is_below_the_matrix(seed, size, decades):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.standard_normal((size, size)))[0]
    matrix = rotation * np.logspace(0, -decades, size) @ rotation.T
    scale = 10 ** rng.uniform(-50, 50, size)
    matrix = (matrix + matrix.T) * np.outer(scale, scale)
    floor = diagonal_floor(Ball(matrix))
    if floor is None:
        assert decades > 10
    else:
        leading = exact(matrix) - exact(np.diag(floor))
        while len(leading):
            assert leading[0, 0] > 0
            leading = leading[1:, 1:] - np.outer(leading[0, 1:], leading[0, 1:]) / leading[0, 0]


def test_no_floor_where_the_ball_holds_a_singular_matrix():
    assert diagonal_floor(Ball(np.array([[1, 0.9], [0.9, 1]]), 0.06)) is None


@pytest.mark.parametrize(
    ("matrix", "rank"),
    [
        ([[0, 0], [0, 0]], 0),
        ([[0, 1], [1, 0]], None),
        ([[0, 0], [0, -1]], None),
        ([[1, 2], [2, 4]], 1),
    ],
)
def test_semidefinite_rank(matrix, rank):
    assert semidefinite_rank(SparseRationals.symmetric_part(exact(matrix))) == rank
