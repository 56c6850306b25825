"""Refusals, wording and tolerances of the linear half, each at its edge."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

import verifiedml as vml
from verifiedml import linear
from verifiedml.linear import kkt, penalty, planting, teaching
from verifiedml.linear.problem import Problem
from verifiedml.linear.target import Target
from verifiedml.numerics.logspace import times_exp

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
        (lambda: vml.Learner("ridge", penalty=[[1, 0], [0.001, 1]]), "symmetric"),
        (lambda: vml.certify(LogisticRegression().fit(X, Y), X, [1, 7]), "holds 7"),
        (lambda: vml.solve(SVM, X, [1 + Fraction(1, 10**30), -1]), "exactly"),
        (lambda: vml.solve(SVM, sparse.coo_array(np.ones(2)), Y), "X"),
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
    honest = planting.locate

    def plant(error):
        def vague(*given, **named):
            found = honest(*given, **named)
            return replace(found, enclosure=replace(found.enclosure, w_radius=error * 1e-3))

        monkeypatch.setattr(planting, "locate", vague)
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


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_the_limit_on_a_full_penalty(stored, monkeypatch):
    monkeypatch.setattr(penalty, "MAX_FULL_SIZE", 2)
    assert penalty.Penalty(stored(np.eye(2) + 1)).is_full
    assert not penalty.Penalty(stored(np.eye(3))).is_full
    with pytest.raises(vml.TooLarge):
        penalty.Penalty(stored(np.eye(3) + 1))


def test_a_large_singular_penalty_is_refused(monkeypatch):
    monkeypatch.setattr(penalty, "MAX_EXACT_ENTRIES", 4)
    with pytest.raises(vml.TooLarge):
        penalty.Penalty(np.ones((3, 3)))


def test_a_penalty_with_nothing_on_its_diagonal_is_not_diagonal():
    with pytest.raises(vml.InvalidInput, match="semidefinite"):
        penalty.Penalty([[0, 1], [1, 0]])


def test_an_estimator_takes_its_own_columns_and_a_column_of_targets():
    frame, y = pandas.DataFrame({"a": [1.0, 2, 4], "b": [0.0, 1, 0]}), np.array([[1.0], [2], [3]])
    model = Ridge().fit(frame, y)
    assert vml.certify(model, frame, y).distance[1] < 1e-12
    with pytest.raises(vml.InvalidInput, match="columns"):
        vml.certify(model, frame[["b", "a"]], y)


@pytest.mark.parametrize("share", [-0.25, 1.25])
def test_a_share_outside_its_bounds_shows_as_infeasible(share):
    problem, one = Problem.of(SVM, [[1.0]], [1], None), np.ones(1)
    assert kkt.residuals_for(problem, one, one, share * one).feasibility == 0.25


def test_a_product_with_an_exponential_that_alone_would_overflow():
    assert np.log(times_exp(np.exp([-700.0]), 900.0)) == pytest.approx([200])
