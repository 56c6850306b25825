"""Multinomial certificates, against optima in 80 digits."""

import os
from fractions import Fraction

import cvxpy as cp
import mpmath
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import DIGITS, exact, precise
from scipy import sparse

import verifiedml as vml
from verifiedml import linear
from verifiedml.linear.certificate import class_certificate
from verifiedml.linear.checker.multinomial import enclose_multinomial
from verifiedml.linear.losses.multinomial import Multinomial
from verifiedml.linear.problem import Problem
from verifiedml.linear.several_classes import locate_classes
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide
from verifiedml.testing import strategies

PENALTIES = [
    {"lam": 0.7},
    {"lam": 0},
    {"lam": 0, "l1": 1.0},
    {"lam": Fraction(1, 3), "l1": 0.5, "bounds": (-0.2, None)},
]


def examples(rng, rows, features, classes=3):
    Z = rng.standard_normal((rows, features))
    y = (
        Z @ rng.standard_normal((features, classes)) + 2 * rng.gumbel(size=(rows, classes))
    ).argmax(1)
    y[:classes] = range(classes)
    return Z, y, rng.uniform(0.5, 2, rows)


@mpmath.workdps(DIGITS)
def confirmed_optimum(learner, X, y, weights, guess):
    """By Newton's method on the guess's face, with class 0's shiftable entries held."""
    Z, s = precise(exact(np.column_stack([X, np.ones(len(y))]))), precise(exact(weights))
    is_weight = np.arange(Z.shape[1]) < X.shape[1]
    lam, l1 = (precise(exact(each)).item() * is_weight for each in (learner.lam, learner.l1))
    lower = np.where(is_weight, (learner.bounds or [-np.inf])[0], -np.inf)
    is_shiftable = np.where(is_weight, not (learner.lam or learner.l1), learner.intercept)
    on_kinks = ((guess == 0) & (l1 > 0)) | (guess == lower)
    held = on_kinks | ~(is_weight | learner.intercept)
    held[0] |= is_shiftable
    point, free = precise(exact(guess)), np.flatnonzero(~held)
    for _ in range(10):
        odds = np.vectorize(mpmath.exp)(Z @ point.T)
        p = odds / odds.sum(axis=1)[:, None]
        gradient = (p - np.eye(len(guess))[y]).T * s @ Z + lam * point
        hessian = sum(
            w * np.kron(np.diag(q) - np.outer(q, q), np.outer(z, z))
            for w, q, z in zip(s, p, Z, strict=True)
        )
        hessian = (hessian + np.diag(np.tile(lam, len(guess))))[free][:, free]
        wanted = (gradient + l1 * np.sign(guess)).ravel()[free]
        if max(np.abs(wanted), default=0) < 1e-50:
            is_held = np.where(guess == lower, gradient > l1, np.abs(gradient) < l1)
            stays = (point * guess > 0) & (point > lower)
            is_optimal = np.where(on_kinks, is_held, stays | (l1 == 0)).all()
            return (point, is_shiftable) if is_optimal else None
        try:
            point.flat[free] -= np.array(list(mpmath.lu_solve(hessian.tolist(), wanted.tolist())))
        except (ZeroDivisionError, TypeError):
            return None
    return None


