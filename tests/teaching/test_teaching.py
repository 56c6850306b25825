import math
import pickle
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import verifiedml as vml
from verifiedml import linear, teaching

SVM_B = vml.Learner("svm", 1, intercept=True)


class TestExactSizes:
    def test_a_whole_strength_is_not_rounded_up(self):
        assert vml.teaching_dimension(vml.Learner("svm", 1.0), [1.0, 1.0]) == 2

    def test_underflow(self):
        learner = vml.Learner("svm", 1.0)
        assert vml.teaching_dimension(learner, [1e-170]) == 1
        assert vml.teach(learner, [1e-170]).X.tolist() == [[1e-170]]

    @pytest.mark.parametrize("loss", ["svm", "logistic"])
    @pytest.mark.parametrize("intercept", [False, True])
    def test_overflow_gives_a_size_but_no_set(self, loss, intercept):
        learner = vml.Learner(loss, 1e-300, intercept=intercept)
        size = vml.teaching_dimension(learner, [1e160])
        assert type(size) is int
        assert size == pytest.approx(1e20 / (1 if loss == "svm" else teaching.TAU_MAX))
        with pytest.raises(vml.TooLarge, match="too large to build"):
            vml.teach(learner, [1e160])

    def test_the_double_nearest_tau_max_lies_above_it(self):
        sizes = [
            vml.teaching_dimension(vml.Learner("logistic", lam), [1.0])
            for lam in (teaching.TAU_MAX, math.nextafter(teaching.TAU_MAX, 0))
        ]
        assert sizes == [2, 1]

    @pytest.mark.parametrize(
        ("lam", "size"), [(0.1, 11), (Decimal("0.1"), 10), (Fraction(1, 10), 10)]
    )
    def test_a_number_means_what_was_passed(self, lam, size):
        assert vml.teaching_dimension(vml.Learner("svm", lam), [10]) == size

    def test_a_long_integer_beside_a_float_stays_exact(self):
        size = vml.teaching_dimension(vml.Learner("svm", 1), [2**60 + 1, 1.0])
        assert size == (2**60 + 1) ** 2 + 1

    def test_a_hundred_digits_from_a_step_are_resolved(self):
        with mpmath.workdps(150):
            tau_max = Fraction(mpmath.nstr(mpmath.lambertw(1 / mpmath.e), 140))
        near = Fraction(1, 10**100)
        sizes = [
            vml.teaching_dimension(vml.Learner("logistic", 7 * tau_max + shift), [1])
            for shift in (-near, near)
        ]
        assert sizes == [7, 8]

    @pytest.mark.parametrize(
        "penalty", [[2, 3], np.diag([2.0, 3.0]), sparse.diags_array([2.0, 3.0]), [[2, 1], [1, 1]]]
    )
    def test_every_form_of_penalty(self, penalty):
        assert vml.teaching_dimension(vml.Learner("svm", 1, penalty=penalty), [1, 1]) == 5

    def test_definiteness_beyond_the_reach_of_doubles(self):
        tiny = Fraction(1, 10**40)
        assert teaching.rank_bound(vml.Learner("svm", penalty=[[1, 1], [1, 1 + tiny]]), [0, 0]) == 0
        assert teaching.rank_bound(vml.Learner("svm", penalty=[[1, 1], [1, 1]]), [1, -1]) == 1
        with pytest.raises(vml.InvalidInput, match="not positive semidefinite"):
            vml.Learner("svm", penalty=[[1, 1], [1, 1 - tiny]])


