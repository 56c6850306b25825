"""No input and no hint may make a certificate wrong."""

import ast
import os
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pandas
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import DIGITS, SEARCHED_LOSSES, exact, precise, true_optimum
from scipy import sparse

import verifiedml as vml
from verifiedml import teaching
from verifiedml.linear import checker, locate
from verifiedml.linear.checker.exact import ExactSVM
from verifiedml.linear.losses import LOSSES
from verifiedml.linear.point import Point
from verifiedml.linear.problem import Problem
from verifiedml.numerics.balls import Ball
from verifiedml.numerics.wide import Wide
from verifiedml.teaching.target import TEACHABLE_LOSSES
from verifiedml.testing import strategies

attack = settings(max_examples=int(os.environ.get("SOUNDNESS_EXAMPLES", "200")))


@st.composite
def problems(draw, loss):
    """Small problems with ties, copies, offsets, uneven scales and every kind of penalty."""
    rows, features = draw(st.integers(1, 5)), draw(st.integers(1, 3))
    X, y = draw(strategies.training_sets(loss, rows, features))
    X = X[
        draw(
            st.just(slice(None)) | st.lists(st.integers(0, rows - 1), min_size=rows, max_size=rows)
        )
    ]
    X = X * [draw(st.just(1.0) | strategies.magnitudes(-4, 4)) for _ in range(features)]
    X = X + draw(st.sampled_from([0, 0, 100.1, 1e6]))
    if draw(st.integers(0, 9)) == 5:
        X = np.vectorize(Fraction, otypes=[object])(X) / 3
    weights = draw(st.just(1.0) | strategies.magnitudes(-3, 3)) * np.ones(rows)
    weights *= np.abs(draw(st.just(1.0) | strategies.arrays(rows))).round(6)
    learner = vml.Learner(
        loss,
        draw(st.sampled_from([1.0, 2.0, 4.0, Fraction(1, 3)]) | strategies.magnitudes(-8, 8)),
        intercept=draw(st.booleans()),
        penalty=draw(
            st.none()
            | strategies.definite_penalties(features)
            | strategies.semidefinite_penalties(features)
        ),
    )
    return learner, X, y, weights


def contains(bounds, value):
    # The oracle itself is good to about 40 digits.
    return bounds[0] <= value * (1 + 1e-30) + 1e-38 and value * (1 - 1e-30) - 1e-38 <= bounds[1]


def known_optimum(learner, X, y, weights):
    truth = true_optimum(learner, X, y, weights)
    assume(truth is not None)
    return truth


@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@attack
@given(data=st.data())
def test_certificates_hold(loss, data):
    learner, X, y, weights = data.draw(problems(loss))
    truth = known_optimum(learner, X, y, weights)
    point = truth.point.astype(float)
    point += data.draw(strategies.arrays(len(point))) * data.draw(strategies.magnitudes(-17, 4))
    w, b = point[:-1], point[-1] * learner.intercept
    stored = sparse.csr_array(X) if X.dtype == float and data.draw(st.booleans()) else X

    certificate = vml.certify(learner, stored, y, w, b, weights)
    assert certificate.exists is not False
    with mpmath.workdps(DIGITS):
        gap = truth.objective(precise(exact(np.append(w, b)))) - truth.value
        assert gap <= certificate.objective_gap
        if loss == "svm" and learner.A.nullity:
            assert certificate.distance[0] <= truth.distance(w, b)  # there may be other minimisers
            return
        assert contains(certificate.distance, truth.distance(w, b))
    assert certificate.unique in (None, truth.least_b == truth.greatest_b)
    if loss == "svm":
        assert certificate.optimal_b[0] <= truth.least_b
        assert truth.greatest_b <= certificate.optimal_b[1]