@settings(max_examples=int(os.environ.get("SOUNDNESS_EXAMPLES", "60")))
@given(data=st.data())
def test_any_hint_gives_a_true_enclosure(data):
    rng = np.random.default_rng(data.draw(st.integers(0, 10**6)))
    Z, y, weights = examples(rng, 14, data.draw(st.integers(1, 2)))
    X = (Z + data.draw(st.sampled_from([0, 100.1]))) * data.draw(strategies.magnitudes(-2, 2))
    penalty = data.draw(st.sampled_from(PENALTIES))
    learner = vml.Learner("multinomial", intercept=data.draw(st.booleans()), **penalty)
    problem = Problem.of(learner, X, y, weights)
    best = locate_classes(problem, 3)
    assume(np.abs(X @ best.point[:, :-1].T + best.point[:, -1]).max() < 30)
    truth = confirmed_optimum(learner, X, y, weights, best.point)
    assume(truth is not None)
    optimum, is_shiftable = truth

    nearer = 1 + data.draw(st.just(0.0) | strategies.magnitudes(-12, -1))
    hint = locate_classes(Problem.of(learner, X, y, weights * nearer), 3).point
    hint *= 1 + data.draw(st.just(0.0) | strategies.magnitudes(-16, -2)) * rng.normal(
        size=hint.shape
    )
    model = best.point + data.draw(strategies.magnitudes(-17, 2)) * rng.normal(size=hint.shape)
    for found in (
        best,
        enclose_multinomial(problem, Wide(best.point, hint - best.point))[0],
        enclose_multinomial(problem, Wide(hint))[0],
    ):
        with mpmath.workdps(DIGITS):
            error = precise(exact(model)) - optimum
            error -= is_shiftable * error.sum(axis=0) / 3
            for (low, high), part in zip(
                found.distances(Ball(model)), (error[:, :-1], error[:, -1]), strict=True
            ):
                assert low <= mpmath.norm(list(part.flat)) <= high
            is_near = np.abs(optimum - precise(exact(found.point))) <= found.radii
            assert (is_near | is_shiftable).all()


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_the_optimum_is_cvxpys(penalty, intercept, store):
    X, y, weights = examples(np.random.default_rng(0), 60, 3)
    learner = vml.Learner("multinomial", intercept=intercept, **penalty)
    w, b = cp.Variable((3, 3), bounds=learner.bounds), cp.Variable((1, 3))
    z = X @ w.T + intercept * np.ones((60, 1)) @ b
    losses = cp.log_sum_exp(z, axis=1) - z[np.arange(60), y]
    penalties = float(learner.lam) / 2 * cp.sum_squares(w) + learner.l1 * cp.sum(cp.abs(w))
    least = cp.Problem(cp.Minimize(weights @ losses + penalties)).solve(
        cp.CLARABEL, canon_backend="SCIPY"
    )

    best = vml.solve(learner, store(X), y, weights)
    assert linear.objective(learner, X, y, best.w, best.b, weights) == pytest.approx(least)
    assert best.certificate.distance[1] < 1e-9
    assert best.certificate.unique == (not intercept and penalty != {"lam": 0})
    assert (best.certificate.zero | best.certificate.nonzero).all() == (penalty != {"lam": 0})
    assert linear.kkt_residuals(learner, X, y, best.w, best.b, weights).stationarity < 1e-9
    theirs = vml.certify(learner, X, y, w.value, intercept * b.value[0], weights)
    assert theirs.distance[0] <= theirs.distance[1] < 1e-3


def test_wide_data_is_solved_in_the_span_of_its_rows():
    X, y, weights = examples(np.random.default_rng(2), 12, 40)
    learner = vml.Learner("multinomial", intercept=True)
    dense, stored = (
        vml.solve(learner, store(X), y, weights) for store in (np.array, sparse.csr_array)
    )
    assert dense.certificate.distance[1] < 1e-8
    assert_allclose(dense.w, stored.w, atol=1e-9)


def test_a_common_shift_of_the_intercepts_is_no_error():
    X, y, _ = examples(np.random.default_rng(1), 40, 2)
    learner = vml.Learner("multinomial", intercept=True)
    best = vml.solve(learner, X, y)
    assert abs(best.b.sum()) < 1e-14
    assert vml.certify(learner, X, y, best.w, best.b + 7).distance[1] < 1e-9
    moved = vml.certify(learner, X, y, best.w + 1, best.b + np.array([1, 0, -1]))
    assert_allclose([moved.w_distance, moved.b_distance], [[6**0.5] * 2, [2**0.5] * 2])


@pytest.mark.filterwarnings("ignore:this solution is not proven accurate")
def test_95_in_100_ill_scaled_problems_get_tight_bounds():
    tight = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        Z, y, weights = examples(rng, 150, features := rng.integers(1, 9), 3 + 2 * (seed % 3 == 0))
        X = Z * np.geomspace(0.01, 100, features) + rng.uniform(90, 110, features)
        learner = vml.Learner("multinomial", intercept=seed % 5 > 0, **PENALTIES[seed % 4])
        best = vml.solve(learner, X, y, weights)
        size = np.linalg.norm(np.append(best.w, best.b))
        tight.append(best.certificate.distance[1] <= 1e-6 * (1 + size))
    assert np.mean(tight) >= 0.95


def test_a_class_without_weight_leaves_no_minimiser():
    learner, X, y = vml.Learner("multinomial", intercept=True), np.eye(3), [0, 1, 2]
    with pytest.raises(vml.NoMinimiser, match="class 2 has no weight"):
        vml.solve(learner, X, y, [1, 1, 0])
    assert vml.certify(learner, X, y, np.eye(3), np.zeros(3), [1, 1, 0]).exists is False