class TestTau:
    def test_at_the_peak(self):
        for branch in ("lower", "upper"):
            assert teaching.tau_inverse(teaching.TAU_MAX, branch=branch) == 1.2784645427610738

    def test_upper_branch_beside_the_peak(self):
        t = teaching.tau_inverse(teaching.TAU_MAX - 1e-9, branch="upper")
        assert t == pytest.approx(1.27856037, abs=5e-9)

    @pytest.mark.parametrize(("a", "branch"), [(0.2785, "lower"), (0.2785, "upper"), (0, "upper")])
    def test_no_solution(self, a, branch):
        with pytest.raises(vml.InvalidInput, match="no solution"):
            teaching.tau_inverse(a, branch=branch)

    @given(st.floats(1e-300, teaching.TAU_MAX, exclude_max=True), st.sampled_from([0, -1]))
    def test_against_mpmath(self, a, k):
        with mpmath.workdps(60):
            expected = float(a - mpmath.lambertw(-a * mpmath.exp(a), k).real)
        assert teaching.tau_inverse(a, branch="upper" if k else "lower") == expected

    def test_arrays_and_negative_values(self):
        a = np.array([[-3.0, 0.0], [0.1, 0.2]])
        assert_allclose(teaching.tau(teaching.tau_inverse(a)), a, rtol=1e-15)

    def test_capacities(self):
        expected = [0.774593114084, 1.356415743477, 1.923712099767, 2.486350854078]
        assert_allclose([teaching.logistic_capacity(n) for n in (3, 5, 7, 9)], expected, atol=1e-12)
        assert teaching.logistic_capacity(8) == 8 * teaching.TAU_MAX


class TestThePapersExperiments:
    def test_one_item_in_ten_thousand_dimensions(self):
        data = vml.teach(vml.Learner("svm", 5e-5), np.ones(10_000))
        assert_array_equal(data.X, np.full((1, 10_000), 5e-5))

    def test_six_items(self):
        data = teaching.construct(SVM_B, [2, -1], 2, offset=[1, 3])
        assert data.X.tolist() == [[1, 3]] * 3 + [[1 / 5, 17 / 5]] * 3
        assert data.y.tolist() == [1, 1, 1, -1, -1, -1]

    def test_the_boundary_from_two_items(self):
        assert teaching.boundary_scale(SVM_B, [2, -1], 2) == pytest.approx(math.sqrt(2 / 5), 1e-15)
        data = vml.teach_boundary(SVM_B, [2, -1], 2)
        assert (len(data), data.w.tolist(), data.b) == (2, [1, -0.5], 1)
        with pytest.raises(vml.InvalidInput, match=r"at most 0\.63245"):
            vml.teach_boundary(SVM_B, [2, -1], 2, scale=0.6325)

    def test_three_logistic_items_where_the_paper_takes_four(self):
        learner = vml.Learner("logistic", math.log(10) / 3, intercept=True)
        assert len(teaching.construct(learner, [1], 0)) == 4
        assert_allclose(vml.teach(learner, [1], 0).X.ravel(), np.log([2, 1 / 5, 1 / 5]), rtol=1e-14)


class TestKKT:
    def test_the_subgradient_set_absorbs_a_point_on_the_margin(self):
        residuals = linear.kkt_residuals(vml.Learner("svm", 0.25), [[1.0]], [1], [1.0])
        assert (residuals.stationarity, residuals.multipliers.tolist()) == (0, [0.25])

    def test_a_multiplier_stops_at_its_weight(self):
        learner = vml.Learner("svm", 3)
        assert linear.kkt_residuals(learner, [[1.0]], [1], [1.0], None, [2]).stationarity == 1

    def test_each_condition_is_reported_apart(self):
        learner = vml.Learner("ridge", 1, intercept=True)
        residuals = linear.kkt_residuals(learner, [[1.0], [-1.0]], [1.5, -1.5], [1.0], 0.25)
        assert (residuals.stationarity, residuals.intercept) == (0, 0.5)

    def test_sparse_rows_and_zero_one_labels(self):
        X = sparse.csr_array([[1.0], [-1.0]])
        assert linear.kkt_residuals(SVM_B, X, [1, 0], [1.0], 0).stationarity < 1e-15
        assert linear.objective(SVM_B, X, [1, 0], [0.5], 0) == 1.125


