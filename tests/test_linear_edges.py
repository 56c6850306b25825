"""Numbers, penalties, estimators, residuals and constructions, at the edges of their contracts."""

import math
import pickle
import tracemalloc
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas
import pytest
import sklearn
from flint import ctx, fmpq
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn import linear_model as lm
from sklearn.svm import LinearSVC

import verifiedml as vml
from verifiedml import linear
from verifiedml.linear import (
    capacity,
    constructions,
    estimators,
    kkt,
    oracle,
    penalty,
    planting,
    tau_function,
    teaching,
)
from verifiedml.linear.losses import LOSSES
from verifiedml.linear.problem import Problem
from verifiedml.linear.target import Target
from verifiedml.numerics import arrays, exact, logspace, precision

RIDGE, SVM, LOGISTIC = (vml.Learner(loss, intercept=True) for loss in LOSSES)
X, Y = [[1.0], [-1.0]], [1, -1]
every_loss = pytest.mark.parametrize("loss", LOSSES)
either_way = pytest.mark.parametrize("intercept", [False, True])


def altered(estimator, **settings):
    """Fitted, and then given settings, some of which only other releases of scikit-learn have."""
    vars(estimator.fit(X, Y)).update(settings)
    return estimator


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: linear.tau_inverse(0.1, branch="left"), "branch must be"),
        (lambda: capacity.class_margins(3, fmpq(1, 2), "left"), "branch must be"),
        (lambda: linear.logistic_capacity(1), "at least 2"),
        (lambda: linear.logistic_capacity(2.0), "whole number"),
        (lambda: arrays.whole_number(True, "n", 0), "whole number"),
        (lambda: linear.intercept_bound(RIDGE, [1], 0), "Theorem 3 is for"),
        (lambda: linear.intercept_bound(SVM, [0], 1), "nonzero w"),
        (lambda: linear.boundary_scale(SVM, [0], 1), "nonzero w"),
        (lambda: linear.construct(SVM, [0], 1), "nonzero w"),
        (lambda: linear.construct(vml.Learner("ridge"), [0]), "nonzero w"),
        (lambda: linear.construct(replace(RIDGE, penalty=[0]), [0], 1), "singular"),
        (lambda: linear.homogeneous_bound(vml.Learner("svm", penalty=[0, 1]), [1, 1]), "singular"),
        (lambda: linear.construct(SVM, [1], 0, offset=[[1]]), "offset must be a vector"),
        (lambda: linear.construct(SVM, [1], 0, branch="upper"), "`branch`"),
        (lambda: linear.construct(vml.Learner("svm"), [1], offset=[1]), "`offset`"),
        (lambda: linear.kkt_residuals(SVM, X, Y, [1], 0, kink_width=-1e-9), "kink_width"),
        (lambda: linear.kkt_residuals(SVM, X, Y, [1], 0, kink_width=math.nan), "kink_width"),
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
        (lambda: vml.certify(lm.Ridge().fit(X, Y), X, Y, b=0), "brings its own"),
        (lambda: vml.certify(lm.Ridge().fit(X, Y), X, [[1], [1, 2]]), "unequal length"),
        (lambda: vml.certify(lm.RidgeClassifier().fit(X, Y), X, [Y, Y]), "y must be a vector"),
        (lambda: vml.certify(lm.Ridge().fit(X, [Y, Y]), X, [Y, Y]), "2 outputs"),
        (lambda: vml.Learner(["svm"]), "loss must be"),
        (lambda: vml.Learner("svm", math.inf), "is infinite"),
        (lambda: vml.Learner("svm", Decimal("1e-99999")), "exponent"),
        (lambda: vml.Learner("svm", penalty=[]), "not empty"),
        (lambda: vml.Learner("svm", penalty=np.ones((1, 1, 1))), "a vector or a matrix"),
        (lambda: vml.Learner("svm", penalty=[[[1]]]), "a vector or a matrix"),
        (lambda: vml.Learner("svm", penalty=sparse.eye_array(2, 3)), "square"),
        (lambda: vml.Learner("svm", penalty=[1, -1e-300]), "diagonal is negative"),
        (lambda: vml.Learner("svm", penalty=[[1e9, 1e9], [1e9, 1e9 - 1]]), "eigenvalue -0.5"),
        (lambda: vml.Learner("svm", penalty=[[1e-9, 2e-9], [2e-9, 1e-9]]), "eigenvalue -1e-09"),
        (lambda: vml.Learner("svm", penalty=[[-2, -1], [-1, -2]]), "eigenvalue -3"),
        (lambda: exact.rationals([np.ones((2, 2)), np.ones((2, 3))], "w"), "unequal length"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


class TestNumbers:
    def test_each_kind_of_number_means_itself(self):
        for given, value in [(np.array(0.5), fmpq(1, 2)), (np.True_, 1), (np.float32(3), 3)]:
            assert exact.rational(given, "x") == value
        frame = pandas.DataFrame({"a": [2**60 + 1], "b": [0.5]})
        assert exact.rationals(frame, "X").tolist() == [[2**60 + 1, fmpq(1, 2)]]

    def test_a_decimal_may_reach_the_limit_that_its_refusal_states(self):
        with pytest.raises(vml.TooLarge) as refusal:
            exact.rational(Decimal("1e99999"), "x")
        limit = int(str(refusal.value).rpartition("±")[2])
        assert exact.rational(Decimal(f"1e{limit}"), "x") == 10**limit
        with pytest.raises(vml.TooLarge):
            exact.rational(Decimal(f"1e{limit + 1}"), "x")

    @pytest.mark.parametrize("sign", [1, -1])
    @pytest.mark.parametrize("store", [list, np.array])
    def test_the_first_integer_that_is_no_double_is_noticed(self, sign, store):
        for value, is_rounded in [(2**53, False), (2**53 + 1, True)]:
            given = store([sign * value, 1])
            found = exact.unrounded(given, arrays.floats(given, "x"), "x")
            assert (found is not None) == is_rounded

    def test_doubles_and_small_integers_are_neither_copied_nor_made_rational(self, monkeypatch):
        monkeypatch.setattr(exact, "rationals", None)
        large = np.array([[1e300]])
        assert Problem.of(RIDGE, large, np.array([2**50]), [2]).X is large

    def test_extended_precision_is_kept(self):
        third = np.ones(1, np.longdouble) / 3
        is_wider = third[0] != float(third[0])
        assert (exact.unrounded(third, arrays.floats(third, "x"), "x") is not None) == is_wider

    def test_magnitudes_beyond_doubles(self):
        assert [exact.nearest_float(fmpq(s * 10**400)) for s in (1, -1)] == [math.inf, -math.inf]
        for value in (0, -1, fmpq(1, 3), fmpq(-7, 3 * 10**400), 7 * 10**400):
            shown, true = Fraction(exact.brief(value)), exact.fraction(fmpq(value))
            assert abs(shown - true) <= abs(true) / 100
        assert (exact.brief(0), exact.brief(-1), exact.brief(fmpq(1, 2))) == ("0", "-1", "0.5")
        for power in (-2000, -3, 0, 5, 2000):
            assert abs(exact.binary_exponent(fmpq(2) ** power * 5 / 7) - (power - 0.49)) < 1

    def test_pivot_columns(self):
        matrix = exact.exact_matrix(exact.rationals([[0, 1, 2, 0], [0, 2, 4, 1], [0, 3, 6, 1]], ""))
        assert exact.pivot_columns(matrix) == [1, 3]

    @pytest.mark.parametrize("store", [np.array, sparse.csr_array])
    def test_equal_rows(self, store):
        rows = store([[9.0, 9], [1, -5], [2, -5], [1, 0], [1, -5]])
        assert arrays.equal_rows(rows, np.arange(1, 5), 1).tolist() == [True, False, False, True]

    @pytest.mark.parametrize("axis", [None, 0, 1])
    def test_sums_of_exponentials(self, axis):
        exponents = np.array([[1000.0, 999, -1000], [-2000, -2001, -1999]])
        assert_allclose(logspace.log_sum_exp(exponents, axis), special.logsumexp(exponents, axis))
        assert logspace.times_exp(np.array([0.0, 5e-324]), 1e9).tolist() == [0, math.inf]

    def test_a_question_is_given_up_at_the_stated_precision(self):
        tried = []
        with pytest.raises(vml.Undecided) as refusal:
            precision.decide("this", lambda: tried.append(ctx.prec))
        assert f"at {tried[-1]} bits" in str(refusal.value)
        assert len(tried) < 20
        assert precision.decide("this", lambda: False) is False


class TestLossesAndResiduals:
    @every_loss
    @pytest.mark.parametrize("y", [1.0, -1.0])
    def test_slopes_and_curvatures_are_the_derivatives(self, loss, y):
        loss, z, h = LOSSES[loss], np.array([-3.0, -0.4, 0, 0.7, 2.5]), 1e-5
        for end in (0, 1):
            slope = (loss.value(z + h, y) - loss.value(z - h, y)) / (2 * h)
            assert_allclose(loss.slopes(z, y, 0.0)[end], slope, atol=1e-8)
            bend = (loss.slopes(z + h, y, 0.0)[end] - loss.slopes(z - h, y, 0.0)[end]) / (2 * h)
            assert_allclose(loss.curvature(z, y), bend, atol=1e-8)

    @pytest.mark.parametrize("b", [1e6, -1e6])
    def test_rounding_in_a_large_intercept_does_not_move_a_row_off_the_margin(self, b):
        for off, is_free in [(2e-10, True), (1e-7, False)]:
            X = np.array([[1 + off - b], [-1 - off - b]])
            assert linear.kkt_residuals(SVM, X, Y, [1], b).multipliers.any() == is_free

    @pytest.mark.parametrize("A", [None, [[2, 1, 0], [1, 2, -1], [0, -1, 3]]])
    @pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
    @either_way
    def test_the_multipliers_of_an_optimum_are_recovered(self, A, scale, intercept):
        rng = np.random.default_rng(0)
        X, weights = np.tile(rng.standard_normal((15, 3)), (2, 1)), rng.uniform(0.5, 2, 30)
        y = np.sign(X[:, 0] + X[:, 1] ** 3)
        learner = vml.Learner("svm", 1, intercept=intercept, penalty=A)
        best = vml.solve(learner, X, y, weights)
        found = linear.kkt_residuals(
            replace(learner, lam=scale**3),
            X * scale,
            y,
            best.w / scale,
            best.b,
            weights * scale,
            kink_width=1e-9,
        )
        merged = [k.multipliers.reshape(2, 15).sum(axis=0) for k in (found, best.certificate.kkt)]
        assert_allclose(merged[0] / scale, merged[1], atol=1e-8)
        assert found.feasibility <= 1e-15 * scale

    def test_each_residual_is_a_size(self):
        problem = Problem.of(SVM, [[1.0, 0], [0, 2]], [1, -1], [2, 3])
        w, scores = np.array([0.5, -3.0]), np.array([0.5, -6.0])
        found = kkt.residuals_for(problem, w, scores, np.array([1.5, -0.25]))
        assert (found.stationarity, found.intercept) == (2.5, 1.25)
        assert (found.feasibility, found.complementarity) == (0, 0.5 * 0.5 + 0.25 * 5)
        assert kkt.residuals_for(problem, w, scores, np.array([3.0, 0])).complementarity == 0.5
        smooth = linear.kkt_residuals(vml.Learner("ridge"), X, [5, 5], [1])
        assert (smooth.intercept, smooth.feasibility, smooth.complementarity) == (0, 0, 0)
        assert "multipliers" not in repr(found)

    @pytest.mark.parametrize("sign", [1, -1])
    @pytest.mark.parametrize("lam", [1e-6, 1, 1e6])
    def test_an_equation_lost_to_cancellation_does_not_spoil_the_others(self, sign, lam):
        # The first entry of Aw is 0 in exact numbers, and rounding error in doubles.
        A = np.array([[3, sign, 0], [sign, 1, 0], [0, 0, 1]])
        w = np.array([0.1, -0.3 * sign, 1])
        x = np.array([1e-17, -0.2 * sign, 1]) / 1.06
        learner = vml.Learner("svm", lam, penalty=A)
        found = linear.kkt_residuals(learner, [x], [1], w, None, [9 * lam], kink_width=1e-9)
        assert found.stationarity < 1e-14 * lam

    @pytest.mark.parametrize("sign", [1, -1])
    def test_cancellation_in_a_score_does_not_move_a_row_off_the_margin(self, sign):
        X, w = [[sign * (1e6 + 1 + 2e-10), sign * 1e6]], [sign, -sign]
        assert linear.kkt_residuals(vml.Learner("svm", penalty=[3, 1]), X, [1], w).multipliers.any()

    @pytest.mark.parametrize("lam", [1e-30, 1e-3, 0.9])
    @pytest.mark.parametrize("stray", [1e20, -1e20])
    def test_a_small_share_is_found_beside_a_hopeless_equation(self, lam, stray):
        X, w = [[1.0, 1e-60]], [1, stray]
        found = linear.kkt_residuals(vml.Learner("svm", lam), X, [1], w)
        assert found.multipliers == pytest.approx([lam], rel=1e-9, abs=0)

    def test_what_no_multiplier_can_balance_does_not_hide_what_one_can(self):
        found = linear.kkt_residuals(vml.Learner("svm", 0.25), [[1.0, 0]], [1], [1, 8])
        assert (found.stationarity, *found.multipliers) == pytest.approx((2, 0.25))


class TestPenalty:
    @pytest.mark.parametrize("given", [None, [2, 1e-8], [[2e8, 1], [1, 3e-8]]])
    def test_its_operations_agree(self, given):
        A, w = penalty.Penalty(given), np.array([3.0, -7])
        assert_allclose(A.times(w), A.dense(2) @ w)
        assert_allclose(exact.nearest_floats(A.times_exactly(exact.rationals(w, "w"))), A.times(w))
        assert_allclose(A.solve(A.dense(2)), np.eye(2), atol=1e-6)

    def test_a_learner_keeps_exact_entries_through_a_pickle(self):
        learner = vml.Learner("svm", penalty=[Fraction(1, 3)])
        assert vml.teaching_dimension(pickle.loads(pickle.dumps(learner)), [3]) == 3

    def test_the_exact_limit_counts_entries(self, monkeypatch):
        monkeypatch.setattr(penalty, "MAX_EXACT_ENTRIES", 9)
        assert penalty.Penalty(np.ones((3, 3))).nullity == 2
        assert penalty.Penalty(np.pad(np.ones((3, 3)), 2)).nullity == 6
        with pytest.raises(vml.TooLarge):
            penalty.Penalty(np.ones((4, 4)))

    def test_a_large_sparse_one_is_never_made_dense(self, monkeypatch):
        monkeypatch.setattr(penalty, "MAX_FULL_SIZE", 100)
        diagonal = sparse.eye_array(1000, format="csr")
        banded = diagonal + sparse.eye_array(1000, k=1)
        tracemalloc.start()
        try:
            assert penalty.Penalty(diagonal).size == 1000
            with pytest.raises(vml.TooLarge):
                penalty.Penalty(banded)
            assert tracemalloc.get_traced_memory()[1] < 1e6
        finally:
            tracemalloc.stop()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
class TestEstimators:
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
    def test_the_setting_at_fault_is_named(self, kind, settings):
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
    def test_other_spellings_of_a_penalty(self, kind, settings, lam):
        learner = estimators.translate(altered(kind(), **settings), X, Y, None).learner
        assert learner.lam * learner.A.dense(1).item() == lam

    @pytest.mark.parametrize(
        ("release", "is_by_weight"), [("1.6.1", False), ("1.7.0", True), ("1.8.dev0", True)]
    )
    def test_balancing_follows_the_release(self, release, is_by_weight, monkeypatch):
        model = lm.LogisticRegression(class_weight="balanced").fit(X, Y)
        monkeypatch.setattr(sklearn, "__version__", release)
        weights = estimators.translate(model, X, Y, [1, 3]).weights
        assert weights.tolist() == ([2, 2] if is_by_weight else [1, 3])

    def test_a_subclass_is_read_and_names_on_one_side_only_are_no_fault(self):
        frame, mine = pandas.DataFrame(X, columns=["a"]), type("Mine", (lm.Ridge,), {})
        for fitted_on, given in [(frame, X), (X, frame)]:
            assert vml.certify(mine().fit(fitted_on, Y), given, Y).distance[1] < 1e-12


class TestWords:
    def test_printed_bounds_are_rounded_outwards(self):
        certificate = replace(
            vml.certify(SVM, X, Y, [1], 0), distance=(2 / 3, 4 / 3), objective_gap=1 / 3
        )
        assert "at least 0.666666 and at most 1.33334." in str(certificate)
        assert "at most 0.333334 above" in str(certificate)

    def test_an_intercept_within_an_interval_is_its_middle(self):
        assert vml.solve(replace(SVM, lam=8), [[3.0], [1.0]], Y).b == pytest.approx(-0.5)

    def test_one_logistic_row_has_no_minimiser_and_no_rows_have_many(self):
        assert vml.certify(LOGISTIC, X, Y, [0], 0, [1, 0]).exists is False
        assert vml.certify(LOGISTIC, X, Y, [0], 0, [0, 0]).exists is not False

    def test_a_solution_has_no_negative_zero_and_a_certificate_of_its_own(self):
        for learner in (RIDGE, SVM, vml.Learner("logistic")):
            best = vml.solve(learner, [[1, 0], [-1, 0]], Y)
            assert not np.signbit([*best.w, best.b]).any()
            assert best.certificate.distance[1] < 1e-12

    def test_each_residual_is_printed_under_its_name(self):
        residuals = kkt.KKTResiduals(1, 2, 3, 4, np.zeros(2))
        words = str(replace(vml.certify(SVM, X, Y, [1], 0), kkt=residuals))
        assert "in w 1, in b 2, feasibility 3, complementarity 4." in words

    @pytest.mark.parametrize("label", [1, -1])
    def test_either_class_alone_has_no_logistic_minimiser(self, label):
        assert "no minimiser" in str(vml.certify(LOGISTIC, X, [label] * 2, [0], 0)).split(":")[0]
        with pytest.raises(vml.NoMinimiser):
            vml.solve(LOGISTIC, X, [label] * 2)

    def test_an_interval_of_intercepts_is_shown_only_where_it_is_known(self):
        certificate = vml.certify(replace(SVM, lam=8), X, Y, [0.25], 0)
        assert "from about -0.75 to 0.75" in str(certificate)
        assert "no unique minimiser" in str(replace(certificate, distance=(0, math.inf)))

    @pytest.mark.parametrize(
        ("w", "error", "warns"),
        [(0, 0.9e-6, False), (0, 1.1e-6, True), (99, 0.9e-4, False), (99, 1.1e-4, True)],
    )
    def test_solve_warns_past_six_digits(self, w, error, warns, monkeypatch, recwarn):
        honest = oracle.certificate_for
        monkeypatch.setattr(
            oracle, "certificate_for", lambda *given: replace(honest(*given), distance=(0, error))
        )
        vml.solve(vml.Learner("ridge"), [[1]], [2 * w])
        assert [warning.filename for warning in recwarn] == [__file__] * warns


class TestTeaching:
    @pytest.mark.parametrize("items", [2, 3, 4, 9])
    @pytest.mark.parametrize("share", [1e-6, 0.5, 1 - 1e-9])
    def test_both_branches_carry_the_strength_with_balanced_classes(self, items, share):
        strength = share * linear.logistic_capacity(items)
        lower, upper = (
            np.array(capacity.class_margins(items, exact.rational(strength, ""), branch))
            for branch in ("lower", "upper")
        )
        assert (lower < upper).all()
        for margins in (lower, upper):
            pulls = special.expit(-margins) * capacity.even_split(items)
            assert pulls[0] == pytest.approx(pulls[1], rel=1e-12)
            assert pulls @ margins == pytest.approx(strength, rel=1e-8)

    @every_loss
    def test_the_limit_on_a_set_counts_its_numbers(self, loss, monkeypatch):
        learner, w = vml.Learner(loss, intercept=True), [1, 1, 1]
        numbers = linear.construct(learner, w, 0).X.size
        monkeypatch.setattr(constructions, "MAX_ENTRIES", numbers)
        linear.construct(learner, w, 0)
        monkeypatch.setattr(constructions, "MAX_ENTRIES", numbers - 1)
        with pytest.raises(vml.TooLarge):
            linear.construct(learner, w, 0)

    @every_loss
    def test_an_offset_moves_the_points_and_not_the_optimum(self, loss):
        learner, w = vml.Learner(loss, 0.3, intercept=True, penalty=[1, 2]), np.array([2.0, -1])
        plain, moved = (linear.construct(learner, w, 3, offset=o) for o in (None, [5, 7]))
        assert_allclose((moved.X - plain.X) @ [1, 1], 12)  # across Aw
        assert vml.certify(learner, moved.X, moved.y, w, 3).distance[1] < 1e-8

    def test_capacities_are_decided_a_hundred_digits_from_their_value(self):
        with ctx.workprec(600):
            middle, power = (4 * tau_function.tau_max_ball()).mid().man_exp()
        edge, near = middle * fmpq(2) ** power, fmpq(1, 10**100)
        assert [capacity.can_carry(4, edge + shift) for shift in (-near, near)] == [True, False]

    def test_the_rank_bound_counts_free_directions_and_one_for_a_penalised_target(self):
        learner = replace(SVM, penalty=[0, 0, 1])
        assert [linear.rank_bound(learner, [1, 1, last], 0) for last in (0, 1)] == [3, 4]

    @pytest.mark.parametrize(
        ("learner", "b", "size"),
        [(vml.Learner("svm"), 0, 0), (RIDGE, 7, 1), (LOGISTIC, 0, 2), (SVM, 1, 3), (SVM, -1, 3)],
    )
    def test_zero_weights_take_few_items(self, learner, b, size):
        assert vml.teaching_dimension(learner, [0], b) == len(vml.teach(learner, [0], b)) == size

    def test_one_entry_beyond_doubles_is_enough_to_refuse_a_set(self):
        with pytest.raises(vml.LostToRounding):
            linear.construct(vml.Learner("ridge", penalty=[1, 1e300]), [1, 1e-280], a=10**290)

    def test_a_construction_that_overflows_gives_way_to_the_next(self, monkeypatch):
        honest = teaching.logistic_set

        def only_upper(target, size, branch):
            if branch == "lower":
                raise vml.LostToRounding
            return honest(target, size, branch)

        monkeypatch.setattr(teaching, "logistic_set", only_upper)
        assert vml.teach(vml.Learner("logistic", 0.1), [1]).X.item() > 1 + linear.TAU_MAX

    @pytest.mark.parametrize(("intercept", "lam"), [(False, 1.5), (True, 2.5)])
    def test_a_scale_that_needs_one_more_item_is_refused(self, intercept, lam):
        with pytest.raises(vml.InvalidInput, match="at most"):
            vml.teach_boundary(vml.Learner("svm", lam, intercept=intercept), [1], scale=1)

    def test_a_lone_number_is_a_target_and_a_zero_entry_does_not_make_one_zero(self):
        assert linear.homogeneous_bound(vml.Learner("ridge"), 3) == 0
        assert len(linear.construct(RIDGE, [0, 1], 0)) == 2

    def test_a_set_past_the_documented_limit_is_refused(self):
        learner = vml.Learner("svm", 10**8)
        assert len(linear.construct(learner, [1])) == 10**8
        with pytest.raises(vml.TooLarge):
            linear.construct(replace(learner, lam=10**8 + 1), [1])

    def test_the_defaults_of_the_free_choices(self):
        assert linear.construct(vml.Learner("ridge"), [3]).X.tolist() == [[3]]
        shifted = linear.construct(RIDGE, [0], 5, offset=[2])
        assert (shifted.X.tolist(), shifted.y.tolist()) == ([[2]], [5])

    @either_way
    @pytest.mark.parametrize("lam", [1e-3, 1e-9, 1e-15, 1e-17, 1e-19, 1e-30])
    def test_a_weak_logistic_target_is_carried_to_the_last_digits(self, lam, intercept):
        for branch in ("lower", "upper"):
            data = linear.construct(
                vml.Learner("logistic", lam, intercept=intercept), [1], branch=branch
            )
            carried = linear.tau(data.X[:, 0] * data.y).sum()
            assert carried == pytest.approx(lam, rel=1e-13, abs=0)

    @either_way
    @pytest.mark.parametrize("loss", ["svm", "logistic"])
    @pytest.mark.parametrize("w", [1e-3, 0.6, 1, 1.4, 2, 3, 7, 1e3, 3e40])
    def test_the_default_scale_is_the_largest_power_of_two_that_fits(self, loss, intercept, w):
        learner = vml.Learner(loss, intercept=intercept)
        most = linear.boundary_scale(learner, [w])
        scale = vml.teach_boundary(learner, [w]).w[0] / w
        assert scale == min(1, 2.0 ** math.floor(math.log2(most)))
        for factor, fits in [(most, True), (math.nextafter(most, math.inf), False)]:
            bound = linear.intercept_bound if intercept else linear.homogeneous_bound
            assert (bound(learner, [Fraction(factor) * Fraction(w)]) <= 1 + intercept) == fits

    def test_ridge_keeps_its_scale(self):
        assert vml.teach_boundary(RIDGE, [1e3], 1).w.tolist() == [1e3]
        assert linear.boundary_scale(RIDGE, [1e3], 1) == math.inf

    @pytest.mark.parametrize(
        ("teach", "w", "b", "part", "allowed"),
        [
            (vml.teach, 1e3, 0, "w", 1e-6),
            (vml.teach, 1e-3, 0, "w", 1e-12),
            (vml.teach, 0, 1, "w", 1e-9),
            (vml.teach, 1, 1e-3, "b", 1e-9),
            (vml.teach_boundary, 1, 1e-3, "b", 1e-9),
            (vml.teach_boundary, 1e-5, 0, "b", 1e-9),
            (vml.teach_boundary, 1e-5, 1e-4, "b", 1e-11),
            (vml.teach_boundary, 1e-5, -0.1, "b", 1e-10),
        ],
    )
    def test_the_promised_accuracy_is_what_is_enforced(
        self, teach, w, b, part, allowed, monkeypatch
    ):
        honest = teaching.locate

        def attempt(error):
            def vague(*given):
                found, ends = honest(*given), (b - error, b + error)
                doubt = (
                    {"w_radius": error} if part == "w" else {"least_b": ends, "greatest_b": ends}
                )
                return replace(found, enclosure=replace(found.enclosure, **doubt))

            monkeypatch.setattr(teaching, "locate", vague)
            return teach(RIDGE, [w], b)

        attempt(0.8 * allowed)
        with pytest.raises(vml.LostToRounding):
            attempt(1.2 * allowed)

    @either_way
    @pytest.mark.parametrize("lam", [1e-20, 1, 1e20])
    @pytest.mark.parametrize("w", [1e-20, 1, 1e20])
    def test_the_first_ridge_set_weighs_about_as_much_as_the_penalty(self, lam, w, intercept):
        target = Target.of(vml.Learner("ridge", lam, intercept=intercept), [w], 0)
        data = next(teaching._constructions(target, 1 + intercept))()
        assert 1 / 16 < (data.X**2).sum() / lam < 4

    @pytest.mark.parametrize(("lam", "w", "b"), [(1e-20, 1, 1), (1e-9, 1e-3, -1e6), (1, 1e-9, 1e3)])
    def test_a_large_intercept_does_not_swamp_ridges_labels(self, lam, w, b):
        learner = replace(RIDGE, lam=lam)
        data = vml.teach(learner, [w], b)
        assert vml.certify(learner, data.X, data.y, [w], b).w_distance[0] <= 1e-9 * w


class TestPlanting:
    @staticmethod
    def background(loss, intercept, scale=1):
        rng = np.random.default_rng(0)
        X, y = rng.standard_normal((40, 3)) + 3, rng.choice([-1, 1], 40)
        X[:7], y[:7] = [[2.5 if intercept else 2, 0, i] for i in range(7)], 1  # on the margin
        learner = vml.Learner(loss, 0.7, intercept=intercept, penalty=[1, 2, 3])
        return Problem.of(learner, X * scale, y, rng.uniform(0.5, 2, 40))

    @every_loss
    @either_way
    @pytest.mark.parametrize("w", [[0.5, -1, 0], [0.01, 0.02, -0.01], [9, -4, 2]])
    @pytest.mark.parametrize("form", ["listed", "merged"])
    def test_the_plan_meets_the_optimality_conditions_unaided(self, loss, intercept, w, form):
        w, b = np.array(w, float), -0.25 * intercept
        grown, hint = getattr(planting.plan(self.background(loss, intercept), w, b), form)()
        scores, a = grown.X @ w + b, hint.multipliers.hi
        found = kkt.residuals_for(grown, w, scores, a)
        assert max(found.stationarity, found.intercept, found.complementarity) < 1e-8
        low, high = grown.loss.slopes(scores, grown.y, 1e-9)
        assert (-a >= grown.weights * low - 1e-9).all()
        assert (-a <= grown.weights * high + 1e-9).all()

    @every_loss
    @either_way
    @pytest.mark.parametrize("scale", [1, 1e3])
    def test_the_rows_are_few_and_near_the_data(self, loss, intercept, scale):
        old, w = self.background(loss, intercept, scale), np.array([0.5, -1, 0]) / scale
        data = vml.plant(old.learner, old.X, old.y, w, -0.25 * intercept, old.weights)
        assert data.added * (linear.TAU_MAX if loss == "logistic" else 1) <= 3 * len(old.y)
        assert np.abs(data.X).max() < 8 * np.abs(old.X).max()
        assert data.sample_weight.tolist() == [*old.weights] + [1] * data.added
        assert len(data.certificate.kkt.multipliers) == len(data.y)
        assert data.certificate.kkt.stationarity < 1e-9 * scale
        assert data.certificate.kkt.complementarity < 1e-9

    @pytest.mark.parametrize("w", [1e-6, -1e-6, 1, -1e6])
    @pytest.mark.parametrize("coupling", [30, -30])
    def test_without_data_the_rows_keep_to_the_scale_of_the_margin(self, w, coupling):
        learner = vml.Learner("svm", 1 / w**2, penalty=[[1, coupling], [coupling, 1000]])
        data = vml.plant(learner, np.empty((0, 2)), [], [w, 0])
        assert data.added < 30
        assert np.abs(data.X).max() < 8 / abs(w)

    @every_loss
    def test_the_limit_counts_the_added_numbers(self, loss, monkeypatch):
        old, w = self.background(loss, True), np.ones(3)
        added = sum(row.count for row in planting.plan(old, w, 0.0).rows)
        monkeypatch.setattr(planting, "MAX_ENTRIES", 3 * added)
        planting.plan(old, w, 0.0)
        monkeypatch.setattr(planting, "MAX_ENTRIES", 3 * added - 1)
        with pytest.raises(vml.TooLarge):
            planting.plan(old, w, 0.0)

    @pytest.mark.parametrize("weight", [0.1, 0.7, 1, 2.2])
    @pytest.mark.parametrize("other", [0.1, 0.45, 0.8])
    def test_a_row_on_the_margin_keeps_a_share_within_its_weight(self, weight, other):
        old = Problem.of(SVM, [[1.0], [0.2]], [1, 1], [weight, other])
        assert 0 < planting.plan(old, np.ones(1), 0.0).pulls[0] < weight

    def test_rows_on_the_margin_are_not_joined_by_more(self):
        old, w = self.background("svm", True), np.array([0.5, -1, 0])
        added = [row.x @ w - 0.25 for row in planting.plan(old, w, -0.25).rows]
        assert not np.isclose(np.abs(added), 1).any()

    def test_a_weak_target_takes_one_pair(self):
        assert vml.plant(vml.Learner("svm", 0.1), np.empty((0, 1)), [], [1]).added == 2

    def test_one_large_feature_lets_the_rows_be_large_and_few(self):
        assert vml.plant(vml.Learner("svm"), [[0, 1e6], [0, -1e6]], Y, [1, 0]).added < 10

    @pytest.mark.parametrize("size", [1e-8, 1, 1e8])
    def test_ridges_pair_splits_the_pull_between_its_points_and_their_residuals(self, size):
        data = vml.plant(vml.Learner("ridge", size), np.empty((0, 2)), [], [1, 0])
        assert_allclose(np.abs(data.X[:, 0]), np.abs(data.y - data.X[:, 0]))

    def test_ridge_takes_a_target_that_is_the_optimum_already(self):
        data = vml.plant(RIDGE, X, [0, 0], [0], 0)
        assert (data.added, data.sample_weight) == (2, None)
        assert data.certificate.distance[1] < 1e-12
