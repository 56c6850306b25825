"""Many minimisers, or none. Distances are compared with cvxpy's projection onto the set."""

from dataclasses import replace
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from flint import fmpq
from oracles import exact, labels_for
from scipy import sparse

import verifiedml as vml
from verifiedml import reference
from verifiedml.linear.checker.dependent_columns import Dependence
from verifiedml.linear.checker.polyhedra import ExactPolyhedron
from verifiedml.linear.checker.separation import falls_for_ever
from verifiedml.linear.problem import Problem

STRICTLY_CONVEX = ["ridge", "logistic", "poisson", "gamma"]


def assert_distances(learner, X, y, constraints, rng):
    """`constraints` gives the minimisers, for a cvxpy point (w, b) and one minimiser."""
    best = vml.solve(learner, X, y)
    point, nearest = np.append(best.w, best.b), cp.Variable(X.shape[1] + 1)
    assert best.certificate.distance[1] < 1e-9
    for far in (0.01, 3):
        model = point + far * rng.standard_normal(len(point))
        model[-1] *= learner.intercept
        others = [*constraints(nearest, point), nearest[-1] * (not learner.intercept) == 0]
        cp.Problem(cp.Minimize(cp.sum_squares(nearest - model) / far**2), others).solve(cp.CLARABEL)
        found = vml.certify(learner, X, y, model[:-1], model[-1])
        error = model - nearest.value
        for bounds, part in (
            (found.distance, error),
            (found.w_distance, error[:-1]),
            (found.b_distance, error[-1:]),
        ):
            assert bounds == pytest.approx([np.linalg.norm(part)] * 2, abs=1e-4)
        assert found.distance[1] - found.distance[0] < 1e-8
        assert (np.abs(nearest.value[:-1][found.zero]) < 1e-4).all()
    return best.certificate


def same_scores(X):
    return lambda nearest, point: [X @ (nearest - point)[:-1] + (nearest - point)[-1] == 0]


@pytest.mark.parametrize("loss", STRICTLY_CONVEX)
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_full_one_hot_columns_without_a_penalty(loss, store):
    rng = np.random.default_rng(0)
    blocks = [np.eye(size)[rng.integers(size, size=200)] for size in (3, 4)]
    X = np.column_stack([rng.standard_normal(200), *blocks, np.zeros(200)])
    y = labels_for(loss, X[:, 0] + X[:, 1], rng)
    found = assert_distances(vml.Learner(loss, 0, intercept=True), store(X), y, same_scores(X), rng)
    assert (found.unique, found.exists, found.nonzero.tolist()) == (
        False,
        True,
        [True] + [False] * 8,
    )
    assert found.reason.startswith("columns 1, 2, 3, 4, 5, 6, 7, 8 of X")


def test_least_squares_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((6, 15))
    assert_distances(vml.Learner("ridge", 0), X, rng.standard_normal(6), same_scores(X), rng)


@pytest.mark.parametrize("loss", STRICTLY_CONVEX)
@pytest.mark.parametrize(("bounds", "l1"), [(None, 2.0), ((0, None), 0), ((-5, 5), 2.0)])
def test_repeated_columns(loss, bounds, l1):
    rng = np.random.default_rng(1)
    Z = rng.standard_normal((80, 4))
    X, y = (
        Z[:, [0, 0, 0, 1, 1, 2, 3]] * [1, 1, -1, 1, 0.5, 1, 1],
        labels_for(loss, Z[:, :2].sum(1), rng),
    )

    def constraints(nearest, point):
        low, high = bounds or (None, None)
        cost = l1 * cp.norm1(nearest[:-1]) <= l1 * np.abs(point[:-1]).sum() + 1e-11
        box = [nearest[:-1] >= (-9 if low is None else low), nearest[:-1] <= (high or 99)]
        return [*same_scores(X)(nearest, point), cost, *box]

    learner = vml.Learner(loss, 0, intercept=True, l1=l1, bounds=bounds)
    assert assert_distances(learner, X, y, constraints, rng).unique is False


