"""What the multiclass functions accept and refuse."""

import math

import numpy as np
import pytest

import verifiedml as vml
from verifiedml import multiclass as mc

PAIR, TRIANGLE = mc.simplex_codewords(2), mc.simplex_codewords(3)
X, LABELS = np.array([[0.0, 5], [1, 3], [2, 4], [3, 1], [4, 2]]), [0, 1, 2, 1, 0]
BETA = [0.2, 0.3, 0.5]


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


def test_what_is_just_allowed():
    assert mc.boost(X, LABELS, rounds=0)(X).tolist() == [[0, 0]] * 5
    assert len(mc.boost(X, [0] * 5, rounds=1).codewords) == 2
    assert len(mc.boost(X, LABELS).rounds) == 50
    assert mc.predict([1e300], PAIR) == 0
    assert mc.predict(np.zeros((0, 1)), PAIR).shape == (0,)
    assert mc.conditional_risk([0, 0], [0, 0, 1], TRIANGLE) == pytest.approx(3)
    assert mc.distance_bound(2) == 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mc.simplex_codewords(10_001), "limit"),
        (lambda: mc.distance_bound(1), "classes"),
        (lambda: mc.predict([1.0], [[1.0]]), "at least two"),
        (lambda: mc.predict([1.0], [[1.0], [-0.999], [1.0]]), r"codewords\[1\] has length"),
        (lambda: mc.predict([1.0], TRIANGLE), "dimension"),
        (lambda: mc.predict([-1e301, 0], TRIANGLE), "limit"),
        (lambda: mc.predict(np.zeros((1, 1, 2)), TRIANGLE), "f"),
        (lambda: mc.margin(TRIANGLE, [0, 1], TRIANGLE), "shape"),
        (lambda: mc.margin(TRIANGLE, [0, 1, 3], TRIANGLE), "from 0 to 2"),
        (lambda: mc.cd_weights(TRIANGLE, [0, 1, 2], TRIANGLE, 2), "below 2"),
        (lambda: mc.conditional_risk([0, 0], [0.5, 0.5], TRIANGLE), "2 probabilities"),
        (lambda: mc.conditional_risk([0, 0], [-0.5, 0.5, 1], TRIANGLE), "negative"),
        (lambda: mc.conditional_risk([0, 0], [BETA, [0.2, 0.3, 0.4]], TRIANGLE), "sum to 1"),
        (lambda: mc.conditional_risk(TRIANGLE, [BETA, BETA], TRIANGLE), "3 rows"),
        (lambda: mc.bayes_predictor(BETA, [[1.0], [-1.0], [1.0]]), "affinely"),
        (lambda: mc.line_search(TRIANGLE, TRIANGLE[:2], [0, 1, 2], TRIANGLE), "shape"),
        (lambda: mc.boost(X, LABELS, variant="newton"), "variant"),
        (lambda: mc.boost(X[:, :0], LABELS), "empty"),
        (lambda: mc.boost(X, LABELS, rounds=1)(X[:, :1]), "columns"),
        (lambda: mc.boost(X, LABELS, weak_learner=lambda _: np.transpose), "returned shape"),
    ],
)
def test_what_is_just_not_allowed(call, cause):
    with pytest.raises((vml.InvalidInput, vml.TooLarge), match=cause):
        call()
