"""Every loss with every penalty: no input and no hint may make a certificate wrong."""

import os
import pickle
import warnings
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from face_oracle import confirmed_optimum
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import DIGITS, EVERY_LOSS, exact, labels_for, precise
from scipy import sparse

import verifiedml as vml
from verifiedml import linear, reference
from verifiedml.linear import checker, locate
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.wide import Wide
from verifiedml.testing import strategies

attack = settings(max_examples=int(os.environ.get("SOUNDNESS_EXAMPLES", "25")))
each_loss = pytest.mark.parametrize("loss", EVERY_LOSS, ids=str)
PENALTIES = {
    "none": {"lam": 0},
    "l1": {"lam": 0, "l1": 1.0},
    "elastic net": {"l1": 1.0},
    "box": {"lam": 0, "bounds": (0, 0.5)},
    "all": {"l1": 1.0, "bounds": (-0.1, None)},
}


@st.composite
def problems(draw, loss):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, features = draw(st.integers(2, 9)), draw(st.integers(1, 3))
    Z = rng.standard_normal((rows, features))
    scales = np.array([draw(st.just(1.0) | strategies.magnitudes(-3, 3)) for _ in range(features)])
    X = (Z + draw(st.sampled_from([0, 0, 100.1]))) * scales
    if draw(st.integers(0, 9)) == 5:
        X = np.vectorize(Fraction, otypes=[object])(X) / 3
    learner = vml.Learner(
        loss,
        draw(st.sampled_from([0, 0, Fraction(1, 3)]) | strategies.magnitudes(-4, 3)),
        intercept=draw(st.booleans()),
        penalty=draw(st.none() | strategies.semidefinite_penalties(features)),
        l1=draw(st.sampled_from([0, Fraction(1, 3), scales * rng.choice([0, 0.3, 2], features)])),
        bounds=draw(
            st.sampled_from([None, None, (0, None), (-0.3 / scales, 0.1 / scales), (1e-3, 2)])
        ),
    )
    weights = draw(st.just(1.0) | strategies.magnitudes(-2, 2)) * rng.uniform(0.5, 2, rows)
    return learner, X, labels_for(loss, Z.sum(axis=1), rng), weights


def known_optimum(learner, X, y, weights):
    problem = Problem.of(learner, X, y, weights)
    found = locate.locate(problem)
    guess = np.append(found.enclosure.w, found.b)
    assume(np.abs(guess).max() < 1e12)
    truth = confirmed_optimum(learner, X, y, weights, guess)
    assume(truth is not None)
    return truth


def assert_true(found, truth):
    with mpmath.workdps(DIGITS):
        assert found.value_floor <= truth.value
        assert found.unique is not False
        assert truth.distances(found.w, 0)[0] <= found.w_radius + mpmath.mpf(1e-38)
        assert (np.abs(truth.w - precise(exact(found.w))) <= found.radii * (1 + 1e-30)).all()
        assert found.least_b[0] - 1e-38 <= truth.least_b <= found.greatest_b[1] + 1e-38


@each_loss
@attack
@given(data=st.data())
def test_certificates_hold(loss, data):
    learner, X, y, weights = data.draw(problems(loss))
    truth = known_optimum(learner, X, y, weights)
    point = truth.point.astype(float)
    point += data.draw(strategies.arrays(len(point))) * data.draw(strategies.magnitudes(-17, -2))
    w, b = point[:-1], point[-1] * learner.intercept
    stored = sparse.csr_array(X) if X.dtype == float and data.draw(st.booleans()) else X

    found = vml.certify(learner, stored, y, w, b, weights)
    with mpmath.workdps(DIGITS):
        assert truth.objective(precise(exact(np.append(w, b)))) - truth.value <= found.objective_gap
        assert found.distance[0] <= truth.distance(w, b) <= found.distance[1] + mpmath.mpf(1e-38)
    assert found.unique is not False
    assert (truth.w[found.zero] == 0).all()
    assert (truth.w[found.nonzero] != 0).all()
    lower, upper = learner.bounds or (None, None)
    is_at_bound = (truth.w == lower) | (truth.w == upper)
    assert is_at_bound[found.at_bound].all()
    assert not is_at_bound[found.inside_bounds].any()


@each_loss
@attack
@given(data=st.data())
def test_any_hint_gives_a_true_enclosure(loss, data):
    learner, X, y, weights = data.draw(problems(loss))
    truth = known_optimum(learner, X, y, weights)

    def blurred(values):
        size = data.draw(st.just(0.0) | strategies.magnitudes(-16, -1))
        noise = size * data.draw(strategies.arrays(len(values))) * values
        return Wide(values, noise) if data.draw(st.booleans()) else Wide(values + noise, 0 * values)

    # The optimum of a nearby problem is the most convincing wrong hint.
    nearer = 1 + data.draw(strategies.magnitudes(-12, 0)) * data.draw(st.sampled_from([-0.5, 0, 1]))
    nearby = locate.locate(Problem.of(learner, X, y, weights * nearer))
    point = np.nan_to_num(np.append(nearby.enclosure.w, nearby.b))
    hint = checker.Hint(Point(blurred(point)), blurred(nearby.multipliers / nearer))
    problem = Problem.of(learner, X, y, weights)
    assert_true(checker.enclose(problem, hint, data.draw(st.integers(1, 2))), truth)


