"""Rounding-error bounds hold where the errors all fall one way, and are of the size of rounding."""

import math
import operator
import tracemalloc
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from enclosing import holds, wide_holds
from oracles import exact
from scipy import sparse

from verifiedml.numerics import balls, products
from verifiedml.numerics.balls import Ball, above, below, gamma, norm_bounds, sum_above
from verifiedml.numerics.definite import diagonal_floor
from verifiedml.numerics.elementary import DECAY_ERROR, decay, softplus
from verifiedml.numerics.products import Design
from verifiedml.numerics.semidefinite import semidefinite_rank
from verifiedml.numerics.sparse_rationals import SparseRationals
from verifiedml.numerics.wide import Wide

U, LEAST_NORMAL = Fraction(1, 2**53), 2.0**-1022
each_storage = pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])


@pytest.mark.parametrize("size", [0.0, LEAST_NORMAL, 1e-300, 1.0, 1.999, 1e300])
def test_above_and_below_allow_for_eight_roundings_or_underflows(size):
    for loss in (Fraction(size) * ((1 + U) ** 8 - 1), 7 * Fraction(LEAST_NORMAL)):
        assert Fraction(size) + loss <= above(size) <= size * (1 + 1e-14) + 1e-306
        assert max(Fraction(size) - loss, 0) >= below(size) >= size * (1 - 1e-14) - 1e-306


def test_below_is_never_negative_or_infinite():
    assert below(-1.0) == below(math.nan) == 0
    assert 1e307 < below(math.inf) < math.inf


@pytest.mark.parametrize("terms", [1, 2, 1000, 10**12])
def test_gamma_is_the_classical_bound(terms):
    assert terms * U / (1 - terms * U) <= gamma(terms) <= 1.02 * (terms + 2) * U


def test_sums_whose_every_addition_rounds_down():
    """numpy keeps eight running sums in a block of 128, and each loses all its small terms."""
    sizes = np.append(np.ones(8), np.full(120, 2.0**-53))
    assert exact(sizes).sum() <= exact(sum_above(sizes)) <= exact(8 + 1e-12)
    for sign in (1, -1):
        total = Ball(sign * sizes).sum()
        assert holds(total, sign * exact(sizes).sum())
        assert total.rad < 1e-12
    assert sum_above(np.zeros(3)) == 0
    assert Ball(np.array([1.0, -1.0]), np.array([0.25, 0.5])).sum().rad == pytest.approx(0.75)


def test_a_long_norm_whose_additions_round_down():
    vector = np.append(np.ones(64), np.full(2**16, 2.0**-27))
    low, high = map(Fraction, norm_bounds(vector))
    assert low**2 <= 64 + Fraction(2**16, 2**54) <= high**2 < low**2 * (1 + 1e-10)
    low, _ = norm_bounds(np.append(np.ones(64), np.full(2**16, 1.5 * 2.0**-27)))
    assert Fraction(low) ** 2 <= 64 + Fraction(9 * 2**14, 2**54)


def test_norms_at_the_ends_of_the_range():
    assert norm_bounds(np.zeros(2)) == norm_bounds(np.zeros(0)) == (0, 0)
    assert norm_bounds(np.array([np.inf])) == norm_bounds(np.array([np.nan])) == (0, math.inf)
    for unit in (1e-200, 1.0, 1e200):
        assert np.array(norm_bounds(np.array([-3, -4]) * unit)) / unit == pytest.approx([5, 5])


