"""What a certificate and a solution say."""

import math
from dataclasses import replace

import numpy as np
import pytest

import verifiedml as vml
from verifiedml.linear import kkt, oracle

RIDGE = vml.Learner("ridge", intercept=True)
SVM = vml.Learner("svm", intercept=True)
LOGISTIC = vml.Learner("logistic", intercept=True)
X, Y = [[1.0], [-1.0]], [1, -1]


def test_printed_bounds_are_rounded_outwards():
    certificate = replace(
        vml.certify(SVM, X, Y, [1], 0), distance=(2 / 3, 4 / 3), objective_gap=1 / 3
    )
    assert "at least 0.666666 and at most 1.33334." in str(certificate)
    assert "at most 0.333334 above" in str(certificate)


def test_an_intercept_within_an_interval_is_its_middle():
    assert vml.solve(replace(SVM, lam=8), [[3.0], [1.0]], Y).b == pytest.approx(-0.5)


def test_one_logistic_row_has_no_minimiser_and_no_rows_have_many():
    assert vml.certify(LOGISTIC, X, Y, [0], 0, [1, 0]).exists is False
    assert vml.certify(LOGISTIC, X, Y, [0], 0, [0, 0]).exists is not False


def test_a_solution_has_no_negative_zero_and_a_certificate_of_its_own():
    for learner in (RIDGE, SVM, vml.Learner("logistic")):
        best = vml.solve(learner, [[1, 0], [-1, 0]], Y)
        assert not np.signbit([*best.w, best.b]).any()
        assert best.certificate.distance[1] < 1e-12


@pytest.mark.parametrize(
    ("distance", "words"),
    [((0, 5.9e-6), "has converged:"), ((6.1e-6, 1), "not converged"), ((0, 6.1e-6), "undecided")],
)
def test_convergence_is_judged_against_the_models_norm(distance, words):
    certificate = replace(vml.certify(SVM, X, Y, [3], 4), distance=distance)
    assert words in str(certificate).splitlines()[0]


def test_the_relative_distance_is_rounded_up():
    words = str(replace(vml.certify(SVM, X, Y, [3], 4), distance=(0, 2 / 3)))
    assert "norm of 5, that is at most 0.14." in words
    assert "Relative" not in str(vml.certify(SVM, X, Y, [0], 0))


def test_weights_on_a_kink_are_listed():
    learner = vml.Learner("ridge", l1=1, bounds=(None, 2))
    words = str(vml.solve(learner, np.eye(16), [9, 2] + [0.5] * 14).certificate)
    assert "0 in every minimiser: w[2], w[3]," in words
    assert "w[13] and 2 more. The others are proven not to be." in words
    assert "at a bound in every minimiser: w[0]. The" in words
    assert "outside the bounds" in str(vml.certify(learner, X, Y, [3]))


def test_the_reason_stands_beside_what_it_explains():
    twice = vml.certify(replace(RIDGE, lam=0), [[1, 1], [2, 2], [4, 4]], [1, 2, 3], [0, 0], 0)
    assert f"The minimiser is not unique: {twice.reason}." in str(twice)
    words = str(replace(twice, distance=(0, math.inf), unique=None))
    assert f"minimiser is undecided: {twice.reason}." in words
    assert words.count("linearly dependent") == 1


def test_each_residual_is_printed_under_its_name():
    residuals = kkt.KKTResiduals(1, 2, 3, 4, np.zeros(2))
    words = str(replace(vml.certify(SVM, X, Y, [1], 0), kkt=residuals))
    assert "in w 1, in b 2, feasibility 3, complementarity 4." in words


@pytest.mark.parametrize("label", [1, -1])
def test_either_class_alone_has_no_logistic_minimiser(label):
    assert "no minimiser" in str(vml.certify(LOGISTIC, X, [label] * 2, [0], 0)).split(":")[0]
    with pytest.raises(vml.NoMinimiser):
        vml.solve(LOGISTIC, X, [label] * 2)


def test_an_interval_of_intercepts_is_shown_only_where_it_is_known():
    certificate = vml.certify(replace(SVM, lam=8), X, Y, [0.25], 0)
    assert "from about -0.75 to 0.75" in str(certificate)
    assert "no unique minimiser" in str(replace(certificate, distance=(0, math.inf)))


@pytest.mark.parametrize(
    ("w", "error", "warns"),
    [(0, 0.9e-6, False), (0, 1.1e-6, True), (99, 0.9e-4, False), (99, 1.1e-4, True)],
)
def test_solve_warns_past_six_digits(w, error, warns, monkeypatch, recwarn):
    honest = oracle.certificate_for
    monkeypatch.setattr(
        oracle, "certificate_for", lambda *given: replace(honest(*given), distance=(0, error))
    )
    vml.solve(vml.Learner("ridge"), [[1]], [2 * w])
    assert [warning.filename for warning in recwarn] == [__file__] * warns


def test_a_certificate_says_what_it_knows_of_uniqueness():
    certificate = vml.certify(SVM, X, Y, [1], 0)
    for unique, words in [(True, "is unique."), (False, "not unique"), (None, "undecided")]:
        assert words in str(replace(certificate, unique=unique))
    assert "unique" not in str(replace(certificate, exists=False))
