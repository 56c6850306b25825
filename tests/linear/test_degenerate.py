"""Many minimisers, or none. Distances are compared with cvxpy's projection onto the set."""

import os
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product

import cvxpy as cp
import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import exact, labels_for
from scipy import sparse

import verifiedml as vml
from verifiedml import reference
from verifiedml.linear.checker import Enclosure, Hint, enclose
from verifiedml.linear.checker.dependent_columns import Dependence, minimisers_with
from verifiedml.linear.checker.linear_programs import minimisers_for
from verifiedml.linear.checker.polyhedra import ExactPolyhedron, MinimiserSet
from verifiedml.linear.checker.separation import falls_for_ever
from verifiedml.linear.degenerate.projection import projection_multipliers
from verifiedml.linear.locate import locate
from verifiedml.linear.problem import Problem
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.exact import exact_matrix, exact_solution, nearest_floats, rationals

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
        ("poisson", [0, 0, 1], [1, -1.5], False),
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


def test_rounding_does_not_make_a_direction_separate():
    problem = Problem.of(vml.Learner("logistic", 0, intercept=True), [[0], [3]], [0, 1], None)
    direction = [[Fraction(1, 10), Fraction(-3, 10) - Fraction(1, 10**30)]]
    assert 3 * 0.1 - 0.3 > 0
    assert not falls_for_ever(problem, rationals(direction, ""))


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


@pytest.mark.parametrize("row", [0, -1])
def test_a_point_inside_is_not_pushed_to_an_edge(row):
    half_line = ExactPolyhedron(exact([[1]]), exact([1]), 0)
    assert half_line.nearest(exact([0]), {row: fmpq(-1)}) is None


# Each loss, with its kinks' distances from y, and its value for the misfit r = y − z.
POLYHEDRAL = [
    ("svm", [0], lambda r, y: max(y * r, 0)),
    (vml.losses.Quantile(0.5), [0], lambda r, y: abs(r) / 2),
    (vml.losses.Quantile(0.2), [0], lambda r, y: max(r, -4 * r) / 5),
    (vml.losses.EpsilonInsensitive(1), [-1, 1], lambda r, y: max(abs(r) - 1, 0)),
]


def optimal_vertices(learner, X, y, weights, offsets, loss):
    """The objective, and its minimisers among all points where enough kinks or far walls meet."""
    rows = rationals(np.column_stack([X, np.ones(len(y), int)]), "")
    y, weights, axes = (rationals(each, "") for each in (y, weights, np.eye(rows.shape[1])))
    low, high = learner.bounds or (-999, 999)
    planes = {(*row, label + by) for row, label in zip(rows, y, strict=True) for by in offsets}
    planes |= {(*axis, fmpq(end)) for axis in axes[:-1] for end in (low, 0, high)}
    planes |= {(*axes[-1], fmpq(end * learner.intercept)) for end in (-9999, 9999)}

    def objective(point):
        losses = map(loss, y - rows @ point, y)
        return weights @ list(losses) + learner.l1 * np.abs(point[:-1]).sum()

    values = {}
    for system in map(np.array, combinations(planes, len(axes))):
        if exact_matrix(system[:, :-1]).det():
            point = exact_solution(system[:, :-1], system[:, -1:])[:, 0]
            if all(low <= w <= high for w in point[:-1]) and (learner.intercept or not point[-1]):
                values[tuple(point)] = objective(point)
    least = min(values.values())
    return objective, np.array([point for point, value in values.items() if value == least])