def test_powers_of_two_are_the_next_ones_and_can_be_inverted():
    sizes = np.array([0.75, 1, 3, 1e-290, 1e300])
    powers = balls.power_of_two_above(sizes)
    assert np.all((sizes < powers) & (powers <= 2 * sizes) & (np.frexp(powers)[0] == 0.5))
    assert LEAST_NORMAL <= balls.power_of_two_above(0.0) < 1e-300
    assert np.isnan(balls.power_of_two_above(2.0**1022))


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.matmul])
def test_a_ball_is_no_wider_than_its_corners_and_rounding(operation):
    for a, b, a_rad, b_rad in product((-0.1, 3.3), (-7.7, 0.3), (0, 0.25), (0, 0.125)):
        ball = operation(Ball(np.array([[a]]), a_rad), Ball(np.array([[b]]), b_rad))
        corners = [
            operation(exact([[a]]) + exact(i * a_rad), exact([[b]]) + exact(j * b_rad))
            for i, j in product((-1, 1), repeat=2)
        ]
        needed = max(abs(corner - exact(ball.mid)).item() for corner in corners)
        assert needed <= exact(ball.rad).item() <= needed + exact(2e-14).item()
        mid, rad = ball.mid.item(), ball.rad.item()
        ends = [end.item() for end in (ball.lower, ball.upper, ball.smallest, ball.largest)]
        assert ends == pytest.approx([mid - rad, mid + rad, max(abs(mid) - rad, 0), abs(mid) + rad])


@pytest.mark.parametrize("value", [Fraction(1, 3), -1 - U, Fraction(1, 10**330), -(10**30) - 1])
def test_a_rounded_ball_holds_what_was_rounded(value):
    ball = Ball.rounded(float(value))
    assert holds(ball, exact(value))
    assert ball.rad <= 1.2e-16 * abs(ball.mid) + 1e-306
    assert ball.lower <= value <= ball.upper


@pytest.mark.parametrize("sign", [1, -1])
def test_a_matrix_product_whose_additions_round_down(sign):
    row = sign * np.append(np.ones(64), np.full(4096, 2.0**-53))
    total, ones = sign * exact(64 + 2.0**-41), np.ones(len(row))
    assert holds(Ball(row[None]) @ Ball(ones), total)
    assert holds(Ball(ones) @ Ball(row[:, None]), total)
    assert holds(Ball(np.zeros((1, len(row))), np.abs(row)) @ Ball(ones), total)
    scores = Design(sparse.csr_array(ones[None])).times(Ball(np.append(row, 0)))
    assert holds(scores, total)
    assert scores.rad < 1e-10


def test_wide_sums_keep_twice_the_digits():
    terms = [1e20, 0.1, -1e20, 1e-25, -0.7, 3e15]
    for sign in (1, -1):
        total = Wide(0.0).plus(*(sign * term for term in terms))
        assert wide_holds(total, sign * exact(terms).sum())
        assert total.rad < 1e-15
    moved = Wide(1.0, 2.0**-70, 5.0).moved(2.0**-71)
    assert (moved.hi, moved.lo, moved.rad) == (1, 1.5 * 2.0**-70, 0)
    assert holds(Wide(1.0, 0.25, 0.125).ball, exact([1.125, 1.375]))


@each_storage
@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("unit", [2.0**-100, 1.0, 2.0**100])
def test_accurate_products_hold_and_gain_their_digits(stored, depth, unit, monkeypatch):
    """Entries of one sign just below a power of two fill every bit of the slices' sums."""
    monkeypatch.setattr(products, "_BLOCK", 64)
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, -0.99, (31, 14)) * unit
    Z, design = exact(np.column_stack([X, np.ones(31)])), Design(stored(X))
    point = rng.uniform(0.99, 1, 15) * np.append(np.full(14, unit), unit**2)
    vector, accuracy = rng.uniform(-1, -0.99, 31) * unit, 2.0 ** (-43 - 25 * depth)
    for low in (0, -(2.0**-60)):
        scores = design.times_accurately(Wide(point, low * point), depth)
        assert wide_holds(scores, Z @ (exact(point) + exact(low * point)))
        assert scores.rad.max() < accuracy * unit**2
        sums = design.transposed_times(Wide(vector, low * vector), depth)
        assert wide_holds(sums, (exact(vector) + exact(low * vector)) @ Z)
        assert np.all(sums.rad < 4 * accuracy * unit * design.scale)