@each_loss
@pytest.mark.parametrize("excess", [1e-2, 1e-5, 1e-8, 1e-11])
def test_a_weight_just_past_its_threshold_is_never_proven_zero(loss, excess):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((13, 3)) + rng.standard_normal((13, 1))
    y, weights = labels_for(loss, X.sum(axis=1), rng), np.ones(13)
    held = vml.Learner(loss, 0.5, intercept=True, l1=[0, 0, 1e3])
    best = vml.solve(held, X, y)
    assert best.certificate.zero.tolist() == [False, False, True]
    multipliers = best.certificate.kkt.multipliers
    learner = replace(held, l1=[0, 0, abs(multipliers @ X[:, 2]) * (1 - excess)])
    problem = Problem.of(learner, X, y, weights)
    for shift in (0, excess, -excess, 30 * excess, -30 * excess):
        point = np.append(best.w + shift * np.array([1, 1, 0]), best.b)
        moved = multipliers * (1 - abs(shift))
        assert checker.enclose(problem, checker.Hint.in_doubles(point, moved), 1).radii[2] > 0


MEDIAN = vml.losses.Quantile(0.5)


@pytest.mark.parametrize(
    ("loss", "penalty", "X", "y", "first_weight", "multipliers"),
    [
        ("ridge", [[1, -0.9], [-0.9, 1]], [[1, 0]], [2], 0.2, [1.8]),
        ("ridge", [1, 1e-6], [[1, 1]], [2], 1.8, [0.2]),
        (MEDIAN, [0.4, 1e-6], [[1, 1]], [1], 1, [0.2]),
        (MEDIAN, [0.4, 1e-6], [[1, 1], [0, 1]], [1, 9], 1.01, [-0.5, 0.5]),
    ],
    ids=["through A", "through a residual", "through a free row", "through a row's kink"],
)
def test_the_worst_hint_hides_the_pull_on_a_weight(loss, penalty, X, y, first_weight, multipliers):
    """At the hint, the second weight's L1 term holds it at 0. At the minimiser it does not."""
    learner = vml.Learner(loss, penalty=penalty, l1=[0, 0.3])
    optimum = reference.learner_program(learner, X, y).optimum.point[:2]
    assert optimum[1] > 0.1
    hint = checker.Hint.in_doubles(np.array([first_weight, 0.0, 0.0]), np.array(multipliers))
    found = checker.enclose(Problem.of(learner, X, y, None), hint, 1)
    assert found.w_radius < np.inf
    assert (np.abs(optimum - found.w) <= found.radii).all()


def test_the_worst_hint_has_a_multiplier_out_of_range():
    problem = Problem.of(vml.Learner(MEDIAN), [[1.0]], [5.0], None)
    hint = checker.Hint.in_doubles(np.array([5.0, 0.0]), np.array([5.0]))
    assert checker.enclose(problem, hint, 1).w_radius >= 5 - 0.5


def test_the_worst_hint_crosses_a_kink_with_its_low_part():
    problem = Problem.of(vml.Learner("ridge", 0, l1=1), [[1.0]], [0.5], None)
    point = Point(Wide(np.array([0.25, 0.0]), np.array([-0.75, 0.0])))  # optimal if |w| were w
    found = checker.enclose(problem, checker.Hint(point, Wide(np.ones(1))), 1)
    assert found.value_floor <= 0.125


@pytest.mark.parametrize(
    ("learner", "X", "y", "point", "multipliers"),
    [
        (vml.Learner(MEDIAN, 0), [[1], [1]], [1, 1.001], [1.0, 0.0], [-0.2, 0.2]),
        (
            vml.Learner(MEDIAN, 4, intercept=True),
            [[1], [-1]],
            [0.251, -0.251],
            [0.251, 0.0],
            [0.49, -0.49],
        ),
    ],
)
def test_the_worst_hint_has_rows_that_only_seem_free(learner, X, y, point, multipliers):
    """The minimisers fill a segment that is shorter than the enclosure."""
    hint = checker.Hint.in_doubles(np.array(point), np.array(multipliers))
    found = checker.enclose(Problem.of(learner, X, y, None), hint, 1)
    assert found.w_radius < np.inf
    assert not found.unique


