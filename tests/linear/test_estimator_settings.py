"""Which of an estimator's settings are read, and which are refused."""

import numpy as np
import pandas
import pytest
from sklearn import linear_model as lm

import verifiedml as vml
from verifiedml.linear import estimators

X, Y = [[1.0], [-1.0]], [1, -1]


pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def altered(estimator, **settings):
    """Fitted, and then given settings, some of which only other releases of scikit-learn have."""
    vars(estimator.fit(X, Y)).update(settings)
    return estimator


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vml.certify(lm.Ridge().fit(X, Y), X, Y, b=0), "brings its own"),
        (lambda: vml.certify(lm.Ridge().fit(X, Y), X, [[1], [1, 2]]), "unequal length"),
        (lambda: vml.certify(lm.RidgeClassifier().fit(X, Y), X, [Y, Y]), "y must be a vector"),
        (lambda: vml.certify(lm.LogisticRegression().fit(X, Y), X, [1, 7]), "holds 7"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize(
    ("kind", "settings", "lam", "l1"),
    [
        (lm.Ridge, {"alpha": [4]}, 4, 0),
        (lm.LogisticRegression, {"penalty": None}, 0, 0),
        (lm.LogisticRegression, {"penalty": "l2", "l1_ratio": 0.5, "C": 4}, 0.25, 0),
        (lm.LogisticRegression, {"penalty": "l1", "C": 4}, 0, 0.25),
        (lm.LogisticRegression, {"penalty": "elasticnet", "l1_ratio": 0.25}, 0.75, 0.25),
        (lm.SGDClassifier, {"penalty": "elasticnet", "l1_ratio": 0, "alpha": 4}, 8, 0),
        (lm.SGDClassifier, {"penalty": None}, 0, 0),
    ],
)
def test_other_spellings_of_a_penalty(kind, settings, lam, l1):
    (fit,) = estimators.translate(altered(kind(), **settings), estimators.Training(X, Y))
    assert (fit.objective.lam, fit.objective.l1) == (lam, l1)


def test_a_setting_of_a_later_release_is_taken_only_at_its_default():
    class Ridge(lm.Ridge):
        __module__ = "sklearn.linear_model"

        def __init__(self, trimming=0.0):
            super().__init__()
            self.trimming = trimming

    model = Ridge().fit(X, Y)
    assert vml.certify(model, X, Y).converged
    with pytest.raises(vml.InvalidInput, match=r"trimming=0\.1.* Refit with trimming=0\.0"):
        vml.certify(model.set_params(trimming=0.1), X, Y)


def test_names_on_one_side_only_are_no_fault():
    frame = pandas.DataFrame(X, columns=["a"])
    for fitted_on, given in [(frame, X), (X, frame)]:
        assert vml.certify(lm.Ridge().fit(fitted_on, Y), given, Y).distance[1] < 1e-12


def test_an_estimator_takes_its_own_columns_and_a_column_of_targets():
    frame, y = pandas.DataFrame({"a": [1.0, 2, 4], "b": [0.0, 1, 0]}), np.array([[1.0], [2], [3]])
    model = lm.Ridge().fit(frame, y)
    assert vml.certify(model, frame, y).distance[1] < 1e-12
    with pytest.raises(vml.InvalidInput, match="columns"):
        vml.certify(model, frame[["b", "a"]], y)