@each_storage
@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("case", ["small entries", "small factors", "low parts", "rounded"])
def test_each_source_of_error_in_an_accurate_product(stored, depth, case):
    rng = np.random.default_rng(1)
    X, hi, lo = rng.uniform(0.9, 1, (7, 7)), np.full(7, -0.75), np.zeros(7)
    if case == "small entries":  # which lie wholly in the matrix's remainder
        X[1:, 1:] *= 2.0 ** (-33 * depth - 1)
        X[0, 1:] = X[1:, 0] = 0
        X[0, 0], X[-1, 1:], X[1:, -1], hi[0], hi[-1] = 1, 0.75, 0.75, 0, 0
    elif case == "small factors":
        hi[1:] = -rng.uniform(0.9, 1, 6) * 2.0 ** (-34 * depth - 2)
    elif case == "low parts":
        hi, lo = 0 * hi, -rng.uniform(0.9, 1, 7) * 1e9
    elif depth == 2:
        lo = hi
    design = Design(stored(X), rounded=case == "rounded")
    Z = exact(X) + exact(2.0**-54 * design.rounded)
    truth = exact(hi) + exact(lo)
    scores = design.times_accurately(Wide(np.append(hi, 0), np.append(lo, 0)), depth)
    sums = design.transposed_times(Wide(hi, lo), depth)
    assert wide_holds(scores, Z @ truth)
    assert wide_holds(sums, np.append(truth @ Z, truth.sum()))
    assert (
        max(scores.rad.max(), sums.rad.max())
        < 1e-13 * np.abs(hi + lo).max() + 2.0 ** (-25 * depth) * np.abs(lo).max()
    )


@each_storage
def test_products_that_underflow(stored):
    X, small = np.full((40, 39), 1e-200), np.append(np.full(39, 3e-200), 0)
    design, Z = Design(stored(X)), exact(np.column_stack([X, np.ones(40)]))
    assert wide_holds(design.times_accurately(Wide(small), 1), Z @ exact(small))
    assert wide_holds(design.transposed_times(Wide(small), 1), exact(small) @ Z)
    assert holds(design.times(Ball(small)), Z @ exact(small))


@each_storage
def test_a_plain_product_carries_the_radius_of_its_point(stored):
    scores = Design(stored(np.array([[-31.0, 0.0]]))).times(Ball(np.array([1.0, 1, 2]), 0.5))
    assert holds(scores, exact([-29 - 16, -29 + 16]))
    assert scores.rad < 17


@each_storage
@pytest.mark.parametrize("unit", [1e-160, 1e-3, 1e50])
def test_the_gram_matrix_holds_and_is_tight(stored, unit, monkeypatch):
    monkeypatch.setattr(products, "_BLOCK", 16)
    rng = np.random.default_rng(0)
    X, roots = rng.uniform(0.5, 1, (40, 2)) * [unit, 1e-3], rng.uniform(0, 100, 40)
    gram = Design(stored(X)).gram_ball(roots)
    weighted = exact(np.column_stack([X, np.ones(40)])) * exact(roots)[:, None]
    assert holds(gram, weighted.T @ weighted)
    assert np.all(gram.rad <= 1e-13 * gram.mid + 1e-140)


def test_decay_across_every_entry_of_its_tables():
    points = np.concatenate([np.arange(1, 65) / 64 - 1e-9, [0, 17.3, 699.99, 700, 1e9]])
    with mpmath.workdps(40):
        for t, value in zip(points, decay(points), strict=True):
            assert abs(value / mpmath.exp(-min(t, 700)) - 1) <= DECAY_ERROR < 2e-15


@pytest.mark.parametrize("logarithm", [np.log1p, np.zeros_like, lambda x: x + 5, lambda x: -x])
def test_softplus_holds_whatever_the_logarithm_returns(logarithm, monkeypatch):
    points, is_right = np.array([-800, -40, -2, -0.3, 0, 0.3, 5, 800]), logarithm is np.log1p
    monkeypatch.setattr(np, "log1p", logarithm)
    for radius in (0, 0.5):
        ball = softplus(Ball(points, radius))
        with mpmath.workdps(40):
            for t, mid, rad in zip(points, ball.mid, ball.rad, strict=True):
                assert abs(mid - mpmath.log1p(mpmath.exp(t + radius))) <= rad
        assert not is_right or ball.rad.max() < radius + 2e-13


