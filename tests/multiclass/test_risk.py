"""Codewords, margins, the loss and the risk, against their definitions."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import verifiedml as vml
from verifiedml import multiclass as mc

PAIR, TRIANGLE = mc.simplex_codewords(2), mc.simplex_codewords(3)


def plain_loss(f, label, codewords):
    return np.exp(-(codewords[label] - codewords) @ f / 2).sum()


def test_weights_vanish_at_a_huge_margin():
    assert mc.gd_weights([1420.0], 0, PAIR).tolist() == [0]
    assert mc.cd_weights([1420.0], 0, PAIR, 0) == 0


@pytest.mark.parametrize("size", [1e3, 1e6, 1e300])
def test_nothing_is_nan_at_huge_margins(size):
    f, beta = size * TRIANGLE[0], [0.5, 0.5, 0.0]
    for label in (0, 1):
        assert not np.isnan(mc.gd_weights(f, label, TRIANGLE)).any()
    assert mc.margin_loss(f, 0, TRIANGLE) == 1
    assert mc.margin_loss(f, 1, TRIANGLE) == math.inf
    assert mc.log_margin_loss(f, 1, TRIANGLE) == pytest.approx(0.75 * size)
    assert mc.class_probabilities(f, TRIANGLE).tolist() == [1, 0, 0]
    for function in (mc.conditional_risk, mc.risk_gradient, mc.risk_hessian):
        assert not np.isnan(function(f, beta, TRIANGLE)).any()
    assert mc.conditional_risk(f, [1, 0, 0], TRIANGLE) == 1


@pytest.mark.parametrize("function", [mc.conditional_risk, mc.risk_gradient, mc.risk_hessian])
def test_rows_are_independent_points(function):
    rng = np.random.default_rng(0)
    f, beta = rng.standard_normal((4, 2)), rng.dirichlet(np.ones(3), 4)
    singly = [function(*row, TRIANGLE) for row in zip(f, beta, strict=True)]
    assert_allclose(function(f, beta, TRIANGLE), singly, rtol=1e-13)
    assert_allclose(mc.class_probabilities(mc.bayes_predictor(beta, TRIANGLE), TRIANGLE), beta)


def test_each_row_gets_the_loss_margin_and_risk_of_the_definitions():
    rng = np.random.default_rng(0)
    f, labels, beta = rng.normal(size=(4, 2)), [2, 0, 1, 0], rng.dirichlet(np.ones(3), 4)
    losses = np.array([[plain_loss(row, k, TRIANGLE) for k in range(3)] for row in f])
    assert_allclose(mc.margin_loss(f, labels, TRIANGLE), losses[range(4), labels])
    assert_allclose(mc.log_margin_loss(f, labels, TRIANGLE), np.log(losses[range(4), labels]))
    assert_allclose(mc.conditional_risk(f, beta, TRIANGLE), (beta * losses).sum(axis=1))
    assert_allclose(mc.class_probabilities(mc.bayes_predictor(beta, TRIANGLE), TRIANGLE), beta)
    assert_allclose(mc.margin(2 * TRIANGLE, [0, 1, 2], TRIANGLE), 1.5)
    assert mc.predict(np.vstack([TRIANGLE, [0, 0]]), TRIANGLE).tolist() == [0, 1, 2, 0]


def test_derivatives_match_differences_row_by_row():
    rng = np.random.default_rng(1)
    f, labels, beta = rng.normal(size=(4, 2)), [2, 0, 1, 0], rng.dirichlet(np.ones(3), 4)

    def slopes(function):
        steps = 1e-6 * np.eye(2)
        return np.stack([(function(f + h) - function(f - h)) / 2e-6 for h in steps], axis=-1)

    weights = -slopes(lambda at: mc.margin_loss(at, labels, TRIANGLE))
    assert_allclose(mc.gd_weights(f, labels, TRIANGLE), weights, atol=1e-8)
    assert_allclose(mc.cd_weights(f, labels, TRIANGLE, 0), weights[:, 0], atol=1e-8)
    gradient = slopes(lambda at: mc.conditional_risk(at, beta, TRIANGLE))
    assert_allclose(mc.risk_gradient(f, beta, TRIANGLE), gradient, atol=1e-8)
    hessian = slopes(lambda at: mc.risk_gradient(at, beta, TRIANGLE))
    assert_allclose(mc.risk_hessian(f, beta, TRIANGLE), hessian, atol=1e-8)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_invisible_directions_see_through_rounding_but_not_through_a_small_angle(precision):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
    angles = np.arange(7)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) @ rotation[:2]
    assert len(mc.invisible_directions(circle.astype(precision))) == 3
    angle = 1e3 * np.finfo(precision).eps
    close = np.array([[1, 0], [math.cos(angle), math.sin(angle)]]) @ rotation[:2]
    assert len(mc.invisible_directions(close.astype(precision))) == 4


def test_the_least_distance_is_that_of_the_nearest_pair():
    assert mc.min_squared_distance([[1, 0], [-1, 0], [0, 1]]) == 2


def test_a_class_of_probability_zero_has_no_bayes_predictor():
    with pytest.raises(vml.NoMinimiser):
        mc.bayes_predictor([0, 0.5, 0.5], TRIANGLE)
