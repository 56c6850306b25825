"""The residuals of the optimality conditions."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import verifiedml as vml
from verifiedml import linear
from verifiedml.linear import kkt
from verifiedml.linear.problem import Problem

SVM = vml.Learner("svm", intercept=True)
X, Y = [[1.0], [-1.0]], [1, -1]
either_way = pytest.mark.parametrize("intercept", [False, True])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: linear.kkt_residuals(SVM, X, Y, [1], 0, kink_width=-1e-9), "kink_width"),
        (lambda: linear.kkt_residuals(SVM, X, Y, [1], 0, kink_width=math.nan), "kink_width"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize("b", [1e6, -1e6])
def test_rounding_in_a_large_intercept_does_not_move_a_row_off_the_margin(b):
    for off, is_free in [(2e-10, True), (1e-7, False)]:
        X = np.array([[1 + off - b], [-1 - off - b]])
        assert linear.kkt_residuals(SVM, X, Y, [1], b).multipliers.any() == is_free


@pytest.mark.parametrize("A", [None, [[2, 1, 0], [1, 2, -1], [0, -1, 3]]])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@either_way
def test_the_multipliers_of_an_optimum_are_recovered(A, scale, intercept):
    rng = np.random.default_rng(0)
    X, weights = np.tile(rng.standard_normal((15, 3)), (2, 1)), rng.uniform(0.5, 2, 30)
    y = np.sign(X[:, 0] + X[:, 1] ** 3)
    learner = vml.Learner("svm", 1, intercept=intercept, penalty=A)
    best = vml.solve(learner, X, y, weights)
    found = linear.kkt_residuals(
        replace(learner, lam=scale**3),
        X * scale,
        y,
        best.w / scale,
        best.b,
        weights * scale,
        kink_width=1e-9,
    )
    merged = [k.multipliers.reshape(2, 15).sum(axis=0) for k in (found, best.certificate.kkt)]
    assert_allclose(merged[0] / scale, merged[1], atol=1e-8)
    assert found.feasibility <= 1e-15 * scale


def test_each_residual_is_a_size():
    problem = Problem.of(SVM, [[1.0, 0], [0, 2]], [1, -1], [2, 3])
    w, scores = np.array([0.5, -3.0]), np.array([0.5, -6.0])
    found = kkt.residuals_for(problem, w, scores, np.array([1.5, -0.25]))
    assert (found.stationarity, found.intercept) == (2.5, 1.25)
    assert (found.feasibility, found.complementarity) == (0, 0.5 * 0.5 + 0.25 * 5)
    assert kkt.residuals_for(problem, w, scores, np.array([3.0, 0])).complementarity == 0.5
    smooth = linear.kkt_residuals(vml.Learner("ridge"), X, [5, 5], [1])
    assert (smooth.intercept, smooth.feasibility, smooth.complementarity) == (0, 0, 0)
    assert "multipliers" not in repr(found)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("lam", [1e-6, 1, 1e6])
def test_an_equation_lost_to_cancellation_does_not_spoil_the_others(sign, lam):
    # The first entry of Aw is 0 in exact numbers, and rounding error in doubles.
    A = np.array([[3, sign, 0], [sign, 1, 0], [0, 0, 1]])
    w = np.array([0.1, -0.3 * sign, 1])
    x = np.array([1e-17, -0.2 * sign, 1]) / 1.06
    learner = vml.Learner("svm", lam, penalty=A)
    found = linear.kkt_residuals(learner, [x], [1], w, None, [9 * lam], kink_width=1e-9)
    assert found.stationarity < 1e-14 * lam


@pytest.mark.parametrize("sign", [1, -1])
def test_cancellation_in_a_score_does_not_move_a_row_off_the_margin(sign):
    X, w = [[sign * (1e6 + 1 + 2e-10), sign * 1e6]], [sign, -sign]
    assert linear.kkt_residuals(vml.Learner("svm", penalty=[3, 1]), X, [1], w).multipliers.any()


@pytest.mark.parametrize("lam", [1e-30, 1e-3, 0.9])
@pytest.mark.parametrize("stray", [1e20, -1e20])
def test_a_small_share_is_found_beside_a_hopeless_equation(lam, stray):
    X, w = [[1.0, 1e-60]], [1, stray]
    found = linear.kkt_residuals(vml.Learner("svm", lam), X, [1], w)
    assert found.multipliers == pytest.approx([lam], rel=1e-9, abs=0)


def test_what_no_multiplier_can_balance_does_not_hide_what_one_can():
    found = linear.kkt_residuals(vml.Learner("svm", 0.25), [[1.0, 0]], [1], [1, 8])
    assert (found.stationarity, *found.multipliers) == pytest.approx((2, 0.25))


def test_a_row_exactly_on_the_margin_takes_any_share_and_one_just_off_it_does_not():
    for x, y in [(1e6, 1), (-1e6, -1)]:
        on, off = (
            linear.kkt_residuals(vml.Learner("svm", 5e11), [[x]], [y], [w])
            for w in (1e-6, 1.000001e-6)
        )
        assert on.multipliers == pytest.approx([y / 2])
        assert off.multipliers == [0]
    for y in (1, -1):
        exact = linear.kkt_residuals(vml.Learner("svm", 0.5), [[y]], [y], [1], kink_width=0)
        assert exact.stationarity < 1e-15


@pytest.mark.parametrize("share", [-0.25, 1.25])
def test_a_share_outside_its_bounds_shows_as_infeasible(share):
    problem, one = Problem.of(SVM, [[1.0]], [1], None), np.ones(1)
    assert kkt.residuals_for(problem, one, one, share * one).feasibility == 0.25
