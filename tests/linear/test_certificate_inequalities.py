"""The inequalities behind a certificate hold for wrong hints, and for the worst valid balls."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from enclosing import problem_of
from oracles import true_optimum

import verifiedml as vml
from verifiedml.linear.checker import Hint, enclose, free_rows, smooth, terms
from verifiedml.linear.checker import kinks as kink_checker
from verifiedml.linear.checker.minorant import Minorant, penalty_lengths, radius_by_hessian
from verifiedml.linear.losses import base, squared, squared_hinge
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def spy_on(monkeypatch, owner, name):
    """The list that collects the arguments of each call."""
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


def blur(monkeypatch, module):
    """The module's residuals and misfits stay true balls, but their midpoints mislead."""

    def recentred(ball, mid):
        return Ball(mid, (ball.rad + np.abs(ball.mid - mid)) * (1 + 1e-9))

    def stationarity(*given):
        ball = terms.stationarity(*given).stacked
        return Point(recentred(ball, 0 * ball.mid))

    def misfits(*given):
        ball = base.misfits(*given)
        return recentred(ball, np.where(ball.mid > 0, ball.mid / 4, ball.mid))

    monkeypatch.setattr(module, "stationarity", stationarity)
    for user in (kink_checker, squared, squared_hinge):
        monkeypatch.setattr(user, "misfits", misfits)


def shortfall_of_minorant(problem, minorant, rng):
    """By how much, in units of its own size, the minorant most exceeds the objective."""
    Z, A = with_ones(problem.X), problem.learner.A.dense(2) * problem.learner.float_lam
    directions = rng.normal(size=(30, 1, 3)) * [1, 1, problem.learner.intercept]
    directions /= np.abs(directions @ Z.T).max(axis=-1, keepdims=True)
    steps = (directions * np.geomspace(1e-5, 1, 25)[:, None]).reshape(-1, 3)
    steps *= min(minorant.reach, 100)
    points = minorant.point.stacked.hi + minorant.point.stacked.lo + steps

    def penalty(each):
        return np.einsum("ij,jk,ik->i", each[:, :-1], A, each[:, :-1]) / 2

    objective = problem.loss.value(points @ Z.T, problem.y) @ problem.weights + penalty(points)
    residual = minorant.residual.stacked
    linear = steps @ residual.mid - np.abs(steps) @ residual.rad
    quadratic = penalty(steps) + (steps @ Z.T) ** 2 @ minorant.curvatures / 2
    floor = minorant.value.lower - minorant.slack**2 / 2 + linear + quadratic
    return ((floor - objective) / (objective + quadratic + np.abs(linear))).max()


@pytest.mark.parametrize("blurred", [False, True])
@pytest.mark.parametrize(
    ("loss", "intercept", "penalty"),
    [
        *product(["ridge", "logistic", "squared_hinge"], [False, True], [[1, 4]]),
        ("svm", False, [1, 4]),
        ("svm", False, [0, 4]),
        ("svm", True, [0, 4]),
    ],
)
def test_the_minorant_lies_below_the_objective(loss, intercept, penalty, blurred, monkeypatch):
    rng, calls = np.random.default_rng(0), spy_on(monkeypatch, Minorant, "enclose")
    if blurred:
        blur(monkeypatch, kink_checker if loss == "svm" else smooth)
    for unit, score, share, low in product((2**-20, 64), (1, 0.2, 40), (0, 0.5), (0, -1.5, 1.5)):
        X, y = np.array([[0.999, 0.5]]) * unit, rng.choice([-1.0, 1.0], 1)
        problem = problem_of(loss, X, y, 1e-3, intercept=intercept, penalty=penalty)
        point = Wide(np.array([0, 2 * score * y[0] / unit, 0]), np.zeros(3))
        enclose(problem, Hint(Point(point), Wide(y * share, y * low)), 1)
        assert shortfall_of_minorant(problem, calls[-1][0], rng) < 1e-12