@settings(max_examples=int(os.environ.get("SOUNDNESS_EXAMPLES", "60")))
@given(seed=st.integers(0, 10**6))
def test_every_claim_holds_at_every_vertex_of_a_linear_program(seed):
    rng = np.random.default_rng(seed)
    loss, offsets, formula = POLYHEDRAL[rng.integers(4)]
    shape = rng.integers(1, 7), rng.integers(1, 3)
    X = rng.integers(-2, 3, shape) * [1, 1, Fraction(1, 3)][rng.integers(3)]
    y = rng.choice([-1, 1] if loss == "svm" else range(-3, 4), shape[0])
    weights = rng.choice([0, 1, 1, 1, 2], shape[0])
    bounds = [None, None, (0, 1), (1, 2), (-1, -1)][rng.integers(5)]
    learner = vml.Learner(loss, 0, intercept=bool(seed % 2), l1=seed % 3 // 2, bounds=bounds)
    objective, vertices = optimal_vertices(learner, X, y, weights, offsets, formula)
    points, is_unique = nearest_floats(vertices), len(vertices) == 1

    model = points[0] + rng.choice([0, 0.25, 3]) * rng.integers(-1, 2, shape[1] + 1)
    model[-1] *= learner.intercept
    found = vml.certify(learner, X, y, model[:-1], model[-1], weights)
    assert found.unique in (None, is_unique)
    assert found.distance[0] <= np.linalg.norm(points - model, axis=1).min()
    assert not is_unique or np.linalg.norm(points[0] - model) <= found.distance[1] + 1e-15
    gap = objective(rationals(model, "")) - objective(vertices[0])
    assert float(gap) <= found.objective_gap
    w, b = points[:, :-1], points[:, -1]
    assert ((found.optimal_b[0] <= b) & (b <= found.optimal_b[1])).all()
    assert ((found.optimal_w[0] <= w) & (w <= found.optimal_w[1])).all()
    is_at_bound = np.isin(w, bounds or ())
    assert (w[:, found.zero] == 0).all()
    assert (np.abs(np.sign(w[:, found.nonzero]).mean(axis=0)) == 1).all()
    assert is_at_bound[:, found.at_bound].all()
    assert not is_at_bound[:, found.inside_bounds].any()

    # A vertex, with multipliers that are optimal or nearly so, is the most convincing hint.
    problem = Problem.of(learner, X, y, weights).without_unweighted_rows()
    multipliers = locate(problem).multipliers
    for point, blur in product(points[:3], (0, 1e-9, 1e-2)):
        blurred = multipliers * (1 + blur * rng.uniform(-1, 1, len(multipliers)))
        proven = enclose(problem, Hint.in_doubles(point, blurred), 1)
        assert proven.unique in (None, is_unique)
        assert (np.abs(w - proven.w) <= proven.radii).all()
        assert ((proven.least_b[0] <= b) & (b <= proven.greatest_b[1])).all()
        assert proven.value_floor <= float(objective(vertices[0]))


@pytest.mark.parametrize(
    ("lam", "multipliers", "is_optimal"),
    [(0, [-1, 1], True), (0, [-2, 2], False), (0, [0, 0], False), (1, [-1, 1], False)],
)
def test_only_optimal_multipliers_describe_the_minimisers(lam, multipliers, is_optimal):
    loss = vml.losses.EpsilonInsensitive(0)
    problem = Problem.of(vml.Learner(loss, lam), [[1], [1]], [1, 2], None)
    found = minimisers_for(problem, loss, exact(multipliers))
    assert bool(found and found.nearest(Ball(np.zeros(2)), projection_multipliers)) == is_optimal


def lasso_on_copies(factor, centre, radius, unique=True):
    """Without the copy, which is `factor` times the first column, the minimiser is w = 1."""
    problem = Problem.of(vml.Learner("ridge", 0, l1=1), [[1, factor]], [2], None)
    copy = Dependence(np.array([0]), np.array([1]), exact([[factor]]))
    reduced = Enclosure(np.array([centre]), radius, (0.0, 0.0), (0.0, 0.0), unique=unique)
    return minimisers_with(problem, [copy], lambda _: reduced, "")


@pytest.mark.parametrize("centre", [0.99, 1.01])
@pytest.mark.parametrize("w", [(0.5, 0.5), (1, 0), (-3, 5), (-100, 1), (9, 9), (4, -1)])
def test_copies_allow_for_the_error_in_the_reduced_minimiser(centre, w):
    found = lasso_on_copies(1, centre, 0.0101)
    nearest = found.nearest(Ball(np.append(w, 0.0)), projection_multipliers)
    share = np.clip((w[0] - w[1] + 1) / 2, 0, 1)  # along the segment from (0, 1) to (1, 0)
    distance = np.hypot(w[0] - share, w[1] - 1 + share)
    assert nearest.distance[0] <= distance <= nearest.distance[1]
    assert nearest.w_distance[0] <= distance <= nearest.w_distance[1]


@pytest.mark.parametrize("centre", [0.99, 1.01])
def test_a_short_copy_magnifies_that_error_at_the_end_of_its_range(centre):
    """The minimisers run from (1, 0) to (0, 128)."""
    problem = Problem.of(vml.Learner("ridge", 0, bounds=(0, None)), [[1, 1 / 128]], [1], None)
    copy = Dependence(np.array([0]), np.array([1]), exact([[1 / 128]]))
    reduced = Enclosure(np.array([centre]), 0.0101, (0.0, 0.0), (0.0, 0.0), unique=True)
    found = minimisers_with(problem, [copy], lambda _: reduced, "")
    low, high = found.nearest(Ball(np.array([0.0, 138, 0])), projection_multipliers).distance
    assert low <= 10 <= high


def test_a_point_that_is_pinned_by_inequalities_is_not_called_many():
    origin = ExactPolyhedron(exact([[1, 0], [0, 1], [-1, -1]]), exact([0, 0, 0]), 0)
    found = MinimiserSet(np.zeros(2), np.full(2, np.inf), np.arange(2), origin, 0.0, "")
    assert found.nearest(Ball(np.ones(2)), projection_multipliers).point.tolist() == [0, 0]
    assert found.is_one_point(np.full(2, 0.5), projection_multipliers) is not False


def test_a_copy_is_dropped_only_where_that_is_proven_to_cost_nothing():
    assert lasso_on_copies(1, 1.0, 0.1)
    assert not lasso_on_copies(2, 1.0, 0.1)
    assert not lasso_on_copies(1, 1.0, 1.5)
    assert not lasso_on_copies(1, 1.0, 0.1, unique=None)


@pytest.mark.parametrize("loss", STRICTLY_CONVEX)
def test_no_hint_proves_one_of_two_copies_zero(loss):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((30, 1))
    learner, y = vml.Learner(loss, 0, l1=0.5), labels_for(loss, X[:, 0], rng)
    best, problem = vml.solve(learner, X, y), Problem.of(learner, X[:, [0, 0]], y, None)
    for share in 1, 1 - 1e-8, 1 - 1e-3:
        multipliers = share * best.certificate.kkt.multipliers
        found = enclose(problem, Hint.in_doubles(np.append(best.w, [0, 0]), multipliers), 1)
        assert not found.unique
        assert (found.radii >= abs(best.w[0])).all()


def test_solve_gives_the_minimiser_of_least_norm():
    X = np.eye(2)[[0, 0, 1, 1]]
    best = vml.solve(vml.Learner(vml.losses.Quantile(0.5), 0, intercept=True), X, [3, 4, 6, 7])
    assert [*best.w, best.b] == [0, 3, 3]


def test_a_model_near_overflow_gets_no_nan():
    learner = vml.Learner(vml.losses.Quantile(0.5), 0)
    found = vml.certify(learner, np.ones((2, 2)), [1, 2], [1.7e308, 1.7e308])
    assert found.distance[1] == found.w_distance[1] == found.objective_gap == np.inf


def test_an_l1_of_zeros_is_not_read_again():
    learner = vml.Learner("ridge", 0, l1=(l1 := np.zeros(2)))
    l1[0] = 5
    assert vml.certify(learner, [[1, 1]], [2], [1, 1]).distance[1] < 1e-9


def test_a_count_that_rounds_to_zero_is_not_taken_for_zero():
    with pytest.raises(vml.InvalidInput, match="too small for a double"):
        vml.solve(vml.Learner("poisson", intercept=True), [[1], [2]], [Fraction(1, 10**400), 0])


@pytest.mark.parametrize(
    ("learner", "scale", "weight", "reason"),
    [
        (vml.Learner("ridge", 0), 1, 0, "no row has a positive weight"),
        (vml.Learner("ridge", penalty=[[1, -1], [-1, 1]]), 0, 1, "without a ridge"),
        (vml.Learner("ridge", intercept=True), 1e305, 1, "rescale the columns"),
        (vml.Learner("multinomial", 0), 1, 1, "columns 0, 1 of X"),
    ],
)
def test_an_undecided_distance_has_a_reason(learner, scale, weight, reason):
    w = np.zeros((2, 2) if learner.loss == "multinomial" else 2)
    found = vml.certify(learner, np.full((2, 2), scale), [0, 1], w, 0, weight)
    assert found.distance[1] == np.inf
    assert reason in found.reason


def test_standardised_one_hot_columns_are_exactly_dependent_with_the_intercept():
    rng = np.random.default_rng(0)
    X = np.eye(3)[rng.integers(3, size=50)]
    X, learner = (X - X.mean(axis=0)) / X.std(axis=0), vml.Learner("ridge", 0, intercept=True)
    best = vml.solve(learner, X, y := rng.standard_normal(50))
    assert best.certificate.unique is False
    assert best.w == pytest.approx(np.linalg.lstsq(X, y - y.mean(), 1e-10)[0])


@pytest.mark.parametrize(("loss", "shape"), [("ridge", (36, 250)), ("svm", (4, 450))])
def test_wide_data_past_the_limits_of_exact_arithmetic_is_left_undecided(loss, shape):
    X = np.random.default_rng(0).standard_normal(shape)
    found = vml.certify(vml.Learner(loss, 0), X, np.sign(X[:, 0]), np.zeros(shape[1]))
    assert found.distance[1] == np.inf
    assert "positive lam" in found.reason


@pytest.mark.parametrize("top", [0.25, 1.0], ids=["residuals of delta", "beyond delta"])
def test_huber_without_a_small_residual_names_delta(top):
    X, y = np.array([[1.0], [-1.0], [1.0], [-1.0]]), np.array([0, 0, top, top])

    def certificate(delta):
        learner = vml.Learner(vml.losses.Huber(delta), 1, intercept=True)
        return vml.certify(learner, X, y, [0.0], top / 2)

    assert certificate(0.125).converged is None
    assert "raise delta" in certificate(0.125).reason
    assert certificate(1).converged
    assert not certificate(1).reason