def test_a_learner_is_picklable_and_ignores_later_changes_to_its_penalty():
    penalty = np.array([2.0, 3.0])
    learner = vml.Learner("svm", Fraction(1), penalty=penalty)
    penalty[:] = 100
    assert vml.teaching_dimension(pickle.loads(pickle.dumps(learner)), [1, 1]) == 5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: vml.Learner("lasso"), "loss must be one of"),
        (lambda: vml.Learner("svm", -1.0), "must not be negative"),
        (lambda: vml.Learner("svm", math.nan), "is NaN"),
        (lambda: vml.Learner("svm", "1"), "must be a real number"),
        (lambda: vml.Learner("svm", Decimal("1e99999999")), "exponent"),
        (lambda: vml.Learner("svm", intercept=2.0), "True or False"),
        (lambda: vml.Learner("svm", penalty=[[1, 2], [2, 1]]), "eigenvalue -1"),
        (lambda: vml.Learner("svm", penalty=[1, -1]), "not positive semidefinite"),
        (lambda: vml.Learner("svm", penalty=[[1, 1], [0, 1]]), "not symmetric"),
        (lambda: vml.Learner("svm", penalty=np.ones((2, 3))), "must be square"),
        (lambda: vml.teach(vml.Learner("svm", penalty=[1, 1]), [1]), "2×2, but w has 1"),
        (lambda: vml.teach(vml.Learner("svm", penalty=[1, 0]), [1, 1]), "singular"),
        (lambda: vml.teach(SVM_B, [1, math.nan], 0), r"w\[1\] is NaN"),
        (lambda: vml.teach(SVM_B, np.array([math.inf]), 0), r"w\[0\] is inf"),
        (lambda: vml.teach(SVM_B, [], 0), "no entries"),
        (lambda: vml.teach(SVM_B, [[1, 2], [3, 4]], 0), "has shape"),
        (lambda: vml.teach(SVM_B, [0], 0.5), "only b = 1 or b = -1"),
        (lambda: vml.teach(vml.Learner("logistic", intercept=True), [0], 1), "irrational"),
        (lambda: vml.teach(vml.Learner("svm"), [1], 2), "no intercept"),
        (lambda: vml.teach(SVM_B, [1e-320], 0), "no construction of it in doubles"),
        (lambda: teaching.construct(SVM_B, [1e-320], 0), "too large for doubles"),
        (lambda: vml.teach_boundary(SVM_B, [0], 1), "nonzero w"),
        (lambda: teaching.construct(vml.Learner("ridge"), [1], a=0), "must not be zero"),
        (lambda: teaching.construct(SVM_B, [1], 0, a=2), "no free choice `a`"),
        (lambda: teaching.construct(SVM_B, [1], 0, offset=[1, 2]), "offset has 2"),
        (lambda: teaching.homogeneous_bound(SVM_B, [1]), "without an intercept"),
        (lambda: teaching.intercept_bound(vml.Learner("svm"), [1]), "with an intercept"),
        (lambda: linear.objective(SVM_B, [[1]], [1, 1], [1]), "1 rows, but y has 2"),
        (lambda: linear.objective(SVM_B, [[1], [2]], [1, 2], [1]), "±1 or 0/1"),
        (lambda: linear.objective(SVM_B, [[1], [2, 3]], [1, 1], [1]), "X is not an array"),
        (lambda: linear.objective(SVM_B, [[1j]], [1], [1]), "real numbers"),
        (lambda: linear.objective(SVM_B, [[1]], [1], [1], 0, [-1]), "negative"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        call()


@pytest.mark.parametrize("loss", ["ridge", "svm", "logistic"])
@pytest.mark.parametrize("intercept", [False, True])
def test_an_ill_conditioned_or_tiny_penalty(loss, intercept):
    for penalty in (np.eye(2) + 1e5, (np.eye(2) + 1) * 1e-200):
        learner = vml.Learner(loss, 1e-5, intercept=intercept, penalty=penalty)
        assert len(vml.teach(learner, [1, 2])) == vml.teaching_dimension(learner, [1, 2])


def test_a_boundary_that_doubles_cannot_place_is_refused():
    with pytest.raises(vml.LostToRounding):
        vml.teach_boundary(SVM_B, [3e-17], 1e-17)


def test_scikit_learns_shapes_are_taken_and_masks_are_not():
    assert vml.teaching_dimension(SVM_B, [[2, -1]], [2]) == 6
    with pytest.raises(vml.InvalidInput, match="masked"):
        vml.teaching_dimension(SVM_B, np.ma.array([1, 2], mask=[0, 1]), 0)


def test_tau_stays_within_the_range_of_its_inverse():
    t = 1 + teaching.TAU_MAX + np.linspace(-1e-8, 1e-8, 21)
    assert_allclose(teaching.tau_inverse(teaching.tau(t)), t, atol=1e-7)
