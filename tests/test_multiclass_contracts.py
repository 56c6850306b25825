"""The multiclass functions against their definitions, and at the edges of what they accept."""

import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import verifiedml as vml
from verifiedml import multiclass as mc

Y, PAIR = mc.simplex_codewords(3), mc.simplex_codewords(2)
X, LABELS = np.array([[0.0, 5], [1, 3], [2, 4], [3, 1], [4, 2]]), [0, 1, 2, 1, 0]
BETA = [0.2, 0.3, 0.5]


def plain_loss(f, label, codewords):
    return np.exp(-(codewords[label] - codewords) @ f / 2).sum()


def test_each_row_gets_the_loss_margin_and_risk_of_the_definitions():
    rng = np.random.default_rng(0)
    f, labels, beta = rng.normal(size=(4, 2)), [2, 0, 1, 0], rng.dirichlet(np.ones(3), 4)
    losses = np.array([[plain_loss(row, k, Y) for k in range(3)] for row in f])
    assert_allclose(mc.margin_loss(f, labels, Y), losses[range(4), labels])
    assert_allclose(mc.log_margin_loss(f, labels, Y), np.log(losses[range(4), labels]))
    assert_allclose(mc.conditional_risk(f, beta, Y), (beta * losses).sum(axis=1))
    assert_allclose(mc.class_probabilities(mc.bayes_predictor(beta, Y), Y), beta)
    assert_allclose(mc.margin(2 * Y, [0, 1, 2], Y), 1.5)
    assert mc.predict(np.vstack([Y, [0, 0]]), Y).tolist() == [0, 1, 2, 0]


def test_derivatives_match_differences_row_by_row():
    rng = np.random.default_rng(1)
    f, labels, beta = rng.normal(size=(4, 2)), [2, 0, 1, 0], rng.dirichlet(np.ones(3), 4)

    def slopes(function):
        steps = 1e-6 * np.eye(2)
        return np.stack([(function(f + h) - function(f - h)) / 2e-6 for h in steps], axis=-1)

    weights = -slopes(lambda at: mc.margin_loss(at, labels, Y))
    assert_allclose(mc.gd_weights(f, labels, Y), weights, atol=1e-8)
    assert_allclose(mc.cd_weights(f, labels, Y, 0), weights[:, 0], atol=1e-8)
    gradient = slopes(lambda at: mc.conditional_risk(at, beta, Y))
    assert_allclose(mc.risk_gradient(f, beta, Y), gradient, atol=1e-8)
    hessian = slopes(lambda at: mc.risk_gradient(at, beta, Y))
    assert_allclose(mc.risk_hessian(f, beta, Y), hessian, atol=1e-8)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_invisible_directions_see_through_rounding_but_not_through_a_small_angle(precision):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
    angles = np.arange(7)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) @ rotation[:2]
    assert len(mc.invisible_directions(circle.astype(precision))) == 3
    angle = 1e3 * np.finfo(precision).eps
    close = np.array([[1, 0], [math.cos(angle), math.sin(angle)]]) @ rotation[:2]
    assert len(mc.invisible_directions(close.astype(precision))) == 4


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
@pytest.mark.parametrize("spread", [0.1, 30])
def test_the_line_search_ends_where_the_slope_vanishes(size, spread):
    rng = np.random.default_rng(0)
    for _ in range(10):
        f, g = (
            spread * rng.normal(size=(6, 2)),
            size * rng.lognormal(0, 2, (6, 1)) * rng.normal(size=(6, 2)),
        )
        labels = rng.integers(0, 3, 6)
        step = mc.line_search(f, g, labels, Y)
        slopes = [
            -(mc.gd_weights(f + step * stretch * g, labels, Y) * g).sum() * step
            for stretch in (1 - 1e-9, 1 + 1e-9)
        ]
        assert slopes[0] < 0 < slopes[1]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start", [-50.0, 0.0])
def test_an_endless_descent_stops_just_when_the_loss_reaches_its_floor(sign, start):
    f, g = [[start], [0.0]], [[4.0 * sign], [1.0 * sign]]
    margins = np.ravel(f) + mc.line_search(f, g, [0, 0], PAIR) * np.ravel(g)
    assert margins.min() == pytest.approx(53 * math.log(2))


@pytest.mark.parametrize("sign", [1, -1])
def test_an_endless_descent_does_not_let_a_level_term_rise(sign):
    """Row 1 moves at right angles to the codewords, which rounding makes not quite so."""
    codewords = np.array([[0.6, 0.8], [-0.6, -0.8]])
    f, g = np.zeros((2, 2)), sign * np.array([1e-11 * codewords[0], [0.8e3, -0.6e3]])
    step = mc.line_search(f, g, [0, 1], codewords)
    assert 0 < sign * step * 1e3 * 2.0**-53 < 0.1
    assert mc.margin_loss(f + step * g, [0, 1], codewords).sum() < 3.2