@each_loss
@pytest.mark.parametrize("penalty", PENALTIES)
def test_the_optimum_is_cvxpys(loss, penalty):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((61, 4))
    y, weights = labels_for(loss, X @ [1, -1, 0.1, 0], rng), rng.uniform(0.5, 2, 61)
    learner = vml.Learner(loss, intercept=True, **PENALTIES[penalty])
    best = vml.solve(learner, sparse.csr_array(X), y, weights)
    theirs = reference.learner_program(learner, X, y, weights).optimum
    assert linear.objective(learner, X, y, best.w, best.b, weights) == pytest.approx(theirs.value)
    assert_allclose(np.append(best.w, best.b), theirs.point, atol=1e-4)
    assert best.certificate.distance[1] < 1e-9
    assert best.certificate.unique
    assert (best.certificate.zero | best.certificate.nonzero).all()
    assert linear.kkt_residuals(learner, X, y, best.w, best.b, weights).stationarity < 1e-9


@each_loss
def test_ill_scaled_problems_get_tight_bounds(loss):
    """Means near 100, columns scaled from 0.01 to 100, and wide data under an L1 penalty."""
    tight = []
    for seed, (name, penalty) in enumerate([*PENALTIES.items()] * 4):
        rng = np.random.default_rng(seed)
        is_wide = name == "l1" and seed > 10
        rows, features = (20, 60) if is_wide else (rng.integers(60, 160), rng.integers(1, 9))
        Z = rng.standard_normal((rows, features))
        X = Z * np.geomspace(0.01, 100, features) + rng.uniform(90, 110, features)
        y, weights = labels_for(loss, Z[:, :4].sum(axis=1), rng), rng.uniform(0.1, 10, rows)
        learner = vml.Learner(loss, intercept=bool(seed % 2), **penalty)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            vml.solve(learner, X, y, weights)
        tight.append(not caught)
    assert np.mean(tight) >= 0.95


def test_a_quantile_means_its_decimal():
    learner = vml.Learner(vml.losses.Quantile(0.9), intercept=True)
    found = vml.certify(learner, np.zeros((10, 1)), np.arange(10.0), [0], 8.25)
    assert (found.unique, found.distance[1] < 1e-12) == (False, True)
    assert found.optimal_b == pytest.approx((8, 9))


def test_a_model_outside_the_box_has_no_finite_gap():
    found = vml.certify(vml.Learner("ridge", bounds=(0, None)), [[1.0]], [-1.0], [-0.5])
    assert found.objective_gap == np.inf
    assert found.distance == pytest.approx((0.5, 0.5))
    assert (found.at_bound[0], found.kkt.feasibility) == (True, 0.5)


def test_a_learner_keeps_its_own_penalties():
    l1, upper = np.ones(2), [1.0, None]
    learner = vml.Learner(vml.losses.Huber(2), l1=l1, bounds=(0, upper))
    l1[:], upper[0] = 5, 7
    copy = pickle.loads(pickle.dumps(learner))
    assert (copy.l1.tolist(), copy.bounds, copy.loss) == ([1, 1], (0, [1, None]), learner.loss)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: vml.Learner("ridge", l1=-1), "l1 must not be negative"),
        (lambda: vml.Learner("ridge", l1="a"), "l1 is not an array of real numbers"),
        (lambda: vml.Learner("ridge", l1=Fraction(1, 10**400)), "outside the range of doubles"),
        (lambda: vml.Learner("ridge", bounds=0), "must be a pair"),
        (lambda: vml.Learner("ridge", bounds=(1, 0)), "lower ≤ upper"),
        (lambda: vml.Learner("ridge", bounds=(np.nan, 0)), "NaN"),
        (lambda: vml.Learner("ridge", l1=[1, 2], bounds=([0] * 3, None)), "differ in length"),
        (lambda: vml.solve(vml.Learner("ridge", l1=[1, 2]), [[1]], [1]), "X has 1 columns"),
        (lambda: vml.solve(vml.Learner("poisson"), [[1]], [-1]), "at least 0"),
        (lambda: vml.solve(vml.Learner("gamma"), [[1]], [0]), "positive"),
        (lambda: vml.losses.Quantile(1), "between 0 and 1"),
        (lambda: vml.losses.Huber(0), "positive"),
        (lambda: vml.losses.Tweedie(3), "from 1 to 2"),
        (lambda: vml.losses.EpsilonInsensitive(-1), "not be negative"),
        (lambda: vml.teach(vml.Learner("ridge", l1=1), [1]), "no theory for l1"),
        (lambda: vml.teach(vml.Learner("ridge", 0), [1]), "lam > 0"),
    ],
)
def test_wrong_input(make, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        make()


def test_counts_that_are_all_zero_have_no_minimiser():
    with pytest.raises(vml.NoMinimiser, match="every y is 0"):
        vml.solve(vml.Learner("poisson", intercept=True), [[1.0], [2.0]], [0, 0])
