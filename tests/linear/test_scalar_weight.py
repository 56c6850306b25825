"""One number as `sample_weight` is the weight of every row."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import verifiedml as vml
from verifiedml import linear, reference

X, Y, W = np.array([[1.0, 2], [3, -1], [0, 1]]), np.array([1.0, -1, 1]), [0.5, -0.25]
SVM = vml.Learner("svm", 9)
CALLS = {
    "solve": lambda s: vml.solve(SVM, X, Y, s),
    "certify": lambda s: vml.certify(SVM, X, Y, W, sample_weight=s),
    "estimator": lambda s: vml.certify(Ridge().fit(X, Y, 2.0), X, Y, sample_weight=s),
    "plant": lambda s: vml.plant(SVM, X, Y, W, sample_weight=s),
    "objective": lambda s: linear.objective(SVM, X, Y, W, sample_weight=s),
    "kkt": lambda s: linear.kkt_residuals(SVM, X, Y, W, sample_weight=s),
    "reference": lambda s: reference.learner_program(SVM, X, Y, s).optimum.point,
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("weight", [2, 2.0, np.float32(2), np.array(2.0), Fraction(2)])
def test_it_means_the_same_as_a_vector(call, weight):
    assert pickle.dumps(CALLS[call](weight)) == pickle.dumps(CALLS[call]([2.0] * 3))


@pytest.mark.parametrize(
    ("weight", "cause"),
    [
        (-1, "sample_weight is negative"),
        (np.nan, "sample_weight is NaN"),
        (Fraction(1, 3), "must hold doubles"),
        (2**53 + 1, "must hold doubles"),
        ("2", "not an array of real numbers"),
        ([2.0], "X has 3 rows, but sample_weight has 1"),
    ],
)
def test_a_bad_one_is_refused(weight, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        vml.solve(SVM, X, Y, weight)