@pytest.mark.parametrize("leaves", [np.array([1.0, -1.0]), Y])
def test_the_stump_is_the_best_of_all(leaves):
    rng = np.random.default_rng(0)
    for _ in range(20):
        rows, weights = rng.integers(0, 4, (7, 2)) * 1.0, rng.normal(size=(7, *leaves.shape[1:]))
        stump = mc.StumpSearch(rows, leaves)(weights)
        every = product(range(2), range(4), leaves, leaves)
        best = max((mc.Stump(*each)(rows) * weights).sum() for each in every)
        assert (stump(rows) * weights).sum() == pytest.approx(best)


def test_a_threshold_lies_halfway_and_belongs_to_the_left():
    search = mc.StumpSearch([[1.0], [4.0]], [1.0, -1.0])
    stump = search(np.array([1.0, -1.0]))
    assert stump(np.array([[2.5], [2.5000001]])).tolist() == [1, -1]
    assert search(np.ones(2))(np.array([[1e300]])).tolist() == [1]


@pytest.mark.parametrize("variant", ["cd", "gd"])
def test_each_round_reports_its_risk_and_takes_the_best_step(variant):
    model, f = mc.boost(X, LABELS, variant=variant, rounds=4), np.zeros((5, 2))
    for index, update in enumerate(model.rounds):
        g = update.direction(X, 2)
        assert update.coordinate == (index % 2 if variant == "cd" else None)
        assert update.step == pytest.approx(mc.line_search(f, g, LABELS, Y))
        assert update.step > 0
        f += update.step * g
        assert update.risk == pytest.approx(mc.margin_loss(f, LABELS, Y).sum())
    assert_allclose(model(X), f)


def test_what_is_just_allowed():
    assert mc.boost(X, LABELS, rounds=0)(X).tolist() == [[0, 0]] * 5
    assert len(mc.boost(X, [0] * 5, rounds=1).codewords) == 2
    assert len(mc.boost(X, LABELS).rounds) == 50
    assert mc.predict([1e300], PAIR) == 0
    assert mc.predict(np.zeros((0, 1)), PAIR).shape == (0,)
    assert mc.conditional_risk([0, 0], [0, 0, 1], Y) == pytest.approx(3)
    assert mc.distance_bound(2) == 4


def test_the_least_distance_is_that_of_the_nearest_pair():
    assert mc.min_squared_distance([[1, 0], [-1, 0], [0, 1]]) == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mc.simplex_codewords(10_001), "limit"),
        (lambda: mc.distance_bound(1), "classes"),
        (lambda: mc.predict([1.0], [[1.0]]), "at least two"),
        (lambda: mc.predict([1.0], [[1.0], [-0.999], [1.0]]), r"codewords\[1\] has length"),
        (lambda: mc.predict([1.0], Y), "dimension"),
        (lambda: mc.predict([-1e301, 0], Y), "limit"),
        (lambda: mc.predict(np.zeros((1, 1, 2)), Y), "f"),
        (lambda: mc.margin(Y, [0, 1], Y), "shape"),
        (lambda: mc.margin(Y, [0, 1, 3], Y), "from 0 to 2"),
        (lambda: mc.cd_weights(Y, [0, 1, 2], Y, 2), "below 2"),
        (lambda: mc.conditional_risk([0, 0], [0.5, 0.5], Y), "2 probabilities"),
        (lambda: mc.conditional_risk([0, 0], [-0.5, 0.5, 1], Y), "negative"),
        (lambda: mc.conditional_risk([0, 0], [BETA, [0.2, 0.3, 0.4]], Y), "sum to 1"),
        (lambda: mc.conditional_risk(Y, [BETA, BETA], Y), "3 rows"),
        (lambda: mc.bayes_predictor(BETA, [[1.0], [-1.0], [1.0]]), "affinely"),
        (lambda: mc.line_search(Y, Y[:2], [0, 1, 2], Y), "shape"),
        (lambda: mc.boost(X, LABELS, variant="newton"), "variant"),
        (lambda: mc.boost(X[:, :0], LABELS), "empty"),
        (lambda: mc.boost(X, LABELS, rounds=1)(X[:, :1]), "columns"),
        (lambda: mc.boost(X, LABELS, weak_learner=lambda _: np.transpose), "returned shape"),
    ],
)
def test_what_is_just_not_allowed(call, cause):
    with pytest.raises((vml.InvalidInput, vml.TooLarge), match=cause):
        call()


def test_a_class_of_probability_zero_has_no_bayes_predictor():
    with pytest.raises(vml.NoMinimiser):
        mc.bayes_predictor([0, 0.5, 0.5], Y)