@pytest.mark.parametrize(
    ("y", "w", "cause"),
    [([1, 2, 3], np.eye(3), "labels must be 0, 1, 2"), ([0, 1, 1], np.eye(3), r"shape \(2, 3\)")],
)
def test_wrong_input(y, w, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        vml.certify(vml.Learner("multinomial"), np.eye(3), y, w)


def test_a_weight_just_past_its_threshold_is_never_proven_zero():
    """The columns are copies, so the pull on the second is the first one's λw."""
    X, y = np.array([[1, 1], [-1, -1]]), [0, 1]
    first = vml.solve(vml.Learner("multinomial"), X[:, :1], y).w[0, 0]
    learner = vml.Learner("multinomial", penalty=[1, 1e-4], l1=[0, first - 1e-5])
    hint = np.outer([1, -1], [first + 1e-4, 0, 0])  # which eases that pull
    found = enclose_multinomial(Problem.of(learner, X, y, None), Wide(hint))[0]
    assert found.w_radius < np.inf
    assert (found.radii[:, 1] > 0).all()


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(("far", "scale"), [(1e-5, 1), (1e-3, 1), (1e-3, 1e-6), (1, 1), (30, 1)])
def test_the_floor_and_the_radii_hold_for_a_hint_that_is_off(penalty, far, scale):
    rng = np.random.default_rng(3)
    X, y, weights = examples(rng, 40, 2)
    learner = vml.Learner("multinomial", intercept=True, **penalty)
    problem = Problem.of(learner, X * scale, y, weights)
    best = locate_classes(problem, 3).point
    for way in rng.standard_normal(best.shape), np.outer([1, 0, -1], [0, 0, 1]):
        found = enclose_multinomial(problem, Wide(best + far * way * (best != 0)))[0]
        assert found.value_floor <= problem.value(best[:, :-1], best[:, -1])
        assert max(low for low, _ in found.distances(Ball(best))) < 1e-9 / scale


def test_no_hint_encloses_a_minimiser_of_separated_classes():
    problem = Problem.of(vml.Learner("multinomial", 0), [[1], [-1]], [0, 1], None)
    for w in 0, 1, 10, 100:
        assert (
            enclose_multinomial(problem, Wide(np.array([[w, 0.0], [-w, 0]])))[0].w_radius == np.inf
        )


def test_the_gap_is_tight_and_holds_for_every_model_in_a_ball():
    X, y, weights = examples(np.random.default_rng(4), 20, 2)
    problem = Problem.of(vml.Learner("multinomial"), X, y, weights)
    found, shift = locate_classes(problem, 3), np.outer([1, 0, -1], [0.01, 0.01, 0])
    least, value = (problem.value(p[:, :-1], p[:, -1]) for p in (found.point, found.point + shift))
    moved = class_certificate(problem, Ball(found.point + shift), found)
    assert (moved.objective_gap, moved.reason) == (pytest.approx(value - least), "")
    blurred = class_certificate(problem, Ball(found.point, np.abs(shift)), found)
    assert blurred.objective_gap >= value - least


@pytest.mark.parametrize(("weights", "b"), [([1, 1e-20], 0), ([1e-4, 1e-4], 0.01)])
def test_the_radius_of_the_intercepts_rests_on_their_true_curvature(weights, b):
    """Without features, the optimal intercepts are the logarithms of the weights."""
    learner = vml.Learner("multinomial", intercept=True)
    problem = Problem.of(learner, np.zeros((2, 1)), [0, 1], weights)
    found = enclose_multinomial(problem, Wide(np.array([[0, b], [0.0, 0]])))[0]
    _, (to_optimum, _) = found.distances(Ball(np.outer(np.log(weights), [0, 1])))
    assert to_optimum == 0


def test_the_bounds_on_probabilities_hold_at_each_corner_of_the_scores():
    loss, scores = Multinomial(), np.array([[0.5], [-1.0]])
    low, high = loss.probability_bounds(Ball(scores, 0.01))
    for way in ([[1], [-1]], [[-1], [1]]):
        probabilities = loss.probabilities(scores + 0.01 * np.array(way))
        assert np.all((low <= probabilities) & (probabilities <= high))
