"""The boosting loop and its stumps."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeRegressor

from verifiedml import multiclass as mc

TRIANGLE, PAIR = mc.simplex_codewords(3), mc.simplex_codewords(2)
X, LABELS = np.array([[0.0, 5], [1, 3], [2, 4], [3, 1], [4, 2]]), [0, 1, 2, 1, 0]


def blobs(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    return 3 * rng.standard_normal((classes, 4))[labels] + rng.standard_normal((rows, 4)), labels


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


@pytest.mark.parametrize("leaves", [np.array([1.0, -1.0]), TRIANGLE])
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
        assert update.step == pytest.approx(mc.line_search(f, g, LABELS, TRIANGLE))
        assert update.step > 0
        f += update.step * g
        assert update.risk == pytest.approx(mc.margin_loss(f, LABELS, TRIANGLE).sum())
    assert_allclose(model(X), f)