@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@attack
@given(data=st.data())
def test_any_hint_gives_a_true_enclosure(loss, data):
    learner, X, y, weights = data.draw(problems(loss))
    truth = known_optimum(learner, X, y, weights)
    problem = Problem.of(learner, X, y, weights).without_unweighted_rows()

    def blurred(values):
        size = data.draw(
            st.just(0.0) | strategies.magnitudes(-16, 1) | strategies.magnitudes(-4, 1)
        )
        noise = size * data.draw(strategies.arrays(len(values)))
        return Wide(values, noise) if data.draw(st.booleans()) else Wide(values + noise, 0 * values)

    # The optimum of a nearby problem is the most convincing wrong hint.
    nearby = vml.Learner(
        loss,
        float(learner.lam) * (1 + data.draw(st.just(0.0) | strategies.magnitudes(-12, 1))),
        intercept=learner.intercept,
        penalty=learner.penalty,
    )
    found = locate.locate(Problem(nearby, problem.X, problem.y, problem.weights))
    hint = checker.Hint(
        Point(blurred(np.nan_to_num(np.append(found.enclosure.w, found.b)))),
        blurred(found.multipliers),
        probe=data.draw(strategies.arrays(X.shape[1] + 1)),
        probed=data.draw(st.integers(0, 4)),
    )
    enclosure = checker.enclose(problem, hint, depth=data.draw(st.integers(1, 2)))
    with mpmath.workdps(DIGITS):
        assert enclosure.value_floor <= truth.value
        if enclosure.w_radius < np.inf:
            assert contains((0, enclosure.w_radius), truth.distances(enclosure.w, 0)[0])
            assert contains(enclosure.b_distance(Ball(0.25)), truth.distances(enclosure.w, 0.25)[1])
            for (low, high), end in zip(
                (enclosure.least_b, enclosure.greatest_b),
                (truth.least_b, truth.greatest_b),
                strict=True,
            ):
                assert low - mpmath.mpf(1e-38) <= end <= high + mpmath.mpf(1e-38)
    assert enclosure.unique in (None, truth.least_b == truth.greatest_b)


@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@pytest.mark.parametrize("junk", [np.nan, np.inf, 1e308])
@pytest.mark.parametrize("spoilt", ["point", "multipliers"])
def test_a_hint_of_junk_proves_nothing(loss, junk, spoilt):
    problem = Problem.of(vml.Learner(loss, 4, intercept=True), [[1.0], [-1.0]], [1, -1], None)
    parts = {
        "point": Wide(np.array([0.5, 0.0]), np.zeros(2)),
        "multipliers": Wide(np.array([1.0, -1.0])),
    }
    parts[spoilt] = Wide(np.full(2, junk), np.full(2, junk))
    enclosure = checker.enclose(
        problem, checker.Hint(Point(parts["point"]), parts["multipliers"]), depth=1
    )
    assert enclosure.w_radius > 0.25
    assert not np.isnan([enclosure.value_floor, *enclosure.least_b, *enclosure.greatest_b]).any()


@pytest.mark.parametrize("share", [1 - 1e-15, 1 - 1e-9, 0.5])
def test_interior_multipliers_do_not_prove_an_interval_unique(share):
    lam = 2 + 1e-15  # the optimal b fill an interval of width 1e-15
    problem = Problem.of(vml.Learner("svm", lam, intercept=True), [[1.0], [-1.0]], [1, -1], None)
    point, multipliers = Wide(np.array([1.0, 0.0]), np.zeros(2)), Wide(np.array([share, -share]))
    hint = checker.Hint(Point(point), multipliers, probe=np.array([0.5, 0.5]), probed=0)
    assert checker.enclose(problem, hint, depth=2).unique is not True


@pytest.mark.parametrize("shares", [(0, 0), (1, 1), (2, 2), (-1, -1), (1, 0), (0.5, 0.25)])
def test_the_exact_check_refuses_wrong_shares(shares):
    svm = ExactSVM.of(Problem.of(vml.Learner("svm", intercept=True), [[1], [-1]], [1, -1], None))
    assert svm.enclose(exact([0.5, 0.5])).unique
    assert svm.enclose(exact(shares)) is None


