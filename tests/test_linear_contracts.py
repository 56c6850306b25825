"""Refusals, wording and tolerances of the linear half, each at its edge."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

import verifiedml as vml
from verifiedml import linear
from verifiedml.linear import planting, teaching
from verifiedml.linear.problem import Problem
from verifiedml.linear.target import Target

RIDGE, SVM = vml.Learner("ridge", intercept=True), vml.Learner("svm", intercept=True)
X, Y = [[1.0], [-1.0]], [1, -1]


def crammer_singer():
    model = LinearSVC(loss="hinge", fit_intercept=False).fit(X, Y)
    return model.set_params(multi_class="crammer_singer")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: linear.homogeneous_bound(vml.Learner("svm"), [0]), "Theorem 2"),
        (lambda: vml.teach("svm", [1]), "Learner"),
        (lambda: linear.teach_boundary(SVM, [1], 0, scale=0), "positive"),
        (lambda: vml.certify(SVM, X, Y, [1], [0, 1]), "one number"),
        (lambda: vml.certify(crammer_singer(), X, Y), "each class"),
        (lambda: vml.Learner("ridge", penalty=[[1, 0.001], [0, 1]]), "symmetric"),
        (lambda: vml.Learner("ridge", penalty=[[1e-9, 1e-12], [0, 1e-9]]), "symmetric"),
        (lambda: linear.plant(SVM, X, Y, [0], 1), "w ≠ 0"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


def test_a_penalty_may_be_asymmetric_by_rounding():
    assert vml.Learner("ridge", penalty=[[1e9, 1e-7], [0, 1e9]]).A.nullity == 0


def test_repeated_entries_of_a_sparse_matrix_add_up_before_they_are_bounded():
    repeated = sparse.csr_array((np.ones(64), np.zeros(64, int), [0, 64]), shape=(1, 1))
    assert Problem.of(RIDGE, repeated, [1], None).design.scale[0] >= 64
    assert repeated.nnz == 64


def test_a_certificate_says_what_it_knows_of_uniqueness():
    certificate = vml.certify(SVM, X, Y, [1], 0)
    for unique, words in [(True, "is unique."), (False, "not unique"), (None, "undecided")]:
        assert words in str(replace(certificate, unique=unique))
    assert "unique" not in str(replace(certificate, exists=False))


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


@pytest.mark.parametrize("b", [-1e3, 1e3])
def test_a_taught_intercept_is_held_to_its_own_size(b):
    target, data = Target.of(RIDGE, [1], b), vml.teach(RIDGE, [1], b)
    verdicts = [
        teaching._is_proven_to_teach(replace(data, b=b * (1 + error)), target, 1.0)
        for error in (teaching.TOLERANCE / 2, teaching.TOLERANCE * 2)
    ]
    assert verdicts == [True, False]


def test_a_planted_target_is_held_to_six_digits(monkeypatch):
    honest = planting.with_planted_rows

    def plant(error):
        def spoilt(background, w, b):
            return honest(background, w * (1 + error), b)[0], honest(background, w, b)[1]

        monkeypatch.setattr(planting, "with_planted_rows", spoilt)
        return linear.plant(RIDGE, X, Y, [1e-3], 0)

    assert plant(1e-7).added == 2
    with pytest.raises(vml.LostToRounding):
        plant(1e-5)


def test_the_construction_for_zero_weights_teaches_them():
    for loss, b in [("svm", 1), ("svm", -1), ("logistic", 0)]:
        learner = vml.Learner(loss, intercept=True)
        data = vml.teach(learner, [0], b)
        assert vml.solve(learner, data.X, data.y).certificate.optimal_b == pytest.approx(
            (b, b), abs=1e-9
        )
