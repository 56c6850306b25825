"""Which of an estimator's settings are read, and which are refused."""

import numpy as np
import pandas
import pytest
import sklearn
from sklearn import linear_model as lm
from sklearn.svm import LinearSVC

import verifiedml as vml
from verifiedml.linear import estimators

X, Y = [[1.0], [-1.0]], [1, -1]


pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def altered(estimator, **settings):
    """Fitted, and then given settings, some of which only other releases of scikit-learn have."""
    vars(estimator.fit(X, Y)).update(settings)
    return estimator


def crammer_singer():
    model = LinearSVC(loss="hinge", fit_intercept=False).fit(X, Y)
    return model.set_params(multi_class="crammer_singer")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vml.certify(lm.Ridge().fit(X, Y), X, Y, b=0), "brings its own"),
        (lambda: vml.certify(lm.Ridge().fit(X, Y), X, [[1], [1, 2]]), "unequal length"),
        (lambda: vml.certify(lm.RidgeClassifier().fit(X, Y), X, [Y, Y]), "y must be a vector"),
        (lambda: vml.certify(lm.Ridge().fit(X, [Y, Y]), X, [Y, Y]), "2 outputs"),
        (lambda: vml.certify(crammer_singer(), X, Y), "each class"),
        (lambda: vml.certify(lm.LogisticRegression().fit(X, Y), X, [1, 7]), "holds 7"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (lm.Ridge, {"normalize": True}),
        (lm.Ridge, {"alpha": [1, 2]}),
        (lm.LogisticRegression, {"multi_class": "multinomial"}),
        (lm.LogisticRegression, {"penalty": "l1"}),
        (lm.LogisticRegression, {"penalty": "elasticnet", "l1_ratio": 1}),
        (LinearSVC, {"loss": "hinge", "fit_intercept": False, "penalty": "l1"}),
        (lm.SGDClassifier, {"learning_rate": "pa1"}),
        (lm.SGDClassifier, {"penalty": "elasticnet", "l1_ratio": 1}),
    ],
)
def test_the_setting_at_fault_is_named(kind, settings):
    with pytest.raises(vml.InvalidInput, match=rf"\({list(settings)[-1]}="):
        vml.certify(altered(kind(), **settings), X, Y)


@pytest.mark.parametrize(
    ("kind", "settings", "lam"),
    [
        (lm.Ridge, {"normalize": False, "alpha": [4]}, 4),
        (lm.LogisticRegression, {"penalty": None}, 0),
        (lm.LogisticRegression, {"penalty": "l2", "l1_ratio": 0.5, "C": 4}, 0.25),
        (lm.LogisticRegression, {"penalty": "elasticnet", "l1_ratio": 0}, 1),
        (lm.SGDClassifier, {"penalty": "elasticnet", "l1_ratio": 0, "alpha": 4}, 8),
        (lm.SGDClassifier, {"penalty": None}, 0),
    ],
)
def test_other_spellings_of_a_penalty(kind, settings, lam):
    learner = estimators.translate(altered(kind(), **settings), X, Y, None).learner
    assert learner.lam * learner.A.dense(1).item() == lam


@pytest.mark.parametrize(
    ("release", "is_by_weight"), [("1.6.1", False), ("1.7.0", True), ("1.8.dev0", True)]
)
def test_balancing_follows_the_release(release, is_by_weight, monkeypatch):
    model = lm.LogisticRegression(class_weight="balanced").fit(X, Y)
    monkeypatch.setattr(sklearn, "__version__", release)
    weights = estimators.translate(model, X, Y, [1, 3]).weights
    assert weights.tolist() == ([2, 2] if is_by_weight else [1, 3])


def test_a_subclass_is_read_and_names_on_one_side_only_are_no_fault():
    frame, mine = pandas.DataFrame(X, columns=["a"]), type("Mine", (lm.Ridge,), {})
    for fitted_on, given in [(frame, X), (X, frame)]:
        assert vml.certify(mine().fit(fitted_on, Y), given, Y).distance[1] < 1e-12


def test_an_estimator_takes_its_own_columns_and_a_column_of_targets():
    frame, y = pandas.DataFrame({"a": [1.0, 2, 4], "b": [0.0, 1, 0]}), np.array([[1.0], [2], [3]])
    model = lm.Ridge().fit(frame, y)
    assert vml.certify(model, frame, y).distance[1] < 1e-12
    with pytest.raises(vml.InvalidInput, match="columns"):
        vml.certify(model, frame[["b", "a"]], y)