@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@pytest.mark.parametrize("intercept", [False, True])
def test_ill_scaled_problems_get_true_and_tight_bounds(loss, intercept):
    """Means near 100, columns scaled from 0.01 to 100, and candidates near and far."""
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows, features = rng.integers(8, 120), rng.integers(1, 9)
        Z = rng.standard_normal((rows, features))
        X = Z * np.geomspace(0.01, 100, features) + rng.uniform(90, 110, features)
        y = 2 * Z.sum(axis=1) + rng.standard_normal(rows)
        y = np.where(y > np.quantile(y, 0.4), 1.0, -1.0) if LOSSES[loss].is_classifier else y
        weights = rng.uniform(0.1, 10, rows)
        learner = vml.Learner(loss, 10 ** rng.uniform(-4, 3), intercept=intercept)
        best = vml.solve(learner, X, y, weights)
        shares = np.abs(best.certificate.kkt.multipliers) / weights
        sides = (shares > 0).astype(int) + (shares == 1)
        if intercept and 1 not in sides:  # b has an interval, and a row bounds it
            sides[np.abs(y - X @ best.w - best.b).argmin()] = 1
        truth = true_optimum(learner, X, y, weights, sides=sides, start=np.append(best.w, best.b))
        size = 1 + truth.distance(0 * best.w, 0)
        for far in (0, 1e-3, 1e6):
            w, b = best.w + far * rng.standard_normal(features), (best.b + far) * intercept
            lower, upper = vml.certify(learner, X, y, w, b, weights).distance
            assert lower <= truth.distance(w, b) <= upper
            assert upper - lower <= 1e-6 * size


@pytest.mark.parametrize("loss", SEARCHED_LOSSES)
@pytest.mark.parametrize("x", [1e-300, 1e-160, 1e-30, 1e30, 1e160, 1e300])
@pytest.mark.parametrize("lam", [1e-300, 1.0, 1e300])
def test_extreme_scales_are_decided_rightly_or_not_at_all(loss, x, lam):
    learner, X, y = vml.Learner(loss, lam, intercept=True), [[x], [-x]], [1.0, -1.0]
    with mpmath.workdps(DIGITS):
        ratio = 2 * mpmath.mpf(x) ** 2 / lam  # by symmetry b = 0, and the margin m solves these
        if loss == "logistic":
            guess = mpmath.lambertw(ratio) if ratio > 1 else ratio / 2
            m = guess * mpmath.findroot(
                lambda t: mpmath.log(guess * t * (1 + mpmath.exp(guess * t)) / ratio), 1
            )
        else:
            m = {
                "svm": min(ratio, 1),
                "ridge": 1 / (1 + 1 / ratio),
                "squared_hinge": 1 / (1 + 0.5 / ratio),
            }[loss]
        for w in (0.0, float(m / x)):
            lower, upper = vml.certify(learner, X, y, [w], 0).distance
            assert lower <= abs(w - m / x) <= upper