@pytest.mark.parametrize(
    "loss",
    ["svm", vml.losses.Quantile(0.5), vml.losses.Quantile(0.9), vml.losses.EpsilonInsensitive(1)],
    ids=str,
)
@pytest.mark.parametrize("l1", [0, 1])
def test_ties_in_small_whole_numbers(loss, l1):
    verdicts = set()
    for seed, intercept in product(range(4), (False, True)):
        rng = np.random.default_rng(seed)
        X = rng.integers(-1, 2, (20, 2)).astype(float)
        y = np.round(labels_for(loss, X.sum(axis=1), rng))
        learner = vml.Learner(loss, 0, intercept=intercept, l1=l1)

        def constraints(nearest, point, learner=learner, X=X, y=y):
            program = reference.learner_program(learner, X, y)
            size, least = program.variable.size, program.optimum.value
            return [
                program.variable * 1 == cp.multiply(1 / program.scale, nearest[:size]),
                program.unit * program.objective <= least + 1e-8,
            ]

        verdicts.add(assert_distances(learner, X, y, constraints, rng).unique)
    assert verdicts <= {True, False}


def test_a_median_of_two_is_not_unique_and_one_of_three_is():
    learner = vml.Learner(vml.losses.Quantile(0.5), 0)
    two, three = (vml.certify(learner, np.ones((len(y), 1)), y, [4]) for y in ([1, 2], [1, 2, 2]))
    assert (two.unique, three.unique) == (False, True)
    assert two.distance == pytest.approx((2, 2)) == three.distance


def test_columns_that_only_nearly_agree_are_named_and_left_undecided():
    rng = np.random.default_rng(0)
    Z = rng.standard_normal((30, 3))
    found = vml.certify(
        vml.Learner("ridge", 0), np.column_stack([Z, Z[:, 1] * 0.1]), Z[:, 0], [1, 0, 0, 0]
    )
    assert found.distance == (0, np.inf)
    assert found.reason.startswith("columns 1, 3 of X")
    assert "drop one" in found.reason


@pytest.mark.parametrize("loss", ["logistic", "poisson", "multinomial"])
@pytest.mark.parametrize("wholly", [False, True])
def test_separated_data_has_no_minimiser(loss, wholly):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.standard_normal((60, 2)), np.arange(60) < 5])
    y = rng.integers(3 if loss == "multinomial" else 2, size=60) * (X[:, 2] == 0)
    if wholly:
        X[:, 2] = (y == 0) if loss == "poisson" else y + rng.uniform(0, 0.5, 60)
    learner = vml.Learner(loss, 0, intercept=True)
    with pytest.raises(vml.NoMinimiser, match=r"2 of X.* enough to separate"):
        vml.solve(learner, X, y)
    for penalty in {"l1": 0.1}, {"bounds": (-3, 3)}:
        w = np.zeros((3, 3) if loss == "multinomial" else 3)
        assert vml.certify(replace(learner, **penalty), X, y, w, 0).exists is not False


@pytest.mark.parametrize(
    ("loss", "y", "direction", "falls"),
    [
        ("logistic", [0, 0, 1], [1, -1], True),
        ("logistic", [0, 0, 1], [1, -0.5], False),
        ("logistic", [0, 0, 1], [0, 0], False),
        ("poisson", [0, 0, 1], [1, -2], True),
        ("poisson", [0, 0, 1], [1, -3], False),
        ("poisson", [0, 1, 1], [1, -2], False),
        ("ridge", [0, 0, 1], [1, -2], False),
    ],
)
def test_the_check_of_a_direction(loss, y, direction, falls):
    for options, is_free in ({}, True), ({"l1": 1}, False), ({"bounds": (None, 9)}, False):
        problem = Problem.of(
            vml.Learner(loss, 0, intercept=True, **options), [[0], [1], [2]], y, None
        )
        assert falls_for_ever(problem, exact([direction])) == (falls and is_free)


def test_the_check_of_a_dependence():
    X, twice = [[1, 2], [3, 6]], Dependence(np.array([0]), np.array([1]), exact([[2]]))
    assert twice.holds_in(Problem.of(vml.Learner("ridge", 0), X, [1, 2], None))
    assert not twice.holds_in(Problem.of(vml.Learner("ridge", penalty=[0, 1]), X, [1, 2], None))
    assert not twice.holds_in(Problem.of(vml.Learner("ridge", 0), [[1, 2], [3, 7]], [1, 2], None))


@pytest.mark.parametrize("multipliers", [{}, {0: fmpq(1)}, {0: fmpq(3)}, {0: fmpq(2), 1: fmpq(-1)}])
def test_wrong_multipliers_prove_no_projection(multipliers):
    square = ExactPolyhedron(exact([[1, 0], [0, 1]]), exact([1, 1]), 0)
    assert square.nearest(exact([3, 0]), {0: fmpq(2)}).tolist() == [1, 0]
    assert square.nearest(exact([3, 0]), multipliers) is None