def wrong_hints(problem, truth, rng):
    """Points near and far. Shares fit the point's own margins, and one may be set to balance."""
    Z, y, weights = with_ones(problem.X), problem.y, problem.weights
    for in_w, in_b in product((0, 0.01, 0.3), (0, -0.3, 0.3, -5, 40)):
        point = truth.point.astype(float) + np.append(in_w * rng.integers(-1, 2, 2), in_b)
        shares, probed = weights * (y * (Z @ point) < 1), rng.integers(len(y))
        if rng.random() < 0.7:
            shares[probed] = np.clip(shares[probed] - y[probed] * (y @ shares), 0, weights[probed])
        if rng.random() < 0.3:
            shares = weights * rng.choice([0, 0.5, 1], len(y))
        low = np.array([0, 0, rng.choice([0, 3.0])])
        yield Hint(Point(Wide(point - low, low)), Wide(y * shares), np.array([0, 0, 1.0]), probed)


@pytest.mark.parametrize("blurred", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_the_svm_with_an_intercept_under_wrong_hints(seed, blurred, monkeypatch):
    rng, calls = np.random.default_rng(seed), spy_on(monkeypatch, kink_checker, "_has_free_row")
    if blurred:
        blur(monkeypatch, kink_checker)
    X, y = rng.uniform(-1, 1, (3, 2)) * [2.0**-6, 2.0 ** (seed % 4 * 2 - 6)], [1, -1, (-1) ** seed]
    weights, penalty = rng.choice([1.0, 2.0], 3), [1e4, 1]
    problem = problem_of(
        "svm", X, y, 10 ** rng.uniform(-2, 3), weights, intercept=True, penalty=penalty
    )
    truth = true_optimum(problem.learner, X, y, weights)
    w, ends, value = truth.w.astype(float), (truth.least_b, truth.greatest_b), truth.value
    margins = problem.y * (X @ w + np.array(ends, dtype=float)[:, None])
    for hint in wrong_hints(problem, truth, rng):
        calls.clear()
        found = enclose(problem, hint, 1)
        assert np.linalg.norm(found.w - w) <= found.w_radius < math.inf
        assert found.least_b[0] <= ends[0] <= found.least_b[1]
        assert found.greatest_b[0] <= ends[1] <= found.greatest_b[1]
        assert found.value_floor <= value
        assert found.unique in (None, ends[0] == ends[1])
        for _, _, unsettled, *_ in calls:
            shares = problem.y * hint.multipliers.hi
            is_right = np.where(margins < 1, shares == weights, shares == 0) & (
                abs(margins - 1) > 1e-9
            )
            assert is_right[:, ~unsettled].all()


@pytest.mark.parametrize("lam", [1e-3, 1e6])
@pytest.mark.parametrize("b", [-3.0, -1.5, 0.0, 1.5, 3.0])
@pytest.mark.parametrize("label", [-1.0, 1.0])
def test_a_row_is_settled_only_if_no_optimal_b_moves_it_across_the_margin(
    lam, b, label, monkeypatch
):
    calls = spy_on(monkeypatch, kink_checker, "_has_free_row")
    problem = problem_of("svm", [[0.0], [0.0]], [label, -label], lam, [2, 1], intercept=True)
    shares = problem.weights * (problem.y * b < 1)
    enclose(problem, Hint(Point(Wide(np.array([0, b]), np.zeros(2))), Wide(problem.y * shares)), 1)
    [(_, _, unsettled, *_)] = calls
    assert unsettled[0]  # the optimal b is its label
    assert unsettled[1] or shares[1] == 1


def with_any_intercept(shortfall):
    """Two rows without features, whose optimal b is 1, at the point b = 0."""
    problem = problem_of("svm", [[0.0], [0.0]], [1, -1], 1, [2, 1], intercept=True)
    point, residual = Point(Wide(np.zeros(2), np.zeros(2))), Point(Ball(np.zeros(2), np.zeros(2)))
    return kink_checker._with_any_intercept(
        problem, problem.loss, point, Ball(3.0), residual, 0.0, shortfall
    )


def test_the_intercept_is_as_uncertain_as_the_least_certain_shortfall():
    found = with_any_intercept(Ball(np.array([[0.5, -1]]), np.array([[0.5, 0]])))
    assert found.least_b[0] <= 1 <= found.least_b[1]


def test_ends_that_touch_do_not_show_two_optimal_intercepts(monkeypatch):
    monkeypatch.setattr(kink_checker, "_shifted", lambda *_: (1.0, 1.0))
    assert with_any_intercept(Ball(np.array([[1.0, -1]]), np.zeros((1, 2)))).unique is None


def test_rows_clear_of_the_margin_do_not_hide_that_b_is_unique(monkeypatch):
    X, y = [[1.0], [-1.0], [5.0], [-5.0], [0.5], [-0.5]], np.array([1.0, -1, 1, -1, 1, -1])
    problem = problem_of("svm", X, y, 4, [8, 8, 8, 8, 2, 2], intercept=True)
    hint = Hint(Point(Wide(np.array([1.0, 0]), np.zeros(2))), Wide(y * [1, 1, 0, 0, 2, 2]))
    assert enclose(problem, hint, 1).unique
    monkeypatch.setattr(Problem, "may_form_square", lambda *_: False)
    assert enclose(problem, hint, 1).unique is None
    assert enclose(problem, replace(hint, probe=np.array([0.5, 0.5])), 1).unique


@pytest.mark.parametrize("source", ["another row", "another label", "w", "the residual"])
@pytest.mark.parametrize("unit", [2.0**-8, 2.0**8])
def test_a_share_is_pinned_unless_something_could_take_up_its_room(source, unit):
    """Row 0's share is 3 from its bounds, and the probe moves its score by `unit`."""

    def is_pinned(allowance):
        X = [[1.0], [1.0 if source == "another label" else 4.0]]
        y, weights = [1, -1 if source == "another label" else 1], [6, allowance / X[1][0]]
        problem = problem_of("svm", X, y, 16, weights, intercept=True)
        hint = Hint(None, None, np.array([unit, 0.0]), 0)
        unsettled = np.array([True, source.startswith("another")])
        residual = Ball(np.zeros(2), np.array([allowance * (source == "the residual"), 0]))
        room, w_radius = np.array([3, weights[1] / 2]), allowance / 16 * (source == "w")
        return kink_checker._has_free_row(problem, hint, unsettled, room, residual, w_radius)

    assert not is_pinned(3)
    assert is_pinned(3 / 5)


def test_rows_that_only_round_to_copies_pin_nothing():
    X = [[Fraction(1, 3)], [Fraction(1 / 3)]]
    problem = problem_of("svm", X, [1, 1], intercept=True)
    hint, residual = Hint(None, None, np.array([0, 1.0]), 0), Ball(np.zeros(2), np.zeros(2))
    assert not kink_checker._has_free_row(
        problem, hint, np.ones(2, bool), np.ones(2) / 2, residual, 0
    )


@pytest.mark.parametrize("features", [1, 3])
@pytest.mark.parametrize("penalty", [0, 1])
@pytest.mark.parametrize("spoilt", ["one score", "the radius", "the drift", "the weights"])
def test_an_overflow_in_the_svm_leaves_no_facts(spoilt, features, penalty):
    x, w, lam, weight = {
        "one score": (1e200, 1e200, 1, 1),
        "the radius": (1e-300, 1e308, 1e-300, 1),
        "the drift": (1e200, 0, 1, 1),
        "the weights": (1, 0, 1, 1e308),
    }[spoilt]
    X, A = np.outer([x, 0], np.ones(features)), penalty * np.ones(features)
    problem = problem_of("svm", X, [1, -1], lam, [weight] * 2, intercept=True, penalty=A)
    point = Wide(np.append(np.full(features, w), 0), np.zeros(features + 1))
    found = enclose(problem, Hint(Point(point), Wide(np.array([1.0, -weight]))), 1)
    assert (len(found.w), found.w_radius, found.unique) == (features, math.inf, None)
    assert found.least_b == found.greatest_b == (-math.inf, math.inf)


@pytest.mark.parametrize("loss", ["ridge", "logistic", "svm"])
def test_strict_convexity_gives_uniqueness_and_a_flat_direction_does_not(loss):
    hint = Hint(Point(Wide(np.zeros(3), np.zeros(3))), Wide(np.array([0.5])))
    assert enclose(problem_of(loss, [[0.0, 0.01]], [1]), hint, 1).unique
    assert enclose(problem_of(loss, [[0.0, 0.01]], [1], penalty=[0, 1]), hint, 1).unique is None


@pytest.mark.parametrize("loss", ["ridge", "logistic"])
@pytest.mark.parametrize(("x", "lam"), [(1e-12, 1), (1, 1e24), (1e-30, 1e-36), (0.1, 1)])
def test_a_tiny_optimum_gets_its_digits_from_one_rounded_hint(loss, x, lam):
    problem = problem_of(loss, [[x, x / 1e9], [-x, 0]], [1, -1], lam)
    best = vml.solve(problem.learner, problem.X, problem.y)
    hint = Hint(
        Point(Wide(np.append(best.w, 0), np.zeros(3))), Wide(best.certificate.kkt.multipliers)
    )
    assert enclose(problem, hint, 1).w_radius < 1e-11 * best.w[0]


def test_a_hint_with_one_infinite_entry_proves_nothing_in_rationals_either():
    problem = problem_of("ridge", [[1.0, 0.0]], [1], penalty=[[2, 1], [1, 2]])
    hint = Hint(Point(Wide(np.array([np.inf, 0, 0]), np.zeros(3))), Wide(np.ones(1)))
    assert enclose(problem, hint, 2).w_radius == math.inf


@pytest.mark.parametrize(
    ("X", "probe", "w_radius"),
    [
        ([[0, 1], [0, 0], [1, 0]], [1, 0, 0], 0),
        ([[2.0**-60, 0], [2.0**-100, 0], [1, 0]], [1, 0, 0], 0),
        ([[1, 0], [0, 0], [0, 0]], [1, -1, 0], 2.0**60),
    ],
    ids=["the row does not move", "another moves unseen", "the pull cancels"],
)
def test_what_rounding_hides_does_not_pin_a_share(X, probe, w_radius):
    A = np.ones((2, 2)) + 2.0**-51 * np.eye(2)
    problem = problem_of("svm", X, [1, 1, 1], 1, [2, 2.0**60, 1], intercept=True, penalty=A)
    hint, residual = Hint(None, None, np.array(probe, dtype=float), 0), Ball(np.zeros(3))
    unsettled = np.array([True, any(X[1]), False])
    assert not kink_checker._has_free_row(problem, hint, unsettled, np.ones(3), residual, w_radius)


@np.errstate(all="ignore")
def test_without_curvature_nothing_bounds_the_intercept(monkeypatch):
    monkeypatch.setattr(Problem, "fits_square", lambda *_: False)
    point, residual = Wide(np.zeros(2), np.zeros(2)), Ball(np.zeros(2))
    minorant = Minorant(Point(point), Ball(1.0), Point(residual), 0.0, np.zeros(1), math.inf)
    assert minorant.enclose(problem_of("ridge", [[1.0]], [1], intercept=True)).width == math.inf


@pytest.mark.parametrize("label", [-1, 1])
@pytest.mark.parametrize("share", [0, 1e-30])
def test_a_row_too_far_out_to_have_curvature_does_no_harm(label, share):
    problem = problem_of("logistic", [[label], [label * 1e4]], [label, label])
    w = vml.solve(problem.learner, problem.X, problem.y).w[0]
    hint = Hint(Point(Wide(np.array([w, 0]), np.zeros(2))), Wide(label * np.array([w, share])))
    assert enclose(problem, hint, 1).is_tight


@pytest.mark.parametrize(
    ("X", "y", "sets"),
    [
        ([[1, 2], [1, 2]], [1, 1], 1),
        ([[1, 0], [1, 1e-30]], [1, 1], 2),
        ([[1, 2], [1, 2]], [Fraction(1, 3), Fraction(1 / 3)], 2),
    ],
    ids=["copies", "equal sums", "labels that round alike"],
)
def test_only_exact_copies_of_a_row_count_as_one(X, y, sets):
    problem = problem_of(vml.losses.Quantile(0.5), X, y)
    first, _ = free_rows._copies(problem, np.arange(2), np.zeros(2, dtype=int))
    assert len(first) == sets


@pytest.mark.parametrize(("margin", "is_bounded"), [(1.0, False), (1e4, True)])
def test_a_held_weight_that_can_cancel_a_free_one_leaves_no_radius(margin, is_bounded):
    """u + ½(u + 100v)² + margin·|v| falls for ever if the margin is below 100."""
    residual, margins, lengths = np.array([[1, 0], [0, margin], [1, 100]])
    radius, _ = radius_by_hessian(Ball(np.ones((1, 1))), residual, 0.0, margins, lengths)
    assert (radius < math.inf) == is_bounded


def test_a_subnormal_penalty_still_has_a_length():
    problem = problem_of("ridge", [[1.0]], [1], 1e300, penalty=[1e-310])
    assert penalty_lengths(problem)[0] >= 1e-5