class TestTheTrapsAreExposed:
    def test_the_three_point_set_misses_its_target(self):
        learner = vml.Learner("svm", Fraction("2.247192"), intercept=True)
        X, y = [[0, -1.25], [-30, -22.5], [6, 0]], [1, -1, -1]
        w = [Fraction(-1, 2), Fraction(4, 5)]
        lower, upper = vml.certify(learner, X, y, w, 2).distance
        assert 1.3e-6 < lower <= true_optimum(learner, X, y).distance(w, 2) <= upper < lower + 1e-12
        assert vml.solve(learner, X, y).w == pytest.approx([-0.49999978, 0.79999965], abs=1e-8)

    def test_an_interval_of_intercepts(self):
        learner, X, y = vml.Learner("svm", 4, intercept=True), [[1], [-1]], [1, -1]
        inside, outside = (vml.certify(learner, X, y, [0.5], b) for b in (0.4, 0.75))
        assert inside.unique is False
        assert inside.optimal_b == pytest.approx((-0.5, 0.5))
        assert inside.distance[1] < 1e-12
        assert outside.distance == pytest.approx((0.25, 0.25))

    def test_a_huge_intercept_does_not_survive_rounding(self):
        learner = vml.Learner("svm", 1, intercept=True)
        data = teaching.construct(learner, [3], 1e8)
        certificate = vml.certify(learner, data.X, data.y, [3], 1e8)
        assert certificate.distance == pytest.approx((0.19, 0.19), abs=0.005)
        with pytest.raises(vml.LostToRounding):
            vml.teach(learner, [3], 1e8)

    def test_the_lower_branch_collapses_and_teach_takes_the_upper(self):
        learner = vml.Learner("logistic", 1e-17, intercept=True)
        collapsed = teaching.construct(learner, [1], 1, branch="lower")
        distance = vml.certify(learner, collapsed.X, collapsed.y, [1], 1).distance
        assert distance[0] <= 2**0.5 <= distance[1]
        assert distance[0] > 1
        data = vml.teach(learner, [1], 1)
        assert true_optimum(learner, data.X, data.y).distance([1], 1) < 1e-14


@pytest.mark.parametrize("loss", TEACHABLE_LOSSES)
@settings(max_examples=60)
@given(data=st.data())
def test_teach_is_right_or_raises(loss, data):
    features, intercept = data.draw(st.integers(1, 3)), data.draw(st.booleans())
    w = data.draw(strategies.nonzero_vectors(features)) * data.draw(strategies.magnitudes(-12, 12))
    b = data.draw(strategies.magnitudes(-3, 12)) * intercept
    lam = data.draw(st.sampled_from([1, 2]) | strategies.magnitudes(-20, 1)) / (w @ w)
    learner = vml.Learner(loss, lam, intercept=intercept)
    try:
        taught = vml.teach(learner, w, b)
    except vml.LostToRounding:
        assert b > 1e4
        return
    assert len(taught) == vml.teaching_dimension(learner, w, b)
    truth = true_optimum(
        learner, taught.points, taught.labels, taught.counts.tolist(), start=np.append(w, b)
    )
    in_w, in_b = truth.distances(w, b)
    assert truth.least_b == truth.greatest_b
    assert in_w <= 1e-9 * np.linalg.norm(w)
    assert in_b <= 1e-9 * max(b, 1)


def test_the_checker_imports_no_solver():
    for file in Path(checker.__file__).parent.glob("*.py"):
        tree = ast.parse(file.read_text(encoding="utf-8"))
        modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        assert not [name for name in modules if "solvers" in name or "inverses" in name]


@pytest.mark.parametrize(
    ("lam", "x", "y", "w", "multipliers"),
    [
        (1e-60, 1e-30, 1.0, 0.0, Wide(np.zeros(1), np.ones(1))),
        (1.0, 1.0, 1 + 2**-30, 0.5 + 2**-30, Wide(np.float32([0.5]), np.float32([2**-30]))),
    ],
    ids=["a low part above the high one", "single precision"],
)
def test_an_ill_formed_hint(lam, x, y, w, multipliers):
    problem = Problem.of(vml.Learner("ridge", lam), [[x]], [y], None)
    found = checker.enclose(
        problem, checker.Hint(Point(Wide(np.array([w, 0.0]))), multipliers), depth=1
    )
    assert found.w_radius >= abs(w - x * y / (lam + x * x))


def test_a_data_frames_long_integers_are_not_rounded():
    frame = pandas.DataFrame({"time": [2**53 + 1, 2**53], "other": [0.0, 0.0]})
    assert (
        vml.certify(vml.Learner("svm", intercept=True), frame, [1, -1], [0, 0], 0).distance[0]
        > 1e15
    )
