import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeRegressor

import verifiedml as vml
from verifiedml import multiclass as mc

PAIR, TRIANGLE = mc.simplex_codewords(2), mc.simplex_codewords(3)


def blobs(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    return 3 * rng.standard_normal((classes, 4))[labels] + rng.standard_normal((rows, 4)), labels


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


@pytest.mark.parametrize("variant", ["cd", "gd"])
def test_the_ensemble_is_the_predictor_that_was_trained(variant):
    X, labels = blobs(300, 4)
    model = mc.boost(X, labels, variant=variant, rounds=30)
    risk = mc.margin_loss(model(X), labels, model.codewords).sum()
    assert risk == pytest.approx(model.rounds[-1].risk, rel=1e-12)
    assert np.mean(model.predict(X) == labels) > 0.9


@pytest.mark.parametrize("variant", ["cd", "gd"])
def test_separable_data_stays_finite_for_many_rounds(variant):
    X, labels = np.arange(6.0)[:, None], [0, 0, 1, 1, 2, 2]
    model = mc.boost(X, labels, variant=variant, rounds=1500)
    assert_array_equal(model.predict(X), labels)
    assert model.rounds[-1].risk == 6


@pytest.mark.parametrize("variant", ["cd", "gd"])
def test_any_weak_learner(variant):
    X, labels = blobs(200, 3)

    def tree(weights):
        return DecisionTreeRegressor(max_depth=2, random_state=0).fit(X, weights).predict

    risks = [
        r.risk for r in mc.boost(X, labels, variant=variant, rounds=9, weak_learner=tree).rounds
    ]
    assert np.all(np.diff([600, *risks]) <= 0)
    assert risks[-1] < 300


def test_steps_are_half_of_scikit_learns_adaboost_weights():
    X, labels = np.random.default_rng(1).standard_normal((60, 2)), np.arange(60) % 2
    theirs = AdaBoostClassifier(n_estimators=5, random_state=0).fit(X, labels)
    stumps = iter(theirs.estimators_)

    def their_stump(_weights):
        stump = next(stumps)
        return lambda rows: 1.0 - 2 * stump.predict(rows)

    ours = mc.boost(X, labels, variant="cd", rounds=5, weak_learner=their_stump)
    assert_allclose([r.step for r in ours.rounds], theirs.estimator_weights_ / 2, rtol=1e-12)


def test_a_stump_splits_neighbouring_doubles():
    X = np.array([[1 + 2.0**-52], [1 + 2.0**-51]])
    assert mc.boost(X, [0, 1], rounds=1).predict(X).tolist() == [0, 1]


def test_an_invisible_direction_gets_no_step():
    codewords = TRIANGLE @ np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0][:2]
    assert mc.line_search(np.zeros(3), mc.invisible_directions(codewords)[0], 1, codewords) == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mc.simplex_codewords(1), "at least 2"),
        (lambda: mc.simplex_codewords(10**6), "limit"),
        (lambda: mc.margin([1.0], 0, [[2.0], [-1.0]]), "length 2"),
        (lambda: mc.margin([math.nan], 0, PAIR), "NaN"),
        (lambda: mc.margin([1.0, 2.0], 0, PAIR), "dimension 2"),
        (lambda: mc.margin([1.0], -1, PAIR), "from 0 to 1"),
        (lambda: mc.margin([[1.0]], [0, 1], PAIR), "labels has shape"),
        (lambda: mc.cd_weights([1.0], 0, PAIR, 1), "below 1"),
        (lambda: mc.conditional_risk([0.0], [0.5, 0.6], PAIR), "sum to 1"),
        (lambda: mc.bayes_predictor([1, 0], PAIR), "no minimiser"),
        (lambda: mc.bayes_predictor([0.2, 0.3, 0.5], [[1], [-1], [1]]), "affinely dependent"),
        (lambda: mc.boost([[0.0]], [0], variant="newton"), "variant"),
        (lambda: mc.boost([[0.0]], [0], weak_learner=lambda w: lambda X: [1, 2]), "returned shape"),
        (lambda: mc.boost([[0.0]], [0]).predict([[1, 2]]), "2 columns"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize(("f", "g"), [(-30.0, 1.0), (0.0, 1e-100), (0.0, 5e-324)])
def test_an_unbounded_line_search_ends_at_a_finite_step(f, g):
    step = mc.line_search([f], [g], 0, PAIR)
    assert mc.margin_loss([f + step * g], 0, PAIR) == pytest.approx(1 if g > 1e-150 else 2, 1e-15)
