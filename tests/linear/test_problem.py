"""How a caller's learner, data and model are checked."""

import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import verifiedml as vml
from verifiedml.linear.problem import Problem
from verifiedml.numerics import exact

RIDGE = vml.Learner("ridge", intercept=True)
SVM = vml.Learner("svm", intercept=True)
X, Y = [[1.0], [-1.0]], [1, -1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vml.solve("svm", X, Y), "must be a Learner"),
        (lambda: vml.solve(SVM, np.empty((2, 0)), Y), "no columns"),
        (lambda: vml.solve(replace(SVM, penalty=[1, 1]), X, Y), "X has 1 columns"),
        (lambda: vml.solve(SVM, X, [Y]), "y must be a vector"),
        (lambda: vml.solve(SVM, X, Y, [1, -0.5]), r"sample_weight\[1\] is negative"),
        (lambda: vml.solve(SVM, X, [0, -1]), "holds -1, 0"),
        (lambda: vml.solve(SVM, np.ones((99, 1)), np.arange(99)), r"holds (\d, ){1,8}\d$"),
        (lambda: vml.solve(SVM, sparse.csr_array([[2**60 + 1], [1]]), Y), "represent exactly"),
        (lambda: vml.solve(SVM, sparse.csr_array([[0, 1], [np.nan, 1]]), Y), r"X\[1, 0\] is NaN"),
        (lambda: vml.solve(SVM, sparse.coo_array(np.ones(2)), Y), "X must be a matrix"),
        (lambda: vml.solve(SVM, np.array([["1"], [1]], object), Y), "text"),
        (lambda: vml.solve(SVM, [["1"], ["1"]], Y), "real numbers"),
        (lambda: vml.solve(SVM, [np.ma.masked_equal([1.0], 1), [1]], Y), "masked"),
        (lambda: vml.solve(replace(SVM, lam=Fraction(1, 10**400)), X, Y), r"e-400 is outside"),
        (lambda: vml.solve(replace(SVM, lam=10**400), X, Y), r"e\+400 is outside"),
        (lambda: vml.certify(SVM, X, Y, b=0), "model's w"),
        (lambda: vml.certify(SVM, X, Y, [[1], [1]], 0), "w must be a vector"),
        (lambda: vml.certify(SVM, X, Y, [1], -(10**400)), "b is -inf"),
        (lambda: vml.Learner(["svm"]), "loss must be"),
        (lambda: vml.Learner("svm", math.inf), "is infinite"),
        (lambda: vml.Learner("svm", Decimal("1e-99999")), "exponent"),
        (lambda: vml.certify(SVM, X, Y, [1], [0, 1]), "one number"),
        (lambda: vml.solve(SVM, X, [1 + Fraction(1, 10**30), -1]), "exactly"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


def test_repeated_entries_of_a_sparse_matrix_add_up_before_they_are_bounded():
    repeated = sparse.csr_array((np.ones(64), np.zeros(64, int), [0, 64]), shape=(1, 1))
    assert Problem.of(RIDGE, repeated, [1], None).design.scale[0] >= 64
    assert repeated.nnz == 64


def test_doubles_and_small_integers_are_neither_copied_nor_made_rational(monkeypatch):
    monkeypatch.setattr(exact, "rationals", None)
    large = np.array([[1e300]])
    assert Problem.of(RIDGE, large, np.array([2**50]), [2]).X is large
