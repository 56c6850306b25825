"""The checks in rationals accept exactly what is so, and only problems of the stated size."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from oracles import exact, true_optimum
from scipy import sparse

import verifiedml as vml
from verifiedml.linear.checker.exact import ExactSVM, has_flat_line, is_small
from verifiedml.linear.problem import Problem


def problem_of(X, y=None, lam=1, weights=None, **options):
    y = np.ones(np.shape(X)[0]) if y is None else y
    return Problem.of(vml.Learner("svm", lam, **options), X, y, weights)


@pytest.mark.parametrize(
    ("rows", "features", "is_full", "small"),
    [
        (300_000, 1, False, True),
        (300_001, 1, False, False),
        (150_001, 2, False, False),
        (64, 65, False, True),
        (65, 65, False, False),
        (1, 64, True, True),
        (1, 65, True, False),
    ],
)
def test_the_limits_on_size(rows, features, is_full, small):
    penalty = np.eye(features) + 1 if is_full else None
    assert is_small(problem_of(sparse.csr_array((rows, features)), penalty=penalty)) == small


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("penalty", [[1, 1], [0, 1], [0, 0], [[1, -1], [-1, 1]]])
def test_a_flat_line_is_found_just_where_there_is_one(intercept, penalty):
    A = np.diag(penalty) if np.ndim(penalty) == 1 else np.array(penalty)
    rows = [[0, 1], [1, 0], [1, 1], [1, -1]]
    for X in [*product(rows), *product(rows, rows), rows[:3]]:
        form = np.block([[np.array(X), np.ones((len(X), 1))], [A, np.zeros((2, 1))]])
        is_flat = np.linalg.matrix_rank(form[:, : 2 + intercept]) < 2 + intercept
        assert has_flat_line(problem_of(X, intercept=intercept, penalty=penalty)) == is_flat


def test_a_line_that_only_rounding_makes_flat():
    X = [[Fraction(1, 3)], [Fraction(1 / 3)]]
    assert not has_flat_line(problem_of(X, intercept=True, penalty=[0]))


@pytest.mark.parametrize(("features", "proven"), [(64, True), (65, False)])
def test_a_flat_line_is_sought_up_to_the_limit_but_counted_beyond_it(features, proven):
    penalty = np.arange(features)
    assert has_flat_line(problem_of(np.zeros((1, features)), penalty=penalty)) == proven
    assert has_flat_line(problem_of(np.ones((1, features)), intercept=True, penalty=penalty))


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    ("X", "y", "lam", "penalty"),
    [
        ([[1], [-1]], [1, -1], 1, None),
        ([[1], [-1]], [1, -1], 2, [2]),
        ([[2], [4]], [1, 1], 2, None),
        ([[2], [4]], [-1, -1], 2, None),
        ([[-1], [0], [2]], [-1, -1, 1], 1, None),
        ([[1, 1], [-1, -1]], [1, -1], 3, [[2, 1], [1, 2]]),
    ],
)
def test_shares_are_accepted_only_with_the_true_optimum(X, y, lam, penalty, intercept):
    problem = problem_of(X, y, lam, intercept=intercept, penalty=penalty)
    svm, truth = ExactSVM.of(problem), true_optimum(problem.learner, X, y)
    answers = [svm.enclose(exact(s)) for s in product([-0.5, 0, 0.5, 1, 2], repeat=len(y))]
    assert any(answers)
    for found in filter(None, answers):
        assert truth.distances(found.w, 0)[0] <= found.w_radius < 1e-14
        for (low, high), end in (
            (found.least_b, truth.least_b),
            (found.greatest_b, truth.greatest_b),
        ):
            assert float(end) - 1e-14 <= low <= end <= high <= float(end) + 1e-14
        assert truth.value - 1e-14 <= found.value_floor <= truth.value
        assert found.unique == (truth.least_b == truth.greatest_b)


def test_copies_of_a_row_share_their_weights():
    svm = ExactSVM.of(problem_of([[1], [3], [1], [1]], [1, 1, 1, -1], weights=[1, 2, 4, 8]))
    assert svm.weights[svm.group].tolist() == [5, 2, 5, 8]


@np.errstate(all="ignore")
def test_an_optimum_beyond_the_doubles_is_not_enclosed():
    x, lam = Fraction(1, 10**310), Fraction(1, 10**300)
    problem = problem_of([[x, 0]], [1], lam, [1e308], penalty=[Fraction(1, 10**300), 1])
    assert ExactSVM.of(problem).enclose(exact([10**20])) is None
    costly = problem_of([[0], [0]], [1, -1], weights=[1e308, 1e308])
    found = ExactSVM.of(costly).enclose(exact([1e308, 1e308]))
    assert found is None or found.value_floor < math.inf


def test_one_negative_share_is_refused_though_all_else_fits():
    """These shares put both rows on the margin, at w = (1, 0.5); the optimum is (1, 0)."""
    svm = ExactSVM.of(problem_of([[1, 0], [2, -2]], weights=[9, 9]))
    assert svm.enclose(exact([1.5, -0.25])) is None
    assert svm.enclose(exact([1, 0])).w.tolist() == [1, 0]


@np.errstate(all="ignore")
def test_an_intercept_beyond_the_doubles_is_not_enclosed():
    X = [[10**308 + Fraction(1, 10**9)], [10**308]]
    svm = ExactSVM.of(problem_of(X, [1, -1], Fraction(1, 10**10), intercept=True))
    assert svm.enclose(exact([1, 1])) is None