@pytest.mark.parametrize("radius", [0, 0.04])
def test_the_diagonal_floor_is_near_the_least_eigenvalue(radius):
    scale = np.array([2.0**-40, 2.0**30])
    matrix = Ball(np.array([[0.9, 0.5], [0.5, 0.9]]), radius) * Ball(np.outer(scale, scale))
    floor = diagonal_floor(matrix) / scale**2
    assert np.all((floor <= 0.4 - 2 * radius) & (floor > 0.29 - 2 * radius))


def test_no_floor_rests_on_a_wrong_eigenvalue_or_factor(monkeypatch):
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda _: [0.3])
    assert diagonal_floor(Ball(np.ones((2, 2)))) is None
    monkeypatch.setattr(np.linalg, "cholesky", np.zeros_like)
    assert diagonal_floor(Ball(np.ones((2, 2)))) is None


@pytest.mark.parametrize("diagonal", [[1, np.inf], [1, -1], [1, 0], [1, 1e-320]])
def test_no_floor_unless_every_entry_is_positive(diagonal):
    floor = diagonal_floor(Ball(np.diag(diagonal).astype(float)))
    assert floor is None


@pytest.mark.parametrize("unit", [1, Fraction(1, 1000)])
@pytest.mark.parametrize(("gap", "rank"), [(1, 2), (0, 1), (-1, None)])
def test_the_rank_of_a_matrix_that_doubles_cannot_tell_from_singular(unit, gap, rank):
    matrix = exact(unit) * exact([[1, 1], [1, 1 + Fraction(gap, 10**30)]])
    assert semidefinite_rank(SparseRationals.symmetric_part(matrix)) == rank


def test_many_products_that_each_underflow():
    tiny, truth = np.full(4096, 1e-162), 4096 * exact(1e-162) ** 2
    ball = Ball(tiny) @ Ball(tiny)
    assert holds(ball, truth)
    assert ball.rad >= 4096 * LEAST_NORMAL  # what a processor that flushes them may lose


def test_the_gram_matrix_of_rows_that_underflow_once_weighted_or_squared():
    for x, roots in [(1e-170, [0.7]), (1e-140, [1e-30]), (0, [1e150, 1e-100])]:
        X, roots = np.full((len(roots), 1), x), np.array(roots)
        unrounded = exact(X) + exact(Fraction(1, 2**1076))
        weighted = np.column_stack([unrounded, exact(np.ones(len(X)))]) * exact(roots)[:, None]
        assert holds(Design(X, rounded=True).gram_ball(roots), weighted.T @ weighted)


def test_a_sparse_matrix_of_zeros():
    scores = Design(sparse.csr_array((3, 2))).times_accurately(Wide(np.array([1.0, 2, 3])), 1)
    assert scores.hi.tolist() == [3, 3, 3]


@each_storage
def test_accurate_products_take_less_memory_than_the_matrix(stored):
    X = np.random.default_rng(0).random((40_000, 25))
    design, point = Design(stored(X)), Wide(np.ones(26))
    tracemalloc.start()
    try:
        scores = design.times_accurately(point, 2)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert np.allclose(scores.hi, X.sum(axis=1) + 1)
    assert peak < X.nbytes * 0.75


def test_rows_longer_than_a_block():
    X = np.arange(8.0)[:, None] * np.ones(40_000)
    scores = Design(X).times_accurately(Wide(np.ones(40_001)), 1)
    assert scores.hi.tolist() == (X.sum(axis=1) + 1).tolist()


def test_a_sum_over_many_blocks(monkeypatch):
    monkeypatch.setattr(products, "_BLOCK", 8)
    X, vector = np.random.default_rng(0).uniform(0.9, 1, (2, 400))
    sums = Design(X[:, None]).transposed_times(Wide(vector), 1)
    assert wide_holds(sums, np.array([exact(vector) @ exact(X), exact(vector).sum()]))
